//! One run of the streaming jar, and the settings under which it reads its input exactly once.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::input::RemoteInput;
use crate::properties::{RECURSIVE, current_name};

/// With any other value, which a site's own files might set, a job can lose records and succeed.
const GUARDS: [(&str, &str); 4] = [
    ("stream.non.zero.exit.is.failure", "true"),
    ("mapreduce.map.failures.maxpercent", "0"),
    ("mapreduce.reduce.failures.maxpercent", "0"),
    ("mapreduce.input.linerecordreader.line.maxlength", "2147483647"),
];

/// The starts of other properties that lose records, or change how they are cut or sorted.
const RESERVED: [&str; 11] = [
    "stream.map.",
    "stream.reduce.",
    "stream.num.",
    "stream.io.",
    "stream.joindelay.",
    "stream.minRecWrittenToEnableSkip_",
    "stream.stderr.reporter.prefix",
    "textinputformat.record.delimiter",
    "mapreduce.job.output.key.comparator.class",
    "mapreduce.map.skip.maxrecords",
    "mapreduce.reduce.skip.maxgroups",
];

/// Settings that suit our jobs better than Hadoop's own.
const TUNING: [&str; 2] = [
    // At the default of 4 KiB, a task makes a system call for every few lines.
    "io.file.buffer.size=131072",
    // By default the shuffle fills 70% of a reducer's heap, which leaves no room in the container
    // for the reducer itself.
    "mapreduce.reduce.shuffle.input.buffer.percent=0.2",
];

#[derive(Clone, Default)]
pub struct StreamingJob {
    /// `NAME=VALUE` settings, which the user's own override.
    pub defaults: Vec<String>,
    /// Settings without which the result would be wrong.
    pub requirements: Vec<String>,
    /// Local files, and the names that they get in a task's folder.
    pub files: Vec<(PathBuf, String)>,
    /// The tasks run a compiled program from among the files, which may not suit the nodes.
    pub is_compiled: bool,
    /// Hadoop's paths, each of which may be a glob or a list with commas.
    pub inputs: Vec<String>,
    /// The jar's other options, such as `-mapper` and its command. Any of Hadoop's generic
    /// options, such as `-archives`, must come first.
    pub options: Vec<OsString>,
    /// The same job with a split for each file. It runs if a task fails on one of several packed
    /// files, so that the error has the file's name.
    pub unpacked: Option<Box<StreamingJob>>,
}

impl StreamingJob {
    /// The start of a job that reads all of `inputs`, and stores its reducers' lines as they are.
    pub fn reading(inputs: &[RemoteInput]) -> Self {
        let mut requirements = GUARDS.map(|(name, value)| format!("{name}={value}")).to_vec();
        requirements.push("stream.reduce.output=keyonlytext".into());
        requirements.push(format!("{RECURSIVE}=true"));
        let defaults = TUNING.map(String::from).into();
        Self { inputs: patterns_of(inputs), defaults, requirements, ..Self::default() }
    }

    /// Adds one of the jar's options, such as `-mapper`.
    pub fn option(&mut self, name: &str, value: impl Into<OsString>) {
        self.options.extend([name.into(), value.into()]);
    }
}

/// Whether a `NAME=VALUE` property would spoil a job from [`StreamingJob::reading`].
pub fn is_reserved(property: &str) -> bool {
    let (name, value) = property.split_once('=').unwrap_or((property, ""));
    let name = current_name(name);
    name == "mapreduce.job.reduces" && value.trim().parse() == Ok(0)
        || RESERVED.iter().any(|start| name.starts_with(start))
        || GUARDS.iter().any(|guard| guard.0 == name && guard.1 != value)
}

/// The job's `-input` options. A pattern that two sources share is read once, for both.
fn patterns_of(sources: &[RemoteInput]) -> Vec<String> {
    let mut inputs: Vec<String> = vec![];
    for source in sources {
        let new = source.patterns.iter().filter(|pattern| !inputs.contains(pattern));
        inputs.extend(new.cloned().collect::<Vec<_>>());
    }
    // A task finds the folder that holds all the input from this list, of which it may be told only
    // the start. Among paths that begin alike, the least and the greatest decide that folder.
    let beginning = |input: &str| {
        let len = input.find(|it| it != '.' && it != '/').unwrap_or(input.len());
        (input.contains(":/"), input[..len].to_owned())
    };
    inputs.sort_by_cached_key(|input| (beginning(input), input.clone()));
    let (mut extremes, mut others) = (vec![], vec![]);
    for alike in inputs.chunk_by(|a, b| beginning(a) == beginning(b)) {
        match alike {
            [least, between @ .., greatest] => {
                extremes.extend([least, greatest]);
                others.extend(between);
            }
            _ => extremes.extend(alike),
        }
    }
    extremes.into_iter().chain(others).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(list: &str) -> RemoteInput {
        RemoteInput::unlisted(&[list.into()]).unwrap()
    }

    #[test]
    fn the_inputs_that_decide_the_common_folder_come_first() {
        let inputs = patterns_of(&[source("b/2,/x/1,b/{1,3},c/1,a/1,../d")]);
        assert_eq!(inputs, ["a/1", "c/1", "../d", "/x/1", "b/2", "b/{1,3}"]);
    }

    #[test]
    fn a_path_is_read_twice_only_if_one_source_names_it_twice() {
        assert_eq!(patterns_of(&[source("a,a"), source("a,b")]), ["a", "b", "a"]);
    }

    #[test]
    fn a_guard_may_be_repeated_but_not_changed() {
        assert!(!is_reserved("stream.non.zero.exit.is.failure=true"));
        assert!(is_reserved("stream.non.zero.exit.is.failure=false"));
        assert!(is_reserved("mapred.reduce.tasks=00") && !is_reserved("mapred.reduce.tasks=01"));
    }
}
