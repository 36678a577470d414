//! Merges sorted runs in a tournament, which takes one comparison for each level and no branch.

use std::hint::select_unpredictable;

use anyhow::Result;
use records::Span;

use super::batch::{Batch, Edges, RunReader};
use super::prefix::{self, prefix_in};
use crate::Value;

/// The first bytes of a key and of its sub-key.
type Prefixes = [u128; 2];
const PREFIX_BYTES: usize = 15;
/// This stands for a run that has ended. It is above every pair's prefixes.
const END: Prefixes = [u128::MAX, 0];

pub const KEY: usize = 0;
pub const SUB_KEY: usize = 1;

#[inline(always)]
fn goes_on(prefix: u128) -> bool {
    prefix::goes_on::<PREFIX_BYTES>(prefix)
}

/// A run's first unmerged pair.
struct Cursor<'a, V> {
    source: RunReader<'a, V>,
    batch: Batch<V>,
    at: usize,
}

impl<V: Value> Cursor<'_, V> {
    /// Moves to the next pair. Its key's prefix leaves out the `common` bytes that all keys share.
    #[inline(always)]
    fn advance(&mut self, common: usize) -> Result<Prefixes> {
        self.at += 1;
        if self.at >= self.batch.len() {
            self.at = 0;
            if !self.batch.refill(&mut self.source)? {
                return Ok(END);
            }
        }
        let (edges, bytes) = (self.edges(), &self.batch.bytes[..]);
        let key = prefix_in::<PREFIX_BYTES>(bytes, edges.key().start + common..edges.key().end);
        if edges.sub_key().is_empty() {
            return Ok([key, 0]);
        }
        Ok([key, prefix_in::<PREFIX_BYTES>(bytes, edges.sub_key())])
    }

    #[inline(always)]
    fn edges(&self) -> Edges {
        self.batch.edges[self.at]
    }

    #[inline(always)]
    fn part(&self, part: usize) -> Span<'_> {
        self.batch.span(if part == KEY { self.edges().key() } else { self.edges().sub_key() })
    }

    fn parts(&self) -> [&[u8]; 2] {
        [KEY, SUB_KEY].map(|part| self.part(part).bytes())
    }
}

pub struct Merge<'a, V> {
    cursors: Vec<Cursor<'a, V>>,
    /// The prefixes of each cursor's pair.
    prefixes: Vec<Prefixes>,
    /// A tree whose root is at 1 and whose leaves, the cursors, would follow its end. Each node
    /// holds the cursor that lost there.
    losers: Vec<usize>,
    winner: usize,
    /// The prefixes of the pair that comes next, kept here to spare a lookup.
    least: Prefixes,
    common: usize,
}

impl<'a, V: Value> Merge<'a, V> {
    /// Merges runs whose keys all share their first `common` bytes.
    pub fn new(sources: Vec<RunReader<'a, V>>, common: usize) -> Result<Self> {
        let mut cursors = vec![];
        let mut prefixes = vec![];
        for source in sources {
            let mut cursor = Cursor { source, batch: Batch::default(), at: 0 };
            let first = cursor.advance(common)?;
            if first != END {
                cursors.push(cursor);
                prefixes.push(first);
            }
        }
        let count = cursors.len();
        let mut losers = vec![0; count];
        let mut winners = vec![0; count];
        winners.extend(0..count);
        for node in (1..count).rev() {
            let mut rivals = [winners[2 * node], winners[2 * node + 1]];
            rivals.sort_by_key(|&rival| cursors[rival].parts());
            [winners[node], losers[node]] = rivals;
        }
        let winner = winners.get(1).copied().unwrap_or(0);
        let least = prefixes.get(winner).copied().unwrap_or(END);
        Ok(Self { cursors, prefixes, losers, winner, least, common })
    }

    #[inline(always)]
    pub fn has_ended(&self) -> bool {
        self.least[KEY] == END[KEY]
    }

    /// The least pair's [`KEY`] or [`SUB_KEY`], and its prefix.
    #[inline(always)]
    pub fn part(&self, part: usize) -> (Span<'_>, u128) {
        (self.cursors[self.winner].part(part), self.least[part])
    }

    /// Whether there is a least pair, and that part of it is the given one.
    #[inline(always)]
    pub fn has<'b>(&self, part: usize, prefix: u128, text: impl FnOnce() -> Span<'b>) -> bool {
        self.least[part] == prefix && (!goes_on(prefix) || self.part(part).0.equals(text()))
    }

    /// The least pair's value and items.
    #[inline(always)]
    pub fn contents(&self) -> (&V, Span<'_>) {
        let cursor = &self.cursors[self.winner];
        (&cursor.batch.values[cursor.at], cursor.batch.span(cursor.edges().items()))
    }

    /// Drops the least pair.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<()> {
        let mut winner = self.winner;
        let mut least = self.cursors[winner].advance(self.common)?;
        self.prefixes[winner] = least;
        let mut node = (winner + self.losers.len()) / 2;
        while node > 0 {
            let rival = self.losers[node];
            let ([key, sub_key], theirs) = (least, self.prefixes[rival]);
            let is_tied = (goes_on(key) | goes_on(sub_key)) && is_tie(least, theirs);
            let is_beaten = match is_tied {
                true => self.is_before(rival, winner),
                // A lesser sub-key turns `<` on the keys into `<=`.
                false => theirs[KEY] < key.wrapping_add(u128::from(theirs[SUB_KEY] < sub_key)),
            };
            self.losers[node] = select_unpredictable(is_beaten, winner, rival);
            winner = select_unpredictable(is_beaten, rival, winner);
            least = [KEY, SUB_KEY].map(|at| select_unpredictable(is_beaten, theirs[at], least[at]));
            node /= 2;
        }
        self.winner = winner;
        self.least = least;
        Ok(())
    }

    #[inline(never)]
    fn is_before(&self, cursor: usize, other: usize) -> bool {
        self.prefixes[cursor] != END && self.cursors[cursor].parts() < self.cursors[other].parts()
    }

    /// The merged runs as one, in batches of about `batch_bytes`. Pairs with equal keys and
    /// sub-keys become one, as far as their items fit in a batch.
    pub fn into_source(mut self, batch_bytes: usize) -> RunReader<'a, V> {
        Box::new(move |merged| {
            while merged.size() < batch_bytes && !self.has_ended() {
                let cursor = &self.cursors[self.winner];
                let edges = cursor.edges();
                let value = self.contents().0.clone();
                merged.push_copy(cursor.batch.span(edges.both_keys()), edges.key().len(), value);
                let last = merged.len() - 1;
                let parts = [merged.edges[last].key(), merged.edges[last].sub_key()];
                let prefixes = self.least;
                loop {
                    let items = self.contents().1;
                    if !items.is_empty() {
                        merged.extend_items(items);
                    }
                    self.advance()?;
                    let has =
                        |at: usize| self.has(at, prefixes[at], || merged.span(parts[at].clone()));
                    if merged.size() >= batch_bytes || !has(KEY) || !has(SUB_KEY) {
                        break;
                    }
                    merged.values[last].merge(self.contents().0)?;
                }
            }
            Ok(())
        })
    }
}

/// Whether only their full texts can order two pairs, of which the first has one that goes on.
#[inline(always)]
fn is_tie([key, sub_key]: Prefixes, other: Prefixes) -> bool {
    (key ^ other[KEY]) | select_unpredictable(goes_on(key), 0, sub_key ^ other[SUB_KEY]) == 0
}
