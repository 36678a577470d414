//! The hash table in which pairs are merged.
//!
//! Entries lie in order of arrival, so frequent keys, which arrive early, share cache lines. An
//! open-addressed index points at them. A real table outgrows the cache, so each pair's slot, and
//! then its entry, is prefetched well before its turn. Library tables offer no such call.

use std::hint::select_unpredictable;
use std::ops::Range;

use anyhow::Result;

use super::batch::{Batch, Entry, FULL, Packed, SEEDS};
use super::sort::Sorted;
use crate::Value;
use crate::system::{prefer_huge_pages, prefetch, prefetch_whole};

/// Up to this many slots, the index is kept sparse, so that a key is nearly always in its home slot.
const SPARSE_SLOTS: usize = 1 << 16;
/// Entries of up to this many bytes in all are in the cache anyway.
const CACHED_BYTES: usize = 32 << 10;
/// From this many bytes on, a vector gets all the address space it may need, in huge pages.
const LARGE_BYTES: usize = 1 << 20;
/// An entry is prefetched this many pairs before its turn, and its slot twice as many.
const AHEAD: usize = 24;
const MOST_ENTRIES: usize = 1 << 30;

pub struct Table<V> {
    pairs: Batch<V>,
    /// Zero, or a hash above an entry's number from 1. A hash's top bits are its home slot.
    slots: Vec<u64>,
    heap_size: usize,
    budget: usize,
}

impl<V: Value> Table<V> {
    pub fn new(budget: usize) -> Self {
        Self { pairs: Batch::default(), slots: vec![], heap_size: 0, budget }
    }

    /// Whether adding this many entries might break the budget.
    pub fn is_full(&self, more: usize) -> bool {
        let len = self.pairs.len() + more;
        let needed = slots_for(len);
        // The old index lives on while a new one is filled. Sorting takes the index's place.
        let slots =
            if needed > self.slots.len() { needed + self.slots.len() } else { self.slots.len() };
        let bytes =
            len * size_of::<Entry<V>>() + self.pairs.arena.len() + self.heap_size + slots * 8;
        self.pairs.len() > 0 && (bytes > self.budget || len > MOST_ENTRIES)
    }

    pub fn add(&mut self, batch: &Batch<V>, entries: Range<usize>) -> Result<()> {
        let entries = &batch.entries[entries];
        self.make_room(entries.len(), batch.arena.len());
        let (seeds, shift) = (*SEEDS, 32 - self.slots.len().trailing_zeros());
        let home = |hash: u32| (hash >> shift) as usize;
        let mut hashes = [0; FULL + 2 * AHEAD];
        for (hash, entry) in hashes.iter_mut().zip(entries) {
            *hash = hash_of(&entry.key, &seeds);
        }
        let is_cached = self.pairs.len() * size_of::<Entry<V>>() <= CACHED_BYTES;
        if !is_cached {
            hashes[..2 * AHEAD].iter().for_each(|&hash| prefetch(&self.slots[home(hash)]));
            hashes[..AHEAD].iter().for_each(|&hash| prefetch_whole(self.likely_entry(hash, home(hash))));
        }
        for (coming, entry) in hashes.windows(2 * AHEAD + 1).zip(entries) {
            if !is_cached {
                prefetch(self.slots.as_ptr().wrapping_add(home(coming[2 * AHEAD])));
                prefetch_whole(self.likely_entry(coming[AHEAD], home(coming[AHEAD])));
                if entry.key.is_long() {
                    self.prefetch_long_key(coming[AHEAD / 2], home(coming[AHEAD / 2]));
                }
            }
            self.merge_or_insert(coming[0], home(coming[0]), entry, &batch.arena)?;
        }
        Ok(())
    }

    /// The number of the entry with this hash in its home slot or the next, else 0, with no branch.
    #[inline(always)]
    fn likely_number(&self, hash: u32, home: usize) -> usize {
        let number = |at: usize| {
            let slot = self.slots[at & (self.slots.len() - 1)];
            select_unpredictable((slot >> 32) as u32 == hash, slot as u32, 1)
        };
        (number(home).max(number(home + 1)) as usize).saturating_sub(1)
    }

    #[inline(always)]
    fn likely_entry(&self, hash: u32, home: usize) -> *const Entry<V> {
        self.pairs.entries.as_ptr().wrapping_add(self.likely_number(hash, home))
    }

    #[inline(always)]
    fn prefetch_long_key(&self, hash: u32, home: usize) {
        if let Some(entry) = self.pairs.entries.get(self.likely_number(hash, home)) {
            prefetch_whole(self.pairs.arena.as_ptr().wrapping_add(entry.key.arena_offset()).cast::<[u8; 32]>());
        }
    }

    #[inline(always)]
    fn merge_or_insert(
        &mut self,
        hash: u32,
        mut at: usize,
        new: &Entry<V>,
        new_arena: &[u8],
    ) -> Result<()> {
        let Batch { entries, arena } = &mut self.pairs;
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                entries
                    .push(Entry { key: new.key.copy(new_arena, arena), value: new.value.clone() });
                self.slots[at] = u64::from(hash) << 32 | entries.len() as u64;
                self.heap_size += new.value.heap_size();
                return Ok(());
            }
            if (slot >> 32) as u32 == hash {
                let old = &mut entries[slot as u32 as usize - 1];
                let ([a, b, c], [x, y, z]) = (old.key.words(), new.key.words());
                let is_same =
                    || old.key.joined(arena).0.bytes() == new.key.joined(new_arena).0.bytes();
                if (a ^ x) | (c ^ z) == 0 && if new.key.is_long() { is_same() } else { b == y } {
                    let before = old.value.heap_size();
                    old.value.merge(&new.value)?;
                    self.heap_size = self.heap_size + old.value.heap_size() - before;
                    return Ok(());
                }
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    fn make_room(&mut self, entries: usize, bytes: usize) {
        reserve(&mut self.pairs.entries, entries, self.budget);
        reserve(&mut self.pairs.arena, bytes, self.budget);
        let needed = slots_for(self.pairs.len() + entries);
        if needed > self.slots.len() {
            let (mut slots, shift) = (vec![0; needed], 64 - needed.trailing_zeros());
            prefer_huge_pages(&slots);
            for &slot in self.slots.iter().filter(|&&slot| slot != 0) {
                let mut at = (slot >> shift) as usize;
                while slots[at] != 0 {
                    at = (at + 1) & (needed - 1);
                }
                slots[at] = slot;
            }
            self.slots = slots;
        }
    }

    pub fn sort(self) -> Sorted<V> {
        Sorted::new(self.pairs, self.slots)
    }
}

fn slots_for(entries: usize) -> usize {
    (entries * 2).max((entries * 8).clamp(16, SPARSE_SLOTS)).next_power_of_two()
}

/// Untouched address space costs nothing, and a vector that never moves keeps its huge pages.
fn reserve<T>(vector: &mut Vec<T>, more: usize, budget: usize) {
    if vector.capacity() - vector.len() < more && vector.len() * size_of::<T>() >= LARGE_BYTES {
        let room = (budget / size_of::<T>()).min(vector.len() << 12).saturating_sub(vector.len());
        if vector.try_reserve_exact(room.max(more)).is_ok() {
            prefer_huge_pages(vector);
        }
    }
}

#[inline(always)]
fn hash_of(key: &Packed, seeds: &[u64; 4]) -> u32 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let [first, second, third] = key.words();
    // A long key's second word is only where it happens to be.
    let second = if key.is_long() { 0 } else { second };
    (fold(fold(first ^ seeds[0], second ^ seeds[1]) ^ third, seeds[2] | 1) >> 32) as u32
}
