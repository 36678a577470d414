//! Sorts a table's entries by key, then sub-key.
//!
//! Comparing keys where they lie would miss the cache each time. So the first bytes of each are
//! copied into an integer beside the entry's number, and those are sorted. Entries that tie are
//! sorted again by their next bytes.

use std::ops::Range;

use anyhow::Result;
use records::Span;

use super::batch::{Batch, Entry};
use super::page::{Page, Source};
use crate::Value;
use crate::system::{prefer_huge_pages, prefetch_whole};

/// The bytes of a key in one round. They leave one byte for a length and four for the entry.
const DIGIT: usize = 11;
/// Keys that agree on this many bytes are compared whole, which bounds the recursion.
const DEEPEST: usize = 32 * DIGIT;
const AHEAD: usize = 16;
const FEW_DESCENTS: usize = 32;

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

/// A sorted table, whatever type its values are kept in.
pub trait Run<V>: Send + Sync {
    fn len(&self) -> usize;

    fn key(&self, rank: usize) -> Span<'_>;

    /// The rank of the first entry whose key is not below `key`.
    fn lower_bound(&self, key: &[u8]) -> usize;

    fn source(&self, ranks: Range<usize>) -> Source<'_, V>;
}

pub struct Sorted<V, R> {
    pairs: Batch<V>,
    items: Vec<Item>,
    read: R,
}

impl<V, R> Sorted<V, R> {
    pub fn new(pairs: Batch<V>, read: R) -> Self {
        let mut top = Depth { has_sub_keys: false, in_sub_key: false, offset: 0 };
        let (mut items, mut last, mut descents) = (Vec::with_capacity(pairs.len()), 0, 0);
        prefer_huge_pages(&items);
        items.extend((0..pairs.len() as u32).map(|number| {
            top.has_sub_keys |= !parts(&pairs, &number.into()).1.is_empty();
            let item = item(&pairs, number, top);
            descents += usize::from(item < std::mem::replace(&mut last, item));
            item
        }));
        // Sorted files give a few ascending runs, which only the stable sort makes use of.
        if descents <= FEW_DESCENTS {
            items.sort()
        } else {
            items.sort_unstable_by_key(digit)
        }
        break_ties(&pairs, &mut items, top);
        Self { pairs, items, read }
    }
}

impl<V: Value, W, R: Fn(&V) -> W + Send + Sync> Run<W> for Sorted<V, R> {
    fn len(&self) -> usize {
        self.pairs.len()
    }

    fn key(&self, rank: usize) -> Span<'_> {
        parts(&self.pairs, &self.items[rank]).0
    }

    fn lower_bound(&self, key: &[u8]) -> usize {
        self.items.partition_point(|item| *parts(&self.pairs, item).0 < *key)
    }

    fn source(&self, ranks: Range<usize>) -> Source<'_, W> {
        let mut rest = &self.items[ranks];
        Box::new(move |page: &mut Page<W>| -> Result<()> {
            let mut coming = rest;
            while let Some(item) = coming.first().filter(|_| !page.is_full()) {
                look_ahead(&self.pairs, coming);
                let entry = entry(&self.pairs, item);
                let (joined, key_len) = entry.key.joined(&self.pairs.arena);
                page.push(joined, key_len, (self.read)(&entry.value));
                coming = &coming[1..];
            }
            rest = coming;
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

/// Finishes `items`, which are in the order of their digits at `depth` and agree on all before it.
fn break_ties<V>(pairs: &Batch<V>, items: &mut [Item], depth: Depth) {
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
            sort(pairs, &mut items[start..end], deeper);
        }
        start = end;
    }
}

fn sort<V>(pairs: &Batch<V>, items: &mut [Item], depth: Depth) {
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
    items.sort_unstable_by_key(digit);
    break_ties(pairs, items, depth);
}
