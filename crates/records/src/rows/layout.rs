use anyhow::{Result, anyhow, bail};
use bstr::ByteSlice;

use super::delimited::{Dialect, Splitter};
use super::schema::{Format, Schema, position, same_name};
use super::{header, json_lines};
use crate::pattern::Pattern;
use crate::text::BOM;
use crate::words::Words;
use crate::{Cut, text};

pub(super) enum Syntax<'a> {
    Delimited {
        dialect: Dialect,
        width: usize,
    },
    Json,
    /// Only a header gives rows a width that they must all have.
    Words {
        width: Option<usize>,
    },
    Regex(&'a Pattern),
}

/// How one file holds the fields of a schema.
pub struct Layout<'a> {
    pub(super) schema: &'a Schema,
    pub(super) syntax: Syntax<'a>,
    /// For each field, its index among a row's cells.
    pub(super) picks: Vec<usize>,
    /// The header as written, which comes again where files were joined with `cat`.
    header: Option<Vec<u8>>,
    /// The length of the header and all above it.
    preamble: usize,
    /// The length of the text that settled this layout.
    evidence: usize,
}

impl<'a> Layout<'a> {
    /// Reads `head`, the first whole lines of the file called `name`. `None` if it has no rows.
    pub fn new(schema: &'a Schema, name: &str, head: &[u8]) -> Result<Option<Self>> {
        let Some(&first) = head.trim_ascii_start().first() else { return Ok(None) };
        let by_sight =
            (schema.fixed_shape && matches!(first, b'[' | b'{')).then_some(Format::Jsonl);
        let format = named_format(schema, name).or(by_sight).or(schema.usual_format);
        let supplied = schema.options.header_line.as_ref().map(|line| format!("{line}\n"));
        let head = supplied.as_ref().map_or(head, |line| line.as_bytes());
        let (syntax, columns, line) = match (&schema.pattern, format) {
            (Some(pattern), _) => (Syntax::Regex(pattern), pattern.group_names(), first_line(head)),
            (None, Some(Format::Jsonl)) => return Self::json(schema, head).map(Some),
            (None, Some(Format::Words)) => {
                let (line, mut columns) = (first_line(head), vec![]);
                let add = |word: crate::words::Word| columns.push(word.to_str_lossy().into_owned());
                Words::default().split(&head[line.clone()], add);
                (
                    Syntax::Words { width: schema.expects_header().then_some(columns.len()) },
                    columns,
                    line,
                )
            }
            (None, _) => {
                let Some(mut row) = header::find(schema, format, head)? else { return Ok(None) };
                if schema.fixed_shape {
                    row.cells = numbers(schema.fields.len());
                }
                (
                    Syntax::Delimited { dialect: row.dialect, width: row.cells.len() },
                    row.cells,
                    row.line,
                )
            }
        };
        let is_regex = schema.pattern.is_some();
        let has_header = if is_regex { schema.options.header } else { schema.expects_header() };
        let columns = if has_header || is_regex { columns } else { numbers(columns.len()) };
        let is_ragged = matches!(syntax, Syntax::Words { width: None });
        let mut picks = vec![];
        for field in &schema.fields {
            let unchecked = position(field).filter(|_| is_ragged);
            picks.push(unchecked.map_or_else(|| pick(field, &columns), Ok)?);
        }
        pick_others(schema, &columns, &mut picks)?;
        let header = has_header.then(|| head[line.clone()].to_vec());
        let preamble = if has_header && supplied.is_none() { line.end + 1 } else { 0 };
        Ok(Some(Self { schema, syntax, picks, header, preamble, evidence: line.end + 1 }))
    }

    fn json(schema: &'a Schema, head: &[u8]) -> Result<Self> {
        let names = json_lines::member_names(head)?;
        let is_other = |name: &&String| !schema.fields.iter().any(|field| same_name(field, name));
        let others = schema.others.as_ref().map_or(0, |others| {
            others.get_or_init(|| names.iter().filter(is_other).cloned().collect()).len()
        });
        _ = schema.first_json_names.set(names);
        let picks = (0..schema.fields.len() + others).collect();
        Ok(Self { schema, syntax: Syntax::Json, picks, header: None, preamble: 0, evidence: 0 })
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
    pub fn needs_head(schema: &'a Schema, name: &str) -> bool {
        let options = &schema.options;
        let wanted =
            if schema.pattern.is_some() { options.header } else { schema.expects_header() };
        wanted && !Self::is_json_lines(schema, name) && options.header_line.is_none()
    }

    /// Whether the file is known to be JSON Lines without a look at it.
    pub fn is_json_lines(schema: &Schema, name: &str) -> bool {
        schema.pattern.is_none()
            && named_format(schema, name).or(schema.usual_format) == Some(Format::Jsonl)
    }

    pub(super) fn is_json(&self) -> bool {
        matches!(self.syntax, Syntax::Json)
    }

    /// The end of the last whole row, in text that starts at a row and may go on.
    pub fn cut(&self, text: &[u8]) -> Option<Cut> {
        match self.syntax {
            Syntax::Delimited { dialect, .. } => Splitter::cut(text, dialect),
            _ => Cut::after_last_line(text),
        }
    }

    /// Whether a quoted field in these lines holds a line break.
    pub fn has_multiline_rows(&self, text: &[u8]) -> bool {
        let Syntax::Delimited { dialect, .. } = self.syntax else { return false };
        let mut splitter = Splitter::new(text, dialect);
        std::iter::from_fn(|| splitter.split_row(|_| ()))
            .any(|line| line.ok().is_none_or(|line| text[line].contains(&b'\n')))
    }

    #[inline(always)]
    pub(super) fn is_header(&self, line: &[u8]) -> bool {
        let Some(header) = &self.header else { return false };
        // The first byte tells nearly every row apart.
        let may_be =
            line.first().is_some_and(|first| *first == BOM[0] || Some(first) == header.first());
        may_be && line.strip_prefix(BOM).unwrap_or(line) == header
    }
}

/// The format that an option or the file's extension gives.
fn named_format(schema: &Schema, name: &str) -> Option<Format> {
    schema.options.format.or_else(|| match text::extension(name).as_str() {
        "csv" => Some(Format::Csv),
        "tsv" | "tab" => Some(Format::Tsv),
        "jsonl" | "ndjson" | "json" => Some(Format::Jsonl),
        _ => None,
    })
}

fn first_line(head: &[u8]) -> std::ops::Range<usize> {
    text::lines(head).find(|line| !head[line.clone()].trim_ascii().is_empty()).unwrap_or_default()
}

fn numbers(count: usize) -> Vec<String> {
    (1..=count).map(|number| number.to_string()).collect()
}

/// A number within the row is a position. Of names, an exact one beats one in another case.
fn pick(field: &str, columns: &[String]) -> Result<usize> {
    let mut found: Vec<_> =
        (0..columns.len()).filter(|&at| same_name(&columns[at], field)).collect();
    if let Some(index) = position(field).filter(|&index| index < columns.len()) {
        if found.iter().any(|&at| at != index) {
            bail!(
                "{field} is one column's name and another's number; write '\"{field}\"' for the name or +{field} for the number"
            );
        }
        return Ok(index);
    }
    if found.iter().any(|&at| columns[at] == field) {
        found.retain(|&at| columns[at] == field);
    }
    match found[..] {
        [index] => Ok(index),
        [] => bail!("no column {field:?}; the columns are {}", columns.join(", ")),
        _ => {
            bail!("{} columns are called {field:?}; pass --header and give its number", found.len())
        }
    }
}

/// Adds the columns that no field names, lined up with those of the other files.
fn pick_others(schema: &Schema, columns: &[String], picks: &mut Vec<usize>) -> Result<()> {
    let Some(others) = &schema.others else { return Ok(()) };
    let mut left: Vec<_> = (0..columns.len()).filter(|index| !picks.contains(index)).collect();
    let here: Vec<_> = left.iter().map(|&index| columns[index].clone()).collect();
    let others = others.get_or_init(|| here.clone());
    let differ = || {
        anyhow!(
            "its other columns ({}) are not the first file's ({})",
            here.join(", "),
            others.join(", ")
        )
    };
    for name in others {
        let found = left.iter().position(|&index| same_name(&columns[index], name));
        picks.push(left.remove(found.ok_or_else(differ)?));
    }
    if left.is_empty() { Ok(()) } else { Err(differ()) }
}
