//! Sorts a table's entries by key, then sub-key.
//!
//! Comparing keys where they lie would miss the cache each time. So the first bytes of each are
//! copied into an integer beside the entry's number, and those are sorted. Entries that tie are
//! sorted again by their next bytes.

use std::ops::Range;

use anyhow::Result;
use records::Span;

use super::batch::{Batch, Entry};
use super::merge::{Page, Source};
use crate::Value;
use crate::system::prefetch_whole;

/// The bytes of a key in one round. They leave one byte for a length and four for the entry.
const DIGIT: usize = 11;
/// Keys that agree on this many bytes are compared whole, which bounds the recursion.
const DEEPEST: usize = 32 * DIGIT;
const AHEAD: usize = 16;

/// The first `N` of a text's little-endian `bytes`, then its length or `N + 1` if it goes on, at
/// the top of an integer. These compare as the texts do, as far as they go.
#[inline(always)]
pub fn prefix<const N: usize>(bytes: u128, len: usize) -> u128 {
    let kept = bytes.swap_bytes() & !(u128::MAX >> (8 * len.min(N)));
    kept | (len.min(N + 1) as u128) << (8 * (15 - N))
}

/// A digit above an entry's number. It is two words, not one integer, because the table's index
/// is reused for the items: fresh memory costs about as much as sorting it.
type Item = [u64; 2];

#[inline(always)]
fn item<V>(pairs: &Batch<V>, number: u32, depth: Depth) -> Item {
    let (bytes, len) =
        pairs.entries[number as usize].key.bytes_at(&pairs.arena, depth.in_sub_key, depth.offset);
    let digit = prefix::<DIGIT>(bytes, len);
    [digit as u64 | u64::from(number), (digit >> 64) as u64]
}

#[inline(always)]
fn digit(&[low, high]: &Item) -> u128 {
    u128::from(high) << 64 | u128::from(low >> 32)
}

#[inline(always)]
fn entry<'a, V>(pairs: &'a Batch<V>, item: &Item) -> &'a Entry<V> {
    &pairs.entries[item[0] as u32 as usize]
}

/// Where in the entries a round of sorting looks.
#[derive(Clone, Copy)]
struct Depth {
    in_sub_key: bool,
    offset: usize,
}

pub struct Sorted<V> {
    pairs: Batch<V>,
    order: Vec<u64>,
}

impl<V: Value> Sorted<V> {
    /// `order` is memory to work in, of at least two words for each pair.
    pub fn new(pairs: Batch<V>, mut order: Vec<u64>) -> Self {
        order.truncate(2 * pairs.len());
        let (items, top) = (order.as_chunks_mut().0, Depth { in_sub_key: false, offset: 0 });
        for (number, slot) in (0..).zip(&mut *items) {
            *slot = item(&pairs, number, top);
        }
        sort(&pairs, items, top);
        Self { pairs, order }
    }

    fn items(&self) -> &[Item] {
        self.order.as_chunks().0
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn key(&self, rank: usize) -> Span<'_> {
        parts(&self.pairs, &self.items()[rank]).0
    }

    /// The rank of the first entry whose key is not below `key`.
    pub fn lower_bound(&self, key: &[u8]) -> usize {
        self.items().partition_point(|item| *parts(&self.pairs, item).0 < *key)
    }

    pub fn source(&self, ranks: Range<usize>) -> Source<'_, V> {
        let mut rest = &self.items()[ranks];
        Box::new(move |page: &mut Page<V>| -> Result<()> {
            while let Some(item) = rest.first().filter(|_| !page.is_full()) {
                look_ahead(&self.pairs, rest);
                let entry = entry(&self.pairs, item);
                let (joined, key_len) = entry.key.joined(&self.pairs.arena);
                page.push(joined, key_len, entry.value.clone());
                rest = &rest[1..];
            }
            Ok(())
        })
    }
}

#[inline(always)]
fn parts<'a, V>(pairs: &'a Batch<V>, item: &Item) -> (Span<'a>, Span<'a>) {
    entry(pairs, item).key.parts(&pairs.arena)
}

/// Fetches entries, and then their long keys, shortly before their turn.
#[inline(always)]
fn look_ahead<V>(pairs: &Batch<V>, coming: &[Item]) {
    if let Some(item) = coming.get(2 * AHEAD) {
        prefetch_whole(entry(pairs, item));
        if !pairs.arena.is_empty() {
            let offset = entry(pairs, &coming[AHEAD]).key.arena_offset();
            prefetch_whole(pairs.arena.as_ptr().wrapping_add(offset).cast::<[u8; 32]>());
        }
    }
}

/// Sorts `items`, which hold the digits at `depth` and agree on all before it.
fn sort<V>(pairs: &Batch<V>, items: &mut [Item], depth: Depth) {
    items.sort_unstable_by_key(digit);
    let (mut start, mut fetched) = (0, 0);
    while start < items.len() {
        let tied = digit(&items[start]);
        let end = start + items[start..].iter().take_while(|item| digit(item) == tied).count();
        if end - start > 1 {
            // Small ties come in crowds, so fetching runs ahead of this one into the next.
            for at in fetched.max(start.saturating_sub(AHEAD))..start + AHEAD {
                look_ahead(pairs, items.get(at..).unwrap_or_default());
            }
            fetched = start + AHEAD;
            let deeper = match usize::from(tied as u8) > DIGIT {
                true => Depth { offset: depth.offset + DIGIT, ..depth },
                false => Depth { in_sub_key: true, offset: 0 },
            };
            break_tie(pairs, &mut items[start..end], deeper);
        }
        start = end;
    }
}

fn break_tie<V>(pairs: &Batch<V>, items: &mut [Item], depth: Depth) {
    if depth.offset > DEEPEST {
        return items.sort_unstable_by_key(|item| {
            let (key, sub_key) = parts(pairs, item);
            (key.bytes(), sub_key.bytes())
        });
    }
    for at in 0..items.len() {
        look_ahead(pairs, &items[at..]);
        items[at] = item(pairs, items[at][0] as u32, depth);
    }
    sort(pairs, items, depth);
}
