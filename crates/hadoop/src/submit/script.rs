//! A session as a script for a shell, and the hidden subcommands that such a script calls.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use engine::destination::{Destination, Stream};
use engine::{exit, input, shell};

use super::log::{Counters, Log};
use super::output::OutputFolder;
use super::{Order, Spool};
use crate::Hadoop;
use crate::client::{definitions, export_line};

pub const MERGE: &str = "hadoop-merge";
pub const REVIEW: &str = "hadoop-review";
pub const UPLOAD: &str = "hadoop-upload";

pub struct Script {
    /// The command that starts this program.
    ourselves: OsString,
    commands: Vec<Vec<u8>>,
    removals: Vec<Vec<u8>>,
}

impl Script {
    pub fn new(ourselves: OsString) -> Self {
        Self { ourselves, commands: vec![], removals: vec![] }
    }

    pub(super) fn add(&mut self, words: Vec<OsString>) -> Result<()> {
        shell::join(words).map(|command| self.commands.push(command))
    }

    pub(super) fn at_exit(&mut self, words: Vec<OsString>) -> Result<()> {
        shell::join(words).map(|command| self.removals.push([command, b" >&2".into()].concat()))
    }

    pub(super) fn upload(&mut self, hadoop: &Hadoop, paths: &[PathBuf], to: &str) -> Result<()> {
        let mut words = self.call(UPLOAD, &hadoop.properties);
        words.extend(["--".into(), to.into()].into_iter().chain(paths.iter().map(Into::into)));
        self.add(words)
    }

    pub(super) fn submit(
        &mut self,
        job: Vec<OsString>,
        output: &OutputFolder,
        step: &[String],
    ) -> Result<()> {
        let properties = if output.is_staged { &[][..] } else { &output.hadoop.properties };
        let mut review = self.call(REVIEW, properties);
        review.extend((!output.is_staged).then(|| format!("--parts={}", output.path).into()));
        review.extend(step.iter().map(Into::into));
        self.commands.push([shell::join(job)?, shell::join(review)?].join(&b" 2>&1 |\n  "[..]));
        Ok(())
    }

    pub(super) fn fetch(
        &mut self,
        cat: Vec<OsString>,
        order: Order,
        publish: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let mut stages = vec![shell::join(cat)?];
        if order == Order::ByKey {
            stages.push(shell::join(self.call(MERGE, &[]))?);
        }
        publish(&stages.join(&b" | "[..])).map(|command| self.commands.push(command))
    }

    /// A subshell keeps the trap and the settings from the shell that this is pasted into.
    pub(super) fn text(self) -> Result<Vec<u8>> {
        let mut lines = vec![b"(".to_vec(), b"set -o pipefail".into(), export_line().into()];
        if !self.removals.is_empty() {
            let removals = self.removals.join(&b"; "[..]);
            lines.push(shell::join([
                "trap".as_ref(),
                OsStr::from_bytes(&removals),
                "EXIT".as_ref(),
            ])?);
        }
        lines.extend([self.commands.join(&b" &&\n"[..]), b")\n".into()]);
        Ok(lines.join(&b'\n'))
    }

    fn call(&self, subcommand: &str, properties: &[String]) -> Vec<OsString> {
        [self.ourselves.clone(), subcommand.into()]
            .into_iter()
            .chain(definitions(properties))
            .collect()
    }
}

/// Merges the keyed part files on stdin to stdout.
pub fn merge() -> Result<()> {
    let mut stdout = Stream::stdout()?;
    Spool::read([Ok(io::stdin())])?.merge(&mut stdout)?;
    stdout.commit()
}

/// Copies local inputs to a new folder on Hadoop.
#[derive(Parser)]
#[command(name = UPLOAD, no_binary_name = true)]
struct Upload {
    #[arg(short = 'D')]
    properties: Vec<String>,
    folder: String,
    inputs: Vec<PathBuf>,
}

pub fn upload(words: Vec<OsString>) -> Result<()> {
    let Upload { properties, folder, inputs } = Upload::parse_from(words);
    Hadoop::find(&properties)?.upload(&input::list(&inputs)?, &folder)
}

/// Passes a job's log from stdin to stderr, and takes back the job's result unless it is sound.
#[derive(Parser)]
#[command(name = REVIEW, no_binary_name = true)]
struct Review {
    #[arg(short = 'D')]
    properties: Vec<String>,
    #[arg(long)]
    parts: Option<String>,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    step: Vec<OsString>,
}

/// `judge` is given the words that describe the step, and the counters of its job.
pub fn review(
    program: &str,
    words: Vec<OsString>,
    judge: impl FnOnce(&[OsString], &Counters) -> Result<()>,
) -> Result<()> {
    let Review { properties, parts, step } = Review::parse_from(words);
    let hadoop = Hadoop::find(&properties)?;
    let folder =
        parts.map(|path| OutputFolder { hadoop, path, is_staged: false, program: program.into() });
    let mut log = Log::default();
    for line in io::stdin().lock().split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        _ = writeln!(io::stderr(), "{line}");
        log.read(&line);
    }
    log.note_exit();
    let Some(id) = log.id else {
        // Hadoop has refused the job, which fails the script, or else its log has been silenced.
        exit::say(program, "Hadoop's log shows no job, so there is nothing to review");
        return Ok(());
    };
    if !log.has_succeeded {
        ensure!(log.has_ended, "{id} may still be running");
        folder.iter().for_each(|folder| folder.remove_attempts(&id));
        bail!("{id} failed");
    }
    judge(&step, &log.counters).inspect_err(|_| folder.iter().for_each(OutputFolder::remove_result))
}
