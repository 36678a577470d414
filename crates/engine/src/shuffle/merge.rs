//! Merges sorted runs into one stream of keys, each with its values.

use std::cmp::Ordering;

use anyhow::{Context, Result};
use records::Span;

use super::Visit;
use super::sort::prefix;
use crate::{Key, Value};

/// Bytes that follow every key in a buffer here, so that it can be read in whole words.
const PADDING: [u8; 32] = [0; 32];

/// Fills an empty page with a run's next pairs, or leaves it empty at the run's end.
pub type Source<'a, V> = Box<dyn FnMut(&mut Page<V>) -> Result<()> + 'a>;

struct Item<V> {
    start: usize,
    key_end: usize,
    end: usize,
    value: V,
}

/// A few consecutive pairs of a run.
pub struct Page<V> {
    bytes: Vec<u8>,
    items: Vec<Item<V>>,
}

impl<V> Page<V> {
    /// Adds a key and sub-key, which `joined` holds end to end.
    #[inline]
    pub fn push(&mut self, joined: Span, key_len: usize, value: V) {
        let start = self.bytes.len();
        joined.append_to(&mut self.bytes);
        self.items.push(Item { start, key_end: start + key_len, end: self.bytes.len(), value });
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.items.len() >= 256 || self.bytes.len() >= 32 << 10
    }
}

/// A run's first unmerged pair.
struct Cursor<'a, V> {
    source: Source<'a, V>,
    page: Page<V>,
    at: usize,
    /// The first bytes of the key and of the sub-key, which settle most comparisons.
    prefixes: [u128; 2],
}

impl<V> Cursor<'_, V> {
    #[inline(always)]
    fn spans(&self) -> [Span<'_>; 2] {
        let (item, bytes) = (&self.page.items[self.at], &self.page.bytes);
        [Span::within(bytes, item.start..item.key_end), Span::within(bytes, item.key_end..item.end)]
    }

    /// Compares the key (part 0) or the sub-key (part 1), looking at its bytes only if it must.
    #[inline(always)]
    fn cmp<'b>(&self, part: usize, prefix: u128, bytes: impl FnOnce() -> Span<'b>) -> Ordering {
        if self.prefixes[part] == prefix && prefix as u8 > 15 {
            return self.spans()[part].bytes().cmp(&bytes());
        }
        self.prefixes[part].cmp(&prefix)
    }

    #[inline(always)]
    fn is_before(&self, other: &Self) -> bool {
        let cmp = |part| self.cmp(part, other.prefixes[part], || other.spans()[part]);
        cmp(0).then_with(|| cmp(1)).is_lt()
    }

    /// Moves to the next pair, if there is one.
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        self.at += 1;
        if self.at >= self.page.items.len() && !self.turn_page()? {
            return Ok(false);
        }
        let (item, bytes) = (&self.page.items[self.at], &self.page.bytes[..]);
        let prefix_of = |start: usize, end: usize| {
            let first = bytes[start..].first_chunk().expect("a page is padded");
            prefix::<15>(u128::from_le_bytes(*first), end - start)
        };
        let has_sub_key = item.end > item.key_end;
        self.prefixes = [
            prefix_of(item.start, item.key_end),
            if has_sub_key { prefix_of(item.key_end, item.end) } else { 0 },
        ];
        Ok(true)
    }

    #[inline(never)]
    fn turn_page(&mut self) -> Result<bool> {
        self.at = 0;
        self.page.bytes.clear();
        self.page.items.clear();
        (self.source)(&mut self.page)?;
        self.page.bytes.extend_from_slice(&PADDING);
        Ok(!self.page.items.is_empty())
    }
}

/// A key or sub-key, kept while its cursor moves on.
#[derive(Default)]
struct Held {
    prefix: u128,
    len: usize,
    /// Only ever grows, and is longer than `len` by at least the padding.
    bytes: Vec<u8>,
}

impl Held {
    #[inline(always)]
    fn take<V>(&mut self, cursor: &Cursor<V>, part: usize) {
        let text = cursor.spans()[part];
        (self.prefix, self.len) = (cursor.prefixes[part], text.len());
        match (text.padded::<32>(), self.bytes.first_chunk_mut::<64>()) {
            (Some(padded), Some(room)) => room[..32].copy_from_slice(padded),
            _ => self.take_long(&text),
        }
    }

    fn take_long(&mut self, text: &[u8]) {
        self.bytes.resize(self.bytes.len().max(text.len() + 64), 0);
        self.bytes[..text.len()].copy_from_slice(text);
    }

    #[inline(always)]
    fn span(&self) -> Span<'_> {
        Span::within(&self.bytes, 0..self.len)
    }

    #[inline(always)]
    fn matches<V>(&self, cursor: &Cursor<V>, part: usize) -> bool {
        cursor.cmp(part, self.prefix, || self.span()).is_eq()
    }
}

pub struct Merge<'a, V> {
    /// A binary heap, least first.
    #[expect(clippy::vec_box, reason = "cursors are large, and are swapped for nearly every pair")]
    cursors: Vec<Box<Cursor<'a, V>>>,
    sub_key: Held,
}

impl<'a, V: Value> Merge<'a, V> {
    pub fn new(sources: Vec<Source<'a, V>>) -> Result<Self> {
        let mut cursors = vec![];
        for source in sources {
            let page = Page { bytes: vec![], items: vec![] };
            let mut cursor = Box::new(Cursor { source, page, at: 0, prefixes: [0; 2] });
            if cursor.advance()? {
                cursors.push(cursor);
            }
        }
        cursors.sort_by(|a, b| a.spans().map(Span::bytes).cmp(&b.spans().map(Span::bytes)));
        Ok(Self { cursors, sub_key: Held::default() })
    }

    pub fn for_each(mut self, visit: &mut Visit<V>) -> Result<()> {
        let mut key = Held::default();
        while let Some(least) = self.cursors.first() {
            key.take(least, 0);
            let mut values = Values { merge: &mut self, key: &key };
            visit(Key(key.span()), &mut values)?;
            while values.least().is_some() {
                values.merge.advance()?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn advance(&mut self) -> Result<()> {
        let heap = &mut self.cursors;
        if !heap[0].advance()? {
            heap.swap_remove(0);
        }
        let (mut parent, mut child) = (0, 1);
        while child < heap.len() {
            child += usize::from(child + 1 < heap.len() && heap[child + 1].is_before(&heap[child]));
            if !heap[child].is_before(&heap[parent]) {
                break;
            }
            heap.swap(parent, child);
            (parent, child) = (child, 2 * child + 1);
        }
        Ok(())
    }
}

/// One key's values, merged by sub-key and in the order of those. They need not fit in memory.
pub struct Values<'a, 'm, V> {
    merge: &'a mut Merge<'m, V>,
    key: &'a Held,
}

impl<'m, V: Value> Values<'_, 'm, V> {
    /// The next sub-key and its value.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "an Iterator's items cannot borrow from it")]
    pub fn next(&mut self) -> Result<Option<(Key<'_>, V)>> {
        let least = match self.merge.cursors.first() {
            Some(least) if self.key.matches(least, 0) => least,
            _ => return Ok(None),
        };
        self.merge.sub_key.take(least, 1);
        let mut value = least.page.items[least.at].value.clone();
        self.merge.advance()?;
        while let Some(least) = self.least()
            && self.merge.sub_key.matches(least, 1)
        {
            value.merge(&least.page.items[least.at].value)?;
            self.merge.advance()?;
        }
        Ok(Some((Key(self.merge.sub_key.span()), value)))
    }

    /// The sub-key that [`Values::next`] will give.
    #[inline]
    pub fn peek(&self) -> Option<Key<'_>> {
        self.least().map(|least| Key(least.spans()[1]))
    }

    /// All the remaining values merged into one, whatever their sub-keys.
    #[inline]
    pub fn total(&mut self) -> Result<V> {
        let least = self.least().context("a key's values have been read already")?;
        let mut total = least.page.items[least.at].value.clone();
        self.merge.advance()?;
        while let Some(least) = self.least() {
            total.merge(&least.page.items[least.at].value)?;
            self.merge.advance()?;
        }
        Ok(total)
    }

    #[inline(always)]
    fn least(&self) -> Option<&Cursor<'m, V>> {
        let least = self.merge.cursors.first()?;
        if self.key.matches(least, 0) { Some(least) } else { None }
    }
}
