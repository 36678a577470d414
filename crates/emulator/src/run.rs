//! One run of a job: map, combine, shuffle and reduce.
//!
//! Each worker thread runs one map task after another into a sorter of its own. When all have
//! finished, each lane of the shuffle runs one reduce task after another.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;
use engine::Scratch;
use engine::Settings;
use engine::destination::Folder;
use engine::workers::{self, Cancelled, lock};
use indicatif::ProgressBar;
use records::{Span, excerpt};
use runner::explain::{Phase, Trace};

use crate::aggregate::Aggregate;
use crate::child::{self, Allowances};
use crate::command::TaskCommand;
use crate::conf::{JobConf, Reducer};
use crate::lines::write_pair;
use crate::parts::Part;
use crate::processes::ProcessGroup;
use crate::progress::{self, Metered};
use crate::reports::{Counters, Log};
use crate::shuffle::{Delivery, Joined, Lane, Render, Routing, Sorter, ValueOrder};
use crate::splits::Division;
use crate::tab_watch::TabWatch;
use crate::task_folder;
use crate::trace::Traced;
use crate::variables::{self, Variables};

/// Every worker has a store for each lane, and every store may hold a file open.
const MOST_STORES: usize = 256;
/// A store wastes a few megabytes, which over many smaller ones would break the budget.
const LEAST_STORE_BYTES: usize = 8 << 20;
const MOST_KEY_BYTES_KEPT: usize = 256;

/// The choices that Hadoop makes for itself, none of which should change the answer.
#[derive(Clone, Copy, PartialEq)]
pub struct Variant {
    pub division: Division,
    pub value_order: ValueOrder,
    pub reducers: usize,
    pub combiner_passes: usize,
    pub has_only_shipped_files: bool,
    pub shows_stderr: bool,
}

impl Variant {
    pub fn as_given(job: &JobConf) -> Self {
        Self {
            division: Division::BySize,
            value_order: ValueOrder::Sorted,
            reducers: job.reducers,
            combiner_passes: job.combiner.iter().count(),
            has_only_shipped_files: false,
            shows_stderr: true,
        }
    }
}

/// What one map task reads. Its text names it in messages.
pub trait MapInput: Display + Sync {
    /// About how many bytes there are.
    fn size(&self) -> u64;

    fn feed(&self, mapper: &mut dyn Write) -> Result<()>;

    /// The environment variables that describe it.
    fn variables(&self) -> Variables {
        vec![]
    }
}

#[derive(Default)]
pub struct Outcome {
    pub counters: Counters,
    /// A complaint, if the combiner wrote its keys out of order.
    pub disorder: Option<String>,
    /// The last key that each reducer was given.
    pub last_keys: Vec<Vec<u8>>,
}

/// What all runs of a job share.
pub struct Runner<'a> {
    pub job: &'a JobConf,
    pub settings: &'a Settings,
    pub scratch: &'a Scratch,
}

impl Runner<'_> {
    /// Runs a mapper on each of `inputs`, and writes the part files into `output`.
    pub fn run(
        &self,
        variant: Variant,
        inputs: &[impl MapInput],
        output: &Folder,
        trace: Option<&Trace>,
    ) -> Result<Outcome> {
        let Self { job, settings, scratch } = *self;
        let inputs: Vec<_> = inputs.iter().map(|input| input as &dyn MapInput).collect();
        let size = inputs.iter().map(|input| input.size()).sum();
        let run = Run {
            job,
            variant,
            output,
            trace,
            folder: match variant.has_only_shipped_files {
                true => task_folder::like_a_cluster(job, scratch)?,
                false => task_folder::like_local_mode(job, scratch)?,
            },
            temporary_folder: scratch.new_folder()?,
            variables: variables::of_job(job, inputs.len(), variant.reducers, output.path()),
            processes: ProcessGroup::new([&scratch.path, output.path()])?,
            bar: progress::bar(size, variant.shows_stderr),
            sorted_bytes: AtomicU64::new(0),
            tabs: TabWatch::default(),
            counters: Counters::default(),
            disorder: OnceLock::new(),
            last_keys: Mutex::default(),
        };
        run.all_tasks(&inputs, settings)?;
        let last_keys = std::mem::take(&mut *lock(&run.last_keys));
        Ok(Outcome { counters: run.counters, disorder: run.disorder.into_inner(), last_keys })
    }
}

/// A map task has an input, and a reduce task has none.
#[derive(Clone, Copy)]
struct Task<'a> {
    number: usize,
    input: Option<&'a dyn MapInput>,
}

struct Run<'a> {
    job: &'a JobConf,
    variant: Variant,
    output: &'a Folder,
    trace: Option<&'a Trace>,
    folder: PathBuf,
    temporary_folder: PathBuf,
    variables: Variables,
    processes: ProcessGroup,
    bar: ProgressBar,
    /// About how much the reducers will read.
    sorted_bytes: AtomicU64,
    tabs: TabWatch,
    counters: Counters,
    disorder: OnceLock<String>,
    last_keys: Mutex<Vec<Vec<u8>>>,
}

impl<'a> Run<'a> {
    fn all_tasks(&self, inputs: &[&dyn MapInput], settings: &Settings) -> Result<()> {
        let Variant { value_order, reducers, combiner_passes, .. } = self.variant;
        let threads = settings.threads.min(inputs.len()).max(1);
        if reducers == 0 {
            return self.in_parallel(threads, inputs.len(), |it| self.map_to_part(it, inputs[it]));
        }
        let budget = settings.table_budget() * settings.threads / threads / (combiner_passes + 1);
        let most_lanes = (MOST_STORES / threads).min(budget / LEAST_STORE_BYTES).max(1);
        let lanes = reducers.min(settings.threads).min(most_lanes);
        let routing = Routing { job: self.job, value_order, reducers, lanes };
        let spare = || Sorter::new(Routing { lanes: 1, ..routing }, budget);
        let sorted = workers::run(threads, |worker| {
            let mut sorter = Sorter::new(routing, budget);
            while let Some(number) = worker.claim(inputs.len()) {
                let input = inputs[number];
                let mapped =
                    self.map_and_combine(number, input, combiner_passes, &spare, &mut sorter);
                self.processes.watch(mapped)?;
            }
            self.processes.watch(sorter.finish())
        })?;
        if self.variant.shows_stderr
            && self.job.map_output.cuts_at_tabs()
            && !self.job.reducer_reads_only_keys
        {
            self.bar.suspend(|| self.tabs.hint());
        }
        progress::start_reduce(&self.bar, self.sorted_bytes.load(Relaxed));
        let lanes: Vec<_> = Lane::gather(sorted).into_iter().map(Some).map(Mutex::new).collect();
        self.in_parallel(lanes.len(), lanes.len(), |number| {
            let lane = lock(&lanes[number]).take();
            lane.map_or(Ok(()), |lane| self.reduce(lane))
        })
    }

    /// Works on numbered pieces. The first failure stops them all.
    fn in_parallel(
        &self,
        threads: usize,
        count: usize,
        work: impl Fn(usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let work = |(): &mut (), piece| self.processes.watch(work(piece));
        workers::for_each(threads, count, || (), work).map(drop)
    }

    fn map(
        &self,
        number: usize,
        input: &dyn MapInput,
        mut collect: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let feed = |stdin: &mut dyn Write| {
            let mut stdin = Metered { inner: stdin, bar: &self.bar, share: input.size() };
            input.feed(&mut stdin).context("reading its input")
        };
        let task = Task { number, input: Some(input) };
        self.execute("mapper", &self.job.mapper, task, true, feed, |block| {
            self.keep(Phase::Map, block);
            self.tabs.read(block);
            if self.variant.combiner_passes == 0 {
                self.sorted_bytes.fetch_add(block.len() as u64, Relaxed);
            }
            collect(block)
        })
    }

    fn map_to_part(&self, number: usize, input: &dyn MapInput) -> Result<()> {
        let mut part = self.create_part(number)?;
        self.map(number, input, |block| part.write_pairs(block, &self.job.map_output))?;
        part.finish()
    }

    /// Each pass of the combiner reads a `spare` sorter, which the passes before it have filled.
    fn map_and_combine(
        &self,
        number: usize,
        input: &dyn MapInput,
        passes: usize,
        spare: &dyn Fn() -> Sorter<'a>,
        sorter: &mut Sorter<'a>,
    ) -> Result<()> {
        sorter.start_task(number);
        let Some(combiner) = self.job.combiner.as_ref().filter(|_| passes > 0) else {
            return self.map(number, input, |block| sorter.add(block, &self.job.map_output, None));
        };
        let mut earlier = spare();
        self.map_and_combine(number, input, passes - 1, spare, &mut earlier)?;
        let task = Task { number, input: Some(input) };
        earlier.finish()?.into_iter().try_for_each(|lane| {
            lane.deliver(ReducerInput(self.job), |mut pairs| {
                if pairs.is_finished() {
                    Ok(())
                } else {
                    self.combine(combiner, task, pairs, sorter)
                }
            })
        })
    }

    fn combine(
        &self,
        combiner: &TaskCommand,
        task: Task,
        mut pairs: Delivery,
        sorter: &mut Sorter,
    ) -> Result<()> {
        let reducer = pairs.reducer;
        let cutter = &self.job.reduce_output;
        let (mut previous, mut current) = (vec![], vec![]);
        let feed =
            |stdin: &mut dyn Write| pairs.try_for_each(|block| Ok(stdin.write_all(&block?)?));
        self.execute("combiner", combiner, task, true, feed, |block| {
            self.keep(Phase::Combine, block);
            self.sorted_bytes.fetch_add(block.len() as u64, Relaxed);
            cutter.for_each(block, |key, _| {
                current.clear();
                self.job.write_sortable(key, &mut current);
                if current < previous {
                    self.disorder.get_or_init(|| disorder(&key));
                }
                std::mem::swap(&mut previous, &mut current);
            });
            sorter.add(block, cutter, Some(reducer))
        })
    }

    fn reduce(&self, lane: Lane) -> Result<()> {
        let separator = &self.job.part_format.separator;
        let copy = |lines: Delivery| {
            let mut part = self.create_part(lines.reducer)?;
            for block in lines {
                let block = block?;
                self.bar.inc(block.len() as u64);
                part.write(&block)?;
            }
            part.finish()
        };
        match &self.job.reducer {
            Reducer::Identity => lane.deliver(Traced(self.trace, Joined(separator)), copy),
            Reducer::Aggregate => lane.deliver(Traced(self.trace, Aggregate::new(separator)), copy),
            Reducer::Command(program) => {
                let render = Traced(self.trace, ReducerInput(self.job));
                lane.deliver(render, |pairs| self.run_reducer(program, pairs))
            }
        }
    }

    fn run_reducer(&self, program: &TaskCommand, mut pairs: Delivery) -> Result<()> {
        let task = Task { number: pairs.reducer, input: None };
        let mut part = self.create_part(task.number)?;
        // Hadoop starts a reducer that has no pairs, but heeds only its exit status.
        let is_heeded = !pairs.is_finished();
        let mut last_block = vec![];
        let feed = |stdin: &mut dyn Write| {
            pairs.try_for_each(|block| {
                last_block = block?;
                self.bar.inc(last_block.len() as u64);
                Ok(stdin.write_all(&last_block)?)
            })
        };
        self.execute("reducer", program, task, is_heeded, feed, |block| {
            if is_heeded { part.write_pairs(block, &self.job.reduce_output) } else { Ok(()) }
        })?;
        if let Some(line) = last_block.lines().next_back() {
            let separator = &self.job.reduce_input_separator;
            let key = line.split_str(separator).next().unwrap_or_default();
            lock(&self.last_keys).push(key[..key.len().min(MOST_KEY_BYTES_KEPT)].into());
        }
        part.finish()
    }

    /// Runs a program, and explains any failure.
    fn execute(
        &self,
        role: &str,
        program: &TaskCommand,
        task: Task,
        has_counters: bool,
        feed: impl FnOnce(&mut dyn Write) -> Result<()> + Send,
        collect: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let name = match task.input {
            Some(input) => format!("map task {} ({input})", task.number),
            None => format!("reduce task {} (of {})", task.number, self.variant.reducers),
        };
        let counters = has_counters.then_some(&self.counters);
        let screen = self.variant.shows_stderr.then_some(&self.bar);
        let mut log = Log::new(&name, &self.job.reporting, counters, screen);
        let variables = [
            self.variables.clone(),
            variables::of_task(task.number, task.input.is_some()),
            task.input.map(MapInput::variables).unwrap_or_default(),
            self.job.environment.clone(),
        ]
        .concat();
        // Hadoop lets only a mapper leave its input unread.
        let unread_after_lines =
            self.job.allowances.unread_after_lines.filter(|_| role == "mapper");
        let allowances = Allowances { unread_after_lines, ..self.job.allowances };
        let outcome = program.prepare(&self.folder).and_then(|mut command| {
            command
                .envs(variables::expanded(&variables))
                .env("PWD", &self.folder)
                .env("TMPDIR", &self.temporary_folder);
            child::run(&self.processes, command, allowances, feed, collect, &mut log)
        });
        outcome.map_err(|error| {
            if error.is::<Cancelled>() {
                return error;
            }
            let summary = format!("the {role} `{program}` failed in {name}: {error:#}");
            let lines = [Some(summary), program.diagnose(&self.folder), log.tail()];
            anyhow!(Vec::from_iter(lines.into_iter().flatten()).join("\n"))
        })
    }

    fn create_part(&self, number: usize) -> Result<Part<'a>> {
        self.processes.unless_stopped(|| self.job.part_format.create(self.output, number))
    }

    fn keep(&self, phase: Phase, block: &[u8]) {
        self.trace.inspect(|trace| trace.add(phase, 0, block));
    }
}

/// The lines that a reducer or a combiner reads.
struct ReducerInput<'a>(&'a JobConf);

impl Render for ReducerInput<'_> {
    #[inline(always)]
    fn pair(&mut self, _: usize, key: Span, value: Span, out: &mut Vec<u8>) -> Result<()> {
        match self.0.reducer_reads_only_keys {
            true => write_pair(key, b"", "".into(), out),
            false => write_pair(key, &self.0.reduce_input_separator, value, out),
        }
        Ok(())
    }
}

fn disorder(key: &[u8]) -> String {
    format!(
        "the combiner wrote the key {} after a greater one; Hadoop does not sort its output again, \
         so there a key's values may arrive apart",
        excerpt(key)
    )
}
