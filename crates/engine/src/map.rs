//! The map phase.
//!
//! Each thread claims an input of its own while any is left, then helps with those still open.
//! Threads that share an input take turns to read a block, and map it outside the lock.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use records::rows::Schema;

use crate::destination::Destination;
use crate::input::{BlockReader, Input, Place, Skips};
use crate::shuffle::{Shuffle, Store};
use crate::turns::Turns;
use crate::wire::Printer;
use crate::{Block, Mapper, Pairs, Settings, Shape, Sink, Value, task, turns};

/// What a stage read and wrote.
#[derive(Default)]
pub struct Tally {
    pub lines_read: u64,
    pub lines_written: u64,
    pub skipped: u64,
    pub first_skipped: Option<Error>,
}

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
    /// All threads keep to the first unfinished input, so blocks are read in order.
    in_order: bool,
    claimed: AtomicUsize,
    blocks: AtomicUsize,
    failed: AtomicBool,
    settings: &'a Settings,
    progress: Option<ProgressBar>,
}

/// What a thread does. It calls its second argument when it sees work for other threads.
type Task<'a, T> = dyn Fn(&mut Worker, &mut dyn FnMut()) -> Result<T> + Sync + 'a;

/// One thread's belongings.
#[derive(Default)]
struct Worker {
    buffer: Vec<u8>,
    place: Place,
    lines_read: u64,
    skips: Skips,
}

/// Maps all of `work` in order, on this thread.
pub fn map_into<V: Value>(
    work: &[Assignment<V>],
    settings: &Settings,
    sink: &mut dyn Sink<V>,
) -> Result<Tally> {
    let mut worker = Worker::default();
    Phase::new(work, settings, true).work(&mut worker, sink, &mut || ())?;
    tally(work, vec![worker])
}

/// Maps all of `work` on several threads, each into a store of its own.
pub fn map_and_sort<V: Value>(
    work: &[Assignment<V>],
    settings: &Settings,
) -> Result<(Shuffle<V>, Tally)> {
    let phase = Phase::new(work, settings, false);
    let (runs, tally) = phase.on_threads(&|worker, call_for_help| {
        let mut store = Store::new(settings.table_budget());
        phase.work(worker, &mut store, call_for_help)?;
        (!phase.failed.load(Relaxed)).then(|| store.finish()).transpose()
    })?;
    Ok((runs.into_iter().flatten().collect(), tally))
}

/// Maps all of `work` on several threads, and writes each pair, in input order.
pub fn map_and_print<V: Value>(
    work: &[Assignment<V>],
    settings: &Settings,
    destination: &mut dyn Destination,
) -> Result<Tally> {
    let (phase, turns) = (Phase::new(work, settings, true), Turns::new(destination, settings));
    let (lines, tally) = phase.on_threads(&|worker, call_for_help| {
        let mut printer = Printer::new(&turns);
        turns.take_part(|| phase.work(worker, &mut printer, call_for_help)).map(|()| printer.lines)
    })?;
    Ok(Tally { lines_written: lines.into_iter().sum(), ..tally })
}

fn tally<V: Value>(work: &[Assignment<V>], workers: Vec<Worker>) -> Result<Tally> {
    for same in work.chunk_by(|a, b| std::ptr::addr_eq(a.0, b.0)) {
        if let Shape::Rows(schema) = same[0].0.shape() {
            check_sightings(schema, same[0].1)?;
        }
    }
    let lines_read = workers.iter().map(|worker| worker.lines_read).sum();
    let skipped = workers.iter().map(|worker| worker.skips.count).sum();
    let examples = workers.into_iter().filter_map(|worker| worker.skips.first);
    let first_skipped = examples.min_by_key(|(place, _)| *place).map(|(_, error)| error);
    Ok(Tally { lines_read, lines_written: 0, skipped, first_skipped })
}

/// One split may well lack a field, so on Hadoop the verdict is left to whoever reads the counters.
fn check_sightings(schema: &Schema, input: &Input) -> Result<()> {
    if input.split.is_none() {
        return schema.check_sightings();
    }
    for (field, seen) in schema.sightings() {
        task::count(&format!("{}{field}", task::SIGHTINGS), seen.into());
    }
    Ok(())
}

/// Waits for a thread, and passes on its panic.
pub fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl<'a, V: Value> Phase<'a, V> {
    fn new(work: &'a [Assignment<'a, V>], settings: &'a Settings, in_order: bool) -> Self {
        Self {
            work,
            states: work.iter().map(|_| Mutex::new(State::Unopened)).collect(),
            in_order,
            claimed: AtomicUsize::new(0),
            blocks: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            settings,
            progress: settings.progress.then(|| progress_bar(work)),
        }
    }

    /// Helpers start only once there is more than one block, so that tiny jobs stay quick.
    fn on_threads<T: Send>(&self, task: &Task<T>) -> Result<(Vec<T>, Tally)> {
        let run = |call_for_help: &mut dyn FnMut()| {
            let mut worker = Worker::default();
            (task(&mut worker, call_for_help), worker)
        };
        let mut outcomes = thread::scope(|scope| {
            let mut helpers = vec![];
            let own = run(&mut || {
                while helpers.len() + 1 < self.settings.threads {
                    helpers.push(scope.spawn(|| run(&mut || ())));
                }
            });
            helpers.into_iter().map(join).chain([own]).collect::<Vec<_>>()
        });
        outcomes.sort_by_key(|(outcome, worker)| (turns::is_abandoned(outcome), worker.place));
        let (outcomes, workers): (Vec<_>, _) = outcomes.into_iter().unzip();
        Ok((outcomes.into_iter().collect::<Result<_>>()?, tally(self.work, workers)?))
    }

    fn work(
        &self,
        worker: &mut Worker,
        sink: &mut dyn Sink<V>,
        call_for_help: &mut dyn FnMut(),
    ) -> Result<()> {
        let (count, pairs) = (self.work.len(), &mut Pairs::new(sink));
        let claims = std::iter::repeat_with(|| self.claimed.fetch_add(1, Relaxed));
        for number in claims.take_while(|&number| number < count && !self.in_order).chain(0..count)
        {
            let mut has_more = true;
            while has_more && !self.failed.load(Relaxed) {
                let mapped = self.map_block(number, worker, pairs, call_for_help);
                has_more = mapped.inspect_err(|_| self.failed.store(true, Relaxed))?;
            }
        }
        worker.buffer = vec![];
        Ok(())
    }

    /// Maps the next block of an input, if it has one.
    fn map_block(
        &self,
        number: usize,
        worker: &mut Worker,
        pairs: &mut Pairs<V>,
        call_for_help: &mut dyn FnMut(),
    ) -> Result<bool> {
        let (mapper, input) = self.work[number];
        let mut state = turns::lock(&self.states[number]);
        worker.place = (number, 0);
        let mut reader = match std::mem::replace(&mut *state, State::Finished) {
            State::Finished => return Ok(false),
            State::Open(reader) => reader,
            State::Unopened => {
                BlockReader::open(input, mapper.shape(), self.settings, self.progress.as_ref())?
                    .into()
            }
        };
        if reader.has_ended {
            return Ok(false);
        }
        worker.place = (number, reader.next_line);
        let len = reader.next_block(&mut worker.buffer, self.settings.block_size)?;
        worker.lines_read += reader.next_line - worker.place.1;
        let (layout, has_more) = (reader.layout.clone(), !reader.has_ended);
        if has_more {
            *state = State::Open(reader);
        }
        pairs.sink().start_block(self.blocks.fetch_add(1, Relaxed));
        drop(state);
        if has_more || number + 1 < self.work.len() {
            call_for_help();
        }
        if len > 0 {
            let (text, place) = (&worker.buffer[..len], worker.place);
            let skips = self.settings.skip_bad.then_some(&mut worker.skips);
            mapper
                .map(&mut Block { text, input, layout: layout.as_deref(), place, skips }, pairs)?;
        } else if worker.place.1 == 1 {
            mapper.map_empty(&input.id, pairs);
        }
        pairs.flush()?;
        pairs.sink().end_block().map(|()| has_more)
    }
}

fn progress_bar<V>(work: &[Assignment<V>]) -> ProgressBar {
    let (bar, template) = match work.iter().map(|(_, input)| input.size()).sum() {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{bytes} read, {bytes_per_sec}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
