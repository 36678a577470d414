//! The form in which any sorted run, in memory or on disk, hands its pairs to a merge.

use anyhow::Result;
use records::Span;

use super::sort::prefix;

/// Fills an empty page with a run's next pairs, or leaves it empty at the run's end.
pub type Source<'a, V> = Box<dyn FnMut(&mut Page<V>) -> Result<()> + Send + 'a>;

/// The first bytes of a key and of its sub-key, which settle most comparisons.
pub type Prefixes = [u128; 2];
const PREFIX_BYTES: usize = 15;

/// Whether a text is longer than its prefix, which then may not tell it from another.
#[inline(always)]
pub fn goes_on(prefix: u128) -> bool {
    usize::from(prefix as u8) == PREFIX_BYTES + 1
}

pub struct Item<V> {
    /// Where the key starts, where the sub-key starts, and where that ends.
    edges: [u32; 3],
    pub value: V,
}

/// A few consecutive pairs of a run.
pub struct Page<V> {
    bytes: Vec<u8>,
    pub items: Vec<Item<V>>,
    size: usize,
}

impl<V> Page<V> {
    /// A page that is full at about `size` bytes.
    pub fn new(size: usize) -> Self {
        let items = Vec::with_capacity(size.div_ceil(size_of::<Item<V>>()));
        Self { bytes: vec![], items, size }
    }

    /// Adds a key and sub-key, which `joined` holds end to end.
    #[inline(always)]
    pub fn push(&mut self, joined: Span, key_len: usize, value: V) {
        let start = self.bytes.len();
        joined.append_to(&mut self.bytes);
        let edges = [start, start + key_len, self.bytes.len()].map(|edge| edge as u32);
        self.items.push(Item { edges, value });
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        size_of_val(&self.items[..]) + self.bytes.len() >= self.size
    }

    /// An item's key and sub-key end to end, and the key's length.
    #[inline(always)]
    pub fn joined(&self, at: usize) -> (Span<'_>, usize) {
        let [start, middle, end] = self.items[at].edges.map(|edge| edge as usize);
        (Span::within(&self.bytes, start..end), middle - start)
    }

    /// An item's key (part 0) or sub-key (part 1).
    #[inline(always)]
    pub fn part(&self, at: usize, part: usize) -> Span<'_> {
        let edges = &self.items[at].edges;
        Span::within(&self.bytes, edges[part] as usize..edges[part + 1] as usize)
    }

    #[inline(always)]
    pub fn prefixes(&self, at: usize) -> Prefixes {
        let [start, middle, end] = self.items[at].edges.map(|edge| edge as usize);
        let prefix_of = |start: usize, end: usize| {
            let first = self.bytes[start..].first_chunk().expect("a page is padded");
            prefix::<PREFIX_BYTES>(u128::from_le_bytes(*first), end - start)
        };
        [prefix_of(start, middle), if end > middle { prefix_of(middle, end) } else { 0 }]
    }

    /// Replaces the contents with the next pairs of `source`, and returns whether there were any.
    #[inline(never)]
    pub fn refill(&mut self, source: &mut Source<V>) -> Result<bool> {
        self.bytes.clear();
        self.items.clear();
        source(self)?;
        Span::pad(&mut self.bytes);
        Ok(!self.items.is_empty())
    }
}
