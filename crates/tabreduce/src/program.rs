//! A command-line program: which job, and which way to run it.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use clap::Command;
use engine::exit;
use runner::{Definition, Role, Tool, options, subcommands};

use crate::Job;

/// A program of several jobs: `PROGRAM JOB`, `PROGRAM JOB-mapper` and `PROGRAM JOB-reducer`.
#[derive(Default)]
pub struct Program {
    pub name: &'static str,
    pub about: &'static str,
    pub example: &'static str,
    pub jobs: Vec<Job>,
    /// Jobs that only ever run as a later step of another.
    pub later_steps: Vec<Job>,
    pub tools: Vec<Tool>,
}

impl Job {
    /// The `main` of a program with this one job: `PROGRAM INPUT...`, `PROGRAM mapper` and
    /// `PROGRAM reducer`.
    pub fn main(self) -> ExitCode {
        Program { name: self.definition.name, jobs: vec![self], ..Program::default() }.main()
    }
}

impl Program {
    pub fn main(&self) -> ExitCode {
        exit::main(self.name, || self.run(std::env::args_os().skip(1).collect()))
    }

    /// The description of the program's own command line.
    pub fn command(&self) -> Command {
        let jobs = self.jobs.iter().map(Job::command);
        options::command::<()>(self.name.into(), self.about.into(), vec![], self.example)
            .subcommands(jobs.chain(self.tools.iter().map(|tool| (tool.command)())))
            .subcommand_required(true)
            .arg_required_else_help(true)
    }

    /// The descriptions of every mapper's and reducer's command line.
    pub fn stage_commands(&self) -> impl Iterator<Item = Command> {
        let commands = |job: &Job| Role::BOTH.map(|role| job.definition.stage_command(role));
        self.all_jobs().flat_map(commands)
    }

    fn all_jobs(&self) -> impl Iterator<Item = &Job> {
        let chained = self.jobs.iter().flat_map(|job| &job.later_steps);
        self.jobs.iter().chain(chained).chain(&self.later_steps)
    }

    /// Every job whose mapper and reducer this program can be.
    fn definitions(&self) -> Vec<Definition> {
        let of_tools = self.tools.iter().filter_map(|tool| Some(tool.job?()));
        self.all_jobs().map(|job| job.definition.clone()).chain(of_tools).collect()
    }

    /// Runs one command line, given without the program's name.
    pub fn run(&self, words: Vec<OsString>) -> Result<()> {
        // Describing every job to clap would double a short run's time, so go by the first word.
        let (first, rest) = match words.split_first() {
            Some((first, rest)) => (first.to_string_lossy(), rest.to_vec()),
            None => ("".into(), vec![]),
        };
        let only = self
            .jobs
            .first()
            .filter(|job| self.jobs.len() == 1 && job.definition.name == self.name);
        let role = Role::BOTH.into_iter().find(|role| first == role.name());
        let named = self.jobs.iter().find(|job| only.is_none() && job.definition.name == first);
        if let Some(job) = named {
            self.run_job(job, &format!("{} {}", self.name, job.definition.name), rest)
        } else if let Some(tool) = self.tools.iter().find(|tool| tool.name == first) {
            (tool.run)(rest)
        } else if let Some((job, role)) = only.zip(role) {
            runner::task::run(&job.definition, role, rest)
        } else if let Some(outcome) = subcommands::run(self.name, &self.definitions(), &words) {
            outcome
        } else if let Some(job) = only {
            self.run_job(job, self.name, words)
        } else {
            let mut command = self.command();
            _ = command.try_get_matches_from_mut(words).map_err(|error| error.exit());
            command.error(clap::error::ErrorKind::InvalidSubcommand, "name a job first").exit()
        }
    }

    fn run_job(&self, job: &Job, called: &str, words: Vec<OsString>) -> Result<()> {
        let matches = job.command().bin_name(called).get_matches_from(words);
        job.plan_for(self.name, &matches, io::stdout().is_terminal())?.run()
    }
}
