//! A merge as a reducer sees it: one key after another, each with its values.

use anyhow::{Result, ensure};
use records::Span;

use crate::shuffle::merge::{KEY, Merge, SUB_KEY};
use crate::shuffle::{Shuffle, Slice};
use crate::{Gathered, Key, Value};

/// What a reducer does with a key.
pub type Visit<'a, V> = dyn FnMut(Key, &mut Values<V>) -> Result<()> + 'a;

impl<V: Value> Shuffle<V> {
    /// Visits every key in order, on this thread.
    pub fn for_each(mut self, visit: &mut Visit<V>) -> Result<()> {
        let (_, shares) = self.fit(self.budget, 1, false)?;
        let merge = Merge::new(self.sources(Slice::default())?, 0)?;
        for_each_key(merge, &mut Gathered::new(shares.lists), visit)
    }
}

/// Visits the keys of a merge. `list` is where each key's items are gathered in turn.
pub fn for_each_key<V: Value>(
    mut merge: Merge<V>,
    list: &mut Gathered,
    visit: &mut Visit<V>,
) -> Result<()> {
    let mut key = Held::default();
    let mut sub_key = Held::default();
    while !merge.has_ended() {
        key.take(merge.part(KEY));
        let mut values = Values { merge: &mut merge, key: &key, sub_key: &mut sub_key, list };
        visit(Key(key.span()), &mut values)?;
        while values.has_more() {
            values.merge.advance()?;
        }
    }
    Ok(())
}

/// A key or sub-key, kept while the merge moves on.
#[derive(Default)]
struct Held {
    prefix: u128,
    len: usize,
    /// This only ever grows, and has room after `len`, so that it can be read in whole words.
    bytes: Vec<u8>,
}

impl Held {
    #[inline(always)]
    fn take(&mut self, (text, prefix): (Span, u128)) {
        self.prefix = prefix;
        self.len = text.len();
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
    fn is_next<V: Value>(&self, merge: &Merge<V>, part: usize) -> bool {
        merge.has(part, self.prefix, || self.span())
    }
}

/// One key's values, merged by sub-key and in the order of those. They need not fit in memory.
pub struct Values<'a, 'm, V> {
    merge: &'a mut Merge<'m, V>,
    key: &'a Held,
    sub_key: &'a mut Held,
    list: &'a mut Gathered,
}

impl<V: Value> Values<'_, '_, V> {
    /// The next sub-key and its value.
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "an Iterator's items cannot borrow from it")]
    pub fn next(&mut self) -> Result<Option<(Key<'_>, V)>> {
        if !self.has_more() {
            return Ok(None);
        }
        self.sub_key.take(self.merge.part(SUB_KEY));
        let value = self.merge_while(|values| {
            values.sub_key.is_next(values.merge, SUB_KEY) && values.has_more()
        })?;
        Ok(Some((Key(self.sub_key.span()), value)))
    }

    /// The sub-key that [`Values::next`] will give.
    #[inline]
    pub fn peek(&self) -> Option<Key<'_>> {
        self.has_more().then(|| Key(self.merge.part(SUB_KEY).0))
    }

    /// All the remaining values merged into one, whatever their sub-keys.
    #[inline]
    pub fn total(&mut self) -> Result<V> {
        ensure!(self.has_more(), "a key's values have been read already");
        self.merge_while(Self::has_more)
    }

    /// The items that were gathered with what [`Values::next`] or [`Values::total`] last gave.
    #[inline]
    pub fn gathered(&mut self) -> &mut Gathered {
        self.list
    }

    /// The items that were gathered under all the remaining sub-keys.
    #[inline]
    pub fn list(&mut self) -> Result<&mut Gathered> {
        self.total()?;
        Ok(self.list)
    }

    /// The sub-key that [`Values::next`] last gave, and its items.
    #[inline]
    pub(crate) fn current(&mut self) -> (Key<'_>, &mut Gathered) {
        (Key(self.sub_key.span()), self.list)
    }

    /// Takes the next value, and merges into it those that belong with it.
    #[inline(always)]
    fn merge_while(&mut self, belongs: impl Fn(&Self) -> bool) -> Result<V> {
        self.list.clear();
        let (first, mut items) = self.merge.contents();
        let mut total = first.clone();
        loop {
            if !items.is_empty() {
                self.list.add(items)?;
            }
            self.merge.advance()?;
            if !belongs(self) {
                return Ok(total);
            }
            let value;
            (value, items) = self.merge.contents();
            total.merge(value)?;
        }
    }

    #[inline(always)]
    fn has_more(&self) -> bool {
        self.key.is_next(self.merge, KEY)
    }
}
