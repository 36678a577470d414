//! The command line, which holds both our options and the job's own.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::builder::Resettable;
use clap::{Arg, Args, Command, FromArgMatches, ValueHint};
use engine::exit::usage;
use runner::options::RunOptions;

use crate::description::{Description, Request};

const ABOUT: &str = "Run a Python job: plain functions or an mrjob class";
const EXAMPLE: &str = r"echo 'def mapper(_, line): yield len(line), 1' >sizes.py; echo 'def reducer(size, ones): yield size, sum(ones)' >>sizes.py; echo abc | tabreduce run sizes.py";
const DEFAULT_PYTHON: &str = "python3";

#[derive(Args)]
pub struct Options {
    /// A Python file; any options of its own come after it
    #[arg(value_name = "JOB", value_hint = ValueHint::FilePath)]
    pub job: PathBuf,
    /// The function to map with [default: mapper]
    #[arg(long, value_name = "NAME")]
    pub mapper: Option<String>,
    /// The function to reduce with [default: reducer]
    #[arg(long, value_name = "NAME")]
    pub reducer: Option<String>,
    /// The function to combine with [default: combiner, if it exists and neither other is named]
    #[arg(long, value_name = "NAME")]
    pub combiner: Option<String>,
    /// Put files or folders in the tasks' folder; the modules beside the job need no mention
    #[arg(long, value_name = "A,B#ALIAS", value_delimiter = ',', value_hint = ValueHint::AnyPath)]
    pub files: Vec<String>,
    /// Python 3.8 or later, here and on a cluster's nodes
    #[arg(long, value_name = "PATH", default_value = DEFAULT_PYTHON, value_hint = ValueHint::CommandName)]
    pub python: PathBuf,
    /// Rerun the job in the ways that a cluster may, and fail if the answer changes
    #[arg(long, conflicts_with_all = ["explain", "hadoop", "dry_run", "output", "parts"])]
    pub check: bool,
    /// Hide counters, status lines and whatever the tasks print
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub run: RunOptions,
}

pub fn command() -> Command {
    let works_locally = |arg: Arg| arg.requires(Resettable::Reset);
    runner::options::command::<Options>("run".into(), ABOUT.into(), vec![], EXAMPLE)
        .mut_arg("properties", |arg| works_locally(arg).long("jobconf"))
        .mut_arg("whole_files", |arg| works_locally(arg).help("Never divide a file among mappers"))
        .mut_arg("parts", |arg| arg.alias("output-dir"))
        .mut_arg("output", |arg| {
            arg.help("Write the result to a file, compressed if its name says so")
        })
        .mut_arg("skip_bad", |arg| arg.help("Count and skip the lines on which the mapper fails"))
        .mut_arg("reducers", |arg| {
            arg.help("How many reducers each step has [default: as suits it; 1 with --parts]")
        })
        .mut_arg("to", |arg| arg.hide(true))
        .mut_arg("column_names", |arg| arg.hide(true))
}

/// Finds the job's file and the interpreter, before anything is known of the job's own options.
pub fn find_job(mut words: Vec<OsString>) -> Result<Request> {
    let own_options = own_options();
    let mut python = PathBuf::from(DEFAULT_PYTHON);
    let mut job = None;
    let mut rest = words.iter().enumerate();
    while let Some((index, word)) = rest.next() {
        let text = word.to_string_lossy();
        if own_options.contains(&format!("{text}=")) {
            let value = rest.next().filter(|_| text == "--python");
            python = value.map_or(python, |(_, path)| path.into());
        } else if let Some(path) = text.strip_prefix("--python=") {
            python = path.into();
        } else if !text.starts_with('-') {
            job = job.or(Some(index));
        }
    }
    let Some(job) = job.map(|index| PathBuf::from(words.remove(index))) else {
        // This prints the help, or says what is missing.
        command().bin_name("tabreduce run").get_matches_from(words);
        return Err(usage(anyhow!("name the job's file")));
    };
    let found = job.canonicalize().with_context(|| job.display().to_string());
    Ok(Request { job: found.map_err(usage)?, python, own_options, words })
}

/// The name of each of our options, followed by `=` if it takes a value.
fn own_options() -> Vec<String> {
    let mut command = command();
    command.build();
    let names = |arg: &Arg| {
        let end = if arg.get_action().takes_values() { "=" } else { "" };
        let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
        let short = arg.get_short().map(|letter| format!("-{letter}{end}"));
        Vec::from_iter(longs.map(|long| format!("--{long}{end}")).chain(short))
    };
    command.get_arguments().flat_map(names).collect()
}

impl Options {
    pub fn parse(request: &Request, description: &Description) -> Result<Self, clap::Error> {
        let mut command = command().bin_name("tabreduce run");
        if !description.help.is_empty() {
            command = command.after_help(description.help.clone());
        }
        let words = [request.job.clone().into()].into_iter().chain(description.our_words.clone());
        let inputs = description.inputs.iter().map(|_| "--".into()).take(1);
        let words = words.chain(inputs).chain(description.inputs.clone());
        Self::from_arg_matches(&command.try_get_matches_from(words)?)
    }
}
