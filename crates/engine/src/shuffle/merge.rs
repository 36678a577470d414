//! Merges sorted runs in a tournament, which takes one comparison for each level and no branch.

use std::hint::select_unpredictable;

use anyhow::Result;
use records::Span;

use super::page::{Page, Prefixes, Source, goes_on};
use crate::Value;

/// Small, so that the pages of many runs stay in the cache.
pub const PAGE_BYTES: usize = 8 << 10;
/// Stands for a run that has ended. It is above every pair's.
const END: Prefixes = [u128::MAX, 0];

/// A run's first unmerged pair.
struct Cursor<'a, V> {
    source: Source<'a, V>,
    page: Page<V>,
    at: usize,
}

impl<V> Cursor<'_, V> {
    #[inline(always)]
    fn advance(&mut self) -> Result<Prefixes> {
        self.at += 1;
        if self.at >= self.page.items.len() {
            self.at = 0;
            if !self.page.refill(&mut self.source)? {
                return Ok(END);
            }
        }
        Ok(self.page.prefixes(self.at))
    }

    fn parts(&self) -> [&[u8]; 2] {
        [0, 1].map(|part| self.page.part(self.at, part).bytes())
    }
}

pub struct Merge<'a, V> {
    cursors: Vec<Cursor<'a, V>>,
    /// For each cursor.
    prefixes: Vec<Prefixes>,
    /// A tree whose root is at 1 and whose leaves, the cursors, would follow its end. Each node
    /// holds the cursor that lost there.
    losers: Vec<usize>,
    winner: usize,
    /// The winner's.
    least: Prefixes,
}

impl<'a, V: Value> Merge<'a, V> {
    pub fn new(sources: Vec<Source<'a, V>>) -> Result<Self> {
        let (mut cursors, mut prefixes) = (vec![], vec![]);
        for source in sources {
            let mut cursor = Cursor { source, page: Page::new(PAGE_BYTES), at: 0 };
            let first = cursor.advance()?;
            if first != END {
                cursors.push(cursor);
                prefixes.push(first);
            }
        }
        let count = cursors.len();
        let (mut losers, mut winners) = (vec![0; count], vec![0; count]);
        winners.extend(0..count);
        for node in (1..count).rev() {
            let mut rivals = [winners[2 * node], winners[2 * node + 1]];
            rivals.sort_by_key(|&rival| cursors[rival].parts());
            [winners[node], losers[node]] = rivals;
        }
        let winner = winners.get(1).copied().unwrap_or(0);
        let least = prefixes.get(winner).copied().unwrap_or(END);
        Ok(Self { cursors, prefixes, losers, winner, least })
    }

    #[inline(always)]
    pub fn has_ended(&self) -> bool {
        self.least[0] == END[0]
    }

    /// The least pair's key (part 0) or sub-key (part 1), and its prefix.
    #[inline(always)]
    pub fn part(&self, part: usize) -> (Span<'_>, u128) {
        let Cursor { page, at, .. } = &self.cursors[self.winner];
        (page.part(*at, part), self.least[part])
    }

    /// Whether there is a least pair, and that part of it is the given one.
    #[inline(always)]
    pub fn has<'b>(&self, part: usize, prefix: u128, text: impl FnOnce() -> Span<'b>) -> bool {
        self.least[part] == prefix && (!goes_on(prefix) || self.part(part).0.equals(text()))
    }

    /// The least pair's.
    #[inline(always)]
    pub fn value(&self) -> &V {
        let Cursor { page, at, .. } = &self.cursors[self.winner];
        &page.items[*at].value
    }

    /// Drops the least pair.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<()> {
        let (mut winner, mut least) = (self.winner, self.cursors[self.winner].advance()?);
        self.prefixes[winner] = least;
        let mut node = (winner + self.losers.len()) / 2;
        while node > 0 {
            let rival = self.losers[node];
            let ([key, sub_key], theirs) = (least, self.prefixes[rival]);
            let is_tied = (goes_on(key) | goes_on(sub_key)) && is_tie(least, theirs);
            let is_beaten = match is_tied {
                true => self.is_before(rival, winner),
                // A lesser sub-key turns `<` on the keys into `<=`.
                false => theirs[0] < key + u128::from(theirs[1] < sub_key),
            };
            self.losers[node] = select_unpredictable(is_beaten, winner, rival);
            winner = select_unpredictable(is_beaten, rival, winner);
            least = self.prefixes[winner];
            node /= 2;
        }
        (self.winner, self.least) = (winner, least);
        Ok(())
    }

    #[inline(never)]
    fn is_before(&self, cursor: usize, other: usize) -> bool {
        self.cursors[cursor].parts() < self.cursors[other].parts()
    }

    /// The merged runs as one, in which no key and sub-key come twice.
    pub fn into_source(mut self) -> Source<'a, V> {
        Box::new(move |merged: &mut Page<V>| {
            while !merged.is_full() && !self.has_ended() {
                let (Cursor { page, at, .. }, last) =
                    (&self.cursors[self.winner], merged.items.len());
                let ((joined, key_len), prefixes) = (page.joined(*at), self.least);
                merged.push(joined, key_len, self.value().clone());
                self.advance()?;
                while (0..2).all(|part| self.has(part, prefixes[part], || merged.part(last, part)))
                {
                    merged.items[last].value.merge(self.value())?;
                    self.advance()?;
                }
            }
            Ok(())
        })
    }
}

/// Whether only their whole texts can order two pairs, of which the first has one that goes on.
#[inline(always)]
fn is_tie([key, sub_key]: Prefixes, other: Prefixes) -> bool {
    (key ^ other[0]) | select_unpredictable(goes_on(key), 0, sub_key ^ other[1]) == 0
}
