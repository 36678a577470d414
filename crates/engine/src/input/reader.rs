//! Reads an input as blocks of whole records, with LF as the only line end.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use records::Cut;
use records::rows::{Layout, Schema};
use records::text::{self, Newlines, Reader};

use super::{Input, Origin};
use crate::{Settings, Shape};

pub const MOST_RECORD_BYTES: usize = 64 << 20;
/// A file's layout is judged from at least this much of it.
const HEAD_BYTES: usize = 64 << 10;

pub struct BlockReader<'a> {
    input: &'a Input,
    text: Reader<'static>,
    shape: Shape<'a>,
    pub layout: Option<Arc<Layout<'a>>>,
    /// Read, but not yet part of any block.
    carried: Vec<u8>,
    pub next_line: u64,
    pub has_ended: bool,
}

/// The first whole lines of an input, as a mapper would see them.
pub fn head(input: &Input, settings: &Settings) -> Result<Vec<u8>> {
    let mut reader = BlockReader::open(input, Shape::Lines, settings, None)?;
    let mut buffer = vec![];
    let len = reader.next_block(&mut buffer, HEAD_BYTES)?;
    buffer.truncate(len);
    Ok(buffer)
}

impl<'a> BlockReader<'a> {
    pub fn open(
        input: &'a Input,
        shape: Shape<'a>,
        settings: &Settings,
        progress: Option<&ProgressBar>,
    ) -> Result<Self> {
        let text =
            open_text(input, shape, settings, progress).with_context(|| input.locate(None))?;
        let mut reader = Self {
            input,
            text,
            shape,
            layout: None,
            carried: vec![],
            next_line: 1,
            has_ended: false,
        };
        if let Shape::Rows(schema) = shape {
            reader.find_layout(schema)?;
        }
        Ok(reader)
    }

    fn find_layout(&mut self, schema: &'a Schema) -> Result<()> {
        let (input, mut head) = (self.input, vec![]);
        let layout = |head: &[u8]| {
            Layout::new(schema, &input.name, head).with_context(|| input.locate(None))
        };
        if let Some(split) = input.split.as_ref().filter(|split| split.start > 0) {
            if let Some(head) = &split.head {
                self.layout = layout(head)?.map(Arc::new);
            }
            ensure!(
                self.layout.is_some() || !Layout::needs_head(schema, &input.name),
                "{}: only a file's first split has the header; give it to the mapper as \
                 --header-line 'a,b,c', or submit the job with tabreduce --hadoop",
                input.locate(None)
            );
        }
        while self.layout.is_none() && !self.has_ended {
            let first_line = self.next_line;
            let len = self.next_block(&mut head, HEAD_BYTES)?;
            if let Some(layout) = layout(&head[..len])? {
                self.next_line = first_line + text::count_lines(&head[..layout.preamble()]) as u64;
                let unread = Cursor::new([&head[layout.preamble()..len], &self.carried].concat());
                let rest = std::mem::replace(&mut self.text, Box::new(io::empty()));
                self.text =
                    if self.has_ended { Box::new(unread) } else { Box::new(unread.chain(rest)) };
                (self.carried, self.has_ended, self.layout) =
                    (vec![], false, Some(Arc::new(layout)));
            }
        }
        Ok(())
    }

    /// Puts the next block at the start of `buffer` and returns its length. A block is about
    /// `size` bytes, unless one record is longer, and the last always ends with a line break.
    pub fn next_block(&mut self, buffer: &mut Vec<u8>, size: usize) -> Result<usize> {
        // A mapper's line can hold two records' worth of text, each doubled by escapes.
        let most =
            MOST_RECORD_BYTES * if matches!(self.shape, Shape::Verbatim) { 4 } else { 1 } + 1;
        let mut filled = self.carried.len();
        let mut wanted = size.max(filled * 2).min(most);
        if buffer.len() <= wanted || buffer.len() > 4 * wanted {
            *buffer = vec![0; wanted + 1];
        }
        buffer[..filled].copy_from_slice(&std::mem::take(&mut self.carried));
        let cut = loop {
            filled += fill(&mut self.text, &mut buffer[filled..wanted])
                .with_context(|| self.input.locate(None))?;
            if filled < wanted {
                self.has_ended = true;
                if filled > 0 && buffer[filled - 1] != b'\n' {
                    buffer[filled] = b'\n';
                    filled += 1;
                }
                break Cut::at(filled);
            }
            // Something is always carried over within a line, so its end cannot be missed.
            if let Some(cut) = self.cut(&buffer[..filled]) {
                break cut;
            } else if wanted == most {
                return Err(self.too_long(&buffer[..filled]));
            }
            wanted = (wanted * 2).min(most);
            buffer.reserve_exact((wanted + 1).saturating_sub(buffer.len()));
            buffer.resize(wanted + 1, 0);
        };
        self.carried = buffer[cut.resume..filled].to_vec();
        self.next_line += text::count_lines(&buffer[..cut.end]) as u64;
        Ok(cut.end)
    }

    fn cut(&self, text: &[u8]) -> Option<Cut> {
        match (self.shape, &self.layout) {
            (Shape::Words(words), _) => words.cut(text),
            (_, Some(layout)) => layout.cut(text),
            _ => Cut::after_last_line(text),
        }
    }

    fn too_long(&self, text: &[u8]) -> anyhow::Error {
        let what = match self.shape {
            Shape::Words(_) => "a word is longer than",
            _ if text.contains(&b'\n') => "a quote opens here and does not close within",
            _ => "a record is longer than",
        };
        let place = self.input.locate(Some(self.next_line));
        anyhow::anyhow!("{place}: {what} the limit of {} MiB", text.len() >> 20)
    }
}

fn open_text(
    input: &Input,
    shape: Shape,
    settings: &Settings,
    progress: Option<&ProgressBar>,
) -> Result<Reader<'static>> {
    let mut bytes = input.open(progress)?;
    if matches!(shape, Shape::Verbatim) || matches!(input.origin, Origin::Temporary(_)) {
        return Ok(Box::new(Newlines::new(bytes)));
    }
    let mut start = vec![0; 8];
    let len = fill(&mut bytes, &mut start)?;
    start.truncate(len);
    let is_later_split = input.split.as_ref().is_some_and(|split| split.start > 0);
    if let Some(kind) = text::disguise(&start).filter(|_| !is_later_split) {
        bail!("this is {kind}");
    }
    if input.split.is_some() {
        text::check_readable_on_hadoop(&input.name)?;
        let has_bom = !is_later_split && matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        ensure!(
            !has_bom && settings.encoding.is_none_or(|encoding| encoding.is_ascii_compatible()),
            "Hadoop's line reader corrupts UTF-16 and other encodings that do not extend ASCII; \
             convert the file with iconv, or run the job locally"
        );
    }
    // A terminal reports its end only once.
    bytes = if len < 8 {
        Box::new(Cursor::new(start))
    } else {
        Box::new(Cursor::new(start).chain(bytes))
    };
    // Hadoop has dropped the file's BOM, so any other is text.
    if input.split.is_none() || settings.encoding.is_some() {
        bytes = text::decode(bytes, settings.encoding);
    }
    Ok(Box::new(Newlines::new(bytes)))
}

/// Reads until `buffer` is full or the input ends.
fn fill(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => (),
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
