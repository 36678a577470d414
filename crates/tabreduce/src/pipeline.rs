//! Prints a plan as a shell pipeline.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use engine::destination::{Destination, Stream};
use streaming::shell;

use crate::arguments::{self, Argument};
use crate::{Feed, Plan};

pub fn print(plan: &Plan) -> Result<()> {
    let mut stages = vec![];
    for (index, step) in plan.steps.iter().enumerate() {
        let mapper = |feed: &Feed| {
            command(&step.job.mapper_name(), &plan.mapper_arguments(index, feed), &feed.paths)
        };
        let mappers = step.feeds.iter().map(mapper).collect::<Result<Vec<_>>>()?;
        stages.push(match &mappers[..] {
            [only] => only.clone(),
            several => [&b"{ "[..], &several.join(&b" && "[..]), b"; }"].concat(),
        });
        stages.push(b"LC_ALL=C sort".into());
        let mut arguments = plan.reducer_arguments(index);
        if index + 1 == plan.steps.len() {
            let (common, writing) = (&plan.options.common, &plan.options.writing);
            arguments.extend(common.output.iter().map(|path| Argument::option("-o", path)));
            arguments.extend(writing.parts.iter().map(|path| Argument::option("--parts", path)));
            arguments.extend(
                writing.reducers.map(|count| Argument::option("--reducers", count.to_string())),
            );
        }
        stages.push(command(&step.job.reducer_name(), &arguments, &[])?);
    }
    Stream::stdout()?.write(0, &[stages.join(&b" |\n  "[..]), b"\n".into()].concat())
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

/// The shortest way to start a stage that works from the user's shell.
fn program(stage: &str) -> Result<Vec<OsString>> {
    let ourselves = std::env::current_exe()?;
    let beside = ourselves.with_file_name(stage);
    let (path, subcommand) =
        if beside.is_file() { (beside, None) } else { (ourselves, Some(stage.into())) };
    let name = path.file_name().unwrap_or_default();
    let is_on_path = shell::which(name)
        .is_some_and(|found| found.canonicalize().is_ok_and(|found| found == path));
    Ok([if is_on_path { name.into() } else { path.clone().into() }]
        .into_iter()
        .chain(subcommand)
        .collect())
}
