//! Prints a plan as a shell pipeline.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use engine::destination::{Destination, Stream};
use engine::exit;
use streaming::shell;

use crate::arguments::{self, Argument};
use crate::{Feed, Plan};

pub fn print(plan: &Plan) -> Result<()> {
    if plan.chart {
        return Err(exit::usage(anyhow!("a pipeline has no stage for --chart")));
    }
    let (common, writing) = (&plan.options.common, &plan.options.writing);
    let target =
        writing.parts.as_ref().or(common.output.as_ref().filter(|path| path.as_os_str() != "-"));
    let draft = target
        .map(|target| target.with_file_name(format!(".tabreduce-{:x}.partial", fastrand::u32(..))));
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
        if let Some(draft) = draft.as_ref().filter(|_| index + 1 == plan.steps.len()) {
            arguments.push(Argument::option(
                if writing.parts.is_some() { "--parts" } else { "-o" },
                draft,
            ));
            arguments.extend(
                writing.reducers.map(|count| Argument::option("--reducers", count.to_string())),
            );
        }
        stages.push(command(&step.job.reducer_name(), &arguments, &[])?);
    }
    let mut script = stages.join(&b" |\n  "[..]);
    // A reducer cannot tell that a mapper failed, so its result is kept only if all succeeded.
    if let Some((draft, target)) = draft.as_deref().zip(target) {
        let publish = shell::join([Path::new("mv"), "--".as_ref(), draft, target])?;
        let discard = shell::join([Path::new("rm"), "-rf".as_ref(), "--".as_ref(), draft])?;
        script = [
            b"(set -o pipefail\n  ",
            &script[..],
            b") &&\n  ",
            &publish,
            b" || { ",
            &discard,
            b"; false; }",
        ]
        .concat();
    }
    Stream::stdout()?.write(0, &[script, b"\n".into()].concat())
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
        [ourselves()?, vec![stage.into()]].concat()
    })
}

pub fn ourselves() -> Result<Vec<OsString>> {
    Ok(vec![shortest_name(std::env::current_exe()?)])
}

/// The bare name, if that starts this very program in the user's shell.
fn shortest_name(path: PathBuf) -> OsString {
    let name = path.file_name().unwrap_or_default();
    let found = shell::which(name).and_then(|found| found.canonicalize().ok());
    if found.as_ref() == Some(&path) { name.into() } else { path.into() }
}
