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

/// A range of keys, which may be open at either end.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slice<'a> {
    from: Option<&'a [u8]>,
    until: Option<&'a [u8]>,
}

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
        self.for_each_in(Slice::default(), 1, visit)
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

    /// Divides the keys among `threads`, in slices of about equal size as far as hot keys allow.
    pub(crate) fn slices(&self, threads: usize) -> Vec<Slice<'_>> {
        let mut edges = vec![None];
        if let Some(largest) = self.tables.iter().max_by_key(|table| table.len())
            && threads > 1
            && self.spilled.is_empty()
        {
            let count = self.entries() / SLICE_ENTRIES;
            edges.extend(
                (1..count).map(|slice| Some(largest.key(largest.len() * slice / count).bytes())),
            );
            edges.dedup();
        }
        edges.push(None);
        edges.windows(2).map(|pair| Slice { from: pair[0], until: pair[1] }).collect()
    }

    fn entries(&self) -> usize {
        self.tables.iter().map(|table| table.len()).sum()
    }

    /// Visits the keys of a slice. One that has most of the work gets the help of other `threads`.
    pub(crate) fn for_each_in(
        &self,
        slice: Slice,
        threads: usize,
        visit: &mut Visit<V>,
    ) -> Result<()> {
        let mut sources: Vec<Source<V>> =
            self.spilled.iter().map(|run| run.clone().source()).collect();
        let mut entries = 0;
        for table in &self.tables {
            let rank = |key| table.lower_bound(key);
            let ranks = slice.from.map_or(0, rank)..slice.until.map_or(table.len(), rank);
            entries += ranks.len();
            sources.push(table.source(ranks));
        }
        let is_most = entries > (self.entries() / 2).max(4 * SLICE_ENTRIES);
        if threads == 1 || self.spilled.is_empty() && !is_most {
            return for_each_key(Merge::new(sources)?, visit);
        }
        let helpers = threads.min((self.spare / relay::HELPER_BYTES).max(2));
        thread::scope(|scope| {
            for_each_key(Merge::new(relay::share(scope, sources, helpers))?, visit)
        })
    }
}
