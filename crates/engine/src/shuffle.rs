//! Groups and sorts pairs in bounded memory.
//!
//! Each thread merges its pairs in a [`Store`], whose table is sorted and written to disk whenever
//! it fills its budget. A [`Shuffle`] then merges all the sorted runs. Keys and sub-keys may hold
//! any bytes, and are compared as bytes.

mod batch;
mod index;
mod merge;
mod sketch;
mod sort;
mod spill;
mod table;

use std::ops::Range;
use std::sync::Once;

use anyhow::Result;

use crate::{Key, Sink, Value, system};
pub use batch::Batch;
pub use merge::Values;
use merge::{Merge, Source};
use sort::Sorted;
use spill::{Extent, SpillFile};
use table::Table;

/// One thread's pairs.
pub struct Store<V> {
    table: Table<V>,
    spill_file: SpillFile,
    spilled: Vec<Extent>,
    budget: usize,
}

impl<V: Value> Store<V> {
    pub fn new(budget: usize) -> Self {
        static TUNE_ALLOCATOR: Once = Once::new();
        TUNE_ALLOCATOR.call_once(system::release_large_blocks);
        Self {
            table: Table::new(budget),
            spill_file: SpillFile::default(),
            spilled: vec![],
            budget,
        }
    }

    /// Sorts what is still in memory.
    pub fn finish(self) -> Shuffle<V> {
        Shuffle { tables: vec![self.table.sort()], spilled: self.spilled, budget: self.budget }
    }

    pub(crate) fn add(&mut self, batch: &Batch<V>, entries: Range<usize>) -> Result<()> {
        if self.table.is_full(entries.len()) {
            let full = std::mem::replace(&mut self.table, Table::new(self.budget)).sort();
            self.spilled
                .push(self.spill_file.write(Merge::new(vec![full.source(0..full.len())])?)?);
        }
        self.table.add(batch, entries)
    }
}

impl<V: Value> Sink<V> for Store<V> {
    fn accept(&mut self, batch: &Batch<V>) -> Result<()> {
        self.add(batch, 0..batch.len())
    }
}

/// Sorted runs, in memory and on disk.
pub struct Shuffle<V> {
    tables: Vec<Sorted<V>>,
    spilled: Vec<Extent>,
    budget: usize,
}

impl<V> FromIterator<Self> for Shuffle<V> {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self { tables: vec![], spilled: vec![], budget: 0 };
        for part in parts {
            all.tables.extend(part.tables);
            all.spilled.extend(part.spilled);
            all.budget += part.budget;
        }
        all
    }
}

/// What a reducer does with a key.
pub type Visit<'a, V> = dyn FnMut(Key, &mut Values<V>) -> Result<()> + 'a;

impl<V: Value> Shuffle<V> {
    /// Visits every key in order.
    pub fn for_each(mut self, visit: &mut Visit<V>) -> Result<()> {
        self.compact()?;
        self.for_each_in_slice(0, 1, visit)
    }

    /// Merges runs on disk until there is memory to read all the rest at once.
    pub(crate) fn compact(&mut self) -> Result<()> {
        let reader_bytes = self.spilled.iter().map(Extent::reader_bytes).max().unwrap_or(1);
        let most = ((self.budget / 8).max(512 << 10) / reader_bytes).clamp(2, 512);
        let mut file = SpillFile::default();
        while self.spilled.len() > most {
            let count = most.min(self.spilled.len() - most + 1);
            let oldest = self.spilled.drain(..count).map(|run| run.source()).collect();
            self.spilled.push(file.write(Merge::<V>::new(oldest)?)?);
        }
        Ok(())
    }

    /// Into how many slices the keys are best divided among threads.
    pub(crate) fn slices(&self) -> usize {
        let entries = self.tables.iter().map(Sorted::len).sum::<usize>();
        if self.spilled.is_empty() { (entries >> 14).max(1) } else { 1 }
    }

    /// Visits the keys of one of `count` slices, which together hold every key once, in order.
    pub(crate) fn for_each_in_slice(
        &self,
        slice: usize,
        count: usize,
        visit: &mut Visit<V>,
    ) -> Result<()> {
        let largest = self.tables.iter().max_by_key(|table| table.len());
        let start = |table: &Sorted<V>, slice: usize| match largest {
            _ if slice == 0 => 0,
            Some(largest) if slice < count => {
                table.lower_bound(&largest.key(largest.len() * slice / count))
            }
            _ => table.len(),
        };
        let tables = self
            .tables
            .iter()
            .map(|table| table.source(start(table, slice)..start(table, slice + 1)));
        let sources: Vec<Source<V>> =
            tables.chain(self.spilled.iter().map(|run| run.clone().source())).collect();
        Merge::new(sources)?.for_each(visit)
    }
}
