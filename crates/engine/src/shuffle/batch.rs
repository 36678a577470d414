//! A few pairs in a row: the form in which they pass from any part of the engine to the next.

use std::ops::Range;

use anyhow::Result;
use records::Span;

use crate::{Spell, Value};

/// A mapper's batch is passed on at this many pairs, or at this many bytes of keys and items.
pub const MOST_PAIRS: usize = 512;
const MOST_BYTES: usize = 64 << 10;

/// Where one pair's key, sub-key and [items](super::items) lie, end to end, in a batch's bytes.
#[derive(Clone, Copy)]
pub struct Edges {
    pub start: u32,
    pub key_end: u32,
    pub sub_key_end: u32,
    pub end: u32,
}

impl Edges {
    #[inline(always)]
    pub fn new(start: usize, key_end: usize, sub_key_end: usize, end: usize) -> Self {
        let [start, key_end, sub_key_end, end] =
            [start, key_end, sub_key_end, end].map(|edge| edge as u32);
        Self { start, key_end, sub_key_end, end }
    }

    #[inline(always)]
    pub fn key(self) -> Range<usize> {
        self.start as usize..self.key_end as usize
    }

    #[inline(always)]
    pub fn sub_key(self) -> Range<usize> {
        self.key_end as usize..self.sub_key_end as usize
    }

    /// The key and the sub-key together.
    #[inline(always)]
    pub fn both_keys(self) -> Range<usize> {
        self.start as usize..self.sub_key_end as usize
    }

    #[inline(always)]
    pub fn items(self) -> Range<usize> {
        self.sub_key_end as usize..self.end as usize
    }
}

/// One pair of a batch.
pub struct Pair<'a, V> {
    pub key: Span<'a>,
    pub sub_key: Span<'a>,
    pub items: Span<'a>,
    pub value: &'a V,
}

pub struct Batch<V> {
    pub(crate) bytes: Vec<u8>,
    pub(crate) edges: Vec<Edges>,
    pub(crate) values: Vec<V>,
    pub(crate) has_items: bool,
    /// The heap memory of the values that were [copied](Batch::push_copy) in.
    heap_size: usize,
}

impl<V> Default for Batch<V> {
    fn default() -> Self {
        Self { bytes: vec![], edges: vec![], values: vec![], has_items: false, heap_size: 0 }
    }
}

impl<V: Value> Batch<V> {
    /// Adds a pair, whose items are those that `write_items` appends.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        key: impl Spell,
        sub_key: impl Spell,
        value: V,
        write_items: impl FnOnce(&mut Vec<u8>),
    ) {
        let bytes = &mut self.bytes;
        let start = bytes.len();
        key.spell_alone(bytes);
        let key_end = bytes.len();
        sub_key.spell_alone(bytes);
        let sub_key_end = bytes.len();
        write_items(bytes);
        let end = bytes.len();
        if end > sub_key_end {
            self.has_items = true;
        }
        self.edges.push(Edges::new(start, key_end, sub_key_end, end));
        self.values.push(value);
    }

    /// Adds a pair with the same value for each of some keys, which are ascending ranges of `text`.
    #[inline]
    pub(crate) fn push_ranges(&mut self, text: &[u8], ranges: &[[u32; 2]], value: &V) {
        let (Some(&[from, _]), Some(&[_, to])) = (ranges.first(), ranges.last()) else { return };
        let shift = (self.bytes.len() as u32).wrapping_sub(from);
        self.bytes.extend_from_slice(&text[from as usize..to as usize]);
        self.edges.extend(ranges.iter().map(|range| {
            let [start, end] = range.map(|edge| edge.wrapping_add(shift));
            Edges { start, key_end: end, sub_key_end: end, end }
        }));
        self.values.resize(self.edges.len(), value.clone());
    }

    /// Adds a pair from elsewhere in the engine. `keys` holds its key and sub-key end to end.
    #[inline(always)]
    pub(crate) fn push_copy(&mut self, keys: Span, key_len: usize, value: V) {
        let start = self.bytes.len();
        keys.append_to(&mut self.bytes);
        let end = start + keys.len();
        self.edges.push(Edges::new(start, start + key_len, end, end));
        self.heap_size += value.heap_size();
        self.values.push(value);
    }

    /// Gives the last pair more items.
    #[inline(always)]
    pub(crate) fn extend_items(&mut self, items: Span) {
        items.append_to(&mut self.bytes);
        self.has_items = true;
        self.edges.last_mut().expect("a pair was pushed").end = self.bytes.len() as u32;
    }

    /// Makes the batch ready to be read, which is done in whole words that may pass its end.
    pub(crate) fn seal(&mut self) {
        assert!(u32::try_from(self.bytes.len()).is_ok(), "a key is longer than 4 GiB");
        Span::pad(&mut self.bytes);
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.len() >= MOST_PAIRS || self.bytes.len() >= MOST_BYTES
    }

    /// The memory that the pairs take.
    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.bytes.len() + self.len() * (size_of::<Edges>() + size_of::<V>()) + self.heap_size
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.edges.len()
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.edges.clear();
        self.values.clear();
        self.has_items = false;
        self.heap_size = 0;
    }

    /// Empties the batch. If one very long pair has made it larger than `most`, frees it too.
    pub(crate) fn recycle(&mut self, most: usize) {
        if self.bytes.capacity() > most { *self = Self::default() } else { self.clear() }
    }

    #[inline(always)]
    pub(crate) fn span(&self, range: Range<usize>) -> Span<'_> {
        Span::within(&self.bytes, range)
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Pair<'_, V>> {
        self.edges.iter().zip(&self.values).map(|(edges, value)| Pair {
            key: self.span(edges.key()),
            sub_key: self.span(edges.sub_key()),
            items: self.span(edges.items()),
            value,
        })
    }
}

/// Takes a mapper's pairs, a batch at a time.
pub trait Sink<V> {
    fn accept(&mut self, batch: &Batch<V>) -> Result<()>;

    /// Blocks are numbered from zero, across threads, as they are read.
    fn start_block(&mut self, _number: usize) {}

    fn end_block(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A sorted run being read. It fills an empty batch with its next pairs, or leaves it empty.
pub type RunReader<'a, V> = Box<dyn FnMut(&mut Batch<V>) -> Result<()> + Send + 'a>;

impl<V: Value> Batch<V> {
    /// Replaces the contents with the next pairs of `source`, and returns whether there were any.
    #[inline(never)]
    pub(crate) fn refill(&mut self, source: &mut RunReader<V>) -> Result<bool> {
        self.clear();
        source(self)?;
        self.seal();
        Ok(self.len() > 0)
    }
}
