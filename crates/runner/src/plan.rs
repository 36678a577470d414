//! What a command line asks for, as data that any executor can run.

use std::path::PathBuf;

use anyhow::{Context, Result};
use engine::Settings;
use engine::destination::Destination;
use engine::input::{self, Head, Input};
use hadoop::Hadoop;
use hadoop::input::RemoteInput;
use records::rows::{ColumnNames, Layout, Survey};
use records::text;

use crate::arguments::{self, Argument};
use crate::options::{self, RunOptions, Writing};
use crate::presentation::Presentation;
use crate::{Feed, Outline, Shuffle, Step};

pub struct Plan {
    /// The name that starts a message.
    pub program: &'static str,
    pub options: RunOptions,
    /// There is at least one. Only the first reads the user's files, so only it decodes or skips.
    pub steps: Vec<Step>,
    /// The job's own files, which the result must not replace.
    pub job_files: Vec<PathBuf>,
    /// Whether to keep silent about all but a failure.
    pub is_quiet: bool,
}

/// The arguments of a step's mappers and of its reducer, as processes of their own.
pub(crate) struct CommandLines {
    pub mappers: Vec<Vec<Argument>>,
    pub reducer: Option<Vec<Argument>>,
}

impl Plan {
    pub fn new(program: &'static str, options: RunOptions, steps: Vec<Step>) -> Self {
        Self { program, options, steps, job_files: vec![], is_quiet: false }
    }

    /// Lists the first step's files, if they are local.
    pub fn list_inputs(&mut self) -> Result<()> {
        if !self.options.cluster.hadoop || self.options.cluster.upload {
            for feed in self.steps[0].feeds.iter_mut().filter(|feed| feed.inputs.is_none()) {
                feed.inputs = Some(options::list_inputs(&feed.paths)?);
            }
        }
        Ok(())
    }

    /// Lists the local inputs, and replaces each by what `change` makes of it.
    pub fn change_inputs(&mut self, change: impl Fn(Input) -> Result<Input>) -> Result<()> {
        self.list_inputs()?;
        let mut inputs =
            self.steps[0].feeds.iter_mut().flat_map(|it| it.inputs.iter_mut().flatten());
        inputs.try_for_each(|input| change(input.clone()).map(|changed| *input = changed))
    }

    /// The names of a feed's columns, which are read from the start of its input.
    pub fn survey(&mut self, feed: usize) -> Result<ColumnNames> {
        self.change_inputs(Input::rereadable)?;
        let feed = &self.steps[0].feeds[feed];
        let mapper = self.steps[0].outline(feed)?;
        let Some(schema) = mapper.as_deref().and_then(Outline::schema) else {
            return Ok(ColumnNames::default());
        };
        let settings = self.settings(0);
        let mut survey = Survey::new(schema);
        let mut is_enough = |name: &str, head: Result<Head>| {
            let head = head.map(|head| head.lines);
            if Layout::is_ruled_out(schema, name, || head.as_ref().ok().cloned()) {
                return Ok(false);
            }
            survey.add(name, &head?).with_context(|| text::printable(name))
        };
        if let Some(inputs) = &feed.inputs {
            for input in inputs {
                if is_enough(&input.name, input::head(input, schema, &settings))? {
                    break;
                }
            }
        } else {
            let hadoop = Hadoop::find(&self.options.cluster.properties)?;
            for file in self.remote_input(feed)?.files.iter().filter(|file| file.size > 0) {
                if is_enough(&file.path, file.head(&hadoop, schema, &settings))? {
                    break;
                }
            }
        }
        Ok(survey.names())
    }

    pub fn last_step(&self) -> &Step {
        &self.steps[self.steps.len() - 1]
    }

    pub(crate) fn is_last(&self, step: usize) -> bool {
        step + 1 == self.steps.len()
    }

    /// The files of a feed whose paths are Hadoop's.
    pub(crate) fn remote_input<'a>(&self, feed: &'a Feed) -> Result<&'a RemoteInput> {
        if let Some(input) = feed.remote.get() {
            return Ok(input);
        }
        let hadoop = Hadoop::find(&self.options.cluster.properties)?;
        let input = RemoteInput::list(&feed.paths, &hadoop)?;
        Ok(feed.remote.get_or_init(|| input))
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.steps[0].feeds.iter().flat_map(Feed::inputs)
    }

    /// The files that the job reads besides its input.
    pub(crate) fn side_files(&self) -> Vec<PathBuf> {
        let feeds = self.steps.iter().flat_map(|step| &step.feeds).map(|feed| &feed.arguments);
        let reducers = self.steps.iter().map(|step| &step.reducer_arguments);
        let named = feeds.chain(reducers).flat_map(|arguments| arguments::files(arguments));
        let mut files: Vec<_> = named.map(PathBuf::from).chain(self.job_files.clone()).collect();
        files.sort();
        files.dedup();
        files
    }

    /// All that the result must not replace.
    pub(crate) fn protected_files(&self) -> Vec<Input> {
        self.inputs().cloned().chain(self.side_files().into_iter().map(Input::file)).collect()
    }

    /// How many part files `--parts` gives.
    pub(crate) fn parts(&self) -> usize {
        self.last_step().reducers_or(1).max(1)
    }

    pub(crate) fn presentation(&self) -> &Presentation {
        &self.last_step().presentation
    }

    /// Opens the place on this machine where the result goes.
    pub(crate) fn destination(&self) -> Result<Box<dyn Destination>> {
        let writing = Writing { reducers: Some(self.parts()), ..self.options.writing.clone() };
        self.presentation()
            .around(writing.destination(&self.options.common, &self.protected_files())?)
    }

    /// The settings of a step that runs on this machine.
    pub(crate) fn settings(&self, step: usize) -> Settings {
        let RunOptions { common, reading, .. } = &self.options;
        Settings {
            skip_bad: common.skip_bad && step == 0,
            encoding: reading.encoding.filter(|_| step == 0),
            style: self.steps[step].presentation.style(),
            ..Settings::for_machine(common.memory, common.threads)
        }
    }

    /// The same as arguments. Whichever stage writes the step's result also gets `for_result`.
    pub(crate) fn command_lines(&self, number: usize, for_result: Option<&str>) -> CommandLines {
        let step = &self.steps[number];
        let flag = |flag, is_wanted: bool| Vec::from_iter(is_wanted.then(|| Argument::flag(flag)));
        let budget = self.options.common.budget(self.options.cluster.hadoop);
        let for_result = Vec::from_iter(for_result.map(Argument::flag));
        let mapper = |feed: &Feed| {
            [
                if step.shuffle == Shuffle::None { for_result.clone() } else { vec![] },
                flag("--combine", step.shuffle == Shuffle::Unsorted),
                budget.clone(),
                if number == 0 { self.options.reading_arguments() } else { vec![] },
                feed.arguments.clone(),
            ]
            .concat()
        };
        let reducer = [
            for_result.clone(),
            budget.clone(),
            step.presentation.arguments(),
            flag("--chained", step.next_step_rearranges),
            step.reducer_arguments.clone(),
        ];
        CommandLines {
            mappers: step.feeds.iter().map(mapper).collect(),
            reducer: (step.shuffle != Shuffle::None).then(|| reducer.concat()),
        }
    }
}
