//! The subcommands of a program that are not its jobs.

use std::ffi::OsString;

use anyhow::Result;
use clap::Command;
use hadoop::script;

use crate::executor::cluster;
use crate::{Definition, publish, task};

/// A subcommand that users call.
pub struct Tool {
    pub name: &'static str,
    /// For help and completion.
    pub command: fn() -> Command,
    pub run: fn(Vec<OsString>) -> Result<()>,
    /// The job whose mapper and reducer its plans name, if it makes plans.
    pub job: Option<fn() -> Definition>,
}

/// Runs `words` if they name a mapper or reducer of one of `jobs`, or one of the hidden subcommands
/// that printed and submitted commands call.
pub fn run(program: &str, jobs: &[Definition], words: &[OsString]) -> Option<Result<()>> {
    let (name, rest) = words.split_first()?;
    Some(match name.to_str()? {
        publish::COMMAND => publish::run(rest.into()),
        hadoop::task::MAP | hadoop::task::REDUCE => task::run_submitted(jobs, rest),
        script::MERGE => script::merge(),
        script::REVIEW => cluster::review_log(program, jobs, rest.into()),
        script::UPLOAD => script::upload(rest.into()),
        _ => {
            let (definition, role) = Definition::of_stage(jobs, words).ok()?;
            task::run(definition, role, rest.into())
        }
    })
}
