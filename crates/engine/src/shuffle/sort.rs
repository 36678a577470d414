//! Sorts a table's entries by key, then sub-key.
//!
//! Comparing keys where they lie would miss the cache each time. So the first bytes of each are
//! copied into an integer beside the entry's number, and those are sorted. Entries that tie are
//! sorted again by their next bytes.

use std::ops::Range;

use anyhow::Result;
use records::Span;

use super::batch::Batch;
use super::merge::{Page, Source};
use crate::Value;
use crate::system::{prefer_huge_pages, prefetch};

/// The bytes of a key in one round. They leave one byte for a length and four for the entry.
const DIGIT: usize = 11;
/// Keys that agree on this many bytes are compared whole, which bounds the recursion.
const DEEPEST: usize = 32 * DIGIT;
const AHEAD: usize = 16;

/// The first `N` bytes of `text`, then its length or `N + 1` if it goes on, at the top of an
/// integer. These compare as the texts do, as far as they go.
#[inline(always)]
pub fn prefix<const N: usize>(text: Span) -> u128 {
    let len = text.len().min(N);
    let bytes = text.slice(0..len).padded().copied().unwrap_or_else(|| {
        let mut bytes = [0; 16];
        bytes[..len].copy_from_slice(&text[..len]);
        bytes
    });
    let kept = u128::from_be_bytes(bytes) & !(u128::MAX >> (8 * len));
    kept | (text.len().min(N + 1) as u128) << (8 * (15 - N))
}

/// Where in the entries a round of sorting looks.
#[derive(Clone, Copy)]
struct Depth {
    in_sub_key: bool,
    offset: usize,
}

pub struct Sorted<V> {
    pairs: Batch<V>,
    /// The low 32 bits of each are an entry's number.
    order: Vec<u128>,
}

impl<V: Value> Sorted<V> {
    pub fn new(pairs: Batch<V>) -> Self {
        let mut order = Vec::with_capacity(pairs.len());
        prefer_huge_pages(&order);
        order.extend(
            (0..).zip(pairs.iter()).map(|(number, (key, ..))| prefix::<DIGIT>(key) | number),
        );
        sort(&pairs, &mut order, Depth { in_sub_key: false, offset: 0 });
        Self { pairs, order }
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn key(&self, rank: usize) -> Span<'_> {
        parts(&self.pairs, self.order[rank]).0
    }

    /// The rank of the first entry whose key is not below `key`.
    pub fn lower_bound(&self, key: &[u8]) -> usize {
        self.order.partition_point(|&item| *parts(&self.pairs, item).0 < *key)
    }

    pub fn source(&self, ranks: Range<usize>) -> Source<'_, V> {
        let mut rest = &self.order[ranks];
        Box::new(move |page: &mut Page<V>| -> Result<()> {
            while let Some(&item) = rest.first().filter(|_| !page.is_full()) {
                look_ahead(&self.pairs, rest);
                let entry = &self.pairs.entries[item as u32 as usize];
                let (joined, key_len) = entry.key.joined(&self.pairs.arena);
                page.push(joined, key_len, entry.value.clone());
                rest = &rest[1..];
            }
            Ok(())
        })
    }
}

#[inline(always)]
fn parts<V>(pairs: &Batch<V>, item: u128) -> (Span<'_>, Span<'_>) {
    pairs.entries[item as u32 as usize].key.parts(&pairs.arena)
}

/// Fetches entries, and then their long keys, shortly before their turn.
#[inline(always)]
fn look_ahead<V>(pairs: &Batch<V>, coming: &[u128]) {
    if let Some(&item) = coming.get(2 * AHEAD) {
        let entry = pairs.entries.as_ptr().wrapping_add(item as u32 as usize);
        prefetch(entry);
        prefetch(entry.wrapping_add(1).cast::<u8>().wrapping_sub(1));
        if !pairs.arena.is_empty() {
            let offset = pairs.entries[coming[AHEAD] as u32 as usize].key.arena_offset();
            prefetch(pairs.arena.as_ptr().wrapping_add(offset));
        }
    }
}

/// Sorts `items`, which hold the digits at `depth` and agree on all before it.
fn sort<V>(pairs: &Batch<V>, items: &mut [u128], depth: Depth) {
    items.sort_unstable_by_key(|item| item >> 32);
    let (mut start, mut fetched) = (0, 0);
    while start < items.len() {
        let digit = items[start] >> 32;
        let end = start + items[start..].iter().take_while(|&item| item >> 32 == digit).count();
        if end - start > 1 {
            // Small ties come in crowds, so fetching runs ahead of this one into the next.
            let ahead = (start + 4 * AHEAD).min(items.len());
            for &item in &items[fetched.max(start)..ahead] {
                prefetch(pairs.entries.as_ptr().wrapping_add(item as u32 as usize));
            }
            fetched = ahead;
            let deeper = match usize::from(digit as u8) > DIGIT {
                true => Depth { offset: depth.offset + DIGIT, ..depth },
                false => Depth { in_sub_key: true, offset: 0 },
            };
            break_tie(pairs, &mut items[start..end], deeper);
        }
        start = end;
    }
}

fn break_tie<V>(pairs: &Batch<V>, items: &mut [u128], depth: Depth) {
    if depth.offset > DEEPEST {
        return items.sort_unstable_by_key(|&item| {
            let (key, sub_key) = parts(pairs, item);
            (key.bytes(), sub_key.bytes())
        });
    }
    for at in 0..items.len() {
        look_ahead(pairs, &items[at..]);
        let (key, sub_key) = parts(pairs, items[at]);
        let text = if depth.in_sub_key { sub_key } else { key };
        items[at] =
            prefix::<DIGIT>(text.slice(depth.offset..text.len())) | u128::from(items[at] as u32);
    }
    sort(pairs, items, depth);
}
