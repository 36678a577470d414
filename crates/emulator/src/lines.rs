//! Cuts a line into its key and value.

use anyhow::Result;
use bstr::ByteSlice;
use hadoop::properties::Properties;
use records::Span;
use records::text;

/// What a pipe holds.
pub const BLOCK_BYTES: usize = 64 << 10;

/// Finds the key and the value in what a program prints.
pub struct Cutter {
    separator: Vec<u8>,
    key_fields: usize,
    /// Lines go to the part file as they are.
    pub is_key_only: bool,
}

impl Cutter {
    /// `stage` is `map` or `reduce`.
    pub fn new(stage: &str, properties: &Properties) -> Result<Self> {
        let key_fields = properties.number(&format!("stream.num.{stage}.output.key.fields"))?;
        Ok(Self {
            separator: properties.separator(&format!("stream.{stage}.output.field.separator")),
            key_fields: key_fields.unwrap_or(1).max(1),
            is_key_only: properties.is_key_only(&format!("stream.{stage}.output")),
        })
    }

    /// Cuts each line at its first `separator`.
    pub fn at(separator: &[u8]) -> Self {
        Self { separator: separator.into(), key_fields: 1, is_key_only: false }
    }

    pub fn cuts_at_tabs(&self) -> bool {
        self.separator == b"\t"
    }

    /// Calls `visit` with each line's key and value.
    #[inline]
    pub fn for_each<'a>(&self, block: &'a [u8], mut visit: impl FnMut(Span<'a>, Span<'a>)) {
        for line in text::lines(block) {
            let line = Span::within(block, line);
            let (key_end, value_start) = match self.key_end(line) {
                Some(at) => (at, at + self.separator.len()),
                None => (line.len(), line.len()),
            };
            visit(line.slice(0..key_end), line.slice(value_start..line.len()));
        }
    }

    #[inline(always)]
    fn key_end(&self, line: Span) -> Option<usize> {
        let mut end = None;
        for _ in 0..self.key_fields {
            let from = end.map_or(0, |at| at + self.separator.len());
            end = Some(from + self.find_separator(line.slice(from..line.len()))?);
        }
        end
    }

    #[inline(always)]
    fn find_separator(&self, text: Span) -> Option<usize> {
        match &self.separator[..] {
            &[byte] => text.split_once(byte).map(|(before, _)| before.len()),
            separator => text.find(separator),
        }
    }
}

/// Appends the line for a pair.
#[inline(always)]
pub fn write_pair(key: Span, separator: &[u8], value: Span, out: &mut Vec<u8>) {
    key.append_to(out);
    match separator {
        &[byte] => out.push(byte),
        _ => out.extend_from_slice(separator),
    }
    value.append_to(out);
    out.push(b'\n');
}
