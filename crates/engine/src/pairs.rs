use anyhow::{Error, Result};

use crate::shuffle::{Batch, Store, Widen};
use crate::{Spell, Value};

/// Takes a mapper's pairs, a batch at a time.
pub trait Sink<V> {
    fn accept(&mut self, batch: &Batch<V>) -> Result<()>;

    /// A store needs no order, so it can take counts apart from other pairs.
    fn as_store(&mut self) -> Option<&mut Store<V>> {
        None
    }

    /// Blocks are numbered from zero, across threads, as they are read.
    fn start_block(&mut self, _number: usize) {}

    fn end_block(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Where a mapper emits its pairs.
///
/// They are passed on in batches, which lets a table fetch many keys' slots at once and keeps
/// a job's own code free of the choice of sink.
pub struct Pairs<'a, V> {
    batch: Batch<V>,
    /// Present once a pair has been counted, if the sink is a store.
    counts: Option<(Batch<u64>, Widen<V>)>,
    sink: &'a mut dyn Sink<V>,
    /// Held until the next flush, so that emitting cannot fail.
    error: Option<Error>,
}

impl<'a, V: Value> Pairs<'a, V> {
    pub fn new(sink: &'a mut dyn Sink<V>) -> Self {
        Self { batch: Batch::default(), counts: None, sink, error: None }
    }

    #[inline(always)]
    pub fn emit(&mut self, key: impl Spell, value: V) {
        self.emit_with(key, (), value);
    }

    /// Emits under a sub-key. Whatever can grow without bound belongs there, not in the value.
    #[inline(always)]
    pub fn emit_with(&mut self, key: impl Spell, sub_key: impl Spell, value: V) {
        self.batch.push(key, sub_key, value);
        if self.batch.is_full() {
            self.pass_on();
        }
    }

    /// Emits `V::from(1)`, in less time and memory if `V` is large. Merging `V::from(a)` and
    /// `V::from(b)` must give `V::from(a + b)`.
    #[inline(always)]
    pub fn count(&mut self, key: impl Spell, sub_key: impl Spell)
    where
        V: From<u64>,
    {
        let Some((counts, _)) = &mut self.counts else {
            return self.count_first(&key, &sub_key);
        };
        counts.push(key, sub_key, 1);
        if counts.is_full() {
            self.pass_on_counts();
        }
    }

    #[inline(never)]
    fn count_first(&mut self, key: impl Spell, sub_key: impl Spell)
    where
        V: From<u64>,
    {
        self.counts = self.sink.as_store().map(|_| (Batch::default(), V::from as _));
        self.emit_with(key, sub_key, 1.into());
    }

    /// Passes on what is waiting, and reports any failure since the last call.
    pub fn flush(&mut self) -> Result<()> {
        self.pass_on();
        self.pass_on_counts();
        self.error.take().map_or(Ok(()), Err)
    }

    pub(crate) fn sink(&mut self) -> &mut dyn Sink<V> {
        self.sink
    }

    #[inline(never)]
    fn pass_on(&mut self) {
        if self.error.is_none() {
            self.batch.settle();
            self.error = self.sink.accept(&self.batch).err();
        }
        self.batch.clear();
    }

    #[inline(never)]
    fn pass_on_counts(&mut self) {
        if let Some(((counts, widen), store)) = self.counts.as_mut().zip(self.sink.as_store()) {
            if self.error.is_none() {
                counts.settle();
                self.error = store.add_counts(counts, *widen).err();
            }
            counts.clear();
        }
    }
}
