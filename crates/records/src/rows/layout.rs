//! Works out from a file's name and its first lines how it holds a schema's fields.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Error, Result, anyhow, ensure};
use bstr::ByteSlice;

use super::announced_header::AnnouncedHeader;
use super::columns;
use super::delimited::Splitter;
use super::field::fold;
use super::header::{self, MOST_ROWS};
use super::json_members::{self, MemberNames, SURVEYED_BYTES, SURVEYED_RECORDS, Wanted};
use super::options::Format;
use super::row::Family;
use super::schema::Schema;
use super::separators;
use super::table::{Syntax, Table, Width};
use super::table_file::TableFile;
use crate::json::Document;
use crate::{Cut, FileFormat, excerpt, text};

/// A head is not made longer than this only to have more rows to judge by.
const AMPLE_HEAD_BYTES: usize = 512 << 10;

/// How one file holds the fields of a schema.
pub struct Layout<'a> {
    pub(super) source: TableFile<'a>,
    pub(super) syntax: Syntax<'a>,
    pub(super) width: Width,
    /// For each field and each other column, its index among a row's cells, if it has one.
    pub(super) picks: Vec<Option<usize>>,
    /// The header as written, which comes again where files were joined with `cat`.
    pub(super) header: Option<Vec<u8>>,
    /// The header's names, if it is a comment that says so.
    pub(super) announced: Option<AnnouncedHeader>,
    /// The file starts with a `#` that may be a comment, although no option says so.
    pub(super) starts_with_remark: bool,
    /// The length of the header and all above it.
    preamble: usize,
    /// The length of the text that settled this layout.
    evidence: usize,
}

impl<'a> Layout<'a> {
    /// Reads `head`, the first complete lines of the file at `path`, which is spelled as the user
    /// typed it. It is `None` if those lines have no rows.
    pub fn new(schema: &'a Schema, path: &str, head: &[u8]) -> Result<Option<Self>> {
        Self::find(schema, path, head, true)
    }

    /// Like [`Layout::new`], from the first lines of a split that is not at the start of its file.
    pub fn of_later_split(schema: &'a Schema, path: &str, head: &[u8]) -> Result<Option<Self>> {
        Self::find(schema, path, head, false)
    }

    fn find(schema: &'a Schema, path: &str, head: &[u8], is_start: bool) -> Result<Option<Self>> {
        let mut source = TableFile::new(schema, path);
        if head.trim_ascii().is_empty() {
            return Ok(None);
        }
        schema.note_folders(&source);
        let first = header::first_line(&source, head).map(|line| head[line].trim_ascii_start());
        if schema.fixed_shape && source.format.is_none() && matches!(first, Some([b'[' | b'{', ..]))
        {
            source.format = Some(Format::Jsonl).filter(|_| schema.pattern.is_none());
        }
        if source.format == Some(Format::Jsonl) {
            let may_be_header = schema.options.header
                && is_start
                && FileFormat::of_file(path) == Some(FileFormat::Json)
                && first.is_some_and(|first| {
                    first
                        .strip_prefix(b"[")
                        .is_some_and(|it| it.trim_ascii_start().starts_with(b"\""))
                });
            ensure!(
                !may_be_header,
                "JSON has no header, so its first array would be a record; name the fields with --columns, and drop that record with --where"
            );
            return first.map(|_| Self::json(source, head)).transpose();
        }
        let starts_with_remark = schema.options.comment.is_none() && head.starts_with(b"#");
        let is_named = source.named_fields().next().is_some();
        Self::of_table(source, path, head, is_start).map_err(|error| {
            match starts_with_remark && !is_named {
                true => with_comment_hint(error),
                false => error,
            }
        })
    }

    fn of_table(
        source: TableFile<'a>,
        path: &str,
        head: &[u8],
        is_start: bool,
    ) -> Result<Option<Self>> {
        let schema = source.schema;
        let supplied = schema.options.header_line.as_ref().map(|line| format!("{line}\n"));
        let text = supplied.as_ref().map_or(head, |line| line.as_bytes());
        let Some(table) = Table::find(&source, text)? else { return Ok(None) };
        if let Some(line) = table.doubt.clone().filter(|_| is_start && schema.asks_about_header) {
            return Err(anyhow!(
                "is the first row, {}, a header? Pass --header if it is, and --no-header if it is data",
                excerpt(&text[line])
            ));
        }
        let Table { syntax, header, names, mut width, end, .. } = table;
        let names = names.as_deref();
        if schema.others.is_some() {
            let positions = schema.fields.iter().filter_map(|field| field.position);
            let last = positions.filter(|&index| index < width.most).max();
            width.least = width.least.max(last.map_or(0, |last| last + 1));
            width.most = width.least;
        }
        let mut picks = columns::pick(&source, names, width.most)?;
        width.least = picks.iter().flatten().fold(width.least, |least, pick| least.max(pick + 1));
        if let Some(names) = names.filter(|_| header.is_some()) {
            schema.check_header(path, columns::names_of(&picks, names))?;
        }
        columns::pick_others(&source, names, width.least, &mut picks)?;
        let header_text = header.clone().map(|line| text[line].to_vec());
        let is_own_header =
            |line: &Range<usize>| Some(&head[line.clone()]) == header_text.as_deref();
        let header = match supplied.is_some() {
            true => header::first_line(&source, head).filter(|it| is_start && is_own_header(it)),
            false => header,
        };
        let has_comments = matches!(syntax, Syntax::Delimited(it) if it.comment.is_some());
        let announced =
            header_text.as_deref().filter(|_| has_comments).and_then(AnnouncedHeader::parse);
        let has_no_remark = has_comments
            || schema.options.comment.is_some()
            || source.named_fields().next().is_some();
        Ok(Some(Self {
            announced,
            starts_with_remark: head.starts_with(b"#") && !has_no_remark,
            preamble: header.map_or(0, |line| line.end + 1),
            evidence: end + 1,
            header: header_text,
            source,
            syntax,
            width,
            picks,
        }))
    }

    fn json(source: TableFile<'a>, head: &[u8]) -> Result<Self> {
        let schema = source.schema;
        _ = schema.first_json_names.set(json_members::first_names(schema, head)?);
        if let Some(others) = schema.others.as_ref().filter(|others| others.get().is_none()) {
            let mut names = MemberNames::default();
            names.add(schema, head)?;
            _ = others.set(names.others(schema));
        }
        for (seen, _) in schema.seen.iter().zip(&source.folders).filter(|it| it.1.is_some()) {
            seen.store(true, Relaxed);
        }
        Ok(Self {
            syntax: Syntax::Json(Wanted::new(schema, &source.folders)),
            width: Width::default(),
            picks: vec![None; schema.fields.len() + schema.others().unwrap_or_default().len()],
            header: None,
            announced: None,
            starts_with_remark: false,
            preamble: 0,
            evidence: 0,
            source,
        })
    }

    /// Whether `head` is too short to show the file's layout, if the file goes on.
    pub fn needs_more(schema: &Schema, path: &str, head: &[u8]) -> bool {
        let source = TableFile::new(schema, path);
        if source.format == Some(Format::Jsonl) {
            let is_surveyed = schema.others.is_some() && schema.others().is_none();
            let records = || json_members::records(schema, head).map(<[u8]>::len);
            return is_surveyed
                && records().count() < SURVEYED_RECORDS
                && records().sum::<usize>() < SURVEYED_BYTES;
        }
        let is_row = |line: &&[u8]| !line.is_empty() && line[0] != b'#' && !source.is_comment(line);
        if head.lines().filter(is_row).nth(MOST_ROWS).is_some() {
            return false;
        }
        // Any number of comments may come before a header that is sought by its names.
        let is_sought = source.has_header() == Some(true)
            && source.named_fields().next().is_some()
            && schema.options.header_line.is_none()
            && schema.pattern.is_none();
        head.len() < AMPLE_HEAD_BYTES
            || is_sought
                && head.contains(&b'#')
                && source.format != Some(Format::Words)
                && header::seek_names(&source, head).is_none()
    }

    /// How the file, whose text begins with `start`, holds JSON records that are not lines. It must
    /// then be read through a [`DocumentReader`](crate::json::DocumentReader).
    pub fn json_document(schema: &Schema, path: &str, start: &[u8]) -> Option<Document> {
        let format = TableFile::new(schema, path).format;
        let by_sight = format.is_none() && schema.fixed_shape && schema.pattern.is_none();
        let is_json = format == Some(Format::Jsonl) || by_sight;
        is_json.then(|| Document::of(start, FileFormat::of_file(path))).flatten()
    }

    /// Whether zeros at the start of a line are no part of it. A log has them if it was cut to
    /// nothing, as by logrotate's copytruncate, while its writer kept its place.
    pub fn skips_zeros(schema: &Schema, path: &str) -> bool {
        matches!(TableFile::new(schema, path).format, Some(Format::Apache | Format::Jsonl))
    }

    /// Whether the job's filter refuses every row of a file because of its partition folders. A
    /// column with a folder's name would win, so if the file can have one, `head` is asked for its
    /// first lines. It gives `None` for a file that cannot be read.
    pub fn is_ruled_out(
        schema: &Schema,
        path: &str,
        head: impl FnOnce() -> Option<Vec<u8>>,
    ) -> bool {
        let Some(rules_out) = &schema.folder_filter else { return false };
        let source = TableFile::new(schema, path);
        let is_refused = |is_column: &dyn Fn(usize) -> bool| {
            let folders = source.folders.iter().enumerate();
            let values: Vec<_> =
                folders.map(|(field, it)| it.as_deref().filter(|_| !is_column(field))).collect();
            values.iter().any(Option::is_some) && rules_out(&values)
        };
        let is_among = |names: &[String], field: usize| {
            names.iter().any(|name| fold(name) == fold(&schema.fields[field].name))
        };
        if !is_refused(&|_| false) {
            return false;
        } else if source.format != Some(Format::Jsonl) && source.has_header() == Some(false) {
            return is_refused(&|field| {
                is_among(&source.given_columns().unwrap_or_default(), field)
            });
        }
        let head = head().unwrap_or_default();
        if source.format == Some(Format::Jsonl) {
            let mut names = MemberNames::default();
            return names.add(schema, &head).is_ok()
                && is_refused(&|field| is_among(names.all(), field));
        }
        match Layout::new(schema, path, &head) {
            Ok(Some(layout)) => is_refused(&|field| layout.picks[field].is_some()),
            _ => true,
        }
    }

    /// How many bytes at the start of the file are not rows.
    pub fn preamble(&self) -> usize {
        self.preamble
    }

    /// How many bytes at the start of the file are enough to find the same layout again.
    pub fn evidence(&self) -> usize {
        self.evidence
    }

    /// Whether a later part of the file cannot be read without its start.
    pub fn needs_head(schema: &'a Schema, path: &str) -> bool {
        TableFile::new(schema, path).has_header() == Some(true)
            && schema.options.header_line.is_none()
    }

    /// Whether each line of the file can be read without a look at the file's start.
    pub fn is_self_contained(schema: &Schema, path: &str) -> bool {
        let source = TableFile::new(schema, path);
        match source.format {
            Some(Format::Apache) => true,
            Some(Format::Hive) => !schema.columns.is_empty(),
            _ => schema.pattern.is_some() && !schema.options.header,
        }
    }

    /// Whether the file has a record on each line, unless it has [indented ones](Document::Objects).
    pub fn is_named_json_lines(schema: &Schema, path: &str) -> bool {
        TableFile::new(schema, path).format == Some(Format::Jsonl)
            && FileFormat::of_file(path) == Some(FileFormat::JsonLines)
    }

    /// Whether some field is one of the file's partition folders.
    pub fn uses_folders(schema: &Schema, path: &str) -> bool {
        TableFile::new(schema, path).folder_fields().next().is_some()
    }

    pub(super) fn is_json(&self) -> bool {
        matches!(self.syntax, Syntax::Json(_))
    }

    pub(super) fn family(&self) -> Family {
        match self.syntax {
            Syntax::Json(_) => Family::Json,
            Syntax::Delimited(dialect) if dialect.is_hive => Family::Other,
            Syntax::Delimited(dialect) if dialect.quoting && *dialect.delimiter != *b"\t" => {
                Family::Csv
            }
            Syntax::Delimited(_) if self.source.format == Some(Format::Csv) => Family::Csv,
            Syntax::Delimited(_) => Family::Tsv,
            Syntax::Words | Syntax::Log(_) | Syntax::Regex(_) => Family::Other,
        }
    }

    /// The character that starts a line which is not a record.
    pub(super) fn comment(&self) -> Option<u8> {
        match self.syntax {
            Syntax::Delimited(dialect) => dialect.comment,
            _ => self.source.schema.options.comment,
        }
    }

    /// The end of the last complete row, in text that starts at a row and may go on.
    pub fn cut(&self, text: &[u8]) -> Option<Cut> {
        match &self.syntax {
            Syntax::Delimited(dialect) => separators::cut(dialect, text),
            _ => Cut::after_last_line(text),
        }
    }

    /// Whether a field in these lines holds a line break.
    pub fn has_multiline_rows(&self, text: &[u8]) -> bool {
        let Syntax::Delimited(dialect) = self.syntax else { return false };
        let mut splitter = Splitter::new(text, dialect);
        let mut lines = text::lines(text).filter(|line| line.start >= self.preamble);
        let has_multiline_header = self.header.as_ref().is_some_and(|it| it.contains(&b'\n'));
        has_multiline_header || lines.any(|line| splitter.row(line.start, |_| ()) != Ok(line.end))
    }
}

pub(super) fn with_comment_hint(error: Error) -> Error {
    anyhow!("{error:#}; if lines that start with # are comments, pass --comment '#'")
}
