//! One run of a job: map, combine, shuffle and reduce.
//!
//! Each worker thread runs one map task after another into a sorter of its own. When all have
//! finished, each lane of the shuffle runs one reduce task after another.

use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, anyhow};
use engine::Settings;
use engine::destination::Folder;
use records::excerpt;

use super::aggregate::Aggregate;
use super::child;
use super::crew::{Crew, Stopped};
use super::inputs::InputFile;
use super::job::{Job, Reducer};
use super::parts::Part;
use super::program::Program;
use super::reports::{Counters, Log};
use super::shuffle::{Delivery, Joined, Lane, Layout, Sorter, ValueOrder};
use super::splits::{Division, Split};
use super::trace::{Phase, Trace, Traced};
use super::variables::{self, Variables};
use super::workplace::{self, Scratch};

/// Every worker has a store for each lane, and every store may hold a file open.
const MOST_STORES: usize = 256;
/// A store wastes a few megabytes, which over many smaller ones would break the budget.
const LEAST_STORE_BYTES: usize = 8 << 20;

/// The choices that Hadoop makes for itself, none of which should change the answer.
#[derive(Clone, Copy, PartialEq)]
pub struct Plan {
    pub division: Division,
    pub value_order: ValueOrder,
    pub reducers: usize,
    pub combiner_passes: usize,
    pub has_only_shipped_files: bool,
    pub shows_stderr: bool,
}

impl Plan {
    pub fn as_given(job: &Job) -> Self {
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

pub struct Outcome {
    pub counters: Counters,
    /// A complaint, if the combiner wrote its keys out of order.
    pub disorder: Option<String>,
}

/// What all runs of a job share.
pub struct Runner<'a> {
    pub job: &'a Job,
    pub files: Vec<InputFile>,
    pub settings: Settings,
    pub scratch: Scratch,
}

impl Runner<'_> {
    /// Writes the part files into `output`.
    pub fn run(&self, plan: Plan, output: &Folder, trace: Option<&Trace>) -> Result<Outcome> {
        let Self { job, ref files, ref settings, ref scratch } = *self;
        let splits = job.input_format.splits(files, plan.division, settings.threads)?;
        let run = Run {
            job,
            plan,
            output,
            trace,
            folder: match plan.has_only_shipped_files {
                true => workplace::like_a_cluster(job, scratch)?,
                false => workplace::like_local_mode(job, scratch)?,
            },
            temporary_folder: scratch.new_folder()?,
            variables: variables::of_job(job, splits.len(), plan.reducers, output.path()),
            crew: Crew::new([&scratch.path, output.path()])?,
            counters: Counters::default(),
            disorder: OnceLock::new(),
        };
        run.all_tasks(&splits, settings)?;
        Ok(Outcome { counters: run.counters, disorder: run.disorder.into_inner() })
    }
}

/// A map task has a split, and a reduce task has none.
#[derive(Clone, Copy)]
struct Task<'a> {
    number: usize,
    split: Option<Split<'a>>,
}

struct Run<'a> {
    job: &'a Job,
    plan: Plan,
    output: &'a Folder,
    trace: Option<&'a Trace>,
    folder: PathBuf,
    temporary_folder: PathBuf,
    variables: Variables,
    crew: Crew,
    counters: Counters,
    disorder: OnceLock<String>,
}

impl<'a> Run<'a> {
    fn all_tasks(&self, splits: &[Split], settings: &Settings) -> Result<()> {
        let Plan { value_order, reducers, combiner_passes, .. } = self.plan;
        let workers = settings.threads.min(splits.len()).max(1);
        let claimed = AtomicUsize::new(0);
        let claims = || {
            let numbers = std::iter::repeat_with(|| claimed.fetch_add(1, Relaxed));
            numbers.map_while(|number| Some((number, *splits.get(number)?)))
        };
        if reducers == 0 {
            let work = |_| claims().try_for_each(|(number, split)| self.map_to_part(number, split));
            return self.crew.in_parallel(0..workers, work).map(drop);
        }
        let budget = settings.table_budget() * settings.threads / workers / (combiner_passes + 1);
        let most_lanes = (MOST_STORES / workers).min(budget / LEAST_STORE_BYTES).max(1);
        let lanes = reducers.min(settings.threads).min(most_lanes);
        let layout = Layout { job: self.job, value_order, reducers, lanes };
        let sorted = self.crew.in_parallel(0..workers, |_| {
            let mut sorter = Sorter::new(layout, budget);
            for (number, split) in claims() {
                let spare = || Sorter::new(Layout { lanes: 1, ..layout }, budget);
                self.map_and_combine(number, split, combiner_passes, &spare, &mut sorter)?;
            }
            sorter.finish()
        })?;
        self.crew.in_parallel(Lane::gather(sorted), |lane| self.reduce(lane)).map(drop)
    }

    fn map(
        &self,
        number: usize,
        split: Split,
        mut collect: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let feed = |stdin: &mut dyn Write| {
            self.job.input_format.feed(split, stdin).context("reading its input")
        };
        let task = Task { number, split: Some(split) };
        self.execute("mapper", &self.job.mapper, task, true, feed, |block| {
            self.keep(Phase::Map, number, block);
            collect(block)
        })
    }

    fn map_to_part(&self, number: usize, split: Split) -> Result<()> {
        let mut part = self.create_part(number)?;
        self.map(number, split, |block| part.write_pairs(block, &self.job.map_output))?;
        part.finish()
    }

    /// Each pass of the combiner reads a `spare` sorter, which the passes before it have filled.
    fn map_and_combine(
        &self,
        number: usize,
        split: Split,
        passes: usize,
        spare: &dyn Fn() -> Sorter<'a>,
        sorter: &mut Sorter<'a>,
    ) -> Result<()> {
        sorter.start_task(number);
        let Some(combiner) = self.job.combiner.as_ref().filter(|_| passes > 0) else {
            return self.map(number, split, |block| sorter.add(block, &self.job.map_output, None));
        };
        let mut earlier = spare();
        self.map_and_combine(number, split, passes - 1, spare, &mut earlier)?;
        let task = Task { number, split: Some(split) };
        earlier.finish()?.into_iter().try_for_each(|lane| {
            lane.deliver(Joined(&self.job.reduce_input_separator), |mut pairs| {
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
        combiner: &Program,
        task: Task,
        pairs: Delivery,
        sorter: &mut Sorter,
    ) -> Result<()> {
        let (reducer, cutter) = (pairs.reducer, &self.job.reduce_output);
        let (mut previous, mut current) = (vec![], vec![]);
        self.execute("combiner", combiner, task, true, feed_with(pairs), |block| {
            self.keep(Phase::Combine, task.number, block);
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
        let copy = |mut lines: Delivery| {
            let mut part = self.create_part(lines.reducer)?;
            lines.try_for_each(|block| part.write(&block?))?;
            part.finish()
        };
        match &self.job.reducer {
            Reducer::Identity => lane.deliver(Traced(self.trace, Joined(separator)), copy),
            Reducer::Aggregate => lane.deliver(Traced(self.trace, Aggregate::new(separator)), copy),
            Reducer::Program(program) => {
                let render = Traced(self.trace, Joined(&self.job.reduce_input_separator));
                lane.deliver(render, |pairs| self.run_reducer(program, pairs))
            }
        }
    }

    fn run_reducer(&self, program: &Program, mut pairs: Delivery) -> Result<()> {
        let task = Task { number: pairs.reducer, split: None };
        let mut part = self.create_part(task.number)?;
        // Hadoop starts a reducer that has no pairs, but heeds only its exit status.
        let is_heeded = !pairs.is_finished();
        self.execute("reducer", program, task, is_heeded, feed_with(pairs), |block| {
            if is_heeded { part.write_pairs(block, &self.job.reduce_output) } else { Ok(()) }
        })?;
        part.finish()
    }

    /// Runs a program, and explains any failure.
    fn execute(
        &self,
        role: &str,
        program: &Program,
        task: Task,
        has_counters: bool,
        feed: impl FnOnce(&mut dyn Write) -> Result<()> + Send,
        collect: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let name = match task.split {
            Some(split) => format!("map task {} ({split})", task.number),
            None => format!("reduce task {} (of {})", task.number, self.plan.reducers),
        };
        let counters = has_counters.then_some(&self.counters);
        let mut log = Log::new(&name, &self.job.reporting, counters, self.plan.shows_stderr);
        let outcome = program.command(&self.folder).and_then(|mut command| {
            command
                .envs(self.variables.iter().cloned())
                .envs(variables::of_task(task.number, task.split))
                .envs(self.job.environment.iter().cloned())
                .env("PWD", &self.folder)
                .env("TMPDIR", &self.temporary_folder);
            child::run(&self.crew, command, self.job.accepts_any_exit, feed, collect, &mut log)
        });
        outcome.map_err(|error| {
            if error.is::<Stopped>() {
                return error;
            }
            let summary = format!("the {role} `{program}` failed in {name}: {error:#}");
            let lines = [Some(summary), program.diagnose(&self.folder), log.tail()];
            anyhow!(Vec::from_iter(lines.into_iter().flatten()).join("\n"))
        })
    }

    fn create_part(&self, number: usize) -> Result<Part<'a>> {
        self.crew.unless_stopped(|| self.job.part_format.create(self.output, number))
    }

    fn keep(&self, phase: Phase, task: usize, block: &[u8]) {
        if let Some(trace) = self.trace {
            trace.add(phase, task, |lines| lines.extend_from_slice(block));
        }
    }
}

fn feed_with(mut pairs: Delivery) -> impl FnOnce(&mut dyn Write) -> Result<()> + Send {
    move |stdin| pairs.try_for_each(|block| Ok(stdin.write_all(&block?)?))
}

fn disorder(key: &[u8]) -> String {
    format!(
        "the combiner wrote the key {} after a greater one; Hadoop does not sort its output again, \
         so there a key's values may arrive apart",
        excerpt(key)
    )
}
