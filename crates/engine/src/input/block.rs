use std::ops::Range;

use anyhow::{Context, Error, Result, bail};
use records::rows::{Found, Layout, OtherHeader, Row, Rows, UnclosedQuote};
use records::words::Words;
use records::{Span, text};

use super::position::Position;
use super::{Input, SplitFault};

/// An input's number and a block's, by which the earliest of several skipped records is chosen.
pub type Place = (usize, usize);

/// The bad records that one thread has passed over.
#[derive(Default)]
pub struct Skips {
    pub count: u64,
    pub first: Option<(Place, Position, Error)>,
    /// Whether any record was not skipped.
    pub has_good_record: bool,
    /// Until one is, the offsets of the present block's rows, and of its bad records.
    rows: Vec<usize>,
    rejected: Vec<usize>,
}

/// Some whole records of one input. Every line ends with LF, whatever the file had.
pub struct Block<'a> {
    pub(crate) text: Span<'a>,
    pub(crate) input: &'a Input,
    pub(crate) layout: Option<&'a Layout<'a>>,
    pub(crate) place: Place,
    /// Where the first line is.
    pub(crate) position: Position,
    /// Present under `--skip-bad`.
    pub(crate) skips: Option<&'a mut Skips>,
}

impl<'a> Block<'a> {
    pub fn text(&self) -> &'a [u8] {
        self.text.bytes()
    }

    /// The text, as a span that at least 64 readable bytes follow.
    pub fn span(&self) -> Span<'a> {
        self.text
    }

    /// The file's path below the folder that holds all the input.
    pub fn file(&self) -> &'a [u8] {
        &self.input.id
    }

    /// Whether the job goes on after a bad record, as it does under `--skip-bad`.
    pub fn skips_bad(&self) -> bool {
        self.skips.is_some()
    }

    /// Calls `each` on every line. An error marks that line as a bad record, so return it
    /// before emitting anything for the line.
    #[inline]
    pub fn lines(&mut self, mut each: impl FnMut(Span<'a>) -> Result<()>) -> Result<()> {
        for line in text::lines(self.text()) {
            if let Err(error) = each(self.text.slice(line.clone())) {
                self.reject(line.start, error)?;
            }
        }
        Ok(())
    }

    /// Like [`Block::lines`], for a mapper whose shape is [`Shape::Rows`](crate::Shape::Rows).
    #[inline]
    pub fn rows(&mut self, mut each: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.batches(|rows| {
            for row in 0..rows.len() {
                if let Err(error) = each(&rows.row(row)) {
                    rows.reject(row, error);
                }
            }
            Ok(())
        })
    }

    /// Like [`Block::rows`], a few hundred rows at a time, for a mapper that works by column. An
    /// error stops the job, so mark a bad record with [`Rows::reject`] instead.
    pub fn batches(&mut self, mut each: impl FnMut(&mut Rows) -> Result<()>) -> Result<()> {
        let layout = self.layout.context("only a mapper whose shape is Rows can read rows")?;
        layout.read(self.text(), &mut |found| match found {
            Found::Rows(rows) => {
                if let Some(skips) = self.skips.as_mut().filter(|skips| !skips.has_good_record) {
                    skips.rows.extend(rows.iter().map(|row| row.offset()));
                }
                each(rows)
            }
            Found::Fault(offset, error) => self.reject(offset, error),
        })
    }

    /// Calls `map` on this block, for a mapper that splits it with `words`. If their options
    /// depend on characters and the text is not UTF-8, the job stops at the first invalid byte.
    pub fn decoded_for(
        &mut self,
        words: &Words,
        map: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let text = self.text();
        let Some(invalid) = words.first_undecodable(text) else { return map(self) };
        // A fault in an earlier row is the one to report.
        if let Some(cut) = self.layout.and_then(|layout| layout.cut(&text[..invalid])) {
            self.text = self.text.slice(0..cut.end);
            map(self)?;
        }
        let line = self.position.moved(text::count_lines(&text[..invalid]) as i64).line();
        bail!(
            "{}: the byte {:#04x} is not valid UTF-8; name the file's encoding, as in --encoding \
             latin1, or accept stray bytes with --encoding utf-8",
            self.input.locate(line),
            text[invalid]
        )
    }

    /// Stops the job at the record that starts at `offset` or, under `--skip-bad`, counts it.
    #[cold]
    pub fn reject(&mut self, offset: usize, error: Error) -> Result<()> {
        let position = || self.position.moved(text::count_lines(&self.text[..offset]) as i64);
        let locate = |error: Error| error.context(self.input.locate(position().line()));
        let may_be_cut = self.input.split.as_ref().is_some_and(|split| !split.is_undivided);
        if may_be_cut && error.is::<UnclosedQuote>() {
            // Skipping would be wrong: the next split may take the rest of the field for rows.
            return Err(locate(SplitFault::CutField(error.to_string()).into()));
        }
        let skips = self.skips.as_mut().filter(|_| !error.is::<OtherHeader>());
        let Some(skips) = skips else { return Err(locate(error)) };
        skips.count += 1;
        if !skips.has_good_record {
            skips.rejected.push(offset);
        }
        if skips.first.as_ref().is_none_or(|(first, ..)| self.place < *first) {
            skips.first = Some((self.place, position(), error));
        }
        Ok(())
    }

    /// Notes, once the mapper is done with this block, whether it took any record.
    pub(crate) fn finish(self) {
        let Some(skips) = self.skips.filter(|skips| !skips.has_good_record) else { return };
        let text = self.text.bytes();
        let rows = std::mem::take(&mut skips.rows);
        let mut rejected = std::mem::take(&mut skips.rejected);
        rejected.sort_unstable();
        let is_good = |record: Range<usize>| {
            let next = rejected.partition_point(|&offset| offset < record.start);
            rejected.get(next).is_none_or(|&offset| offset > record.end)
        };
        skips.has_good_record = match self.layout {
            Some(_) => rows.into_iter().map(|offset| offset..offset).any(is_good),
            None => text::lines(text)
                .filter(|line| !text[line.clone()].trim_ascii().is_empty())
                .any(is_good),
        };
    }
}
