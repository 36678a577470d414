//! Reads a block's rows in batches. The parsers are then compiled once, and each job's own code
//! runs in a tight loop of its own.

use std::ops::Range;

use anyhow::{Error, Result, anyhow, ensure};
use bstr::ByteSlice;

use super::delimited::{self, Dialect, Splitter};
use super::json_lines::Picker;
use super::layout::{BOM, Layout, Syntax};
use super::row::{Cell, Kind, Row};
use crate::words::Words;
use crate::{excerpt, text};

const BATCH_ROWS: usize = 128;
const BATCH_CELLS: usize = 1024;

/// What a block yields, in order.
pub enum Found<'a> {
    Rows(&'a Batch<'a>),
    /// The offset of a bad record, and what is wrong with it.
    Fault(usize, Error),
}

pub struct Batch<'a> {
    layout: &'a Layout<'a>,
    text: &'a [u8],
    lines: Vec<Range<usize>>,
    /// `width` for each line.
    cells: Vec<Cell>,
    width: usize,
    scratch: Vec<u8>,
}

impl Batch<'_> {
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        let Self { layout, text: block, width, .. } = *self;
        self.lines.iter().enumerate().map(move |(index, line)| {
            let cells = &self.cells[index * width..][..width];
            Row { layout, block, line: line.clone(), cells, scratch: &self.scratch }
        })
    }
}

type Each<'e> = dyn FnMut(Found) -> Result<()> + 'e;

struct Reader<'a, 'e> {
    batch: Batch<'a>,
    capacity: usize,
    each: &'a mut Each<'e>,
}

impl Layout<'_> {
    /// Calls `each` on all the records in `text`, which is whole lines.
    pub fn read(&self, text: &[u8], each: &mut Each) -> Result<()> {
        let width = match self.syntax {
            Syntax::Delimited { width, .. } => width,
            Syntax::Regex(pattern) => pattern.group_names().len(),
            Syntax::Json | Syntax::Words => self.picks.iter().max().map_or(0, |last| last + 1),
        };
        let capacity = (BATCH_CELLS / width.max(1)).clamp(1, BATCH_ROWS);
        let cells = vec![Cell::default(); capacity * width];
        let batch = Batch {
            layout: self,
            text,
            lines: Vec::with_capacity(capacity),
            cells,
            width,
            scratch: vec![],
        };
        let mut reader = Reader { batch, capacity, each };
        match self.syntax {
            Syntax::Delimited { dialect, .. } => reader.delimited(dialect),
            Syntax::Json => reader.json(),
            Syntax::Words => reader.words(),
            Syntax::Regex(pattern) => {
                let mut matcher = pattern.matcher();
                reader.lines(&mut |start, line, cells| {
                    ensure!(matcher.matches(line), "--regex does not match {}", excerpt(line));
                    for (number, cell) in (1..).zip(cells) {
                        *cell = matcher
                            .group(number)
                            .map_or(Cell::default(), |group| verbatim(start, group));
                    }
                    Ok(())
                })
            }
        }?;
        reader.flush()
    }
}

fn verbatim(start: usize, range: Range<usize>) -> Cell {
    Cell::new(Kind::Verbatim, start + range.start..start + range.end)
}

/// Finds the cells of a line, which starts at the given offset.
type SplitLine<'a> = dyn FnMut(usize, &[u8], &mut [Cell]) -> Result<()> + 'a;

impl Reader<'_, '_> {
    fn delimited(&mut self, dialect: Dialect) -> Result<()> {
        let Batch { layout, text, width, .. } = self.batch;
        let mut splitter = Splitter::new(text, dialect);
        loop {
            let (start, mut count, mut doubled) = (splitter.at, 0, false);
            let (cells, scratch) = self.room();
            let line = splitter.split_row(|cell| {
                if let Some(slot) = cells.get_mut(count) {
                    *slot = cell;
                }
                count += 1;
                doubled |= cell.kind == Kind::Doubled;
            });
            match line {
                None => return Ok(()),
                Some(Err(error)) => self.fault(start, error)?,
                Some(Ok(line))
                    if delimited::is_empty_row(&text[line.clone()], dialect)
                        || layout.is_header(&text[line.clone()]) => {}
                Some(Ok(_)) if count != width => {
                    self.fault(start, anyhow!("expected {width} fields, found {count}"))?
                }
                Some(Ok(line)) => {
                    for &pick in if doubled { &layout.picks[..] } else { &[] } {
                        if cells[pick].kind == Kind::Doubled {
                            let from = scratch.len();
                            delimited::undouble(&text[cells[pick].range()], scratch);
                            cells[pick] = Cell::new(Kind::Unescaped, from..scratch.len());
                        }
                    }
                    self.accept(line)?;
                }
            }
        }
    }

    fn json(&mut self) -> Result<()> {
        let Batch { layout, text, .. } = self.batch;
        let (mut picker, mut start) = (Picker::new(layout.schema), 0);
        while start < text.len() {
            // Files joined with `cat` bring their BOMs along.
            start += if text[start..].starts_with(BOM) { BOM.len() } else { 0 };
            let (cells, scratch) = self.room();
            match picker.pick(text, start, cells, scratch) {
                Ok(end) => {
                    self.accept(start..end)?;
                    start = end + 1;
                }
                Err(error) => {
                    let line = text[start..].lines_with_terminator().next().unwrap_or_default();
                    if !line.trim_ascii().is_empty() {
                        self.fault(start, error)?;
                    }
                    start += line.len();
                }
            }
        }
        Ok(())
    }

    fn words(&mut self) -> Result<()> {
        let (words, wants_all) = (Words::default(), self.batch.layout.schema.others.is_some());
        self.lines(&mut |start, line, cells| {
            let (mut count, width) = (0, cells.len());
            words.ranges(line, |word| {
                if let Some(cell) = cells.get_mut(count) {
                    *cell = verbatim(start, word);
                }
                count += 1;
            });
            ensure!(
                count == width || count > width && !wants_all,
                "expected {width} fields, found {count}"
            );
            Ok(())
        })
    }

    fn lines(&mut self, split: &mut SplitLine) -> Result<()> {
        let Batch { layout, text, .. } = self.batch;
        for line in text::lines(text) {
            let bytes = &text[line.clone()];
            if !bytes.trim_ascii_start().is_empty() && !layout.is_header(bytes) {
                match split(line.start, bytes, self.room().0) {
                    Ok(()) => self.accept(line)?,
                    Err(error) => self.fault(line.start, error)?,
                }
            }
        }
        Ok(())
    }

    /// The next row's cells, and the buffer for its unescaped text.
    #[inline(always)]
    fn room(&mut self) -> (&mut [Cell], &mut Vec<u8>) {
        let Batch { lines, cells, width, scratch, .. } = &mut self.batch;
        (&mut cells[lines.len() * *width..][..*width], scratch)
    }

    #[inline(always)]
    fn accept(&mut self, line: Range<usize>) -> Result<()> {
        self.batch.lines.push(line);
        if self.batch.lines.len() == self.capacity { self.flush() } else { Ok(()) }
    }

    #[cold]
    fn fault(&mut self, offset: usize, error: Error) -> Result<()> {
        self.flush()?;
        (self.each)(Found::Fault(offset, error))
    }

    fn flush(&mut self) -> Result<()> {
        (self.each)(Found::Rows(&self.batch))?;
        self.batch.lines.clear();
        self.batch.scratch.clear();
        Ok(())
    }
}
