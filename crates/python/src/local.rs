//! Runs a step of a Python job on this machine, through the runner of `stream`.

use std::fs::File;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use clap::FromArgMatches;
use emulator::{JobConf, Runner, TaskCommand, ValueOrder, Variant};
use engine::destination::{self, Destination};
use engine::input::Input;
use engine::{Report, Scratch, Settings};
use hadoop::{Order, Spool};
use runner::explain::{Phase, Trace};
use runner::{LocalForm, Role, Shuffle, Step, Turn};

use crate::driver::{self, setting};
use crate::plan::PythonJob;
use crate::{splits, task};

/// What mrjob calls its copy of stdin, whose name a job can see.
pub const STDIN: &str = "STDIN";
/// A step gets another reducer for each this many bytes of input, until every thread has one.
const INPUT_BYTES_PER_REDUCER: u64 = 256 << 10;

const PHASES: [(Phase, &str, &str); 4] = [
    (Phase::Map, "map", "the mapper yields pairs, in input order"),
    (Phase::Combine, "combine", "the combiner condenses each mapper's pairs"),
    (Phase::Shuffle, "shuffle", "the pairs are sorted, so each key's values meet"),
    (Phase::Reduce, "reduce", "the reducer finishes each key"),
];

pub struct Emulated {
    pub job: Rc<PythonJob>,
    /// The step's.
    pub number: usize,
    pub variant: Variant,
}

impl LocalForm for Emulated {
    fn run(&self, turn: Turn, out: &mut dyn Destination) -> Result<Report> {
        let Turn { step, inputs, mut settings, trace, .. } = turn;
        let PythonJob { options, description, driver, .. } = &*self.job;
        let (scratch, copies) = (&driver.scratch, Scratch::within(&driver.scratch.path)?);
        let name = if self.number == 0 { STDIN } else { "part-00000" };
        let files = inputs[0].iter().map(|input| input.clone().into_file(&copies, name));
        let mut files = files.collect::<Result<Vec<_>>>()?;
        // This is the order that they have on Hadoop.
        files.sort_by(|one, other| one.id.cmp(&other.id));

        let keeps_parts =
            self.number + 1 == description.steps.len() && options.run.writing.parts.is_some();
        let size: u64 = files.iter().map(Input::text_size).sum();
        let worthwhile = size.div_ceil(INPUT_BYTES_PER_REDUCER).clamp(1, settings.threads as u64);
        let reducers = match options.check && self.may_vary_reducers(step) {
            true => self.variant.reducers,
            false => step.reducers_or(if keeps_parts { 1 } else { worthwhile as usize }),
        };
        // The next step then reads one file in key order, so its values do not depend on the cores.
        let is_merged = reducers > 1 && !keeps_parts && step.order == Order::ByKey;
        settings.style.keyed = is_merged;

        let task = task::Options::from_arg_matches(&step.mapper_matches(&step.feeds[0])?)?;
        let whole_files = options.run.cluster.whole_files && self.number == 0;
        let reading = task.reading(&settings);
        let inputs = splits::share_out(&files, self.variant.division, whole_files, reading)?;
        let trace_folder = trace.map(|_| scratch.new_folder()).transpose()?;
        let job = self.streaming_job(step, &task, &settings, trace_folder.as_deref())?;
        // The driver itself combines, and orders the values.
        let variant = Variant {
            reducers,
            combiner_passes: 0,
            value_order: ValueOrder::Sorted,
            ..self.variant
        };
        let output = scratch.output()?;
        let outcome =
            Runner { job: &job, settings: &settings, scratch }.run(variant, &inputs, &output, None);
        if let Some((trace, folder)) = trace.zip(trace_folder) {
            self.add_phases(&folder, trace)?;
        }
        let report = driver.take_report();
        let outcome = outcome.map_err(|error| driver.take_failure().unwrap_or(error))?;
        if variant.shows_stderr {
            outcome.counters.print();
        }

        let parts =
            (0..if reducers == 0 { inputs.len() } else { reducers }).map(|it| output.part(it));
        if is_merged {
            Spool::read(parts.map(File::open))?.merge(out)?;
        } else {
            for (number, path) in parts.enumerate() {
                let part = if keeps_parts && reducers > 0 { number } else { 0 };
                destination::copy(File::open(path)?, part, out)?;
            }
        }
        report
    }
}

impl Emulated {
    /// `--check` leaves one reducer to a step that is meant to have it.
    fn may_vary_reducers(&self, step: &Step) -> bool {
        let is_from_command_line = step.reducers == self.job.options.run.writing.reducers;
        let is_free = is_from_command_line && step.order == Order::ByKey;
        step.shuffle != Shuffle::None && (step.reducers_or(2) > 1 || is_free)
    }

    fn streaming_job(
        &self,
        step: &Step,
        task: &task::Options,
        settings: &Settings,
        trace_folder: Option<&Path>,
    ) -> Result<JobConf> {
        let mut more = vec![
            self.job.table_setting(settings.threads),
            setting("combiner-passes", self.variant.combiner_passes.to_string()),
        ];
        more.extend(trace_folder.map(|folder| setting("trace", folder.join(""))));
        more.extend(match self.variant.value_order {
            ValueOrder::Sorted | ValueOrder::Printed => None,
            ValueOrder::Reversed => Some(setting("value-order", "reversed")),
            ValueOrder::Scrambled => Some(setting("value-order", "scrambled")),
        });
        let command = |role| {
            let arguments = self.job.driver.arguments(&task.driver_words(role, settings, &more));
            TaskCommand::of_words(&step.title, self.job.description.interpreter.clone(), arguments)
        };
        let reducer = (step.shuffle != Shuffle::None).then(|| command(Role::Reducer));
        let mut properties = step.all_properties();
        properties.push("stream.reduce.output=keyonlytext".into());
        properties.push("mapreduce.output.fileoutputformat.compress=false".into());
        let mut job =
            JobConf::of_commands(command(Role::Mapper), reducer, &properties, task.shipped()?)?;
        job.environment.push((driver::ENVIRONMENT.0.into(), driver::ENVIRONMENT.1.into()));
        Ok(job)
    }

    /// Adds to `trace` what the driver has recorded in `folder`.
    fn add_phases(&self, folder: &Path, trace: &Trace) -> Result<()> {
        let is_one_of_several = self.job.description.steps.len() > 1;
        let label = if is_one_of_several { &format!("step {}, ", self.number + 1) } else { "" };
        for (phase, name, meaning) in PHASES {
            if let Ok(lines) = File::open(folder.join(name)) {
                trace.add_all(phase, 0, format!("{label}{name} ({meaning})"), lines)?;
            }
        }
        Ok(())
    }
}
