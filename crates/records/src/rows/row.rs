use std::ops::Range;

use anyhow::{Error, Result};

use super::Layout;
use crate::Span;
use crate::decimal::Decimal;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    /// Bytes of the block, as they stand.
    Verbatim,
    /// Bytes of the block that were in quotes, and still hold doubled quotes.
    Doubled,
    /// Bytes of the scratch buffer.
    Unescaped,
    /// A JSON number or boolean.
    Scalar,
    /// A JSON array or object.
    Nested,
    Null,
    #[default]
    Absent,
}

/// Where one field's text is.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    start: u32,
    end: u32,
    pub kind: Kind,
}

impl Cell {
    #[inline]
    pub fn new(kind: Kind, range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32, kind }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One record. Its fields are indexed as they were listed in the schema.
pub struct Row<'a> {
    pub(super) layout: &'a Layout<'a>,
    pub(super) block: &'a [u8],
    pub(super) line: Range<usize>,
    pub(super) cells: &'a [Cell],
    pub(super) scratch: &'a [u8],
}

impl<'a> Row<'a> {
    /// How many fields there are, with any other columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// A field as written, without quotes or escapes. It is empty if null or absent.
    #[inline]
    pub fn text(&self, field: usize) -> Span<'a> {
        let cell = self.cell(field);
        let buffer = if cell.kind == Kind::Unescaped { self.scratch } else { self.block };
        Span::within(buffer, cell.range())
    }

    /// A field as a number, or `None` if it is empty or says `NA`, `null`, `\N` or `-`.
    #[inline(always)]
    pub fn number(&self, field: usize) -> Result<Option<Decimal>> {
        let is_json_number = self.cell(field).kind == Kind::Scalar;
        let point = if is_json_number { Default::default() } else { self.layout.schema.point() };
        Decimal::parse_cell(self.text(field), point).map_err(|error| self.blame(field, error))
    }

    #[cold]
    fn blame(&self, field: usize, error: Error) -> Error {
        error.context(format!("field {}", self.layout.schema.fields[field]))
    }

    /// Where the record starts in its block.
    pub fn offset(&self) -> usize {
        self.line.start
    }

    /// Whether the record lacks the field altogether.
    #[inline]
    pub fn is_absent(&self, field: usize) -> bool {
        self.cell(field).kind == Kind::Absent
    }

    /// Whether the field is a JSON array or object.
    #[inline]
    pub fn is_nested(&self, field: usize) -> bool {
        self.cell(field).kind == Kind::Nested
    }

    /// The whole record as written.
    pub fn line(&self) -> &'a [u8] {
        &self.block[self.line.clone()]
    }

    pub fn is_json(&self) -> bool {
        self.layout.is_json()
    }

    #[inline]
    fn cell(&self, field: usize) -> Cell {
        self.cells[field]
    }
}
