//! The lines between mapper and reducer: key, tab, value; or key, tab, sub-key, tab, value.

use std::marker::PhantomData;

use anyhow::{Result, anyhow};
use records::scan::{AnyOf, Positions};
use records::{Span, excerpt, text};

use crate::pending::Pending;
use crate::shuffle::Batch;
use crate::turns::Turns;
use crate::{Block, Key, Mapper, Output, Pairs, Reducer, Shape, Sink, Value, Values};

#[inline(always)]
fn write_pair(key: Span, sub_key: Span, value: &impl Value, out: &mut Vec<u8>) {
    key.append_to(out);
    out.push(b'\t');
    if !sub_key.is_empty() {
        sub_key.append_to(out);
        out.push(b'\t');
    }
    value.write(out);
}

/// The sink that writes each pair as a line, when its block's turn comes.
pub struct Printer<'t, 'a> {
    turns: &'t Turns<'a>,
    block: usize,
    pending: Pending,
    pub lines: u64,
}

impl<'t, 'a> Printer<'t, 'a> {
    /// Holds the lines of any ordinary block, so that threads seldom wait for each other.
    const BUFFER_BYTES: usize = 1 << 20;

    pub fn new(turns: &'t Turns<'a>) -> Self {
        Self { turns, block: 0, pending: Pending::default(), lines: 0 }
    }
}

impl<V: Value> Sink<V> for Printer<'_, '_> {
    fn accept(&mut self, batch: &Batch<V>) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.pending.bytes);
        for (key, sub_key, value) in batch.iter() {
            write_pair(key, sub_key, value, &mut buffer);
            buffer.push(b'\n');
        }
        self.pending.bytes = buffer;
        self.lines += batch.len() as u64;
        if self.pending.size() >= Self::BUFFER_BYTES {
            self.turns.write(self.block, &self.pending)?;
            self.pending.bytes.clear();
        }
        Ok(())
    }

    fn start_block(&mut self, number: usize) {
        self.block = number;
    }

    fn end_block(&mut self) -> Result<()> {
        self.turns.finish(self.block, &self.pending).map(|()| self.pending.bytes.clear())
    }
}

/// The reducer that writes pairs back as a mapper's lines, which makes it a combiner.
pub struct Writer<V>(pub PhantomData<V>);

impl<V: Value> Reducer for Writer<V> {
    type Value = V;

    fn reduce(&self, key: Key, values: &mut Values<V>, out: &mut Output) -> Result<()> {
        while let Some((sub_key, value)) = values.next()? {
            out.verbatim(|line| write_pair(key.bytes(), sub_key.bytes(), &value, line))?;
        }
        Ok(())
    }
}

/// The mapper that reads a mapper's lines, with which a reducer starts.
pub struct Reader<V> {
    pub has_sub_keys: bool,
    pub value: PhantomData<V>,
}

impl<V: Value> Mapper for Reader<V> {
    type Value = V;

    fn shape(&self) -> Shape<'_> {
        Shape::Verbatim
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<V>) -> Result<()> {
        let text = block.text();
        let mut marks = Positions::new(text, AnyOf([b'\t', b'\n']));
        // Sorted lines often repeat their key, and merging those here is cheaper than in the table.
        let mut run: Option<(Span, usize, V)> = None;
        let mut start = 0;
        while let Some(key_end) = marks.next() {
            let (mut tabs, mut last_tab, mut end) = (0, key_end, key_end);
            while text[end] == b'\t' {
                (tabs, last_tab, end) = (tabs + 1, end, marks.next().expect("a block ends a line"));
            }
            let keys = Span::within(text, start..last_tab);
            let value = match tabs {
                1 | 2 if tabs == 1 || self.has_sub_keys => {
                    V::parse(Span::within(text, last_tab + 1..end))
                }
                _ => Err(misshapen(&text[start..end])),
            };
            match (value, &mut run) {
                (Ok(value), Some((same, _, total))) if same.equals(keys) => total.merge(&value)?,
                (Ok(value), _) => emit(run.replace((keys, key_end - start, value)), pairs),
                _ if text[start..end].trim_ascii().is_empty() => (),
                (Err(error), _) => block.reject(start, error)?,
            }
            start = end + 1;
        }
        emit(run, pairs);
        Ok(())
    }
}

/// Emits a line's key and any sub-key, given with the key's length, and its value.
#[inline(always)]
fn emit<V: Value>(pair: Option<(Span, usize, V)>, pairs: &mut Pairs<V>) {
    if let Some((keys, key_len, value)) = pair {
        let (key, sub_key) =
            if key_len < keys.len() { keys.around(key_len) } else { (keys, Span::default()) };
        pairs.emit_with(Key(key), Key(sub_key), value);
    }
}

#[cold]
fn misshapen(line: &[u8]) -> anyhow::Error {
    match text::disguise(line) {
        Some(kind) => anyhow!("this is {kind}"),
        None => anyhow!(
            "expected a key, a tab and a value, as this job's mapper writes, not {}",
            excerpt(line)
        ),
    }
}
