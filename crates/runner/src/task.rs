//! The one entry for a mapper or a reducer that is a process of its own: in a pipeline, in a job
//! that someone has put together by hand, or in a job that we have submitted.

use std::ffi::OsString;

use anyhow::{Context, Result};
use clap::{ArgMatches, FromArgMatches};
use engine::destination::Destination;
use engine::input::Input;
use engine::run::ReducerMode;
use engine::{OutputFormat, Report, Settings, Style, exit};
use hadoop::task::{self, Branch, MapSplit, TaskCommand};

use crate::options::{self, MapperOptions, ReducerOptions};
use crate::presentation::Presentation;
use crate::{Definition, Outline, Role, Stage, Step, Work, arguments, review};

/// Runs a mapper or a reducer, given its arguments.
pub fn run(definition: &Definition, role: Role, words: Vec<OsString>) -> Result<()> {
    let words = [vec![definition.stage_name(role).into()], words].concat();
    let command = TaskCommand { branches: vec![Branch::new(words)], ..TaskCommand::default() };
    Task { definition, role, command, is_submitted: false }.run()
}

/// Runs the task of one of `jobs` that the submitter has described in `words`.
pub(crate) fn run_submitted(jobs: &[Definition], words: &[OsString]) -> Result<()> {
    let command = TaskCommand::parse(words)?;
    let (definition, role) = Definition::of_stage(jobs, &command.branches[0].words)?;
    Task { definition, role, command, is_submitted: true }.run()
}

struct Task<'a> {
    definition: &'a Definition,
    role: Role,
    command: TaskCommand,
    is_submitted: bool,
}

impl Task<'_> {
    fn run(&self) -> Result<()> {
        let parse = |branch: &Branch| {
            let words = branch.words.iter().skip(1);
            self.definition.stage_command(self.role).get_matches_from(words)
        };
        let branches: Vec<_> = self.command.branches.iter().map(parse).collect();
        match self.role {
            Role::Mapper => self.map(&branches),
            Role::Reducer => self.reduce(&branches[0]),
        }
    }

    /// A join has a branch for each side, and they differ only in the job's own options.
    fn map(&self, branches: &[ArgMatches]) -> Result<()> {
        let MapperOptions { common, reading, combine, keyed, whole_input } =
            MapperOptions::from_arg_matches(&branches[0])?;
        let split = if common.inputs.is_empty() { MapSplit::open(&self.command)? } else { None };
        let (inputs, numbers) = match &split {
            Some(split) => (split.inputs.clone(), split.branches.clone()),
            None => {
                let numbers = (!self.is_submitted).then(|| vec![0]);
                (options::list_inputs(&common.inputs)?, numbers.context("Hadoop named no split")?)
            }
        };
        let own = arguments::given(&self.definition.args(Role::Mapper), &branches[0]);
        let side_files: Vec<_> = arguments::files(&own).map(|it| Input::file(it.into())).collect();
        let stream = common.stream(inputs.iter().chain(&side_files))?;
        let mut out =
            if self.command.is_bundled { task::bundled(stream)? } else { Box::new(stream) };
        let style = Style::default().keyed(keyed);
        let settings = Settings { encoding: reading.encoding, style, ..common.stage_settings() };
        for number in numbers {
            let (work, options) = (Work::Map { combine }, &branches[number]);
            let stage = Stage { work, options, inputs: &inputs, settings: &settings };
            let explain = |error| split.iter().fold(error, |error, split| split.explain(error));
            let report = self.work(&stage, &mut *out).map_err(explain)?;
            self.deliver(&stage, report, Some(number), whole_input)?;
        }
        split.map_or(Ok(()), MapSplit::drain)?;
        out.commit()
    }

    fn reduce(&self, options: &ArgMatches) -> Result<()> {
        let ReducerOptions {
            common,
            writing,
            grouped,
            combiner,
            chained,
            keyed,
            headless,
            write_tagged,
        } = ReducerOptions::from_arg_matches(options)?;
        let presentation = if combiner {
            Presentation::Bare
        } else if write_tagged {
            Presentation::Tagged
        } else {
            writing.presentation(writing.named_format(&common)?, &self.definition.columns)
        };
        writing.refuse_unused(&presentation, false)?;
        let inputs = match self.command.is_bundled {
            true => vec![task::unbundled_stdin()],
            false => options::list_inputs(&common.inputs)?,
        };
        let settings =
            Settings { style: presentation.style().keyed(keyed), ..common.stage_settings() };
        let mut out = writing.destination(&common, &inputs)?;
        if settings.style.format == OutputFormat::Csv && task::is_inside() {
            out = task::without_carriage_returns(out);
        }
        if !(keyed || headless) {
            out = presentation.around(out)?;
        }
        if chained {
            out.write(0, b"\n")?;
        }
        let work = Work::Reduce(ReducerMode { grouped, combiner });
        let stage = Stage { work, options, inputs: &inputs, settings: &settings };
        self.deliver(&stage, self.work(&stage, &mut *out)?, None, false)?;
        out.commit()
    }

    fn work(&self, stage: &Stage, out: &mut dyn Destination) -> Result<Report> {
        if task::is_inside() && self.definition.is_native {
            task::keep_alive(names(stage.work).1);
        }
        let report = self.definition.job.run(stage, out)?;
        Ok(Report { guarded_cells: stage.settings.style.guarded_cells(), ..report })
    }

    /// Sends the report to Hadoop or, outside it, has it reviewed here. A mapper has read the
    /// step's `feed` of that number.
    fn deliver(
        &self,
        stage: &Stage,
        mut report: Report,
        feed: Option<usize>,
        is_whole_input: bool,
    ) -> Result<()> {
        let program = self.definition.stage_name(self.role);
        let mut step = Step::without_stages(self.definition);
        step.add_stage(self.role, stage.options);
        if is_whole_input || !task::is_inside() {
            // A share of the input may well be all bad.
            report.inputs.iter_mut().for_each(|input| input.has_good_record |= !is_whole_input);
            return review::review(&step, &report, Some(&program));
        }
        let messages = [review::skips(&step, &report), review::guarded_cells(&report)];
        messages.iter().flatten().for_each(|message| exit::say(&program, message));
        hadoop::report::show(names(stage.work).0, &report);
        if self.is_submitted {
            hadoop::report::send(&report, feed);
        } else if let (Some(feed), Some(input)) = (step.feeds.first(), report.inputs.first())
            && !input.sightings.is_empty()
            && let Some(schema) = step.outline(feed)?.as_deref().and_then(Outline::schema)
        {
            // Nothing reviews a job that was submitted by hand, so a person must look at these.
            for (&number, &was_seen) in &input.sightings {
                let name = format!("Tasks that saw field {}", schema.sought_name(number));
                hadoop::report::count(&name, was_seen.into());
            }
        }
        Ok(())
    }
}

/// What counters call a stage, and what status lines say that it is doing.
fn names(work: Work) -> (&'static str, &'static str) {
    match work {
        Work::Map { .. } => ("Mapper", "mapping"),
        Work::Reduce(ReducerMode { combiner: true, .. }) => ("Combiner", "combining"),
        Work::Reduce(_) => ("Reducer", "reducing"),
    }
}
