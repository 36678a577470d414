//! A few hundred rows, stored by column, so that a job can take them through one short loop at a
//! time and pays nothing for the columns that it does not name.

use std::ops::Range;

use anyhow::Error;

use super::cell::{Buffers, Cell, Scratch};
use super::numbers::Numbers;
use super::row::{Column, Family, Row};
use super::schema::Schema;

/// A batch as it is read has at most this many rows.
pub const BATCH_ROWS: usize = 256;
/// Wide rows come in smaller batches, which stay in the processor's cache.
const BATCH_CELLS: usize = 4096;
/// At least this many bytes can be read from the start of any cell.
const PADDING: usize = 32;

/// A batch of rows. Their fields are indexed as they were listed in the schema.
pub struct Rows<'a> {
    schema: &'a Schema,
    family: Family,
    block: &'a [u8],
    /// Where each row's record is in the block.
    pub(super) lines: Vec<Range<u32>>,
    /// Column after column, each `stride` cells long.
    pub(super) cells: Vec<Cell>,
    pub(super) stride: usize,
    width: usize,
    pub(super) scratch: Scratch,
    /// The offset of each rejected record, and what is wrong with it.
    faults: Vec<(u32, Error)>,
}

impl<'a> Rows<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn schema(&self) -> &'a Schema {
        self.schema
    }

    pub fn is_json(&self) -> bool {
        self.family == Family::Json
    }

    #[inline(always)]
    pub fn column(&self, field: usize) -> Column<'_> {
        Column { buffers: self.buffers(), cells: &self.cells[field * self.stride..][..self.len()] }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        let line = &self.lines[row];
        Row {
            schema: self.schema,
            family: self.family,
            buffers: self.buffers(),
            line: line.start as usize..line.end as usize,
            cells: self.cells.get(row..).unwrap_or_default(),
            stride: self.stride,
            width: self.width,
        }
    }

    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.len()).map(|row| self.row(row))
    }

    /// Fills `numbers` from a column. A cell that is not a number [rejects](Rows::reject) its row,
    /// and reads as missing.
    pub fn parse_numbers(&mut self, field: usize, numbers: &mut Numbers) {
        let mut faults = vec![];
        numbers.read(
            self.column(field).iter(),
            self.schema.notation.plain_point(),
            |row| self.row(row).number(field),
            |row, error| faults.push((self.lines[row].start, error)),
        );
        self.faults.append(&mut faults);
    }

    /// Marks a row as a bad record. After the batch, the earliest such record stops the job or,
    /// under `--skip-bad`, each is counted once. Nothing may be emitted for it.
    #[cold]
    pub fn reject(&mut self, row: usize, error: Error) {
        self.faults.push((self.lines[row].start, error));
    }

    #[inline(always)]
    fn buffers(&self) -> Buffers<'_> {
        Buffers { block: self.block, scratch: &self.scratch.bytes }
    }

    pub(super) fn new(schema: &'a Schema, family: Family, block: &'a [u8], width: usize) -> Self {
        let mut rows = Self {
            schema,
            family,
            block,
            lines: vec![],
            cells: vec![],
            stride: 0,
            width,
            scratch: Scratch::after(block),
            faults: vec![],
        };
        rows.reset(width);
        rows
    }

    /// Empties the batch, and undoes whatever a job did to its shape.
    pub(super) fn reset(&mut self, width: usize) {
        self.width = width;
        self.stride = (BATCH_CELLS / width.max(1)).clamp(1, BATCH_ROWS);
        self.cells.resize(width * self.stride, Cell::default());
        self.lines.clear();
        self.scratch.bytes.clear();
    }

    /// Makes sure that every cell is padded, by copying those at the very end of the block.
    pub(super) fn pad(&mut self) {
        let limit = self.block.len().saturating_sub(PADDING);
        let is_near_end = |line: &Range<u32>| line.end as usize >= limit;
        let first = self.lines.partition_point(|line| !is_near_end(line));
        for column in self.cells.chunks_mut(self.stride).filter(|_| first < self.lines.len()) {
            for cell in &mut column[first..self.lines.len()] {
                if let Some(text) = self.block.get(cell.range()).filter(|it| it.len() <= PADDING) {
                    *cell = self.scratch.add(cell.content(), |out| out.extend_from_slice(text));
                }
            }
        }
        self.scratch.bytes.extend_from_slice(&[0; PADDING]);
    }

    /// The first fault of each rejected record, in the order of the input.
    pub(super) fn take_faults(&mut self) -> Vec<(u32, Error)> {
        self.faults.sort_by_key(|(offset, _)| *offset);
        self.faults.dedup_by_key(|(offset, _)| *offset);
        std::mem::take(&mut self.faults)
    }
}
