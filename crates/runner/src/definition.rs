//! What the runner knows of a job, with the job's language and its types hidden.

use std::ffi::OsString;
use std::rc::Rc;

use anyhow::{Context, Result};
use clap::{Arg, ArgMatches, Command};
use engine::destination::Destination;
use engine::input::Input;
use engine::run::{Links, ReducerMode};
use engine::{ExplainedPair, Findings, Report, Settings};
use records::rows::Schema;

use crate::Step;
use crate::explain::Trace;
use crate::options::{self, MapperOptions, ReducerOptions};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Mapper,
    Reducer,
}

impl Role {
    pub const BOTH: [Self; 2] = [Self::Mapper, Self::Reducer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mapper => "mapper",
            Self::Reducer => "reducer",
        }
    }
}

#[derive(Clone)]
pub struct Definition {
    pub name: &'static str,
    pub about: &'static str,
    /// The example in the help of the mapper and the reducer.
    pub example: &'static str,
    /// What the reducer calls its fields, unless it is told otherwise.
    pub columns: Vec<String>,
    /// What a message calls a unit of its input, such as `record`.
    pub record_name: &'static str,
    /// Whether all its work is done in this program, which is fast and does not hang.
    pub is_native: bool,
    pub mapper_args: fn() -> Vec<Arg>,
    pub reducer_args: fn() -> Vec<Arg>,
    /// Puts a pair in plainer words for `--explain`.
    pub reword: fn(&mut ExplainedPair),
    pub job: Rc<dyn ErasedJob>,
    pub local: Option<Rc<dyn LocalForm>>,
}

impl Definition {
    /// Such as `wc-mapper`.
    pub fn stage_name(&self, role: Role) -> String {
        format!("{}-{}", self.name, role.name())
    }

    /// The job and the role that the first of a command's `words` names.
    pub fn of_stage<'a>(jobs: &'a [Self], words: &[OsString]) -> Result<(&'a Self, Role)> {
        let mut stages = jobs.iter().flat_map(|job| Role::BOTH.map(|role| (job, role)));
        let stage = stages.find(|(job, role)| words.first() == Some(&job.stage_name(*role).into()));
        stage.context("the shipped program lacks this step; list it in Program::later_steps")
    }

    /// The options of the mapper or the reducer, apart from those that every job has.
    pub fn args(&self, role: Role) -> Vec<Arg> {
        match role {
            Role::Mapper => (self.mapper_args)(),
            Role::Reducer => (self.reducer_args)(),
        }
    }

    /// The command line of the mapper or the reducer as a process of its own.
    pub fn stage_command(&self, role: Role) -> Command {
        let command = match role {
            Role::Mapper => options::command::<MapperOptions>,
            Role::Reducer => options::command::<ReducerOptions>,
        };
        let about = format!("The {} of {}. {}", role.name(), self.name, self.about);
        command(self.stage_name(role), about, self.args(role), self.example)
    }
}

/// Makes a mapper or a reducer from its options, and puts it to work.
pub trait ErasedJob {
    fn run(&self, stage: &Stage, out: &mut dyn Destination) -> Result<Report>;

    /// A mapper that has none reads lines, and needs its files' names.
    fn outline(&self, _mapper: &ArgMatches) -> Result<Option<Box<dyn Outline>>> {
        Ok(None)
    }

    /// The reducer's [note](engine::Reducer::note).
    fn note(&self, _reducer: &ArgMatches, _findings: &Findings) -> Result<Option<String>> {
        Ok(None)
    }
}

/// One run of a mapper or a reducer by itself.
pub struct Stage<'a> {
    pub work: Work,
    pub options: &'a ArgMatches,
    pub inputs: &'a [Input],
    pub settings: &'a Settings,
}

#[derive(Clone, Copy)]
pub enum Work {
    Map { combine: bool },
    Reduce(ReducerMode),
}

/// What a [mapper](engine::Mapper) says of its input.
pub trait Outline {
    /// The schema by which it reads rows, if it does.
    fn schema(&self) -> Option<&Schema>;

    fn needs_file_names(&self) -> bool;
}

/// Runs a whole step on this machine, more directly than its command lines would.
pub trait LocalForm {
    fn run(&self, turn: Turn, out: &mut dyn Destination) -> Result<Report>;
}

/// A step whose turn has come on this machine, with all that it runs on.
pub struct Turn<'a> {
    pub step: &'a Step,
    /// What each of the step's feeds reads.
    pub inputs: Vec<&'a [Input]>,
    pub settings: Settings,
    pub links: Links<'a>,
    /// Under `--explain`, this takes what each phase produces.
    pub trace: Option<&'a Trace>,
}
