//! One thread's pairs, in tables that are sorted and written to disk whenever they fill the budget.

use std::ops::Range;
use std::sync::Once;

use anyhow::Result;

use super::Shuffle;
use super::batch::Batch;
use super::sort::Run;
use super::spill::{Extent, SpillFile};
use super::table::Table;
use crate::{Sink, Value, system};

/// After this many spills, the tables' memory is better spent on reading them all at once.
const MANY_SPILLS: usize = 16;

/// Keeps a table's entries few enough to be numbered in 32 bits, with room for an index.
const MOST_BYTES: usize = 12 << 30;

/// Makes a value of the number of times that a pair was [counted](crate::Pairs::count).
pub type Widen<V> = fn(u64) -> V;

pub struct Store<V> {
    values: Table<V>,
    counts: Option<(Table<u64>, Widen<V>)>,
    spill_file: SpillFile,
    spilled: Vec<Extent>,
    budget: usize,
}

impl<V: Value> Store<V> {
    pub fn new(budget: usize) -> Self {
        static TUNE_ALLOCATOR: Once = Once::new();
        TUNE_ALLOCATOR.call_once(system::release_large_blocks);
        let (budget, spill_file, spilled) = (budget.min(MOST_BYTES), SpillFile::default(), vec![]);
        Self { values: Table::new(budget), counts: None, spill_file, spilled, budget }
    }

    /// Sorts what is still in memory.
    pub fn finish(mut self) -> Result<Shuffle<V>> {
        let mut spare = self.budget / 8;
        if self.spilled.len() >= MANY_SPILLS {
            self.spill()?;
            spare = self.budget / 2;
        }
        Ok(Shuffle { tables: self.sort(), spilled: self.spilled, spare })
    }

    pub(crate) fn add(&mut self, batch: &Batch<V>, entries: Range<usize>) -> Result<()> {
        self.make_room(entries.len() * Table::<V>::ENTRY_BYTES)?;
        self.values.add(batch, entries)
    }

    pub(crate) fn add_counts(&mut self, batch: &Batch<u64>, widen: Widen<V>) -> Result<()> {
        self.make_room(batch.len() * Table::<u64>::ENTRY_BYTES)?;
        let (table, _) = self.counts.get_or_insert_with(|| (Table::new(self.budget), widen));
        table.add(batch, 0..batch.len())
    }

    fn make_room(&mut self, more: usize) -> Result<()> {
        let bytes = self.values.bytes() + self.counts.as_ref().map_or(0, |(it, _)| it.bytes());
        if bytes > 0 && bytes + more > self.budget { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        let tables = self.sort();
        let sources = tables.iter().map(|table| table.source(0..table.len())).collect();
        self.spilled.push(self.spill_file.write(sources)?);
        Ok(())
    }

    /// Empties the tables.
    fn sort(&mut self) -> Vec<Box<dyn Run<V>>> {
        let values = std::mem::replace(&mut self.values, Table::new(self.budget)).sort(V::clone);
        let counts =
            self.counts.take().map(|(table, widen)| table.sort(move |&count| widen(count)));
        [values].into_iter().chain(counts).collect()
    }
}

impl<V: Value> Sink<V> for Store<V> {
    fn accept(&mut self, batch: &Batch<V>) -> Result<()> {
        self.add(batch, 0..batch.len())
    }

    fn as_store(&mut self) -> Option<&mut Store<V>> {
        Some(self)
    }
}
