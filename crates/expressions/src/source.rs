//! Where an expression's fields come from: a batch of rows, or one row of texts.

use anyhow::{Context, Error, Result};
use records::Span;
use records::decimal::{Decimal, Notation};
use records::rows::{Format, Numbers, Rows};

/// How to read a column of texts as numbers.
pub struct NumberReader<'a> {
    pub point: Option<u8>,
    /// Reads the text of a row that is not a plain number.
    pub parse: &'a dyn Fn(usize, Span) -> Result<Option<Decimal>>,
    pub reject: &'a dyn Fn(usize, Error),
}

impl NumberReader<'_> {
    #[inline(always)]
    pub fn read<'t, R>(self, rows: &[R], text: impl Fn(&R) -> Span<'t>, numbers: &mut Numbers) {
        let parse = |row| (self.parse)(row, text(&rows[row]));
        numbers.read(rows.iter().map(&text), self.point, parse, self.reject);
    }
}

/// Some records, with the fields that a [`Scope`](crate::scope::Scope) has listed.
pub trait FieldSource {
    fn texts(&self, field: usize, records: &[u32]) -> Vec<Span<'_>>;

    /// Reads a field's numbers from where they lie, with no column of texts in between.
    fn numbers(&self, field: usize, records: &[u32], reader: NumberReader, numbers: &mut Numbers);

    /// One field of one record as a number, or `None` if it is missing.
    fn number(&self, field: usize, record: u32) -> Result<Option<Decimal>>;

    /// How the numbers in a field are written or, for no field, those in a text that is derived.
    fn notation(&self, field: Option<usize>) -> &Notation;

    /// Whether a field is a string or a value of another type, if the record is JSON.
    fn is_json_string(&self, _field: usize, _record: u32) -> Option<bool> {
        None
    }

    fn is_hive(&self) -> bool {
        false
    }

    /// Hears that some items were searched for one of the scope's members, and if any had it.
    fn note_member(&self, _member: usize, _was_seen: bool) {}
}

impl FieldSource for Rows<'_> {
    fn texts(&self, field: usize, records: &[u32]) -> Vec<Span<'_>> {
        let column = self.column(field);
        records.iter().map(|&record| column.get(record as usize)).collect()
    }

    fn numbers(&self, field: usize, records: &[u32], reader: NumberReader, numbers: &mut Numbers) {
        let column = self.column(field);
        reader.read(
            records,
            #[inline(always)]
            |&record| column.get(record as usize),
            numbers,
        );
    }

    fn number(&self, field: usize, record: u32) -> Result<Option<Decimal>> {
        self.row(record as usize).number(field)
    }

    fn notation(&self, _: Option<usize>) -> &Notation {
        self.schema().notation()
    }

    fn is_json_string(&self, field: usize, record: u32) -> Option<bool> {
        self.is_json().then(|| self.row(record as usize).is_string(field))
    }

    fn is_hive(&self) -> bool {
        self.schema().format() == Some(Format::Hive)
    }

    fn note_member(&self, member: usize, was_seen: bool) {
        self.schema().note_item_member(member, was_seen);
    }
}

/// A single record.
pub struct Record<'a> {
    pub names: &'a [String],
    pub field: &'a dyn Fn(usize) -> Span<'a>,
    pub notation: &'a dyn Fn(Option<usize>) -> &'a Notation,
}

impl FieldSource for Record<'_> {
    fn texts(&self, field: usize, records: &[u32]) -> Vec<Span<'_>> {
        vec![(self.field)(field); records.len()]
    }

    fn numbers(&self, field: usize, records: &[u32], reader: NumberReader, numbers: &mut Numbers) {
        reader.read(records, |_| (self.field)(field), numbers);
    }

    fn number(&self, field: usize, _: u32) -> Result<Option<Decimal>> {
        let number = self.notation(Some(field)).parse((self.field)(field));
        number.with_context(|| format!("field {}", self.names[field]))
    }

    fn notation(&self, field: Option<usize>) -> &Notation {
        (self.notation)(field)
    }
}
