//! Carries pairs through the engine's shuffle, which knows only byte order.
//!
//! The reducers are dealt into lanes. Each lane is sorted apart, so lanes can reduce in parallel.
//! A pair is stored as follows; in the simplest job that is just its key and its value.
//!
//! - Key: the reducer's turn in its lane, then the key or the comparator's form of it.
//! - Sub-key: a rank, if values are not to be sorted, then the value. With a comparator, the
//!   key and a zero precede the value, and the key's length follows it.
//! - Value: how many times the pair was printed.

use std::iter::Peekable;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use anyhow::{Context, Result, anyhow};
use engine::shuffle::{Shuffle, Store};
use engine::{Key, Pairs};
use records::Span;

use crate::conf::JobConf;
use crate::lines::{BLOCK_BYTES, Cutter, write_pair};

/// The order of a key's values, which Hadoop leaves open.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueOrder {
    Sorted,
    Printed,
    Reversed,
    Scrambled,
}

impl ValueOrder {
    fn rank(self, serial: u64) -> Option<u64> {
        match self {
            Self::Sorted => None,
            Self::Printed => Some(serial),
            Self::Reversed => Some(!serial),
            Self::Scrambled => Some(fastrand::Rng::with_seed(serial).u64(..)),
        }
    }
}

/// Which lane a pair goes to, and how it is stored there.
#[derive(Clone, Copy)]
pub struct Routing<'a> {
    pub job: &'a JobConf,
    pub value_order: ValueOrder,
    pub reducers: usize,
    pub lanes: usize,
}

impl Routing<'_> {
    fn turn_bytes(&self) -> usize {
        let last_turn = (self.reducers - 1) / self.lanes;
        (usize::BITS - last_turn.leading_zeros()).div_ceil(8) as usize
    }

    fn write_sub_key(&self, key: Span, value: Span, serial: u64, out: &mut Vec<u8>) {
        if let Some(rank) = self.value_order.rank(serial) {
            out.extend(rank.to_be_bytes());
        }
        if self.job.comparator.is_none() {
            return value.append_to(out);
        }
        key.append_to(out);
        out.push(0);
        value.append_to(out);
        out.extend((key.len() as u32).to_le_bytes());
    }

    /// The key and value that were stored as these, the turn aside.
    #[inline(always)]
    fn read<'a>(&self, sortable: Span<'a>, sub_key: Span<'a>) -> (Span<'a>, Span<'a>) {
        let rank_bytes = if self.value_order == ValueOrder::Sorted { 0 } else { 8 };
        let rest = sub_key.slice(rank_bytes..sub_key.len());
        match rest.last_chunk().filter(|_| self.job.comparator.is_some()) {
            Some(&key_len) => {
                let key_len = u32::from_le_bytes(key_len) as usize;
                (rest.slice(0..key_len), rest.slice(key_len + 1..rest.len() - 4))
            }
            None => (sortable, rest),
        }
    }
}

/// Takes the output of one program at a time.
pub struct Sorter<'a> {
    routing: Routing<'a>,
    lanes: Vec<Store<u64>>,
    /// Numbers the pairs by map task, then as printed.
    serial: u64,
}

impl<'a> Sorter<'a> {
    pub fn new(routing: Routing<'a>, budget: usize) -> Self {
        let lanes = (0..routing.lanes).map(|_| Store::new(budget / routing.lanes)).collect();
        Self { routing, lanes, serial: 0 }
    }

    pub fn start_task(&mut self, number: usize) {
        self.serial = (number as u64) << 40;
    }

    /// Adds a block of lines. A combiner's stay with its `reducer`, whatever their keys.
    pub fn add(&mut self, block: &[u8], cutter: &Cutter, reducer: Option<usize>) -> Result<()> {
        let routing = self.routing;
        let turn_bytes = routing.turn_bytes();
        let is_simplest = turn_bytes == 0
            && routing.job.comparator.is_none()
            && routing.value_order == ValueOrder::Sorted;
        let mut lanes: Vec<_> = self.lanes.iter_mut().map(|store| Pairs::new(store)).collect();
        let mut stored = vec![];
        cutter.for_each(block, |key, value| {
            let partition = || routing.job.partitioner.partition(&key, routing.reducers);
            let reducer = reducer.unwrap_or_else(partition);
            if is_simplest {
                return lanes[reducer].emit_with(Key::verbatim(key), Key::verbatim(value), 1);
            }
            self.serial += 1;
            stored.clear();
            stored.extend(
                &(reducer / routing.lanes).to_be_bytes()[size_of::<usize>() - turn_bytes..],
            );
            routing.job.write_sortable(key, &mut stored);
            let key_end = stored.len();
            routing.write_sub_key(key, value, self.serial, &mut stored);
            let stored = Span::pad(&mut stored);
            let [key, sub_key] =
                [0..key_end, key_end..stored.len()].map(|part| Key::verbatim(stored.slice(part)));
            lanes[reducer % routing.lanes].emit_with(key, sub_key, 1);
        });
        lanes.iter_mut().try_for_each(Pairs::flush)
    }

    pub fn finish(self) -> Result<Vec<Lane<'a>>> {
        let lane = |(number, store): (usize, Store<u64>)| {
            Ok(Lane { routing: self.routing, number, runs: vec![store.finish()?] })
        };
        self.lanes.into_iter().enumerate().map(lane).collect()
    }
}

/// Turns one reducer's sorted pairs after another's into text.
pub trait Render: Send {
    fn pair(&mut self, reducer: usize, key: Span, value: Span, out: &mut Vec<u8>) -> Result<()>;

    /// Follows a reducer's last pair.
    fn finish(&mut self, _out: &mut Vec<u8>) {}
}

/// A line for each pair, with this separator.
pub struct Joined<'a>(pub &'a [u8]);

impl Render for Joined<'_> {
    #[inline(always)]
    fn pair(&mut self, _: usize, key: Span, value: Span, out: &mut Vec<u8>) -> Result<()> {
        write_pair(key, self.0, value, out);
        Ok(())
    }
}

/// The sorted pairs of some reducers.
pub struct Lane<'a> {
    routing: Routing<'a>,
    number: usize,
    runs: Vec<Shuffle<u64>>,
}

impl<'a> Lane<'a> {
    /// Puts the lanes of several sorters together.
    pub fn gather(finished: Vec<Vec<Self>>) -> Vec<Self> {
        let join = |mut all: Vec<Self>, more: Vec<Self>| {
            all.iter_mut().zip(more).for_each(|(lane, other)| lane.runs.extend(other.runs));
            all
        };
        finished.into_iter().reduce(join).unwrap_or_default()
    }

    /// Calls `visit` for each of the lane's reducers, while another thread merges their pairs.
    pub fn deliver(
        self,
        render: impl Render,
        mut visit: impl FnMut(Delivery) -> Result<()>,
    ) -> Result<()> {
        let mut reducers = (self.number..self.routing.reducers).step_by(self.routing.lanes);
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(2);
            let merger = thread::Builder::new().spawn_scoped(scope, move || {
                if let Err(error) = self.merge(render, &sender) {
                    _ = sender.send(Err(error));
                }
            });
            merger.context("starting a thread (see ulimit -u and -v)")?;
            let chunks = &mut receiver.into_iter().peekable();
            reducers.try_for_each(|reducer| visit(Delivery { reducer, chunks }))
        })
    }

    fn merge(self, mut render: impl Render, sender: &SyncSender<Result<Chunk>>) -> Result<()> {
        let routing = self.routing;
        let turn_bytes = routing.turn_bytes();
        let send = |reducer: usize, text: &mut Vec<u8>| {
            if text.is_empty() {
                return Ok(());
            }
            let text = std::mem::replace(text, Vec::with_capacity(BLOCK_BYTES + 1024));
            sender.send(Ok(Chunk { reducer, text })).map_err(|_| anyhow!("the reducer has gone"))
        };
        let mut current = self.number;
        let mut text = vec![];
        Shuffle::from_iter(self.runs).for_each(&mut |stored, values| {
            let stored = stored.bytes();
            let turn = stored[..turn_bytes].iter().fold(0, |turn, &it| turn << 8 | usize::from(it));
            let reducer = turn * routing.lanes + self.number;
            if reducer != current {
                render.finish(&mut text);
                send(std::mem::replace(&mut current, reducer), &mut text)?;
            }
            let sortable = stored.slice(turn_bytes..stored.len());
            while let Some((sub_key, times)) = values.next()? {
                let (key, value) = routing.read(sortable, sub_key.bytes());
                for _ in 0..times {
                    render.pair(reducer, key, value, &mut text)?;
                    if text.len() >= BLOCK_BYTES {
                        send(reducer, &mut text)?;
                    }
                }
            }
            Ok(())
        })?;
        render.finish(&mut text);
        send(current, &mut text)
    }
}

struct Chunk {
    reducer: usize,
    text: Vec<u8>,
}

/// One reducer's text, in blocks of complete lines. It must be read to the end.
pub struct Delivery<'a> {
    pub reducer: usize,
    chunks: &'a mut Peekable<mpsc::IntoIter<Result<Chunk>>>,
}

impl Delivery<'_> {
    pub fn is_finished(&mut self) -> bool {
        let is_later = |chunk: &Chunk| chunk.reducer != self.reducer;
        self.chunks.peek().is_none_or(|chunk| chunk.as_ref().is_ok_and(is_later))
    }
}

impl Iterator for Delivery<'_> {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_finished() { None } else { Some(self.chunks.next()?.map(|chunk| chunk.text)) }
    }
}
