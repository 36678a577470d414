//! The hash table in which pairs are merged.
//!
//! Entries lie in order of arrival, so frequent keys, which arrive early, share cache lines. An
//! open-addressed index points at them. A large index outgrows the cache, so a whole batch's slots,
//! and then its entries, are prefetched before any is needed. Library tables offer no such call.
//!
//! A large index is worth its cost only if keys come back. Until that is seen, the index is
//! emptied rather than grown. A key may then have several entries, which meet when they are sorted.

use std::hint::select_unpredictable;
use std::ops::Range;

use anyhow::Result;

use super::batch::{Batch, Entry, FULL, Packed, SEEDS};
use super::index::{Index, SMALL_SLOTS};
use super::sketch::Sketch;
use super::sort::{ITEM_BYTES, Run, Sorted};
use crate::Value;
use crate::system::{prefer_huge_pages, prefetch_whole};

/// How many pairs lie between a prefetch and its use.
const AHEAD: usize = 32;
/// From this many bytes on, a vector gets all the address space it may need, in huge pages.
const LARGE_BYTES: usize = 256 << 10;

pub struct Table<V> {
    pairs: Batch<V>,
    index: Index,
    /// The entries before this one are no longer in the index, which numbers the rest from here.
    first_indexed: usize,
    /// Present while the index is kept small.
    sketch: Option<Sketch>,
    heap_size: usize,
    budget: usize,
}

impl<V: Value> Table<V> {
    /// Sorting takes the index's place, and needs more.
    pub const ENTRY_BYTES: usize = size_of::<Entry<V>>() + ITEM_BYTES;

    pub fn new(budget: usize) -> Self {
        let (pairs, index, sketch) = (Batch::default(), Index::new(0), Some(Sketch::default()));
        Self { pairs, index, first_indexed: 0, sketch, heap_size: 0, budget }
    }

    /// The memory in use, or needed for sorting.
    pub fn bytes(&self) -> usize {
        self.pairs.len() * Self::ENTRY_BYTES + self.pairs.arena.len() + self.heap_size
    }

    pub fn add(&mut self, batch: &Batch<V>, entries: Range<usize>) -> Result<()> {
        let entries = &batch.entries[entries];
        self.make_room(entries.len(), batch.arena.len());
        let (hashes, mut others) = (&mut [0; FULL], [0; FULL]);
        let count = self.merge_easy(entries, hashes, &mut others)?;
        for &number in &others[..count] {
            self.merge_or_insert(
                hashes[usize::from(number)],
                &entries[usize::from(number)],
                &batch.arena,
            )?;
        }
        Ok(())
    }

    /// Merges the short keys that are in their home slots, in a tight loop, and lists the others.
    /// Some steps ahead it fetches each key's entry, and before that its slot.
    #[inline(never)]
    fn merge_easy(
        &mut self,
        entries: &[Entry<V>],
        hashes: &mut [u32; FULL],
        others: &mut [u16; FULL],
    ) -> Result<usize> {
        let (known, arena) =
            (&mut self.pairs.entries[self.first_indexed..], self.pairs.arena.as_ptr());
        let (index, seeds, is_large) = (&self.index, *SEEDS, self.sketch.is_none());
        let (mut likely, mut count, mut heap_size) = ([0u32; FULL], 0, self.heap_size);
        for step in 0..entries.len() + 2 * AHEAD {
            if let Some(new) = entries.get(step) {
                hashes[step % FULL] = hash_of(&new.key, &seeds);
                index.prefetch(hashes[step % FULL]);
            }
            let at = step.wrapping_sub(AHEAD);
            if at < entries.len() {
                likely[at % FULL] = index.likely(hashes[at % FULL]) as u32;
                prefetch_whole(known.as_ptr().wrapping_add(likely[at % FULL] as usize));
            }
            let at = step.wrapping_sub(2 * AHEAD);
            let Some(new) = entries.get(at) else { continue };
            match known.get_mut(likely[at % FULL] as usize) {
                Some(old) if old.key.is_same_short(&new.key) => {
                    merge(&mut old.value, &new.value, &mut heap_size)?
                }
                old => {
                    if is_large || new.key.is_long() {
                        let offset = old.map_or(0, |old| old.key.arena_offset());
                        prefetch_whole(arena.wrapping_add(offset).cast::<[u8; 32]>());
                        let next_likely = index.find(hashes[at % FULL], |_| true).unwrap_or(0);
                        prefetch_whole(known.as_ptr().wrapping_add(next_likely));
                    }
                    others[count % FULL] = at as u16;
                    count += 1;
                }
            }
        }
        self.heap_size = heap_size;
        Ok(count)
    }

    #[inline(always)]
    fn merge_or_insert(&mut self, hash: u32, new: &Entry<V>, new_arena: &[u8]) -> Result<()> {
        let Batch { entries, arena } = &mut self.pairs;
        let known = &mut entries[self.first_indexed..];
        match self.index.find(hash, |at| known[at].key.is_same(arena, &new.key, new_arena)) {
            Ok(at) => merge(&mut known[at].value, &new.value, &mut self.heap_size),
            Err(slot) => {
                self.index.fill(slot, hash, known.len());
                entries
                    .push(Entry { key: new.key.copy(new_arena, arena), value: new.value.clone() });
                self.heap_size += new.value.heap_size();
                self.sketch.iter_mut().for_each(|sketch| sketch.add(hash));
                Ok(())
            }
        }
    }

    fn make_room(&mut self, entries: usize, bytes: usize) {
        let Batch { entries: known, arena } = &mut self.pairs;
        if let Some(room) = room_for(known, known.capacity(), entries, self.budget) {
            _ = known.try_reserve_exact(room);
        }
        if let Some(room) = room_for(arena, arena.capacity(), bytes, self.budget) {
            _ = arena.try_reserve_exact(room).map(|()| prefer_huge_pages(arena));
        }
        let len = self.pairs.len() + entries;
        if let Some(sketch) =
            self.sketch.as_ref().filter(|_| len - self.first_indexed > SMALL_SLOTS / 4)
        {
            if !has_many_repeats(sketch, self.pairs.len()) {
                self.first_indexed = self.pairs.len();
                return self.index.clear();
            }
            self.sketch = None;
        } else if Index::slots_for(len - self.first_indexed) <= self.index.slots() {
            return;
        }
        self.index_all(Index::slots_for(len));
    }

    /// In order of arrival, which gives frequent keys their home slots. Of a key's several
    /// entries, only the first is indexed.
    fn index_all(&mut self, slots: usize) {
        // The old index is freed first, so that the two never share the budget.
        (self.index, self.first_indexed) = (Index::new(0), 0);
        self.index = Index::new(slots);
        let Batch { entries, arena } = &self.pairs;
        for (start, some) in (0..).step_by(FULL).zip(entries.chunks(FULL)) {
            let hashes = &mut [0; FULL][..some.len()];
            hash_and_prefetch(&self.index, some, hashes);
            for (number, (&hash, entry)) in (start..).zip(hashes.iter().zip(some)) {
                if let Err(slot) =
                    self.index.find(hash, |at| entries[at].key.is_same(arena, &entry.key, arena))
                {
                    self.index.fill(slot, hash, number);
                }
            }
        }
    }

    /// The run hands on what `read` makes of each value.
    pub fn sort<W>(self, read: impl Fn(&V) -> W + Send + Sync + 'static) -> Box<dyn Run<W>> {
        drop(self.index);
        Box::new(Sorted::new(self.pairs, read))
    }
}

/// Indexing costs more the later it comes, so it then takes more repeats to be worth it.
fn has_many_repeats(sketch: &Sketch, entries: usize) -> bool {
    let tolerated = if entries < 1 << 20 { entries / 10 } else { entries / 2 };
    entries.saturating_sub(sketch.estimate()) > tolerated
}

#[inline(always)]
fn hash_and_prefetch<V>(index: &Index, entries: &[Entry<V>], hashes: &mut [u32]) {
    let seeds = *SEEDS;
    for (hash, entry) in hashes.iter_mut().zip(entries) {
        *hash = hash_of(&entry.key, &seeds);
        index.prefetch(*hash);
    }
}

#[inline(always)]
fn merge<V: Value>(old: &mut V, new: &V, heap_size: &mut usize) -> Result<()> {
    *heap_size -= old.heap_size();
    old.merge(new).map(|()| *heap_size += old.heap_size())
}

/// How much to reserve, if a large vector lacks room for `more`. Untouched address space costs
/// nothing, and a vector that never moves keeps its huge pages.
fn room_for<T>(items: &[T], capacity: usize, more: usize, budget: usize) -> Option<usize> {
    (capacity - items.len() < more && size_of_val(items) >= LARGE_BYTES)
        .then(|| (budget / size_of::<T>()).saturating_sub(items.len()).max(more))
}

#[inline(always)]
fn hash_of(key: &Packed, seeds: &[u64; 4]) -> u32 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let [first, second, third] = key.words();
    // A long key's second word is only where it happens to be.
    let second = select_unpredictable(key.is_long(), 0, second);
    (fold(fold(first ^ seeds[0], second ^ seeds[1]) ^ third, seeds[2] | 1) >> 32) as u32
}
