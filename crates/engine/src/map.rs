//! The map phase: drives the blocks of some inputs through their mappers, into each thread's sink.
//!
//! Each thread takes an input of its own while any is left, then helps with those still open.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use records::text;

use crate::input::{BlockReader, Buffer, Input, Skips};
use crate::workers::{self, Worker};
use crate::{Block, InputReport, Mapper, Pairs, Report, Settings, Shape, Sink, Value, exit};

/// An input, and the mapper that reads it.
pub type Assignment<'a, V> = (&'a dyn Mapper<Value = V>, &'a Input);

enum State<'a> {
    Unopened,
    Open(Box<BlockReader<'a>>),
    Finished,
}

struct Phase<'a, V> {
    work: &'a [Assignment<'a, V>],
    states: Vec<Mutex<State<'a>>>,
    order: Order,
    claimed: AtomicUsize,
    blocks: AtomicUsize,
    settings: &'a Settings,
    progress: Option<&'a ProgressBar>,
    /// For each assignment, the number of its mapper.
    mappers: Vec<usize>,
}

/// What one thread has read.
struct Counts {
    lines: u64,
    /// There is one for each mapper.
    skips: Vec<Skips>,
}

/// The order in which blocks are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// Threads may read several inputs at once.
    Any,
    /// The numbers that a sink gets for its blocks follow the order of the input.
    Input,
}

/// Maps all of `work` on several threads. Each thread emits into a sink of its own, which it gets
/// from `make_sink` and, unless the phase has failed, hands to `finish_sink`.
pub fn map<V: Value, S: Sink<V>, T: Send>(
    work: &[Assignment<V>],
    settings: &Settings,
    order: Order,
    make_sink: impl Fn() -> S + Sync,
    finish_sink: impl Fn(S) -> Result<T> + Sync,
) -> Result<(Vec<T>, Report)> {
    let progress = progress_bar(work, settings);
    let phase = Phase::new(work, settings, order, progress.as_ref());
    let outcomes = workers::run(settings.threads, |worker| {
        let mut sink = make_sink();
        let counts = phase.work(worker, &mut sink)?;
        Ok((finish_sink(sink)?, counts))
    })?;
    let (results, counts) = outcomes.into_iter().unzip();
    Ok((results, report(work, counts)?))
}

/// Maps all of `work` in order, on this thread.
pub fn map_into<V: Value>(
    work: &[Assignment<V>],
    settings: &Settings,
    sink: &mut dyn Sink<V>,
) -> Result<Report> {
    let progress = progress_bar(work, settings);
    let phase = Phase::new(work, settings, Order::Input, progress.as_ref());
    report(work, vec![workers::run_alone(|worker| phase.work(worker, sink))?])
}

fn report<V: Value>(work: &[Assignment<V>], counts: Vec<Counts>) -> Result<Report> {
    let mut report = Report::default();
    for same in work.chunk_by(have_one_mapper) {
        let mut input = InputReport::default();
        if let Shape::Rows(schema) = same[0].0.shape() {
            let hash = |name| BuildHasherDefault::<DefaultHasher>::default().hash_one(name) as u32;
            input.numbered_columns.extend(schema.numbered_columns().map(|it| (it.0, hash(it.1))));
            input.sightings = schema.sightings();
            // One split may well lack a field. Otherwise the job stops before it prints anything.
            if same[0].1.split.is_none() {
                schema.check_sightings(&input.sightings)?;
            }
        }
        report.inputs.push(input);
    }
    let mut examples = vec![];
    for Counts { lines, skips } in counts {
        report.lines_read += lines;
        for (input, skips) in report.inputs.iter_mut().zip(skips) {
            input.skipped += skips.count;
            input.has_good_record |= skips.has_good_record;
            examples.extend(skips.first);
        }
    }
    let first = examples.into_iter().min_by_key(|(place, ..)| *place);
    report.first_skipped = first.map(|((number, _), position, error)| {
        error.context(work[number].1.locate(position.line()))
    });
    Ok(report)
}

fn have_one_mapper<V>(one: &Assignment<V>, other: &Assignment<V>) -> bool {
    std::ptr::addr_eq(one.0, other.0)
}

impl<'a, V: Value> Phase<'a, V> {
    fn new(
        work: &'a [Assignment<'a, V>],
        settings: &'a Settings,
        order: Order,
        progress: Option<&'a ProgressBar>,
    ) -> Self {
        let mappers = work.chunk_by(have_one_mapper).enumerate();
        Self {
            work,
            states: work.iter().map(|_| Mutex::new(State::Unopened)).collect(),
            order,
            claimed: AtomicUsize::new(0),
            blocks: AtomicUsize::new(0),
            settings,
            progress,
            mappers: mappers.flat_map(|(number, same)| vec![number; same.len()]).collect(),
        }
    }

    fn work(&self, worker: &Worker, sink: &mut dyn Sink<V>) -> Result<Counts> {
        let count = self.work.len();
        let pairs = &mut Pairs::new(sink);
        let mut buffer = Buffer::default();
        let mappers = self.mappers.last().map_or(0, |last| last + 1);
        let mut counts =
            Counts { lines: 0, skips: (0..mappers).map(|_| Skips::default()).collect() };
        let claims = std::iter::repeat_with(|| self.claimed.fetch_add(1, Relaxed));
        let claims = claims.take_while(|&number| number < count && self.order == Order::Any);
        for number in claims.chain(0..count) {
            while self.map_block(number, worker, &mut buffer, &mut counts, pairs)? {}
        }
        worker.end_pieces();
        worker.check()?;
        Ok(counts)
    }

    /// Maps the next block of an input, and returns false if it had none.
    fn map_block(
        &self,
        number: usize,
        worker: &Worker,
        buffer: &mut Buffer,
        counts: &mut Counts,
        pairs: &mut Pairs<V>,
    ) -> Result<bool> {
        let (mapper, input) = self.work[number];
        let while_waiting = || exit::check_stdout().and_then(|()| worker.check());
        // An input that fails is left as finished, so no other thread tries it again.
        let mut state = workers::lock(&self.states[number]);
        let reader = match std::mem::replace(&mut *state, State::Finished) {
            State::Finished => return Ok(false),
            State::Open(reader) => Some(reader),
            State::Unopened => None,
        };
        let serial = self.blocks.fetch_add(1, Relaxed);
        // Errors rank by input, and then by block.
        worker.begin((number as u64) << 40 | serial as u64);
        pairs.sink().start_block(serial);
        worker.check()?;
        let open = || {
            BlockReader::open(input, mapper.shape(), self.settings, self.progress, &while_waiting)
        };
        let mut reader = reader.map_or_else(|| open().map(Box::new), Ok)?;
        let claim = reader.claim(buffer, &while_waiting)?;
        let is_empty = reader.is_empty;
        if !claim.is_last {
            *state = State::Open(reader);
        }
        drop(state);
        if !claim.is_last || number + 1 < self.work.len() {
            worker.recruit();
        }

        let layout = claim.layout.clone();
        let position = claim.read(buffer)?;
        let text = buffer.text();
        if self.settings.counts_lines {
            counts.lines += text::count_lines(&text) as u64;
        }
        if is_empty {
            mapper.map_empty(&input.id, pairs);
        } else if !text.is_empty() {
            let skips = self.settings.skip_bad.then_some(&mut counts.skips[self.mappers[number]]);
            let place = (number, serial);
            let mut block =
                Block { text, input, layout: layout.as_deref(), place, position, skips };
            match mapper.shape() {
                Shape::Words(words) => {
                    block.decoded_for(words, |block| mapper.map(block, pairs))?
                }
                _ => mapper.map(&mut block, pairs)?,
            }
            block.finish();
        }
        pairs.flush()?;
        pairs.sink().end_block().map(|()| true)
    }
}

fn progress_bar<V>(work: &[Assignment<V>], settings: &Settings) -> Option<ProgressBar> {
    if !settings.progress {
        return None;
    }
    let (bar, template) = match work.iter().map(|(_, input)| input.size()).sum() {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{bytes} read, {bytes_per_sec}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    Some(bar.with_style(style).with_finish(ProgressFinish::AndClear))
}
