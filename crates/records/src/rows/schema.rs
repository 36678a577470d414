//! What a job asks of its input, and what its files have shown so far.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};

use super::field::{Field, field_name, fold, listing, split_fields};
use super::log::LogFormat;
use super::options::{Format, FormatOptions};
use super::table_file::TableFile;
use crate::decimal::{Decimal, Notation};
use crate::pattern::Pattern;
use crate::{Span, excerpt};

/// Says whether no row of a file can be wanted, given the values of the fields that are its
/// partition folders. The fields are indexed as in the schema.
pub type FolderFilter = Box<dyn Fn(&[Option<&[u8]>]) -> bool + Send + Sync>;

/// The fields that a job reads, and how its input is written.
pub struct Schema {
    pub(super) options: FormatOptions,
    pub(super) fields: Vec<Field>,
    /// The names that `--columns` gives.
    pub(super) columns: Vec<String>,
    pub(super) notation: Notation,
    pub(super) pattern: Option<Pattern>,
    pub(super) log: Option<LogFormat>,
    /// The fields are known to be there, so a first line shows which format holds them.
    pub(super) fixed_shape: bool,
    /// The format when neither an option nor the file's extension gives one.
    pub(super) usual_format: Option<Format>,
    pub(super) asks_about_header: bool,
    /// The names of the remaining columns, if the job wants them. The first file can supply them.
    pub(super) others: Option<OnceLock<Vec<String>>>,
    /// The other columns include those that the fields name.
    pub(super) others_are_all: bool,
    pub(super) folder_filter: Option<FolderFilter>,
    has_passed_over_a_file: AtomicBool,
    /// JSON has no header, so a misspelt name shows only as a field that no record had.
    pub(super) seen: Vec<AtomicBool>,
    pub(super) first_json_names: OnceLock<String>,
    /// The first file with a header, and what it calls each field that it has.
    first_header: OnceLock<(String, Vec<Option<String>>)>,
    item_members: Vec<ItemMember>,
    folder_fields: OnceLock<Vec<String>>,
}

/// A member that the job itself looks for in the items of a JSON list.
#[derive(Default)]
struct ItemMember {
    label: String,
    was_sought: AtomicBool,
    was_seen: AtomicBool,
}

impl Schema {
    /// Each of `fields` is a name, or a number from 1. One in double quotes is always a name.
    pub fn new(mut options: FormatOptions, fields: Vec<String>) -> Result<Self> {
        let fields: Vec<_> = fields.iter().map(|field| Field::new(field)).collect();
        ensure!(fields.iter().all(|it| !it.name.trim().is_empty()), "a field's name is empty");
        let columns = split_fields(&options.columns);
        let marks = [options.escape, options.comment];
        ensure!(
            options.delimiter.is_none_or(|delimiter| !marks.contains(&Some(delimiter.first()))),
            "--escape and --comment must differ from --delimiter"
        );
        if options.log_format.is_some() {
            let format = options.format.get_or_insert(Format::Apache);
            ensure!(*format == Format::Apache, "--log-format takes the place of --format");
        }
        let log = || LogFormat::new(options.log_format.as_deref(), &fields).context("--log-format");
        Ok(Self {
            log: (options.format == Some(Format::Apache)).then(log).transpose()?,
            columns: columns.iter().map(|name| field_name(name).trim().to_owned()).collect(),
            notation: options.notation()?,
            pattern: options.regex.as_deref().map(Pattern::new).transpose().context("--regex")?,
            fixed_shape: false,
            usual_format: None,
            asks_about_header: false,
            others: None,
            others_are_all: false,
            folder_filter: None,
            has_passed_over_a_file: AtomicBool::new(false),
            seen: fields.iter().map(|_| AtomicBool::new(false)).collect(),
            first_json_names: OnceLock::new(),
            first_header: OnceLock::new(),
            item_members: vec![],
            folder_fields: OnceLock::new(),
            options,
            fields,
        })
    }

    /// Rows of exactly `width` fields, in whichever format their first line shows.
    pub fn of_width(options: FormatOptions, width: usize) -> Result<Self> {
        let fields = (1..=width).map(|number| number.to_string()).collect();
        Ok(Self { fixed_shape: true, ..Self::new(options, fields)? })
    }

    /// Assumes `format`, not TSV, when neither an option nor a file's extension gives one.
    pub fn usually(self, format: Format) -> Self {
        Self { usual_format: Some(format), ..self }
    }

    /// If no field is named and a file may have a header, asks for `--header` or `--no-header`
    /// instead of reading the first row as data.
    pub fn asking_about_header(self) -> Self {
        Self { asks_about_header: true, ..self }
    }

    /// Also reads all the remaining columns, after the fields: in the order of `names` or, if
    /// there are none, of the first file. A file with other columns than those is refused.
    pub fn with_others(self, names: Vec<String>) -> Self {
        let others = if names.is_empty() { OnceLock::new() } else { names.into() };
        Self { others: Some(others), ..self }
    }

    /// Like [`Schema::with_others`], but the columns that the fields name are among the others too.
    pub fn with_all_columns(self, names: Vec<String>) -> Self {
        Self { others_are_all: true, ..self.with_others(names) }
    }

    /// Gives each field some advice, or none, for the message that the input lacks it.
    pub fn with_hints(mut self, hints: Vec<Option<String>>) -> Self {
        self.fields.iter_mut().zip(hints).for_each(|(field, hint)| field.hint = hint);
        self
    }

    /// Spares reading the files that `rules_out` refuses by their partition folders.
    pub fn with_folder_filter(self, rules_out: FolderFilter) -> Self {
        Self { folder_filter: Some(rules_out), ..self }
    }

    /// Notes that a file was taken as empty, because the folder filter refused it.
    pub fn pass_over_file(&self) {
        self.has_passed_over_a_file.store(true, Relaxed);
    }

    pub fn has_passed_over_a_file(&self) -> bool {
        self.has_passed_over_a_file.load(Relaxed)
    }

    /// Names the members that the job will look for in the items of lists, so that a misspelt one
    /// is refused as a misspelt field is. The job must then call [`Schema::note_item_member`].
    pub fn with_item_members(self, labels: &[String]) -> Self {
        let member = |label: &String| ItemMember { label: label.clone(), ..ItemMember::default() };
        Self { item_members: labels.iter().map(member).collect(), ..self }
    }

    /// Notes that some items were searched for a member, and whether any of them had it.
    pub fn note_item_member(&self, index: usize, was_seen: bool) {
        let member = &self.item_members[index];
        member.was_sought.store(true, Relaxed);
        member.was_seen.fetch_or(was_seen, Relaxed);
    }

    /// The remaining columns, once a file has been opened.
    pub fn others(&self) -> Option<&[String]> {
        self.others.as_ref()?.get().map(Vec::as_slice)
    }

    /// The names of the fields for which the first file with rows has partition folders.
    pub fn folder_fields(&self) -> &[String] {
        self.folder_fields.get().map_or(&[], Vec::as_slice)
    }

    pub(super) fn note_folders(&self, source: &TableFile) {
        self.folder_fields
            .get_or_init(|| source.folder_fields().map(|it| it.name.clone()).collect());
    }

    /// Reads text as a number, by the options for this input. It is `None` if it is missing.
    #[inline(always)]
    pub fn parse_number(&self, text: Span) -> Result<Option<Decimal>> {
        self.notation.parse(text)
    }

    /// How the input writes its numbers.
    #[inline]
    pub fn notation(&self) -> &Notation {
        &self.notation
    }

    /// The format that an option gives to every file.
    pub fn format(&self) -> Option<Format> {
        self.options.format
    }

    /// For each name that was looked for in JSON, its [number](Schema::sought_name) and whether any
    /// record has had it.
    pub fn sightings(&self) -> BTreeMap<usize, bool> {
        let is_json = self.first_json_names.get().is_some();
        let fields = self.seen.iter().map(|seen| (is_json, seen));
        let members =
            self.item_members.iter().map(|it| (it.was_sought.load(Relaxed), &it.was_seen));
        let sought = fields.chain(members).enumerate().filter(|(_, (was_sought, _))| *was_sought);
        sought.map(|(number, (_, seen))| (number, seen.load(Relaxed))).collect()
    }

    /// The fields are numbered first, and then the members of lists' items.
    pub fn sought_name(&self, number: usize) -> &str {
        let members = self.item_members.iter().map(|member| member.label.as_str());
        self.fields.iter().map(Field::label).chain(members).nth(number).unwrap_or_default()
    }

    /// Refuses a name that no JSON record had, given the sightings of all the input.
    pub fn check_sightings(&self, sightings: &BTreeMap<usize, bool>) -> Result<()> {
        let Some((&number, _)) = sightings.iter().find(|(_, was_seen)| !**was_seen) else {
            return Ok(());
        };
        let field = self.fields.get(number);
        let names = field.and(self.first_json_names.get());
        let names = names.map(|names| format!("; the first has {names}")).unwrap_or_default();
        let hint = field.map(Field::hint).unwrap_or_default();
        bail!("no record has a field {:?}{names}{hint}", self.sought_name(number))
    }

    /// Each field as the first header spells it or, without one, as the user did.
    pub fn field_names(&self) -> Vec<String> {
        let name = |(number, field): (usize, &Field)| {
            let in_header = self.first_header.get().and_then(|(_, names)| names[number].as_deref());
            let given = field.position.and_then(|index| self.columns.get(index));
            let name = in_header.or(given.map(String::as_str)).filter(|name| !name.is_empty());
            name.unwrap_or(field.label()).to_owned()
        };
        self.fields.iter().enumerate().map(name).collect()
    }

    /// The index of each column that is given by number, and its name in the headers that have
    /// been read.
    pub fn numbered_columns(&self) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
        let names = self.first_header.get().into_iter().flat_map(|(_, names)| names);
        let columns = self.fields.iter().zip(names);
        columns.filter_map(|(field, name)| Some((field.position?, fold(name.as_ref()?))))
    }

    /// Refuses a file whose header has other `names` for the numbered fields than an earlier one's.
    pub(super) fn check_header(&self, file: &str, names: Vec<Option<String>>) -> Result<()> {
        let (first_file, first) = self.first_header.get_or_init(|| (file.into(), names.clone()));
        for (field, names) in self.fields.iter().zip(names.iter().zip(first)) {
            let (Some(_), (Some(here), Some(there))) = (field.position, names) else { continue };
            ensure!(
                fold(here) == fold(there),
                "field {} is {} here, but {} in {}; give the field by name",
                field.label(),
                excerpt(here.as_bytes()),
                excerpt(there.as_bytes()),
                listing([first_file])
            );
        }
        Ok(())
    }
}
