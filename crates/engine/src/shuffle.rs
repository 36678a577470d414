//! Groups and sorts pairs in bounded memory.
//!
//! Each thread merges its pairs in a [`Store`], whose table is sorted and written to disk whenever
//! it fills its budget. A [`Shuffle`] then merges all the sorted runs. Keys and sub-keys may hold
//! any bytes, and are compared as bytes.

mod batch;
mod index;
mod merge;
mod page;
mod relay;
mod sketch;
mod sort;
mod spill;
mod store;
mod table;
mod values;

use std::thread;

use anyhow::Result;

use crate::Value;
pub use batch::Batch;
use merge::Merge;
use page::Source;
use sort::Run;
use spill::{Extent, SpillFile};
pub use store::Store;
pub(crate) use store::Widen;
use values::for_each_key;
pub use values::{Values, Visit};

/// About this many entries make a slice.
const SLICE_ENTRIES: usize = 1 << 14;

/// Sorted runs, in memory and on disk.
pub struct Shuffle<V> {
    tables: Vec<Box<dyn Run<V>>>,
    spilled: Vec<Extent>,
    /// The memory that is left for reading spilled runs.
    spare: usize,
}

impl<V> FromIterator<Self> for Shuffle<V> {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self { tables: vec![], spilled: vec![], spare: 0 };
        for part in parts {
            all.tables.extend(part.tables);
            all.spilled.extend(part.spilled);
            all.spare += part.spare;
        }
        all
    }
}

impl<V: Value> Shuffle<V> {
    /// Visits every key in order.
    pub fn for_each(mut self, visit: &mut Visit<V>) -> Result<()> {
        self.compact()?;
        self.for_each_in_slice(0, 1, 1, visit)
    }

    /// Merges runs on disk until there is memory to read all the rest at once.
    pub(crate) fn compact(&mut self) -> Result<()> {
        let reader_bytes = self.spilled.iter().map(Extent::reader_bytes).max().unwrap_or(1);
        let most = (self.spare.max(512 << 10) / reader_bytes).clamp(2, 1024);
        let mut file = SpillFile::default();
        while self.spilled.len() > most {
            let count = most.min(self.spilled.len() - most + 1);
            let oldest = self.spilled.drain(..count).map(|run| run.source()).collect();
            self.spilled.push(file.write::<V>(oldest)?);
        }
        Ok(())
    }

    /// Into how many slices the keys are best divided among threads.
    pub(crate) fn slices(&self) -> usize {
        if self.spilled.is_empty() { (self.entries() / SLICE_ENTRIES).max(1) } else { 1 }
    }

    fn entries(&self) -> usize {
        self.tables.iter().map(|table| table.len()).sum()
    }

    /// Visits the keys of one of `count` slices, which together hold every key once, in order.
    /// A slice that has most of the work gets the help of all the `threads`.
    pub(crate) fn for_each_in_slice(
        &self,
        slice: usize,
        count: usize,
        threads: usize,
        visit: &mut Visit<V>,
    ) -> Result<()> {
        let largest = self.tables.iter().max_by_key(|table| table.len());
        let start = |table: &dyn Run<V>, slice: usize| match largest {
            _ if slice == 0 => 0,
            Some(largest) if slice < count => {
                table.lower_bound(&largest.key(largest.len() * slice / count))
            }
            _ => table.len(),
        };
        let mut sources: Vec<Source<V>> =
            self.spilled.iter().map(|run| run.clone().source()).collect();
        let mut entries = 0;
        for table in &self.tables {
            let ranks = start(&**table, slice)..start(&**table, slice + 1);
            entries += ranks.len();
            sources.push(table.source(ranks));
        }
        let is_most = entries > (self.entries() / 2).max(4 * SLICE_ENTRIES);
        if threads == 1 || self.spilled.is_empty() && !is_most {
            return for_each_key(Merge::new(sources)?, visit);
        }
        thread::scope(|scope| {
            for_each_key(Merge::new(relay::share(scope, sources, threads))?, visit)
        })
    }
}
