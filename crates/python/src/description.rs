//! What the driver finds in a job's file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use crate::driver::{Driver, setting, start_failure};

/// What is needed to describe a job.
pub struct Request {
    pub job: PathBuf,
    pub python: PathBuf,
    /// The names of our options, by which the driver tells them from the job's.
    pub own_options: Vec<String>,
    /// The command line, without the job's file.
    pub words: Vec<OsString>,
}

#[derive(Default)]
pub struct Description {
    /// The interpreter itself, which starts sooner than a wrapper script on `PATH` would.
    pub interpreter: PathBuf,
    /// The part of the command line that is for us to parse.
    pub our_words: Vec<OsString>,
    /// The modules and packages beside the job's file.
    pub modules: Vec<PathBuf>,
    /// The plain functions in the file. The remaining fields are for an mrjob class instead.
    pub functions: Vec<String>,
    pub steps: Vec<StepDescription>,
    pub help: String,
    pub inputs: Vec<OsString>,
    /// The job's own options.
    pub arguments: Vec<OsString>,
    /// Those of their values that name a file. These and `files` are `PATH` or `PATH#ALIAS`.
    pub file_arguments: Vec<String>,
    pub files: Vec<String>,
    /// The `NAME=VALUE` properties of all steps.
    pub properties: Vec<String>,
    pub sorts_values: bool,
}

#[derive(Clone, Default)]
pub struct StepDescription {
    pub has_combiner: bool,
    pub has_reducer: bool,
    /// The reducer may depend on getting every key, as one with `reducer_final` does.
    pub sees_all_keys: bool,
    pub properties: Vec<String>,
}

impl Description {
    pub fn ask(driver: &Driver, request: &Request) -> Result<Self> {
        let mut words = vec![setting("role", "describe"), setting("job", &request.job)];
        words.extend(request.own_options.iter().map(|name| setting("option", name)));
        words.push("--".into());
        words.extend_from_slice(&request.words);
        let ended = driver.command(&request.python, &words).stderr(Stdio::inherit()).output();
        let ended = ended.with_context(|| start_failure(&request.python))?;
        driver.judge(&request.python, ended.status)?;
        let mut description = Self::default();
        for fact in ended.stdout.split_str("\0").filter_map(|fact| fact.split_once_str("=")) {
            description.add(fact.0, OsStr::from_bytes(fact.1))?;
        }
        if !description.interpreter.is_file() {
            bail!("{} did not answer as Python would", request.python.display());
        }
        Ok(description)
    }

    fn add(&mut self, name: &[u8], value: &OsStr) -> Result<()> {
        let text =
            || value.to_str().map(String::from).with_context(|| format!("{value:?} is not UTF-8"));
        match (name, self.steps.last_mut()) {
            (b"interpreter", _) => self.interpreter = value.into(),
            (b"our-word", _) => self.our_words.push(value.into()),
            (b"module", _) => self.modules.push(value.into()),
            (b"function", _) => self.functions.push(text()?),
            (b"help", _) => self.help = text()?,
            (b"input", _) => self.inputs.push(value.into()),
            (b"argument", _) => self.arguments.push(value.into()),
            (b"file-argument", _) => self.file_arguments.push(text()?),
            (b"file", _) => self.files.push(text()?),
            (b"sorts-values", _) => self.sorts_values = true,
            (b"property", None) => self.properties.push(text()?),
            // Each later fact is about this step.
            (b"step", _) => self.steps.push(StepDescription::default()),
            (b"property", Some(step)) => step.properties.push(text()?),
            (b"combiner", Some(step)) => step.has_combiner = true,
            (b"reducer", Some(step)) => step.has_reducer = true,
            (b"sees-all-keys", Some(step)) => step.sees_all_keys = true,
            // A start-up file of the user's may have printed something before the driver began.
            _ => (),
        }
        Ok(())
    }
}
