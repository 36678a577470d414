//! Evaluates trees on a batch. Each node takes all the rows through one short loop, so walking the
//! tree and allocating its columns are paid for once for each batch.
//!
//! A row that cannot be evaluated has its record rejected, and goes on with a missing value until
//! the end of the step. No loop therefore has an early exit.

mod conditions;
mod numbers;
mod texts;

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Error, Result};
use bumpalo::Bump;
use memchr::memmem::Finder;
use records::Span;
use records::decimal::Notation;
use records::rows::Numbers;

use crate::comparison::Truth;
use crate::json;
use crate::scope::Step;
use crate::source::FieldSource;
use crate::tree::{Action, Pieces, Text};

/// What Hive writes between the items of an array.
const HIVE_ITEM_SEPARATOR: &[u8] = b"\x02";

/// The first error of each rejected record, by its index in the batch.
pub type Faults = RefCell<BTreeMap<u32, Error>>;

/// Some rows, with the columns that have been derived for them so far.
pub struct Frame<'a> {
    source: &'a dyn FieldSource,
    /// Holds the texts that functions make.
    arena: &'a Bump,
    faults: &'a Faults,
    /// What to call the present step in an error.
    label: &'a str,
    /// The record that each row comes from.
    pub records: Vec<u32>,
    pub texts: Vec<Vec<Span<'a>>>,
    pub numbers: Vec<Numbers>,
}

impl<'a> Frame<'a> {
    pub fn new(
        source: &'a dyn FieldSource,
        records: Vec<u32>,
        arena: &'a Bump,
        faults: &'a Faults,
    ) -> Self {
        Self { source, arena, faults, label: "", records, texts: vec![], numbers: vec![] }
    }

    /// Takes the rows through `steps`, and gives `each` those that are left. The rows that one
    /// step adds go on `chunk` at a time, so that their number does not decide the memory used.
    pub fn run(mut self, steps: &'a [Step], chunk: usize, each: &mut dyn FnMut(&Frame)) {
        for (index, step) in steps.iter().enumerate() {
            self.drop_rejected();
            if self.records.is_empty() {
                return;
            }
            self.label = &step.label;
            match &step.action {
                Action::Keep(condition) => {
                    let truths = self.truths(condition);
                    self = self.select(&self.rows_where(|row| truths[row] == Truth::True));
                }
                Action::Expand(text, pieces) => {
                    let go_on = &mut |frame: Frame| frame.run(&steps[index + 1..], chunk, each);
                    return self.expand(text, pieces, chunk, go_on);
                }
                action => self.derive(action),
            }
        }
        self.drop_rejected();
        each(&Self { label: "", ..self });
    }

    /// Adds the column of an action, without adding or dropping any row.
    pub fn derive(&mut self, action: &'a Action) {
        match action {
            Action::Number(number) => self.numbers.push(self.number(number)),
            Action::Text(text) => self.texts.push(self.text(text)),
            Action::Expand(..) => self.texts.push(vec![Span::default(); self.len()]),
            Action::Keep(_) => (),
        }
    }

    fn len(&self) -> usize {
        self.records.len()
    }

    fn select(&self, rows: &[u32]) -> Self {
        fn gather<T: Copy>(column: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| column[row as usize]).collect()
        }
        Self {
            records: gather(&self.records, rows),
            texts: self.texts.iter().map(|texts| gather(texts, rows)).collect(),
            numbers: self.numbers.iter().map(|numbers| numbers.selected(rows)).collect(),
            ..*self
        }
    }

    #[cold]
    pub fn reject(&self, row: usize, error: Error) {
        let error =
            if self.label.is_empty() { error } else { error.context(self.label.to_owned()) };
        self.faults.borrow_mut().entry(self.records[row]).or_insert(error);
    }

    /// The value, or else the default, which is the missing one, after rejecting the row.
    #[inline(always)]
    fn or_reject<T: Default>(&self, row: usize, value: Result<T>) -> T {
        value.unwrap_or_else(|error| {
            self.reject(row, error);
            T::default()
        })
    }

    fn drop_rejected(&mut self) {
        let faults = self.faults.borrow();
        if !faults.is_empty() {
            *self = self.select(&self.rows_where(|row| !faults.contains_key(&self.records[row])));
        }
    }

    fn expand(&self, text: &'a Text, pieces: &Pieces, chunk: usize, each: &mut dyn FnMut(Frame)) {
        let mut rows = vec![];
        let mut texts = vec![];
        let mut flush = |rows: &mut Vec<u32>, texts: &mut Vec<Span<'a>>| {
            let arena = Bump::new();
            let mut frame = Frame { arena: &arena, ..self.select(rows) };
            frame.texts.push(texts.split_off(0));
            rows.clear();
            each(frame);
        };
        let mut add = |row: usize, piece| {
            rows.push(row as u32);
            texts.push(piece);
            if rows.len() == chunk {
                flush(&mut rows, &mut texts);
            }
        };
        let finder = Finder::new(match pieces {
            Pieces::Between(separator) => &separator[..],
            Pieces::Items => HIVE_ITEM_SEPARATOR,
        });
        let notation = self.notation(text);
        let is_hive = self.source.is_hive();
        for (row, text) in self.text(text).into_iter().enumerate() {
            match pieces {
                Pieces::Between(_) => split(text, &finder).for_each(|piece| add(row, piece)),
                Pieces::Items if is_hive && json::count_items(text).is_none() => {
                    for item in split(text, &finder).filter(|_| !text.is_empty()) {
                        add(row, if *item == *br"\N" { Span::default() } else { item });
                    }
                }
                Pieces::Items if notation.is_missing(&text) => (),
                Pieces::Items => {
                    self.or_reject(row, json::items(text, self.arena, |item| add(row, item)));
                }
            }
        }
        flush(&mut rows, &mut texts);
    }

    /// How the numbers and the missing values in a text are written.
    #[inline]
    fn notation(&self, text: &Text) -> &'a Notation {
        self.source.notation(if let Text::Field(field) = *text { Some(field) } else { None })
    }

    /// Every row is written and only some are counted, since a branch here could not be foreseen.
    #[inline(always)]
    fn rows_where(&self, mut test: impl FnMut(usize) -> bool) -> Vec<u32> {
        let mut rows = vec![0; self.len()];
        let mut count = 0;
        for row in 0..self.len() {
            rows[count] = row as u32;
            count += usize::from(test(row));
        }
        rows.truncate(count);
        rows
    }
}

#[inline(always)]
fn split<'a>(text: Span<'a>, separator: &Finder) -> impl Iterator<Item = Span<'a>> {
    let mut start = 0;
    let ends = separator.find_iter(text.bytes()).chain([text.len()]);
    ends.map(move |end| {
        text.slice(std::mem::replace(&mut start, end + separator.needle().len())..end)
    })
}
