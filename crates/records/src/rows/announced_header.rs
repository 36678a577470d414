//! A header that is written as a comment: `#Fields:` in the logs of IIS, CloudFront and others
//! that follow the W3C, and `#fields` in Zeek's.

use std::fmt;

use anyhow::Result;
use bstr::ByteSlice;

use super::delimited::Dialect;
use super::field::{fold, listing};
use super::header::{self, Candidate};
use super::options::{Delimiter, Format};
use super::table::{Syntax, Table, Width};
use super::table_file::TableFile;
use crate::text;

/// The names that such a line gives.
pub(super) struct AnnouncedHeader {
    names: Vec<String>,
    separator: u8,
}

/// A later header names other fields. No row after it can be trusted, so it is never skipped.
#[derive(Debug)]
pub struct OtherHeader {
    here: String,
    first: String,
}

impl fmt::Display for OtherHeader {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "this header names other fields ({}) than the first ({}); divide the file here",
            self.here, self.first
        )
    }
}

impl std::error::Error for OtherHeader {}

impl AnnouncedHeader {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (word, rest) = line.split_at_checked("#fields".len())?;
        let (list, separator) = match rest {
            _ if !word.eq_ignore_ascii_case(b"#fields") => return None,
            [b':', list @ ..] => {
                (list, b"\t,".iter().find(|it| list.trim_ascii().contains(it)).unwrap_or(&b' '))
            }
            [separator @ (b'\t' | b',' | b';' | b'|'), list @ ..] => (list, separator),
            _ => return None,
        };
        let names = list.trim_ascii().split(|byte| byte == separator).filter(|it| !it.is_empty());
        let names = names.map(|name| name.trim_ascii().to_str_lossy().into_owned()).collect();
        Some(Self { names, separator: *separator })
    }

    /// Refuses a comment that is a header with other names.
    pub fn check(&self, comment: &[u8]) -> Result<()> {
        match Self::parse(comment).filter(|later| !self.has_names(later.names.iter().cloned())) {
            Some(later) => {
                Err(OtherHeader { here: listing(later.names), first: listing(&self.names) })?
            }
            None => Ok(()),
        }
    }

    fn has_names(&self, names: impl Iterator<Item = String>) -> bool {
        names.map(|name| fold(&name).into_owned()).eq(self.names.iter().map(|name| fold(name)))
    }
}

/// The table of a file that has such a header among the comments that it starts with.
pub(super) fn find<'a, 'h>(source: &TableFile, head: &'h [u8]) -> Option<Table<'a, 'h>> {
    let schema = source.schema;
    let may_have_one = source.has_header() != Some(false)
        && !schema.fixed_shape
        && schema.pattern.is_none()
        && source.format != Some(Format::Hive)
        && schema.options.comment.is_none_or(|mark| mark == b'#');
    let is_comment = |line: &[u8]| line.starts_with(b"#") || line.trim_ascii().is_empty();
    let mut comments =
        text::lines(head).take_while(|line| may_have_one && is_comment(&head[line.clone()]));
    let (line, header) =
        comments.find_map(|line| Some((line.clone(), AnnouncedHeader::parse(&head[line])?)))?;

    // CloudFront has spaces in its header, and tabs in its rows.
    let first_row = head.lines().find(|line| !is_comment(line)).unwrap_or_default();
    let separator = if first_row.contains(&b'\t') { b'\t' } else { header.separator };
    let plain = Dialect {
        escape: schema.options.escape,
        comment: Some(b'#'),
        has_single_lines: true,
        skips_spaces: source.format == Some(Format::Words),
        ..Dialect::new(schema.options.delimiter.unwrap_or(Delimiter::byte(separator)), false)
    };
    let quoted = Dialect { quoting: true, ..plain };
    let has_quoted_field =
        |row: &Candidate| quoted.fields(head, row.line.clone()).any(|it| head[it.start] == b'"');
    let quoting = match (source.format, separator) {
        (Some(Format::Words | Format::Tsv), _) | (_, b'\t') => false,
        // Microsoft's servers write a quote as a client sent it, and a space as a plus sign.
        (None, b' ') => {
            !head[..line.start].contains_str("#Software: Microsoft")
                && header::first_rows(head, quoted, line.end + 1).iter().any(has_quoted_field)
        }
        _ => true,
    };
    let dialect = if quoting { quoted } else { plain };
    // An ordinary table may have such a comment above its own header.
    let rows = header::first_rows(head, dialect, line.end + 1);
    let count = header.names.len();
    if let Some(first) = rows.first()
        && (header.has_names(first.cells())
            || !rows.iter().any(|row| (row.used..=row.width).contains(&count)))
    {
        return None;
    }
    Some(Table {
        syntax: Syntax::Delimited(dialect),
        end: rows.last().map_or(line.end, |last| last.line.end),
        header: Some(line),
        names: Some(Box::new(move || Box::new(header.names.clone().into_iter()))),
        width: Width::exactly(count),
        doubt: None,
    })
}
