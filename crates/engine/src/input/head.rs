//! Reads the start of a table, to find its layout and where its rows begin.

use std::io::{self, BufReader, Read};

use anyhow::{Context, Result};
use records::Cut;
use records::rows::{Layout, Schema};
use records::text;

use super::blocks::{Boundaries, MOST_RECORD_BYTES};
use super::file::{FileCursor, WhileWaiting};
use super::stream::Stream;
use super::text::{Decoding, Text};
use super::{Input, SplitFault};
use crate::Settings;

/// A file's layout is judged from at least this much of it.
const HEAD_BYTES: usize = 64 << 10;

/// Enough of an input's first lines to show its [`Layout`], as a mapper would see them.
#[derive(Clone)]
pub struct Head {
    pub lines: Vec<u8>,
    /// The input is a JSON document, and each of the lines is one of its records.
    pub is_json_document: bool,
}

pub fn head(input: &Input, schema: &Schema, settings: &Settings) -> Result<Head> {
    let lines = || {
        let mut text = Text::open(input, Decoding::Text(settings.encoding), None, &|| Ok(()))?;
        text.prepare_rows(input, schema, &|| Ok(()))?;
        peek_lines(&mut text.stream, schema, input.typed_name(), &|| Ok(()))
    };
    let lines = lines().with_context(|| input.locate(None))?;
    Ok(Head { lines, is_json_document: input.is_json_document.get().is_some() })
}

/// The next whole lines, which stay unread. There are none only at the end of the input.
fn peek_lines(
    stream: &mut Stream,
    schema: &Schema,
    name: &str,
    while_waiting: WhileWaiting,
) -> Result<Vec<u8>> {
    let mut wanted = HEAD_BYTES;
    loop {
        let text = stream.peek(wanted, while_waiting)?;
        if text.len() < wanted {
            let is_unfinished = text.last().is_some_and(|&byte| byte != b'\n');
            return Ok([text, if is_unfinished { b"\n" } else { b"" }].concat());
        } else if let Some(cut) = Cut::after_last_line(text)
            && (text.len() > MOST_RECORD_BYTES
                || !Layout::needs_more(schema, name, &text[..cut.end]))
        {
            return Ok(text[..cut.end].to_vec());
        }
        Boundaries::Lines(MOST_RECORD_BYTES).check_length(text)?;
        wanted = (2 * text.len()).min(MOST_RECORD_BYTES + 1);
    }
}

/// What comes before a file's first row.
#[derive(Default)]
pub struct Preamble {
    bytes: u64,
    pub lines: u64,
}

impl Preamble {
    fn skip(&mut self, text: &[u8], stream: &mut Stream) {
        self.bytes += text.len() as u64;
        self.lines += text::count_lines(text) as u64;
        stream.skip(text.len());
    }

    /// Where this ends in the file, in which each CRLF is a byte longer than it is in the text.
    pub fn end_in(&self, start: &FileCursor) -> io::Result<u64> {
        let mut bytes = BufReader::new(start.clone()).bytes();
        let mut end = start.offset;
        let mut left = self.bytes;
        let mut previous = 0;
        while left > 0
            && let Some(byte) = bytes.next().transpose()?
        {
            left -= u64::from([previous, byte] != *b"\r\n");
            previous = byte;
            end += 1;
        }
        Ok(end)
    }
}

/// Reads up to the first row. Returns no layout if there are no rows.
pub fn find_layout<'a>(
    schema: &'a Schema,
    input: &Input,
    stream: &mut Stream,
    preamble: &mut Preamble,
    while_waiting: WhileWaiting,
) -> Result<Option<Layout<'a>>> {
    let name = input.typed_name();
    let later_split = input.split.as_ref().filter(|split| split.start > 0);
    let find = if later_split.is_some() { Layout::of_later_split } else { Layout::new };
    let layout = |head: &[u8]| find(schema, name, head).with_context(|| input.locate(None));
    if let Some(split) = later_split {
        if let Some(layout) = split.head.as_deref().map(layout).transpose()?.flatten() {
            return Ok(Some(layout));
        }
        if Layout::needs_head(schema, name) {
            return Err(SplitFault::NoHeader).with_context(|| input.locate(None));
        }
    }
    loop {
        // A fault in a JSON document says by itself how many records came before it.
        let line = Some(preamble.lines + 1).filter(|_| input.is_json_document.get().is_none());
        let head =
            peek_lines(stream, schema, name, while_waiting).with_context(|| input.locate(line))?;
        if head.is_empty() {
            return Ok(None);
        } else if let Some(layout) = layout(&head)? {
            preamble.skip(&head[..layout.preamble()], stream);
            return Ok(Some(layout));
        }
        preamble.skip(&head, stream);
    }
}
