//! `run-mapper` and `run-reducer`: a step of a Python job, in a pipeline or on Hadoop.
//!
//! Each unpacks the driver, gives the shipped files their names, and feeds the driver its input.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::thread;

use anyhow::{Context, Result};
use clap::{Args, FromArgMatches, ValueHint};
use emulator::{Shipped, folder_with};
use engine::destination::{self, Destination};
use engine::input::Input;
use engine::{Report, Settings, workers};
use runner::arguments::args_of;
use runner::{Definition, ErasedJob, Role, Stage, Work};

use crate::driver::{Driver, setting, start_failure};
use crate::splits::Reading;

pub fn definition() -> Definition {
    Definition {
        name: "run",
        about: "Only the commands that tabreduce run writes should call it",
        example: "",
        columns: vec![],
        record_name: "line",
        is_native: false,
        mapper_args: args_of::<Options>,
        reducer_args: args_of::<Options>,
        reword: |_| (),
        job: Rc::new(Python),
        local: None,
    }
}

#[derive(Args)]
pub struct Options {
    #[arg(long)]
    python: PathBuf,
    /// The step's number, from 0
    #[arg(long, default_value_t = 0)]
    step: usize,
    /// A file for the task's folder
    #[arg(long = "file", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// The name that the file has there
    #[arg(long = "as")]
    names: Vec<OsString>,
    /// One of the driver's settings
    #[arg(long = "set")]
    settings: Vec<OsString>,
    /// One of the job's own arguments
    #[arg(long = "pass")]
    arguments: Vec<OsString>,
}

impl Options {
    pub fn shipped(&self) -> Result<Vec<Shipped>> {
        let ship = |(path, name): (&PathBuf, &OsString)| {
            Shipped::named(path, name.clone()).with_context(|| path.display().to_string())
        };
        self.files.iter().zip(&self.names).map(ship).collect()
    }

    /// The driver's command line. Its settings end with `more`, which override the others.
    pub fn driver_words(
        &self,
        role: Role,
        settings: &Settings,
        more: &[OsString],
    ) -> Vec<OsString> {
        let mut words = vec![setting("role", role.name()), setting("step", self.step.to_string())];
        words.extend(settings.skip_bad.then(|| "skip-bad".into()));
        words.extend(settings.style.keyed.then(|| "keyed".into()));
        [&words, &self.settings, more, &["--".into()], &self.arguments].concat()
    }

    pub fn reading<'a>(&self, settings: &'a Settings) -> Reading<'a> {
        Reading { settings, is_verbatim: self.step > 0 }
    }
}

struct Python;

impl ErasedJob for Python {
    fn run(&self, stage: &Stage, out: &mut dyn Destination) -> Result<Report> {
        let &Stage { work, options, inputs, settings } = stage;
        let options = Options::from_arg_matches(options)?;
        let role = if matches!(work, Work::Map { .. }) { Role::Mapper } else { Role::Reducer };
        let driver = Driver::unpack()?;
        let folder = folder_with(&options.shipped()?, &driver.scratch)?;
        let mut python =
            driver.command(&options.python, &options.driver_words(role, settings, &[]));
        python
            .current_dir(&folder)
            .env("PWD", &folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut python = python.spawn().with_context(|| start_failure(&options.python))?;
        let (mut stdin, stdout) =
            python.stdin.take().zip(python.stdout.take()).context("a pipe")?;
        thread::scope(|scope| {
            let copier =
                thread::Builder::new().spawn_scoped(scope, || destination::copy(stdout, 0, out));
            let fed = feed(role, inputs, options.reading(settings), &mut stdin);
            // A driver whose input was cut short must not go on to print a result.
            if fed.as_ref().is_err_and(|error| !is_broken_pipe(error)) {
                python.kill()?;
                python.wait()?;
                return fed;
            }
            drop(stdin);
            let status = python.wait()?;
            workers::join(copier?)?;
            driver.judge(&options.python, status)
        })?;
        driver.take_report()
    }
}

fn feed(role: Role, inputs: &[Input], reading: Reading, driver: &mut dyn Write) -> Result<()> {
    if role == Role::Reducer {
        return inputs
            .iter()
            .try_for_each(|it| Ok(io::copy(&mut it.open(None)?, driver).map(drop)?));
    }
    let mut inputs: Vec<_> = inputs.iter().collect();
    inputs.sort_by_key(|input| &input.id);
    inputs.into_iter().try_for_each(|input| reading.write_whole(input, driver))
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
}
