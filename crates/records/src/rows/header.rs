//! Finds a delimited file's dialect and its header, and asks when a header is in doubt.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use super::cell::{Buffers, Scratch};
use super::delimited::{Dialect, Splitter};
use super::field::{Field, fold, listing};
use super::options::{Delimiter, Format};
use super::table_file::TableFile;
use crate::{excerpt, text};

/// A file is judged by this many of its first rows.
pub(super) const MOST_ROWS: usize = 20;
const COMMA: Dialect = Dialect::new(Delimiter::byte(b','), true);
const SEMICOLON: Dialect = Dialect::new(Delimiter::byte(b';'), true);
const BAR: Dialect = Dialect::new(Delimiter::byte(b'|'), true);
const TAB: Dialect = Dialect::new(Delimiter::byte(b'\t'), false);
const QUOTED_TAB: Dialect = Dialect::new(Delimiter::byte(b'\t'), true);
const HIVE: Dialect = Dialect { is_hive: true, ..Dialect::new(Delimiter::byte(1), false) };

/// A row near the start of a file, read under one dialect. Its cells are not kept, because there
/// may be millions.
#[derive(Clone)]
pub(super) struct Candidate<'h> {
    head: &'h [u8],
    pub dialect: Dialect,
    pub line: Range<usize>,
    /// How many cells the row has.
    pub width: usize,
    /// How many cells it has up to the last that is not blank.
    pub used: usize,
    /// How many cells are not blank.
    filled: usize,
}

impl<'h> Candidate<'h> {
    fn new(head: &'h [u8], dialect: Dialect, line: Range<usize>) -> Self {
        let mut row = Self { head, dialect, line: line.clone(), width: 0, used: 0, filled: 0 };
        for field in dialect.fields(head, line) {
            row.width += 1;
            if !dialect.is_blank(&head[field]) {
                row.filled += 1;
                row.used = row.width;
            }
        }
        row
    }

    /// The text of each cell, without padding.
    pub fn cells(&self) -> impl Iterator<Item = String> + use<'h> {
        let Self { head, dialect, .. } = *self;
        let mut scratch = Scratch::after(head);
        dialect.fields(head, self.line.clone()).map(move |field| {
            scratch.bytes.clear();
            let cell = dialect.cell(head, field, &mut scratch);
            let text = Buffers { block: head, scratch: &scratch.bytes }.text(cell);
            text.to_str_lossy().trim().to_owned()
        })
    }

    fn has_number(&self, source: &TableFile) -> bool {
        self.cells()
            .any(|cell| matches!(source.schema.parse_number(cell.as_str().into()), Ok(Some(_))))
    }

    /// Those of the folded `names` that the row holds.
    fn held<'n>(&self, names: &'n HashSet<String>) -> HashSet<&'n String> {
        self.cells().filter_map(|cell| names.get(&*fold(&cell))).collect()
    }

    /// The row as a header, which shows whether the file has a space after each separator, and
    /// whether it has quotes although it is TSV. Going by the header alone means that a field is
    /// read the same by name and by number.
    fn as_header(&self, source: &TableFile) -> Self {
        let fields = |dialect: Dialect| {
            let is_sound =
                dialect.split_row(self.head, self.line.start, |_| ()) == Ok(self.line.end);
            is_sound.then(|| dialect.fields(self.head, self.line.clone()).map(|it| &self.head[it]))
        };
        let mut dialect = self.dialect;
        let quoted = Dialect { quoting: true, ..dialect };
        if source.schema.options.delimiter.is_none() && !dialect.is_hive {
            let has_quotes =
                fields(quoted).is_some_and(|mut it| it.any(|it| it.starts_with(b"\"")));
            dialect.quoting |= has_quotes;
        }
        let spaced = Dialect { skips_spaces: true, ..dialect };
        if let Some(fields) = fields(spaced).filter(|_| dialect.delimiter.first() != b' ') {
            let mut later = fields.skip(1).filter(|field| !field.is_empty()).peekable();
            dialect.skips_spaces = later.peek().is_some() && later.all(|field| field[0] == b' ');
        }
        if dialect == self.dialect {
            self.clone()
        } else {
            Self::new(self.head, dialect, self.line.clone())
        }
    }
}

/// The sound rows that have some text, from `start` on. With `with_remarks`, lines that start with
/// `#` or with the comment character come too, and each is read by itself.
fn rows<'h>(
    head: &'h [u8],
    dialect: Dialect,
    mut start: usize,
    with_remarks: bool,
) -> impl Iterator<Item = Candidate<'h>> {
    let mut splitter = Splitter::new(head, dialect);
    let rows = std::iter::from_fn(move || {
        let first = *head.get(start)?;
        let line_end = splitter.line_end(start);
        let end = match with_remarks && is_remark(dialect, first) {
            true => dialect.split_row(&head[..=line_end], start, |_| ()).ok(),
            false => splitter.row(start, |_| ()).ok().filter(|_| Some(first) != dialect.comment),
        };
        let row = end.map(|end| Candidate::new(head, dialect, start..end));
        start = end.unwrap_or(line_end) + 1;
        Some(row)
    });
    rows.flatten().filter(|row| row.filled > 0 || row.dialect.is_hive && row.width > 1)
}

fn is_remark(dialect: Dialect, first: u8) -> bool {
    first == b'#' || Some(first) == dialect.comment
}

/// The rows by which a file is judged, from `start` on.
pub(super) fn first_rows(head: &[u8], dialect: Dialect, start: usize) -> Vec<Candidate<'_>> {
    rows(head, dialect, start, false).take(MOST_ROWS).collect()
}

/// The rows that may be a header with given names: the first ones, and any remarks among them.
fn possible_headers(head: &[u8], dialect: Dialect) -> impl Iterator<Item = Candidate<'_>> {
    let mut count = 0;
    rows(head, dialect, 0, true).take_while(move |row| {
        let is_early = count < MOST_ROWS;
        count += usize::from(!is_remark(dialect, head[row.line.start]));
        is_early
    })
}

/// The dialects that a file may be in, likeliest first.
fn dialects(source: &TableFile) -> Vec<Dialect> {
    let options = &source.schema.options;
    let dialects = match (options.delimiter, source.format) {
        (delimiter, Some(Format::Hive)) => {
            vec![Dialect { delimiter: delimiter.unwrap_or(HIVE.delimiter), ..HIVE }]
        }
        (Some(delimiter), format) => vec![Dialect::new(delimiter, format == Some(Format::Csv))],
        (None, Some(Format::Csv)) if options.decimal_comma => {
            vec![SEMICOLON, COMMA, QUOTED_TAB, BAR]
        }
        (None, Some(Format::Csv)) => vec![COMMA, SEMICOLON, QUOTED_TAB, BAR],
        (None, _) => vec![TAB, COMMA, SEMICOLON, BAR, QUOTED_TAB],
    };
    let with_marks = |it| Dialect { escape: options.escape, comment: options.comment, ..it };
    dialects.into_iter().map(with_marks).collect()
}

fn folded<'a>(fields: impl Iterator<Item = &'a Field>) -> HashSet<String> {
    fields.map(|field| fold(&field.name).into_owned()).collect()
}

/// The first line that is neither blank nor a comment.
pub(super) fn first_line(source: &TableFile, head: &[u8]) -> Option<Range<usize>> {
    let is_row = |line: &[u8]| !line.trim_ascii().is_empty() && !source.is_comment(line);
    text::lines(head).find(|line| is_row(&head[line.clone()]))
}

/// The first row that holds all the named fields.
pub(super) fn seek_names<'h>(source: &TableFile, head: &'h [u8]) -> Option<Candidate<'h>> {
    let names = folded(source.named_fields());
    let found = dialects(source).into_iter().filter_map(|dialect| {
        let mut rows = possible_headers(head, dialect).map(|row| row.as_header(source));
        let holds_names = |row: &Candidate| row.held(&names).len() == names.len();
        let is_row = |row: &Candidate| !is_remark(dialect, head[row.line.start]);
        let first = rows.find(holds_names)?;
        // A comment may speak of the columns, above the header itself.
        let below = (!is_row(&first)).then(|| rows.find(is_row).filter(holds_names)).flatten();
        below.or(Some(first))
    });
    // A lone cell is the weakest sign: it reads the same under any separator, and may be a title.
    found.min_by_key(|row| (row.width == 1, row.line.start, usize::MAX - row.width))
}

/// The header of a file that must have one. It is `None` if there are no rows.
pub(super) fn find_header<'h>(source: &TableFile, head: &'h [u8]) -> Result<Option<Candidate<'h>>> {
    if source.named_fields().next().is_none() {
        let Some(first) = find_first_row(source, head, true)? else { return Ok(None) };
        // A broken row must not be passed over, or the row below it would be lost as the header.
        ensure_none_broken(head, first.dialect, first.line.start + 1)?;
        return Ok(Some(first.as_header(source)));
    }
    let Some(header) = seek_names(source, head) else { return explain_absence(source, head) };
    let above = rows(&head[..header.line.start], header.dialect, 0, true);
    let mut above = above.filter(|row| !is_remark(row.dialect, head[row.line.start]));
    if let Some(row) = above.find(|row| row.filled >= header.filled) {
        bail!(
            "{} is in the row {}, but a row above it is too full to be a title; the columns there are {}",
            listing(source.named_fields().map(|field| &field.name)),
            excerpt(&head[header.line]),
            listing(row.cells())
        );
    }
    Ok(Some(header))
}

/// The first row, if it has a column with the name of a partition folder, which makes it a header.
pub(super) fn header_like_folders<'h>(source: &TableFile, head: &'h [u8]) -> Option<Candidate<'h>> {
    let names = Some(folded(source.folder_fields())).filter(|names| !names.is_empty())?;
    let firsts = dialects(source).into_iter().filter_map(|it| rows(head, it, 0, false).next());
    firsts.map(|row| row.as_header(source)).find(|row| !row.held(&names).is_empty())
}

/// Refuses a header whose quotes are broken, among the rows that start before `end`.
fn ensure_none_broken(head: &[u8], dialect: Dialect, end: usize) -> Result<()> {
    let mut splitter = Splitter::new(head, dialect);
    let mut start = 0;
    while start < end {
        let line = &head[start..splitter.line_end(start)];
        let explain =
            |it| dialect.explain(it, line).context(format!("the header {}", excerpt(line)));
        start = splitter.row(start, |_| ()).map_err(explain)? + 1;
    }
    Ok(())
}

/// Says which named field is missing from the row that is most like a header.
fn explain_absence<'h>(source: &TableFile, head: &'h [u8]) -> Result<Option<Candidate<'h>>> {
    let dialects = dialects(source);
    let Some(first) = first_line(source, head) else { return Ok(None) };
    let names = folded(source.named_fields());
    let is_plain = |dialect: &&Dialect| head[first.clone()].contains_str(&*dialect.delimiter);
    let apparent = dialects.iter().find(is_plain).unwrap_or(&dialects[0]);
    if !is_remark(*apparent, head[first.start]) && !matches!(head[first.start], b'{' | b'[') {
        ensure_none_broken(head, *apparent, first.start + 1)?;
    }
    if rows(head, *apparent, 0, true).next().is_none() && !head.contains(&b'"') {
        return Ok(None);
    }
    let rows = dialects.iter().flat_map(|&dialect| possible_headers(head, dialect));
    let holders = rows.map(|row| row.as_header(source)).filter(|row| !row.held(&names).is_empty());
    let tops = dialects.iter().filter_map(|&dialect| top_of_table(source, head, dialect));
    let likeliest = holders.chain(tops).min_by_key(|row| {
        (Reverse(row.held(&names).len()), row.filled == 1, row.line.start, Reverse(row.filled))
    });
    let held = likeliest.as_ref().map(|row| row.held(&names)).unwrap_or_default();
    let is_absent = |field: &&Field| !held.contains(&fold(&field.name).into_owned());
    let Some(field) = source.named_fields().find(is_absent) else { return Ok(None) };
    let advice = match likeliest {
        _ if matches!(head[first.start], b'{' | b'[') => {
            "if this is JSON, pass --format jsonl".into()
        }
        _ if head[first.clone()].contains_str(" HTTP/") => {
            "if this is a web server's log, pass --format apache or --log-format".into()
        }
        _ if head[first].contains(&1) => {
            "if this is Hive's, pass --format hive and --columns".into()
        }
        Some(row) if held.is_empty() && row.has_number(source) => format!(
            "if the first row is the header, the columns are {}; if it is data, name the fields with --columns",
            listing(row.cells())
        ),
        Some(row) => format!("the columns are {}", listing(row.cells())),
        None => "no row can be read".into(),
    };
    bail!("no column {:?}; {advice}{}", field.name, field.hint())
}

/// The row where a header would be: the first below any titles. A row of one cell is a title if
/// most of those below it have more. So is a row above a wider one that has no numbers.
fn top_of_table<'h>(source: &TableFile, head: &'h [u8], dialect: Dialect) -> Option<Candidate<'h>> {
    let mut rows: Vec<_> = possible_headers(head, dialect).collect();
    if rows.iter().any(|row| !is_remark(dialect, head[row.line.start])) {
        rows.retain(|row| !is_remark(dialect, head[row.line.start]));
    }
    let is_title = |index: &usize| {
        let (row, below) = (&rows[*index], &rows[index + 1..]);
        match row.filled {
            1 => 2 * below.iter().filter(|it| it.width > 1).count() > below.len(),
            _ => below.first().is_some_and(|next| next.used > row.used && !next.has_number(source)),
        }
    };
    Some(rows[(0..rows.len()).find(|index| !is_title(index))?].as_header(source))
}

/// The first row of a file in which no field is named, so that the row must show the separator.
/// It is `None` if there are no rows.
pub(super) fn find_first_row<'h>(
    source: &TableFile,
    head: &'h [u8],
    is_header: bool,
) -> Result<Option<Candidate<'h>>> {
    let (schema, format) = (source.schema, source.format);
    let Some(line) = first_line(source, head) else { return Ok(None) };
    let first_line = head[line.clone()].trim_ascii_start();
    let is_json = [&b"{\""[..], b"[{"].iter().any(|start| first_line.starts_with(start));
    ensure!(
        format.is_some() || !is_json || first_line.contains(&b'\t'),
        "this looks like JSON Lines; pass --format jsonl, and name the fields"
    );
    let dialects = dialects(source);
    // If every row has a broken quote, one still shows the separator and the width. The rows are
    // then reported one by one, as any bad record is.
    let first_row = |&dialect: &Dialect| {
        let unquoted = Dialect { quoting: false, ..dialect };
        let is_broken = |_: &Candidate| dialect.split_row(head, line.start, |_| ()).is_err();
        let broken = || rows(head, unquoted, 0, false).next().filter(is_broken);
        rows(head, dialect, 0, false).next().or_else(|| Some(Candidate { dialect, ..broken()? }))
    };
    let firsts: Vec<_> = dialects.iter().filter_map(first_row).collect();
    let splits = |it: Dialect| {
        firsts.iter().any(|row| row.dialect.delimiter == it.delimiter && row.width > 1)
    };
    let split = firsts.iter().find(|row| row.width > 1);
    let usual = dialects[0];
    let known_width = match schema.columns.len() {
        0 => schema.fixed_shape.then_some(schema.fields.len()),
        count => Some(count),
    };
    let chosen = if let Some(width) = known_width {
        let fits = |row: &&Candidate| (row.used..=row.width).contains(&width);
        firsts.iter().find(fits).or(split.filter(|_| width > 1))
    } else if usual.delimiter == COMMA.delimiter && splits(COMMA) && splits(SEMICOLON) {
        bail!("the first row has both commas and semicolons; name the separator with --delimiter");
    } else if format == Some(Format::Csv) {
        split
    } else {
        // By name, a header's commas would be found even in a file that is called TSV.
        let is_in_doubt = format.is_none() || is_header && schema.options.format.is_none();
        if let Some(row) = split.filter(|_| is_in_doubt && !splits(usual)) {
            bail!(
                "the first line has {:?} but no tab; pass --format csv, or --format tsv if it is one field",
                char::from(row.dialect.delimiter.first())
            );
        }
        None
    };
    ensure!(
        format.is_some() || splits(usual) || !first_line.contains(&1),
        "the first line has Hive's separator; pass --format hive, or --format tsv if it is one field"
    );
    // A file of one column has rows even if each is `""`.
    let lone = || Some(Candidate::new(head, usual, line.clone())).filter(|row| row.width == 1);
    Ok(chosen.or(firsts.first()).cloned().or_else(lone))
}

/// Whether the first of some rows looks like a header: some column is numbers below a first cell
/// that is text, and no column is numbers throughout.
pub(super) fn looks_like_header<R: Iterator<Item = String>>(
    source: &TableFile,
    mut rows: impl Iterator<Item = R>,
) -> bool {
    /// What the cells below the first row hold. The larger of two describes both.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Holds {
        Missing,
        Number,
        Text,
    }
    let holds = |cell: String| match source.schema.parse_number(cell.as_str().into()) {
        Ok(None) => Holds::Missing,
        Ok(Some(_)) => Holds::Number,
        Err(_) => Holds::Text,
    };
    let first: Vec<_> = rows.next().into_iter().flatten().map(holds).collect();
    let mut below = vec![Holds::Missing; first.len()];
    for row in rows {
        for (column, cell) in below.iter_mut().zip(row).filter(|it| *it.0 != Holds::Text) {
            *column = holds(cell).max(*column);
        }
    }
    let tops_numbers = |top| first.iter().zip(&below).any(|it| it == (&top, &Holds::Number));
    tops_numbers(Holds::Text) && !tops_numbers(Holds::Number)
}
