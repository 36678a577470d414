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
use crate::system::{prefer_huge_pages, prefetch_whole};

/// The bytes of a key in one round. They leave one byte for a length and four for the entry.
const DIGIT: usize = 11;
/// Keys that agree on this many bytes are compared whole, which bounds the recursion.
const DEEPEST: usize = 32 * DIGIT;
const AHEAD: usize = 16;

/// The first `N` of a text's little-endian `bytes`, then its length or `N + 1` if it goes on, at
/// the top of an integer. These compare as the texts do, as far as they go.
#[inline(always)]
pub fn prefix<const N: usize>(bytes: u128, len: usize) -> u128 {
    let (keep, length) = const {
        let mut table = [(0, 0); 17];
        let mut len = 0;
        while len <= N + 1 {
            table[len] = (
                !(u128::MAX >> (8 * if len > N { N } else { len })),
                (len as u128) << (8 * (15 - N)),
            );
            len += 1;
        }
        table
    }[len.min(N + 1)];
    bytes.swap_bytes() & keep | length
}

/// A digit above an entry's number.
type Item = u128;
pub const ITEM_BYTES: usize = size_of::<Item>();

#[inline(always)]
fn item<V>(pairs: &Batch<V>, number: u32, depth: Depth) -> Item {
    let (bytes, len) =
        pairs.entries[number as usize].key.bytes_at(&pairs.arena, depth.in_sub_key, depth.offset);
    prefix::<DIGIT>(bytes, len) | u128::from(number)
}

#[inline(always)]
fn digit(item: &Item) -> u128 {
    item & !u128::from(u32::MAX)
}

#[inline(always)]
fn entry<'a, V>(pairs: &'a Batch<V>, item: &Item) -> &'a Entry<V> {
    &pairs.entries[*item as u32 as usize]
}

/// Where in the entries a round of sorting looks.
#[derive(Clone, Copy)]
struct Depth {
    has_sub_keys: bool,
    in_sub_key: bool,
    offset: usize,
}

pub struct Sorted<V> {
    pairs: Batch<V>,
    items: Vec<Item>,
}

impl<V: Value> Sorted<V> {
    pub fn new(pairs: Batch<V>) -> Self {
        let mut top = Depth { has_sub_keys: false, in_sub_key: false, offset: 0 };
        let mut items = Vec::with_capacity(pairs.len());
        prefer_huge_pages(&items);
        items.extend((0..pairs.len() as u32).map(|number| {
            top.has_sub_keys |= !parts(&pairs, &number.into()).1.is_empty();
            item(&pairs, number, top)
        }));
        sort(&pairs, &mut items, top);
        Self { pairs, items }
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn key(&self, rank: usize) -> Span<'_> {
        parts(&self.pairs, &self.items[rank]).0
    }

    /// The rank of the first entry whose key is not below `key`.
    pub fn lower_bound(&self, key: &[u8]) -> usize {
        self.items.partition_point(|item| *parts(&self.pairs, item).0 < *key)
    }

    pub fn source(&self, ranks: Range<usize>) -> Source<'_, V> {
        let mut rest = &self.items[ranks];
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
        let goes_on = usize::from((tied >> 32) as u8) > DIGIT;
        if end - start > 1 && (goes_on || depth.has_sub_keys && !depth.in_sub_key) {
            // Small ties come in crowds, so fetching runs ahead of this one into the next.
            for at in fetched.max(start.saturating_sub(AHEAD))..start + AHEAD {
                look_ahead(pairs, items.get(at..).unwrap_or_default());
            }
            fetched = start + AHEAD;
            let deeper = match goes_on {
                true => Depth { offset: depth.offset + DIGIT, ..depth },
                false => Depth { in_sub_key: true, offset: 0, ..depth },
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
        items[at] = item(pairs, items[at] as u32, depth);
    }
    sort(pairs, items, depth);
}
