//! A sorted run of pairs, and the kind that is still in memory.

use anyhow::Result;

use super::batch::RunReader;
use super::prefix::{Handle, number_of, shared_len};
use super::sort::sort;
use super::table::{Progress, Table};
use crate::Value;

/// The longest key that may start or end a [`Slice`].
pub const MOST_BOUND_BYTES: usize = 256;

/// A range of keys, which may be open at either end.
#[derive(Clone, Copy, Default)]
pub struct Slice<'a> {
    pub from: Option<&'a [u8]>,
    pub until: Option<&'a [u8]>,
}

impl Slice<'_> {
    /// How many bytes all the keys in this slice share at their start.
    pub fn common_len(self) -> usize {
        self.from.zip(self.until).map_or(0, |(from, until)| shared_len(from, until))
    }
}

/// Pairs in the order of their keys and sub-keys. Neighbours may have equal ones.
pub trait Run<V>: Send + Sync {
    /// The memory that the pairs take, or would take.
    fn size(&self) -> usize;

    /// The start of a key that lies about this `fraction` of the way through the run.
    fn sample(&self, fraction: f64) -> Result<Vec<u8>>;

    /// Reads the pairs of a slice, in batches of about `batch_bytes` if there is a choice.
    fn source(&self, slice: Slice, batch_bytes: usize) -> Result<RunReader<'_, V>>;
}

pub struct SortedTable<V> {
    table: Table<V>,
    order: Vec<Handle>,
}

impl<V: Value> SortedTable<V> {
    pub fn new(mut table: Table<V>) -> Self {
        table.dictionary.drop_index();
        Self { order: sort(&table.dictionary), table }
    }

    /// The length of the longest key and sub-key, if any is long.
    pub fn largest_key(&self) -> usize {
        self.table.dictionary.longest
    }

    pub fn into_table(self) -> Table<V> {
        self.table
    }

    fn key(&self, handle: &Handle) -> &[u8] {
        let dictionary = &self.table.dictionary;
        dictionary.keys[number_of(handle)].parts(&dictionary.arena)[0].bytes()
    }
}

impl<V: Value> Run<V> for SortedTable<V> {
    fn size(&self) -> usize {
        self.table.size()
    }

    fn sample(&self, fraction: f64) -> Result<Vec<u8>> {
        let handle = self.order.get((fraction * self.order.len() as f64) as usize);
        let key = handle.map_or(&[][..], |handle| self.key(handle));
        Ok(key[..key.len().min(MOST_BOUND_BYTES)].into())
    }

    fn source(&self, slice: Slice, batch_bytes: usize) -> Result<RunReader<'_, V>> {
        let rank = |bound: &[u8]| self.order.partition_point(|handle| self.key(handle) < bound);
        let ranks = slice.from.map_or(0, rank)..slice.until.map_or(self.order.len(), rank);
        let handles = &self.order[ranks];
        let mut progress = Progress::default();
        Ok(Box::new(move |batch| {
            self.table.read(handles, number_of, &mut progress, batch_bytes, batch);
            Ok(())
        }))
    }
}
