//! Makes a streaming job of each step, which is run on Hadoop or printed.
//!
//! Only this program is shipped, with the files that the arguments name. It is every step's
//! [task](crate::task).

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow};
use engine::destination::{Destination, Stream};
use engine::{Report, exit};
use hadoop::input::{Demands, RemoteInput, Splits, text_of};
use hadoop::script::Script;
use hadoop::task::{Branch, TaskCommand};
use hadoop::{Counters, Order, Output, Session, StreamingJob};

use super::{Executor, pipeline};
use crate::arguments::{self, Argument};
use crate::plan::CommandLines;
use crate::{Definition, Feed, Outline, Plan, Role, Shuffle, Step, review};

pub struct Cluster<'a> {
    plan: &'a Plan,
    /// The folder of `--parts`.
    parts: Option<&'a str>,
    /// This takes a result that is fetched.
    destination: Option<Box<dyn Destination>>,
    session: Session,
    /// How many reducers suit the size of the user's input.
    suitable_reducers: usize,
}

impl<'a> Cluster<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let (options, cluster) = (&plan.options, &plan.options.cluster);
        let refuse = |reason: &str| Err(exit::usage(anyhow!("{reason}")));
        if !cluster.upload && plan.steps[0].feeds.iter().any(|feed| feed.paths.is_empty()) {
            return refuse("name the input on Hadoop, or pass --upload for local input");
        }
        // A step vouches for the properties that it has adopted.
        let is_refused =
            |it: &&String| hadoop::is_reserved(it) && !plan.steps[0].properties.contains(it);
        if let Some(property) = cluster.properties.iter().find(is_refused) {
            return refuse(&format!("-D {property} would change the result"));
        }
        let script = options.dry_run.then(pipeline::ourselves).transpose()?.map(Script::new);
        let session = Session::new(plan.program, cluster, script)?;
        let parts = options.writing.parts.as_deref().map(text_of).transpose()?;
        let mut destination = None;
        match parts {
            Some(folder) if cluster.upload || plan.steps.len() > 1 => session.check_free(folder)?,
            Some(_) => (),
            None if options.dry_run => {
                options.writing.check_destination(&options.common, &plan.protected_files())?;
            }
            None => destination = Some(plan.destination()?),
        }
        Ok(Self { plan, parts, destination, session, suitable_reducers: 1 })
    }

    /// The user's input as it is on Hadoop, and how it is to be divided.
    fn first_input(&mut self) -> Result<(Vec<RemoteInput>, Splits)> {
        let (plan, step) = (self.plan, &self.plan.steps[0]);
        let inputs = step.feeds.iter().map(|feed| self.input_of(feed));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mappers =
            step.feeds.iter().map(|feed| step.outline(feed)).collect::<Result<Vec<_>>>()?;
        let demands = Demands {
            schemas: mappers.iter().map(|mapper| mapper.as_ref()?.schema()).collect(),
            needs_file_names: mappers
                .iter()
                .any(|it| it.as_deref().is_none_or(Outline::needs_file_names)),
            whole_files: plan.options.cluster.whole_files,
            is_fast: step.definition.is_native,
            settings: &plan.settings(0),
        };
        let hadoop = self.session.hadoop();
        if let ([input], [Some(schema)]) = (&mut inputs[..], &demands.schemas[..])
            && !plan.options.cluster.upload
        {
            input.prune(schema, hadoop, demands.settings);
        }
        self.suitable_reducers = RemoteInput::reducers(&inputs);
        Splits::choose(&inputs, &demands, hadoop).map(|splits| (inputs, splits))
    }

    fn input_of(&mut self, feed: &Feed) -> Result<RemoteInput> {
        if let Some(inputs) = &feed.inputs {
            return self.session.upload(&feed.paths, inputs);
        }
        match self.plan.remote_input(feed) {
            Err(error) if self.plan.options.dry_run => {
                let message = format!("{error:#}; the commands assume nothing of the input");
                exit::say(self.plan.program, &message);
                RemoteInput::unlisted(&feed.paths)
            }
            listed => listed.cloned(),
        }
    }

    fn job(
        &self,
        number: usize,
        inputs: &[RemoteInput],
        splits: &Splits,
        output: Output,
    ) -> Result<StreamingJob> {
        let (plan, step) = (self.plan, &self.plan.steps[number]);
        let mut job = StreamingJob { is_compiled: true, ..StreamingJob::reading(inputs) };
        let program =
            self.session.ship(&plan.options.cluster.executable()?, plan.program, &mut job);
        // The user sees how many part files there are, so that must not depend on the input.
        let suitable = if matches!(output, Output::Folder(_)) { 1 } else { self.suitable_reducers };
        job.defaults.push(format!("mapreduce.job.name={}", step.title));
        job.defaults.push(format!("mapreduce.job.reduces={}", step.reducers_or(suitable)));
        job.requirements.splice(0..0, step.all_properties());

        let is_keyed = matches!(output, Output::Fetched(Order::ByKey));
        let CommandLines { mappers, reducer } =
            plan.command_lines(number, is_keyed.then_some("--keyed"));
        let is_bundled = step.shuffle == Shuffle::Unsorted;
        let mut task =
            TaskCommand { is_bundled, ..splits.apply(&mut job, inputs, self.session.hadoop())? };
        for (feed, arguments) in mappers.into_iter().enumerate() {
            let words = words(step, Role::Mapper, &self.ship(arguments, &mut job));
            task.branches.push(Branch::reading(words, feed, inputs, &job));
        }
        task.set_as_mapper(&program, &mut job);
        if let Some(arguments) = reducer {
            let branches =
                vec![Branch::new(words(step, Role::Reducer, &self.ship(arguments, &mut job)))];
            TaskCommand { branches, is_bundled, ..TaskCommand::default() }
                .set_as_reducer(&program, &mut job);
        }
        if let Some(splits) = &splits.unpacked {
            job.unpacked = Some(self.job(number, inputs, splits, output)?.into());
        }
        Ok(job)
    }

    /// Gives each file among `arguments` the name that `job` ships it under.
    fn ship(&self, mut arguments: Vec<Argument>, job: &mut StreamingJob) -> Vec<Argument> {
        let files = arguments.iter_mut().filter(|argument| argument.is_file);
        for path in files.filter_map(|argument| argument.value.as_mut()) {
            *path =
                self.session.ship(path.as_ref(), &format!("file{}", job.files.len()), job).into();
        }
        arguments
    }
}

impl Executor for Cluster<'_> {
    fn run(&mut self, number: usize) -> Result<Option<Report>> {
        let (plan, step) = (self.plan, &self.plan.steps[number]);
        let (inputs, splits) = match number {
            0 => self.first_input()?,
            _ => (vec![self.session.last_output()], Splits::default()),
        };
        let output = match plan.is_last(number) {
            true => self.parts.map_or(Output::Fetched(step.order), Output::Folder),
            false => Output::Staged,
        };
        let job = self.job(number, &inputs, &splits, output)?;
        let counters = self.session.submit(job, output, &describe(step))?;
        let Some(counters) = counters else { return Ok(None) };
        let mut report = report_of(step, &counters, plan.program)?;
        // The header of a fetched result is written here, and may have guarded cells too.
        if let Some(report) = &mut report {
            report.guarded_cells += step.presentation.style().guarded_cells();
        }
        Ok(report)
    }

    fn finish(mut self) -> Result<()> {
        if !self.plan.options.dry_run {
            return self.session.finish(self.destination.as_deref_mut().map(|it| it as _));
        }
        let script = self.session.into_script(|lines| pipeline::publish_plan(self.plan, lines))?;
        Stream::stdout()?.write(0, &script)
    }
}

fn words(step: &Step, role: Role, arguments: &[Argument]) -> Vec<OsString> {
    [vec![step.definition.stage_name(role).into()], arguments::words(arguments)].concat()
}

fn report_of(step: &Step, counters: &Counters, program: &str) -> Result<Option<Report>> {
    if counters.is_empty() {
        let risk = "so a misspelt JSON field or skipped records would go unnoticed";
        exit::say(program, &format!("Hadoop reported no counters, {risk}"));
        return Ok(None);
    }
    let report = hadoop::report::receive(counters, step.feeds.len());
    Ok(Some(Report { note: step.note(&report.findings)?, ..report }))
}

/// The words from which [`review_log`] learns of a step.
fn describe(step: &Step) -> Vec<String> {
    let mappers = step.feeds.iter().map(|feed| words(step, Role::Mapper, &feed.arguments));
    let reducer = (step.shuffle != Shuffle::None)
        .then(|| words(step, Role::Reducer, &step.reducer_arguments));
    let branches = mappers.chain(reducer).map(Branch::new).collect();
    TaskCommand { branches, ..TaskCommand::default() }.words()
}

/// In a printed script, reviews a step by the log of its job.
pub fn review_log(program: &str, jobs: &[Definition], words: Vec<OsString>) -> Result<()> {
    hadoop::script::review(program, words, |description, counters| {
        let mut step = None;
        for Branch { words, .. } in TaskCommand::parse(description)?.branches {
            let (definition, role) = Definition::of_stage(jobs, &words)?;
            let matches = arguments::parse(definition.args(role), words[1..].into())?;
            step.get_or_insert_with(|| Step::without_stages(definition)).add_stage(role, &matches);
        }
        let step = step.context("no step is named")?;
        let report = report_of(&step, counters, program)?;
        report.map_or(Ok(()), |report| review::review(&step, &report, Some(program)))
    })
}
