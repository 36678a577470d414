//! Shares out one input among threads, as blocks of whole records.
//!
//! A thread first takes a [`Claim`] on the next chunk, under the input's lock, and then makes a
//! block of it with no lock held. A claim on a plain file is only a range of bytes, which the thread
//! reads by itself. A pipe, an archive or text in another encoding has to be read in order, so its
//! chunk is read as part of the claim.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use records::rows::Layout;
use records::text;

use super::Input;
use super::blocks::{Boundaries, Buffer, Chain, Link, MOST_RECORD_BYTES};
use super::file::{FileCursor, WhileWaiting};
use super::head::{Preamble, find_layout, head};
use super::position::Position;
use super::stream::Stream;
use super::text::{Decoding, Text};
use crate::workers::Cancelled;
use crate::{Settings, Shape};

enum ChunkSource {
    Stream { stream: Stream, next: Position },
    Ranges { start: FileCursor, next: u64 },
}

pub struct BlockReader<'a> {
    input: &'a Input,
    shape: Shape<'a>,
    layout: Option<Arc<Layout<'a>>>,
    source: ChunkSource,
    chain: Chain,
    chunk_size: usize,
    progress: Option<&'a ProgressBar>,
    /// Whether the input has no text at all, not even a header.
    pub is_empty: bool,
}

impl<'a> BlockReader<'a> {
    pub fn open(
        input: &'a Input,
        shape: Shape<'a>,
        settings: &Settings,
        progress: Option<&'a ProgressBar>,
        while_waiting: WhileWaiting,
    ) -> Result<Self> {
        let locate = || input.locate(None);
        let decoding = match shape {
            Shape::Verbatim => Decoding::Verbatim,
            _ => Decoding::Text(settings.encoding),
        };
        let open = || {
            let open = || Text::open(input, decoding, progress, while_waiting);
            let Shape::Rows(schema) = shape else { return open() };
            let head = || Some(head(input, schema, settings).ok()?.lines);
            if input.split.is_none() && Layout::is_ruled_out(schema, &input.name, head) {
                progress.inspect(|bar| bar.inc(input.size().unwrap_or(0)));
                schema.pass_over_file();
                return Ok(Text::empty());
            }
            let mut text = open()?;
            text.prepare_rows(input, schema, while_waiting).map(|()| text)
        };
        let Text { mut stream, plain_file } = open().with_context(locate)?;
        let is_empty = stream.peek(1, while_waiting).with_context(locate)?.is_empty();
        let mut preamble = Preamble::default();
        let layout = match shape {
            Shape::Rows(schema) => {
                find_layout(schema, input, &mut stream, &mut preamble, while_waiting)?
            }
            _ => None,
        };
        // A small file gains nothing from ranges, and one under /proc or /sys misstates its size.
        let chunk_size = settings.block_size;
        let source = match plain_file.filter(|file| file.size > file.offset + chunk_size as u64) {
            Some(start) => {
                // What the stream has looked ahead at is read again as ranges.
                progress.inspect(|bar| bar.dec(stream.ahead() as u64));
                ChunkSource::Ranges { next: preamble.end_in(&start).with_context(locate)?, start }
            }
            None => ChunkSource::Stream {
                stream,
                next: Position::default().moved(preamble.lines as i64),
            },
        };
        let layout = layout.map(Arc::new);
        Ok(Self {
            input,
            shape,
            layout,
            source,
            chain: Chain::new(),
            chunk_size,
            progress,
            is_empty,
        })
    }

    /// Claims the next chunk, which must not be done again once [`Claim::is_last`].
    pub fn claim(&mut self, buffer: &mut Buffer, while_waiting: WhileWaiting) -> Result<Claim<'a>> {
        let (position, unread, is_last) = match &mut self.source {
            ChunkSource::Stream { stream, next } => {
                let read = |room: &mut [u8]| Ok(0..stream.fill(room, while_waiting)?);
                buffer.refill(self.chunk_size, read).with_context(|| self.input.locate(None))?;
                let after = next.moved(text::count_lines(&buffer.text()) as i64);
                (std::mem::replace(next, after), None, stream.is_exhausted())
            }
            ChunkSource::Ranges { start, next } => {
                let end = start.size.min(*next + self.chunk_size as u64).max(*next);
                let range = std::mem::replace(next, end)..end;
                self.progress.inspect(|bar| bar.inc(range.end - range.start));
                let position = Position::in_file(start.clone(), range.start);
                (position, Some((start.clone(), range)), end >= start.size)
            }
        };
        Ok(Claim {
            input: self.input,
            shape: self.shape,
            layout: self.layout.clone(),
            link: self.chain.link(),
            position,
            unread,
            is_last,
        })
    }
}

/// A chunk of input that one thread has taken. That thread must [read](Claim::read) it, since the
/// thread with the next chunk may be waiting for its unfinished last record.
pub struct Claim<'a> {
    input: &'a Input,
    shape: Shape<'a>,
    pub layout: Option<Arc<Layout<'a>>>,
    link: Link,
    position: Position,
    /// The start of the file's text and the chunk's range, if it is not in the buffer already.
    unread: Option<(FileCursor, Range<u64>)>,
    pub is_last: bool,
}

impl Claim<'_> {
    /// Leaves the block in `buffer`, and returns the position of its first line.
    pub fn read(self, buffer: &mut Buffer) -> Result<Position> {
        if let Some((start, range)) = self.unread {
            read_range(start, range, buffer).with_context(|| self.input.locate(None))?;
        }
        let boundaries = match (self.shape, &self.layout) {
            (_, Some(layout)) => Boundaries::Rows(layout),
            (Shape::Words(words), _) => Boundaries::Words(words),
            // A mapper's line can hold two records' worth of text, each doubled by escapes.
            (Shape::Verbatim, _) => Boundaries::Lines(4 * MOST_RECORD_BYTES),
            _ => Boundaries::Lines(MOST_RECORD_BYTES),
        };
        let made = self.link.make_block(buffer, boundaries, self.is_last);
        let position = self.position.moved(-(buffer.carried_lines as i64));
        match made {
            Err(error) if !error.is::<Cancelled>() => {
                Err(error.context(self.input.locate(position.line())))
            }
            made => made.map(|()| position),
        }
    }
}

/// Reads a range of a file whose text begins at `file`, and turns its line ends into LF.
fn read_range(mut file: FileCursor, range: Range<u64>, buffer: &mut Buffer) -> Result<()> {
    // The byte before the range tells whether an LF at its start only completes a CRLF.
    let before = usize::from(range.start > file.offset);
    file.offset = range.start - before as u64;
    buffer.refill(before + (range.end - range.start) as usize, |room| {
        file.read_exact(room)?;
        let is_after_cr = room[..before] == *b"\r";
        Ok(before..before + text::unify_line_ends(&mut room[before..], is_after_cr))
    })
}

#[cfg(test)]
mod tests;
