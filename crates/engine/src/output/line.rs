//! One final line, field by field, in any format.
//!
//! Bare TSV is the hot path. It is written inline, and each other format is one call away.

use anyhow::{Result, ensure};
use records::decimal::{self, Decimal};
use records::{Span, json, text};

use super::OutputFormat::{Csv, JsonLines, Mrjob, Tagged, Tsv};
use super::tagged::{self, LIST, MISSING, NUMBER, TEXT};
use super::{Output, csv};
use crate::{Key, Value, Values, Whole};

/// A final line being written, field by field.
#[must_use = "a line is finished by `end`"]
pub struct Line<'l, 'a> {
    out: &'l mut Output<'a>,
    keys: usize,
    width: usize,
    written: usize,
}

impl<'a> Output<'a> {
    /// Starts a line of so many key fields and value fields, all of which must be given.
    /// Under `--json`, each side is `null`, a single value, or a list.
    #[inline]
    pub fn line(&mut self, keys: usize, values: usize) -> Line<'_, 'a> {
        self.start_line();
        Line { out: self, keys, width: keys + values, written: 0 }
    }
}

impl<'a> Line<'_, 'a> {
    #[inline]
    pub fn text<'t>(&mut self, text: impl Into<Span<'t>>) -> &mut Self {
        match self.out.style.format {
            Tsv => text::write_field(text.into(), self.field(TEXT)),
            _ => self.other_text(text.into()),
        }
        self
    }

    #[inline(never)]
    fn other_text(&mut self, text: Span) {
        match self.out.style.format {
            Csv => self.csv_text(text),
            Tagged => tagged::write_text(text, self.field(TEXT)),
            format => json::write_string(text, format == Mrjob, self.field(TEXT)),
        }
    }

    fn csv_text(&mut self, text: Span) {
        self.field(TEXT);
        let out = &mut *self.out;
        let is_quoted = csv::needs_quotes(text);
        if is_quoted {
            out.pending.bytes.push(b'"');
        }
        if csv::is_formula(&text) {
            out.pending.bytes.push(b'\'');
            out.guarded_cells += 1;
        }
        if is_quoted {
            csv::write_quoted(text, &out.line_start, &mut out.pending.bytes);
            out.pending.bytes.push(b'"');
        } else if text.is_empty() && self.width == 1 {
            // Readers of CSV pass over a blank line.
            out.pending.bytes.extend_from_slice(b"\"\"");
        } else {
            text.append_to(&mut out.pending.bytes);
        }
    }

    /// Text that is a number in the JSON formats if it is written as one.
    pub fn text_or_number(&mut self, text: &[u8]) -> &mut Self {
        let is_canonical = |number: Decimal| number.to_string().as_bytes() == text;
        let is_typed = !matches!(self.out.style.format, Tsv | Csv);
        if is_typed && Decimal::parse_result(text).is_ok_and(is_canonical) {
            return self.number(text);
        }
        self.text(text)
    }

    /// One field of a key, as the text or number that was emitted.
    #[inline]
    pub fn key(&mut self, key: Key) -> &mut Self {
        if key.bytes().has_control() || self.out.style.format != Tsv {
            return self.other_key(key);
        }
        key.bytes().append_to(self.field(TEXT));
        self
    }

    #[inline(never)]
    fn other_key(&mut self, key: Key) -> &mut Self {
        if !key.is_number() {
            return self.text(&*key.text());
        }
        key.append_text(self.field(NUMBER));
        self
    }

    /// Every field of a key. They count as [`Key::width`] fields.
    #[inline(always)]
    pub fn fields(&mut self, key: Key) -> &mut Self {
        match key.as_plain().filter(|_| self.out.style.format == Tsv) {
            Some(plain) => self.written += plain.append_tabbed(self.field(TEXT)),
            None => _ = self.each_field(key),
        }
        self
    }

    #[inline(never)]
    fn each_field(&mut self, key: Key) -> &mut Self {
        for field in key.fields() {
            self.key(field);
        }
        self
    }

    #[inline]
    pub fn integer(&mut self, number: u64) -> &mut Self {
        number.write(self.field(NUMBER));
        self
    }

    #[inline(always)]
    pub fn whole(&mut self, number: Whole) -> &mut Self {
        number.write(self.field(NUMBER));
        self
    }

    #[inline]
    pub fn decimal(&mut self, number: &Decimal) -> &mut Self {
        number.write(self.field(NUMBER));
        self
    }

    /// The shortest digits that read back as the same double, with no exponent.
    #[inline]
    pub fn float(&mut self, number: f64) -> &mut Self {
        decimal::write_double(number, self.field(NUMBER));
        self
    }

    #[inline]
    pub(super) fn number(&mut self, digits: &[u8]) -> &mut Self {
        self.field(NUMBER).extend_from_slice(digits);
        self
    }

    /// An empty field, or `null`.
    #[inline]
    pub fn missing(&mut self) -> &mut Self {
        match self.out.style.format {
            Tsv | Tagged => _ = self.field(MISSING),
            Csv => self.csv_text(Span::default()),
            JsonLines | Mrjob => self.field(MISSING).extend_from_slice(b"null"),
        }
        self
    }

    /// A JSON list, in every format, of any length.
    #[inline]
    pub fn list(
        &mut self,
        fill: impl FnOnce(&mut List<'_, 'a>) -> Result<()>,
    ) -> Result<&mut Self> {
        let is_csv = self.out.style.format == Csv;
        let bytes = self.field(LIST);
        if is_csv {
            bytes.extend_from_slice(b"\"[")
        } else {
            bytes.push(b'[')
        }
        fill(&mut List { out: self.out, is_empty: true })?;
        let bytes = &mut self.out.pending.bytes;
        if is_csv {
            bytes.extend_from_slice(b"]\"")
        } else {
            bytes.push(b']')
        }
        Ok(self)
    }

    /// A list that is JSON already.
    pub(super) fn finished_list(&mut self, list: &[u8]) -> &mut Self {
        match self.out.style.format {
            Csv => {
                let bytes = self.field(LIST);
                bytes.push(b'"');
                csv::write_quoted(list.into(), b"", bytes);
                bytes.push(b'"');
            }
            format => json::write_value(list, format == Mrjob, self.field(LIST)),
        }
        self
    }

    #[inline]
    pub fn end(&mut self) -> Result<()> {
        debug_assert_eq!(self.written, self.width, "a line got the wrong number of fields");
        if !self.out.is_bare {
            self.other_end()?;
        }
        self.out.end_line()
    }

    #[inline(never)]
    fn other_end(&mut self) -> Result<()> {
        if let Some(columns) = &self.out.style.columns {
            ensure!(
                self.width == columns.names.len(),
                "a line has {} fields, but the result's columns are {:?}; give a --column-name for each",
                self.width,
                columns.names
            );
        }
        let end: &[u8] = match (self.out.style.format, self.keys, self.width - self.keys) {
            (JsonLines, ..) => b"}",
            (Mrjob, 0, 0) => b"null\tnull",
            (Mrjob, 2.., 0) => b"]\tnull",
            (Mrjob, _, 0) => b"\tnull",
            (Mrjob, _, 2..) => b"]",
            _ => b"",
        };
        self.out.pending.bytes.extend_from_slice(end);
        Ok(())
    }

    /// Writes what goes before the next field, whose type is `tag`.
    #[inline(always)]
    fn field(&mut self, tag: u8) -> &mut Vec<u8> {
        if self.out.style.format != Tsv {
            self.other_separator(tag);
        } else if self.written > 0 {
            self.out.pending.bytes.push(b'\t');
        }
        self.written += 1;
        &mut self.out.pending.bytes
    }

    #[inline(never)]
    fn other_separator(&mut self, tag: u8) {
        let index = self.written;
        let Output { style, pending, .. } = &mut *self.out;
        let bytes = &mut pending.bytes;
        match style.format {
            Csv if index > 0 => bytes.push(b','),
            Csv | Tsv => (),
            JsonLines => {
                bytes.push(if index == 0 { b'{' } else { b',' });
                // A field that has no name fails the line at its end.
                let label = style.columns.as_ref().and_then(|columns| columns.labels.get(index));
                bytes.extend_from_slice(label.map_or(&[], Vec::as_slice));
            }
            Tagged => {
                if index > 0 {
                    bytes.push(b'\t');
                }
                bytes.push(if index < self.keys { tag.to_ascii_uppercase() } else { tag });
            }
            Mrjob if index == self.keys => {
                bytes.extend_from_slice(match self.keys {
                    0 => b"null\t",
                    1 => b"\t",
                    _ => b"]\t",
                });
                if self.width - self.keys > 1 {
                    bytes.push(b'[');
                }
            }
            Mrjob if index > 0 => bytes.extend_from_slice(b", "),
            Mrjob if self.keys > 1 => bytes.push(b'['),
            Mrjob => (),
        }
    }
}

/// A JSON list being written.
pub struct List<'l, 'a> {
    out: &'l mut Output<'a>,
    is_empty: bool,
}

impl List<'_, '_> {
    #[inline]
    pub fn text<'t>(&mut self, text: impl Into<Span<'t>>) -> Result<()> {
        self.item(|ascii, out| json::write_string(text.into(), ascii, out))
    }

    /// A key that was emitted as text.
    #[inline(always)]
    pub fn key(&mut self, key: Key) -> Result<()> {
        let text = key.bytes();
        let is_plain = text.find_unusual(*b"\"\\", b' '..=b'~').is_none();
        let is_usual = is_plain && !self.is_empty && self.out.style.format != Csv;
        let Some(padded) = text.padded::<16>().filter(|_| is_usual) else {
            return self.other_key(key);
        };
        // Most items are short and need no escapes, and are written in one piece.
        let mut item = *b", \"                 ";
        item[3..19].copy_from_slice(padded);
        let bytes = &mut self.out.pending.bytes;
        let end = bytes.len() + text.len() + 4;
        bytes.extend_from_slice(&item);
        bytes[end - 1] = b'"';
        bytes.truncate(end);
        self.out.flush_if_full()
    }

    #[inline(never)]
    fn other_key(&mut self, key: Key) -> Result<()> {
        if key.bytes().has_control() { self.text(&*key.text()) } else { self.text(key.bytes()) }
    }

    /// All the remaining sub-keys, as text.
    #[inline]
    pub fn sub_keys<V: Value>(&mut self, values: &mut Values<V>) -> Result<()> {
        while let Some((sub_key, _)) = values.next()? {
            self.key(sub_key)?;
        }
        Ok(())
    }

    /// A value that is JSON already.
    pub fn json(&mut self, value: &[u8]) -> Result<()> {
        self.item(|ascii, out| json::write_value(value, ascii, out))
    }

    /// Has `write` append one item, and tells it whether only ASCII may be written.
    #[inline(always)]
    fn item(&mut self, write: impl FnOnce(bool, &mut Vec<u8>)) -> Result<()> {
        let Output { style, pending, scratch, .. } = &mut *self.out;
        if !std::mem::take(&mut self.is_empty) {
            pending.bytes.extend_from_slice(b", ");
        }
        let is_csv = style.format == Csv;
        write(style.format == Mrjob, if is_csv { scratch } else { &mut pending.bytes });
        if is_csv {
            csv::write_quoted(Span::pad(scratch), b"", &mut pending.bytes);
            scratch.clear();
        }
        self.out.flush_if_full()
    }
}
