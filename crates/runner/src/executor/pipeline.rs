//! Prints the steps as a shell pipeline.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use engine::destination::{Destination, Stream};
use engine::{Report, exit, shell};
use hadoop::Order;
use hadoop::properties::{Properties, variable_name};
use records::text::check_readable;

use super::Executor;
use crate::arguments::{self, Argument};
use crate::plan::CommandLines;
use crate::presentation::Presentation;
use crate::{Plan, Role, Shuffle, publish};

const PIPE: &[u8] = b" |\n  ";

pub struct Pipeline<'a> {
    plan: &'a Plan,
    stages: Vec<Vec<u8>>,
}

impl<'a> Pipeline<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        plan.options.writing.check_destination(&plan.options.common, &plan.protected_files())?;
        Ok(Self { plan, stages: vec![] })
    }

    /// Whether the last stage's lines are not yet the result, or must be put somewhere.
    fn is_published(&self) -> bool {
        let options = &self.plan.options;
        let is_chart = matches!(self.plan.presentation(), Presentation::Chart);
        is_chart || options.writing.parts.is_some() || options.common.output_file().is_some()
    }
}

impl Executor for Pipeline<'_> {
    fn run(&mut self, number: usize) -> Result<Option<Report>> {
        let (plan, step) = (self.plan, &self.plan.steps[number]);
        let is_last = plan.is_last(number);
        let has_parts = is_last && plan.options.writing.parts.is_some();
        // Publishing can make part files only as Hadoop's default partitioner would.
        let shows_reducers =
            step.order == Order::ByPart || has_parts && step.shuffle != Shuffle::Unsorted;
        if step.shuffle == Shuffle::Custom || shows_reducers && step.reducers_or(1) > 1 {
            return Err(exit::usage(anyhow!(
                "a pipeline has one reducer and sorts by bytes, which would change this result"
            )));
        }
        let is_headless = is_last && self.is_published() && step.presentation.has_header();
        let for_result = has_parts.then_some("--keyed").or(is_headless.then_some("--headless"));
        let CommandLines { mappers, reducer } = plan.command_lines(number, for_result);

        let environment = environment(&step.properties)?;
        let stage = |role, arguments: &[Argument], paths: &[PathBuf]| -> Result<Vec<u8>> {
            let command = command(&step.definition.stage_name(role), arguments, paths)?;
            Ok([environment.clone(), command].concat())
        };
        let mut commands = vec![];
        for (mut arguments, feed) in mappers.into_iter().zip(&step.feeds) {
            if number == 0 && plan.options.common.skip_bad {
                arguments.push(Argument::flag("--whole-input"));
            }
            commands.push(stage(Role::Mapper, &arguments, &feed.paths)?);
        }
        self.stages.push(match &commands[..] {
            [only] => only.clone(),
            several => [&b"{ "[..], &several.join(&b" && "[..]), b"; }"].concat(),
        });
        if let Some(arguments) = reducer {
            self.stages.extend([b"LC_ALL=C sort".into(), stage(Role::Reducer, &arguments, &[])?]);
        }
        Ok(None)
    }

    fn finish(self) -> Result<()> {
        let pipeline = self.stages.join(PIPE);
        let script = match self.is_published() {
            true => publish_plan(self.plan, &pipeline)?,
            false => with_pipefail(&pipeline),
        };
        Stream::stdout()?.write(0, &[script, b"\n".into()].concat())
    }
}

/// The start of a command that is to find `properties` in its environment.
fn environment(properties: &[String]) -> Result<Vec<u8>> {
    let properties = Properties::new(properties)?;
    let variables =
        properties.iter().map(|(name, value)| format!("{}={value}", variable_name(name)));
    let variables = shell::join(variables)?;
    Ok(if variables.is_empty() { variables } else { [b"env ", &variables[..], b" "].concat() })
}

/// A command that fails if any stage of `pipeline` does, and leaves the user's shell as it was.
fn with_pipefail(pipeline: &[u8]) -> Vec<u8> {
    [b"(set -o pipefail\n  ", pipeline, b")"].concat()
}

/// A command that makes the plan's result of the last stage's lines, which `pipeline` prints with no
/// header, and with their keys if there are `--parts`.
pub fn publish_plan(plan: &Plan, pipeline: &[u8]) -> Result<Vec<u8>> {
    let mut arguments = plan.presentation().arguments();
    let is_chart = matches!(plan.presentation(), Presentation::Chart);
    arguments.extend(is_chart.then(|| Argument::flag("--chart")));
    let mut inputs = vec![];
    if let Some(folder) = &plan.options.writing.parts {
        arguments.push(Argument::option("--parts", folder));
        let parts = Some(plan.parts()).filter(|&count| count > 1);
        arguments.extend(parts.map(|count| Argument::option("--reducers", count.to_string())));
    } else if let Some(file) = plan.options.common.output_file() {
        arguments.push(Argument::option("--output", file));
        let local_feeds = plan.steps[0].feeds.iter().filter(|feed| feed.inputs.is_some());
        inputs.extend(local_feeds.flat_map(|feed| feed.paths.clone()));
        // Publishing lists its inputs as a job would, and so would refuse an archive.
        let is_listed =
            |it: &PathBuf| it.is_file() && check_readable(&it.to_string_lossy()).is_ok();
        inputs.extend(plan.side_files().into_iter().filter(is_listed));
    }
    let marked = [pipeline, b" &&\n  printf ", publish::MARK.as_bytes()].concat();
    Ok([with_pipefail(&marked), command(publish::COMMAND, &arguments, &inputs)?].join(PIPE))
}

fn command(stage: &str, arguments: &[Argument], paths: &[PathBuf]) -> Result<Vec<u8>> {
    let undashed = |path: &PathBuf| match path.as_os_str().as_encoded_bytes() {
        [b'-', _, ..] => Path::new(".").join(path).into(),
        _ => path.clone().into_os_string(),
    };
    shell::join(
        [program(stage)?, arguments::words(arguments), paths.iter().map(undashed).collect()]
            .concat(),
    )
}

/// A stage is a program beside this one, or else a subcommand of it.
fn program(stage: &str) -> Result<Vec<OsString>> {
    let beside = std::env::current_exe()?.with_file_name(stage);
    Ok(if beside.is_file() {
        vec![shortest_name(beside)]
    } else {
        vec![ourselves()?, stage.into()]
    })
}

pub fn ourselves() -> Result<OsString> {
    Ok(shortest_name(std::env::current_exe()?))
}

/// The bare name, if that starts this very program in the user's shell.
fn shortest_name(path: PathBuf) -> OsString {
    let name = path.file_name().unwrap_or_default();
    let found = shell::which(name).and_then(|found| found.canonicalize().ok());
    if found.as_ref() == Some(&path) { name.into() } else { path.into() }
}
