//! All the sorted runs of a shuffle, and how they are made few enough to be merged at once.

use anyhow::Result;

use super::batch::RunReader;
use super::merge::Merge;
use super::run::{Run, Slice, SortedTable};
use super::spill::{SpillFile, SpilledRun};
use crate::budget::{Budget, ReduceShares};
use crate::{Value, workers};

/// Batches from memory are small, so that those of all the runs stay in the cache.
const TABLE_BATCH_BYTES: usize = 8 << 10;

/// Sorted runs, in memory and on disk.
pub struct Shuffle<V> {
    pub(super) tables: Vec<SortedTable<V>>,
    /// The memory that the tables take.
    pub(super) held: usize,
    pub(super) spilled: Vec<SpilledRun>,
    /// The budget that goes with the stores that made these runs.
    pub(crate) budget: Budget,
}

impl<V> FromIterator<Self> for Shuffle<V> {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self { tables: vec![], held: 0, spilled: vec![], budget: Budget(0) };
        for part in parts {
            all.tables.extend(part.tables);
            all.held += part.held;
            all.spilled.extend(part.spilled);
            all.budget.0 += part.budget.0;
        }
        all
    }
}

impl<V: Value> Shuffle<V> {
    /// Spills and merges runs until the budget lets threads read all the rest at once. Returns
    /// how many threads that is, at most `threads`, and what they may use.
    pub(crate) fn fit(
        &mut self,
        budget: Budget,
        threads: usize,
        hands_on: bool,
    ) -> Result<(usize, ReduceShares)> {
        let is_crowded = !self.spilled.is_empty()
            && self.reader_bytes() * threads > budget.reduce(self.held, hands_on).merging;
        if is_crowded || self.held > budget.most_held(hands_on) {
            self.spill_tables(budget.tables() / threads, threads)?;
        }
        let shares = budget.reduce(self.held, hands_on);
        // A thread reads all the tables, and can hardly read fewer than two spilled runs.
        let largest = self.spilled.iter().map(SpilledRun::reader_bytes).max().unwrap_or(0);
        let least = self.table_reader_bytes() + 2 * largest;
        let threads = threads.min(shares.merging / least.max(1)).max(1);
        let room = (shares.merging / threads).saturating_sub(self.table_reader_bytes());
        self.compact(room.max(2 * largest + shares.merging / threads / 2), threads)?;
        Ok((threads, shares))
    }

    /// The memory that one thread needs to read all the runs at once.
    fn reader_bytes(&self) -> usize {
        self.table_reader_bytes() + self.spilled.iter().map(SpilledRun::reader_bytes).sum::<usize>()
    }

    fn table_reader_bytes(&self) -> usize {
        self.tables.iter().map(|table| TABLE_BATCH_BYTES * 3 / 2 + table.largest_key()).sum()
    }

    fn spill_tables(&mut self, table_budget: usize, threads: usize) -> Result<()> {
        let frame_bytes = SpillFile::frame_bytes(table_budget);
        let spill = |file: &mut SpillFile, table: SortedTable<V>| {
            file.write(table.source(Slice::default(), frame_bytes)?)
        };
        let tables = std::mem::take(&mut self.tables);
        self.spilled.extend(workers::map_with(threads, tables, SpillFile::default, spill)?);
        self.held = 0;
        Ok(())
    }

    /// Merges spilled runs, the smallest first, until they can be read in `room` bytes.
    fn compact(&mut self, room: usize, threads: usize) -> Result<()> {
        loop {
            let needed: usize = self.spilled.iter().map(SpilledRun::reader_bytes).sum();
            if needed <= room || self.spilled.len() <= 2 {
                return Ok(());
            }
            let frame_bytes = self.spilled.iter().map(SpilledRun::frame_bytes).min().unwrap_or(0);
            self.spilled.sort_by_key(|run| std::cmp::Reverse(Run::<V>::size(run)));
            let mut excess = needed - room;
            let each_saves = excess.div_ceil(threads);
            let mut groups = vec![];
            while excess > 0 && self.spilled.len() > 1 {
                // The merged run takes as much to read as the largest of its group did.
                let mut group: Vec<SpilledRun> = vec![];
                let (mut total, mut largest) = (0, 0);
                while let Some(run) = self.spilled.pop_if(|run| {
                    group.len() < 2
                        || total - largest < each_saves && total + run.reader_bytes() <= room
                }) {
                    total += run.reader_bytes();
                    largest = largest.max(run.reader_bytes());
                    group.push(run);
                }
                excess = excess.saturating_sub(total - largest);
                groups.push(group);
            }
            let merge = |file: &mut SpillFile, group: Vec<SpilledRun>| {
                let sources = group.iter().map(|run| run.source(Slice::default(), frame_bytes));
                let merge = Merge::<V>::new(sources.collect::<Result<_>>()?, 0)?;
                file.write(merge.into_source(frame_bytes))
            };
            self.spilled.extend(workers::map_with(threads, groups, SpillFile::default, merge)?);
        }
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &dyn Run<V>> {
        let tables = self.tables.iter().map(|table| table as _);
        tables.chain(self.spilled.iter().map(|run| run as _))
    }

    /// A source for each run's part of a slice.
    pub(crate) fn sources(&self, slice: Slice) -> Result<Vec<RunReader<'_, V>>> {
        self.runs().map(|run| run.source(slice, TABLE_BATCH_BYTES)).collect()
    }
}
