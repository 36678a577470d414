use anyhow::{Error, Result};

use crate::shuffle::Batch;
use crate::{Spell, Value};

/// Takes a mapper's pairs, a batch at a time.
pub trait Sink<V> {
    fn accept(&mut self, batch: &Batch<V>) -> Result<()>;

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
    sink: &'a mut dyn Sink<V>,
    /// Held until the next flush, so that emitting cannot fail.
    error: Option<Error>,
}

impl<'a, V: Value> Pairs<'a, V> {
    pub fn new(sink: &'a mut dyn Sink<V>) -> Self {
        Self { batch: Batch::default(), sink, error: None }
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

    /// Passes on what is waiting, and reports any failure since the last call.
    pub fn flush(&mut self) -> Result<()> {
        self.pass_on();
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
}
