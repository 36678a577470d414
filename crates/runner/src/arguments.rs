//! A step is defined by its mapper's and reducer's command lines. A local run parses the same
//! words that a printed pipeline or a Hadoop task would, so the three cannot drift apart.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, ValueHint};
use engine::exit;

/// One option with its value, or one positional value.
#[derive(Clone)]
pub struct Argument {
    flag: Option<String>,
    pub value: Option<OsString>,
    /// The value is a file that the stage reads, and that a cluster must be sent.
    pub is_file: bool,
}

impl Argument {
    pub fn flag(flag: &str) -> Self {
        Self { flag: Some(flag.into()), value: None, is_file: false }
    }

    pub fn is(&self, flag: &str) -> bool {
        self.flag.as_deref() == Some(flag)
    }

    pub fn option(flag: &str, value: impl AsRef<OsStr>) -> Self {
        Self { value: Some(value.as_ref().into()), ..Self::flag(flag) }
    }

    pub fn file(flag: &str, path: &Path) -> Self {
        Self { is_file: true, ..Self::option(flag, path) }
    }
}

/// The words of a command line. Positional values come last, so files can follow them.
pub fn words<'a>(arguments: impl IntoIterator<Item = &'a Argument>) -> Vec<OsString> {
    let is_dashed = |value: &OsString| value.as_bytes().starts_with(b"-");
    let (mut words, mut positional) = (vec![], vec![]);
    for Argument { flag, value, .. } in arguments {
        match (flag.as_ref().map(OsString::from), value.clone()) {
            (None, value) => positional.extend(value),
            (Some(flag), Some(value)) if is_dashed(&value) => {
                words.push([flag, value].join("=".as_ref()))
            }
            (flag, value) => words.extend(flag.into_iter().chain(value)),
        }
    }
    if positional.iter().any(is_dashed) {
        words.push("--".into());
    }
    [words, positional].concat()
}

pub fn args_of<A: Args>() -> Vec<Arg> {
    A::augment_args(Command::new("")).get_arguments().cloned().collect()
}

/// Those of `args` that the user gave, in the user's order.
pub fn given(args: &[Arg], matches: &ArgMatches) -> Vec<Argument> {
    let mut found = vec![];
    for arg in args {
        let id = arg.get_id().as_str();
        if !matches.ids().any(|it| it == id)
            || matches.value_source(id) != Some(ValueSource::CommandLine)
        {
            continue;
        }
        let long = arg.get_long().map(|long| format!("--{long}"));
        let flag = long.or(arg.get_short().map(|short| format!("-{short}")));
        let is_file = arg.get_value_hint() == ValueHint::FilePath;
        let values = matches.get_raw(id).into_iter().flatten();
        for (index, value) in matches.indices_of(id).into_iter().flatten().zip(values) {
            let value = arg.get_action().takes_values().then(|| value.into());
            found.push((index, Argument { flag: flag.clone(), value, is_file }));
        }
    }
    found.sort_by_key(|(index, _)| *index);
    found.into_iter().map(|(_, argument)| argument).collect()
}

pub fn parse(args: Vec<Arg>, words: Vec<OsString>) -> Result<ArgMatches> {
    let command = Command::new("step").no_binary_name(true).args(args);
    command.try_get_matches_from(words).map_err(|error| exit::usage(error.into()))
}

/// The files that `arguments` name.
pub fn files(arguments: &[Argument]) -> impl Iterator<Item = &Path> {
    arguments.iter().filter(|it| it.is_file).filter_map(|it| Some(it.value.as_ref()?.as_ref()))
}
