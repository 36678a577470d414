//! What the first rows of a file that is not JSON show: its syntax, its header and its width.

use std::ops::Range;

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::announced_header;
use super::columns::Names;
use super::delimited::Dialect;
use super::field::fold;
use super::header::{self, Candidate, MOST_ROWS};
use super::json_members::Wanted;
use super::log::LogFormat;
use super::options::Format;
use super::table_file::TableFile;
use crate::pattern::Pattern;
use crate::text;
use crate::words::Words;

pub(super) enum Syntax<'a> {
    Delimited(Dialect),
    Json(Wanted),
    Words,
    Log(&'a LogFormat),
    Regex(&'a Pattern),
}

/// How many cells a delimited row, or a row of words, may have.
#[derive(Clone, Copy, Default)]
pub(super) struct Width {
    /// A row with fewer is short.
    pub least: usize,
    /// Any cells beyond this many must be empty.
    pub most: usize,
    /// They may hold anything, as in Hive.
    pub ignores_rest: bool,
}

impl Width {
    fn between(least: usize, most: usize) -> Self {
        Self { least, most, ignores_rest: false }
    }

    pub fn exactly(cells: usize) -> Self {
        Self::between(cells, cells)
    }
}

/// What a file's first rows show.
pub(super) struct Table<'a, 'h> {
    pub syntax: Syntax<'a>,
    pub header: Option<Range<usize>>,
    pub names: Option<Box<Names<'h>>>,
    pub width: Width,
    /// The first row, if it may be a header although nothing says so.
    pub doubt: Option<Range<usize>>,
    /// Where the last row that had a say ends.
    pub end: usize,
}

impl<'a, 'h> Table<'a, 'h> {
    /// It is `None` if `head` has no rows.
    pub fn find(source: &TableFile<'a>, head: &'h [u8]) -> Result<Option<Self>> {
        let schema = source.schema;
        if let Some(table) = announced_header::find(source, head) {
            return Ok(Some(table));
        }
        let table = match (&schema.pattern, &schema.log) {
            (Some(pattern), _) => {
                fixed(source, Syntax::Regex(pattern), pattern.group_names(), head)
            }
            (_, Some(log)) => fixed(source, Syntax::Log(log), log.names(), head),
            _ if source.format == Some(Format::Words) => words(source, head),
            _ => delimited(source, head)?,
        };
        let Some(mut table) = table else { return Ok(None) };
        if let Some(names) = source.given_columns() {
            let is_fixed = matches!(table.syntax, Syntax::Regex(_) | Syntax::Log(_));
            ensure!(
                !is_fixed || names.len() == table.width.least,
                "--columns has {} names, but a record has {} fields",
                names.len(),
                table.width.least
            );
            let ignores_rest = source.format == Some(Format::Hive);
            table.width = Width { ignores_rest, ..Width::exactly(names.len()) };
            table.names = Some(Box::new(move || Box::new(names.clone().into_iter())));
        }
        if schema.fixed_shape && !matches!(table.syntax, Syntax::Regex(_) | Syntax::Log(_)) {
            table.width = Width::exactly(schema.fields.len());
            table.names = None;
        }
        Ok(Some(table))
    }
}

/// A log, or the groups of a regex, whose columns are the same in every file.
fn fixed<'a, 'h>(
    source: &TableFile,
    syntax: Syntax<'a>,
    names: Vec<String>,
    head: &[u8],
) -> Option<Table<'a, 'h>> {
    let line = header::first_line(source, head)?;
    let width = Width::exactly(names.len());
    let end = line.end;
    let header = (source.has_header() == Some(true)).then_some(line);
    Some(Table { syntax, header, names: None, width, doubt: None, end })
}

fn words<'a, 'h>(source: &TableFile, head: &'h [u8]) -> Option<Table<'a, 'h>> {
    // A word ends at any white space, so cutting at ASCII's first keeps few words in memory.
    let words_of = move |line: Range<usize>| {
        let words = Words::default();
        head[line].split(u8::is_ascii_whitespace).flat_map(move |piece| {
            let mut found = vec![];
            words.split(piece, |word| found.push(word.to_str_lossy().into_owned()));
            found
        })
    };
    let first = header::first_line(source, head)?;
    let count = Words::default().count(&head[first.clone()]);
    let width = Width::exactly(count);
    let mut table = Table {
        syntax: Syntax::Words,
        header: None,
        names: None,
        width,
        doubt: None,
        end: first.end,
    };
    let is_folder = |word: String| source.folder_fields().any(|it| fold(&it.name) == fold(&word));
    if source.has_header().unwrap_or_else(|| words_of(first.clone()).any(is_folder)) {
        table.header = Some(first.clone());
        table.names = Some(Box::new(move || Box::new(words_of(first.clone()))));
        return Some(table);
    }
    let is_row = |line: &[u8]| !line.trim_ascii().is_empty() && !source.is_comment(line);
    let rows: Vec<_> =
        text::lines(head).filter(|it| is_row(&head[it.clone()])).take(MOST_ROWS).collect();
    table.end = rows.last()?.end;
    if source.has_header().is_none()
        && header::looks_like_header(source, rows.into_iter().map(words_of))
    {
        table.doubt = Some(first);
    }
    if source.schema.others.is_none() {
        table.width = Width::between(0, usize::MAX);
    }
    Some(table)
}

fn delimited<'a, 'h>(source: &TableFile, head: &'h [u8]) -> Result<Option<Table<'a, 'h>>> {
    let header = match source.has_header() {
        Some(true) => {
            return Ok(header::find_header(source, head)?.map(|it| with_header(source, head, it)));
        }
        Some(false) => None,
        None => header::header_like_folders(source, head),
    };
    Ok(match header {
        Some(header) => Some(with_header(source, head, header)),
        None => {
            header::find_first_row(source, head, false)?.map(|it| without_header(source, head, it))
        }
    })
}

fn with_header<'a, 'h>(source: &TableFile, head: &'h [u8], header: Candidate<'h>) -> Table<'a, 'h> {
    let mut width = Width::between(header.used, header.width);
    let mut end = header.line.end;
    // A job that keeps every column must tell a last column without a name from a stray separator.
    if source.schema.others.is_some() && width.least < width.most {
        for row in header::first_rows(head, header.dialect, end + 1) {
            width.least = row.used.clamp(width.least, width.most);
            end = row.line.end;
        }
    }
    Table {
        syntax: Syntax::Delimited(header.dialect),
        header: Some(header.line.clone()),
        names: Some(Box::new(move || Box::new(header.cells()))),
        width,
        doubt: None,
        end,
    }
}

fn without_header<'a, 'h>(source: &TableFile, head: &[u8], first: Candidate) -> Table<'a, 'h> {
    let rows = header::first_rows(head, first.dialect, 0);
    // The very first row may be the bad one, so the commonest width counts.
    let likes = |width: &usize| rows.iter().filter(|row| row.width == *width).count();
    let widths = rows.iter().rev().map(|row| row.width);
    let usual = widths.clone().max_by_key(likes).unwrap_or(first.width);
    let width = match (source.schema.options.ragged, &source.schema.others) {
        (false, _) => Width::exactly(usual),
        (true, None) => Width::between(usual, usize::MAX),
        (true, Some(_)) => Width::exactly(widths.max().unwrap_or(usual)),
    };
    let is_in_doubt = source.has_header().is_none()
        && (source.format == Some(Format::Csv)
            || header::looks_like_header(source, rows.iter().map(Candidate::cells)));
    Table {
        syntax: Syntax::Delimited(first.dialect),
        header: None,
        names: None,
        width,
        end: rows.last().map_or(first.line.end, |last| last.line.end),
        doubt: is_in_doubt.then_some(first.line),
    }
}
