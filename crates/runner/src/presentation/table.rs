//! Aligns tab-separated lines, the first of which is a header, as a table.
//!
//! A column's width depends on every line, so the lines wait in a temporary file and are read
//! twice. Neither pass holds more than a few kilobytes of one cell.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use console::measure_text_width;
use engine::destination::Destination;
use engine::spill_failure;
use records::decimal::Decimal;
use tempfile::SpooledTempFile;

use super::printable;

/// A wider cell is shown in full, but pushes the rest of its own line aside rather than every line.
const WIDEST_COLUMN: usize = 80;
const GAP: usize = 2;
const PIECE_BYTES: usize = 4 << 10;
const BUFFER_BYTES: usize = 64 << 10;

pub struct Table {
    lines: SpooledTempFile,
    len: u64,
    /// Where each part's bytes are among the lines.
    ranges: Vec<Vec<Range<u64>>>,
    destination: Box<dyn Destination>,
}

#[derive(Clone, Copy, Default)]
struct Column {
    width: usize,
    /// A column of numbers is aligned to the right, and any other to the left.
    has_text: bool,
}

/// A cell, or some of a long one.
struct Piece<'a> {
    text: &'a [u8],
    column: usize,
    is_in_header: bool,
    starts_cell: bool,
    ends_line: bool,
}

impl Table {
    pub fn new(destination: Box<dyn Destination>) -> Self {
        let ranges = vec![vec![]; destination.parts()];
        Self { lines: SpooledTempFile::new(1 << 20), len: 0, ranges, destination }
    }

    fn measure(&mut self, part: usize) -> Result<Vec<Column>> {
        let mut columns = vec![];
        for_each_piece(&mut self.lines, &self.ranges[part], |piece| {
            columns.resize(columns.len().max(piece.column + 1), Column::default());
            let column = &mut columns[piece.column];
            let width = measure_text_width(&printable(piece.text));
            if width <= WIDEST_COLUMN && piece.starts_cell {
                column.width = column.width.max(width);
            }
            if !(column.has_text || piece.is_in_header || piece.text.is_empty()) {
                column.has_text = Decimal::parse_result(piece.text).is_err();
            }
            Ok(())
        })?;
        Ok(columns)
    }

    fn draw(&mut self, part: usize, columns: &[Column]) -> Result<()> {
        let mut drawn = String::new();
        // Spaces are written only once text follows them, so no line ends in any.
        let mut spaces = 0;
        let mut spaces_after_cell = 0;
        for_each_piece(&mut self.lines, &self.ranges[part], |piece| {
            let text = printable(piece.text);
            if piece.starts_cell {
                let Column { width, has_text } = columns[piece.column];
                let slack = width.saturating_sub(measure_text_width(&text));
                spaces = if piece.column == 0 { 0 } else { spaces + spaces_after_cell };
                spaces += if has_text { 0 } else { slack };
                spaces_after_cell = GAP + if has_text { slack } else { 0 };
            }
            if !text.is_empty() {
                drawn.extend(std::iter::repeat_n(' ', std::mem::take(&mut spaces)));
                drawn += &text;
            }
            if piece.ends_line {
                drawn.push('\n');
            }
            if drawn.len() >= BUFFER_BYTES {
                self.destination.write(part, std::mem::take(&mut drawn).as_bytes())?;
            }
            Ok(())
        })?;
        self.destination.write(part, drawn.as_bytes())
    }
}

impl Destination for Table {
    fn parts(&self) -> usize {
        self.ranges.len()
    }

    fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()> {
        self.lines.write_all(bytes).with_context(spill_failure)?;
        let start = self.len;
        self.len += bytes.len() as u64;
        match self.ranges[part].last_mut() {
            Some(last) if last.end == start => last.end = self.len,
            _ => self.ranges[part].push(start..self.len),
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        for part in 0..self.parts() {
            let columns = self.measure(part)?;
            self.draw(part, &columns)?;
        }
        self.destination.commit()
    }
}

fn for_each_piece(
    lines: &mut SpooledTempFile,
    ranges: &[Range<u64>],
    mut visit: impl FnMut(Piece) -> Result<()>,
) -> Result<()> {
    let mut text = vec![];
    let mut column = 0;
    let mut is_in_header = true;
    let mut starts_cell = true;
    for range in ranges {
        lines.seek(SeekFrom::Start(range.start))?;
        let mut reader = BufReader::new(lines.take(range.end - range.start));
        while let bytes @ [_, ..] = reader.fill_buf()? {
            for &byte in bytes {
                let ends_line = byte == b'\n';
                let ends_cell = ends_line || byte == b'\t';
                // A long cell is cut between characters, unless it is not UTF-8 anyway.
                let longest = PIECE_BYTES + if byte & 0xc0 == 0x80 { 3 } else { 0 };
                if ends_cell || text.len() >= longest {
                    visit(Piece { text: &text, column, is_in_header, starts_cell, ends_line })?;
                    text.clear();
                    starts_cell = ends_cell;
                }
                match byte {
                    b'\n' => {
                        column = 0;
                        is_in_header = false;
                    }
                    b'\t' => column += 1,
                    _ => text.push(byte),
                }
            }
            let len = bytes.len();
            reader.consume(len);
        }
    }
    Ok(())
}
