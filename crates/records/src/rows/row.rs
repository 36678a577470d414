//! The two ways to look at a batch: along a row, and down a column.

use std::ops::Range;

use anyhow::{Error, Result};

use super::cell::{Buffers, Cell, Content};
use super::schema::Schema;
use crate::Span;
use crate::decimal::Decimal;

/// One field of every row in a batch.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub(super) buffers: Buffers<'a>,
    pub(super) cells: &'a [Cell],
}

impl<'a> Column<'a> {
    /// The field's text in one row, without quotes or escapes. It is empty if null or absent.
    /// [`Span::padded`] to 32 bytes succeeds whenever the text is that short.
    #[inline(always)]
    pub fn get(self, row: usize) -> Span<'a> {
        self.buffers.text(self.cells[row])
    }

    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Span<'a>> + Clone {
        self.cells.iter().map(move |&cell| self.buffers.text(cell))
    }
}

/// The kinds of format that differ in how they write null.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Csv,
    Tsv,
    Json,
    Other,
}

/// One record. Its fields are indexed as they were listed in the schema.
pub struct Row<'a> {
    pub(super) schema: &'a Schema,
    pub(super) family: Family,
    pub(super) buffers: Buffers<'a>,
    pub(super) line: Range<usize>,
    /// Starts at the row's first cell, and has the next one every `stride` cells.
    pub(super) cells: &'a [Cell],
    pub(super) stride: usize,
    pub(super) width: usize,
}

impl<'a> Row<'a> {
    /// How many fields there are, with any other columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// A field as written, without quotes or escapes. It is empty if null or absent.
    #[inline(always)]
    pub fn text(&self, field: usize) -> Span<'a> {
        self.buffers.text(self.cell(field))
    }

    /// A field as a number, or `None` if it is empty or says that it is missing, as `NA` does.
    #[inline(always)]
    pub fn number(&self, field: usize) -> Result<Option<Decimal>> {
        let number = match self.cell(field).content() {
            Content::Scalar => self.schema.notation.parse_json(self.text(field)),
            _ => self.schema.parse_number(self.text(field)),
        };
        number.map_err(|error| self.blame(field, error))
    }

    #[cold]
    fn blame(&self, field: usize, error: Error) -> Error {
        match self.schema.fields.get(field) {
            Some(field) => error.context(format!("field {}", field.label())),
            None => error,
        }
    }

    /// Where the record starts in its block.
    pub fn offset(&self) -> usize {
        self.line.start
    }

    /// Whether the record lacks the field altogether.
    #[inline]
    pub fn is_absent(&self, field: usize) -> bool {
        self.cell(field).content() == Content::Absent
    }

    /// Whether the field is empty, or is a null as databases export it. TSV has only `\N` for that,
    /// since its `null` may be a word that was counted.
    #[inline(always)]
    pub fn is_null(&self, field: usize) -> bool {
        let text = self.text(field);
        let is_word = || match (text.bytes(), self.family) {
            (br"\N", Family::Csv | Family::Tsv) | (b"NULL" | b"null", Family::Csv) => {
                self.cell(field).content() == Content::Text
            }
            _ => false,
        };
        text.first().is_none_or(|first| matches!(first, b'\\' | b'N' | b'n') && is_word())
    }

    /// Whether the field is text, as opposed to JSON of another type or an absent field.
    #[inline]
    pub fn is_string(&self, field: usize) -> bool {
        matches!(self.cell(field).content(), Content::Text | Content::Quoted)
    }

    /// Whether the field is a JSON array or object.
    #[inline]
    pub fn is_nested(&self, field: usize) -> bool {
        self.cell(field).content() == Content::Nested
    }

    /// The record as it is written.
    pub fn line(&self) -> &'a [u8] {
        &self.buffers.block[self.line.clone()]
    }

    pub fn is_json(&self) -> bool {
        self.family == Family::Json
    }

    #[inline(always)]
    fn cell(&self, field: usize) -> Cell {
        self.cells[field * self.stride]
    }
}
