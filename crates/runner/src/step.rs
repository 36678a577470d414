//! One step of a plan: a job, its inputs, the options of its mappers and its reducer, and its shuffle.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::Result;
use clap::ArgMatches;
use engine::input::Input;
use hadoop::Order;
use hadoop::input::RemoteInput;

use crate::arguments::{self, Argument};
use crate::presentation::Presentation;
use crate::{Definition, Outline, Role};

/// Some inputs, and the options of the mapper that reads them.
#[derive(Clone, Default)]
pub struct Feed {
    /// Empty for stdin and, in any step but the first, for the result of the step before.
    pub paths: Vec<PathBuf>,
    pub arguments: Vec<Argument>,
    /// The files that `paths` stand for, once they are listed. Never set for Hadoop's paths.
    pub inputs: Option<Vec<Input>>,
    /// The same for Hadoop's paths.
    pub(crate) remote: OnceCell<RemoteInput>,
}

impl Feed {
    pub fn new(paths: Vec<PathBuf>, arguments: Vec<Argument>) -> Self {
        Self { paths, arguments, ..Self::default() }
    }

    /// Gives the mapper one more option.
    pub fn option(&mut self, flag: &str, value: impl AsRef<OsStr>) {
        self.arguments.push(Argument::option(flag, value));
    }

    /// Whether it reads standard input, which can be read only once.
    pub fn reads_stdin(&self) -> bool {
        let is_stdin = |path: &PathBuf| {
            ["-", "/dev/stdin", "/dev/fd/0"].iter().any(|name| path.as_os_str() == *name)
        };
        self.paths.is_empty() || self.paths.iter().any(is_stdin)
    }

    /// Takes an option away from the mapper, and returns how many values it had.
    pub fn remove(&mut self, flag: &str) -> usize {
        self.arguments.extract_if(.., |argument| argument.is(flag)).count()
    }

    pub(crate) fn inputs(&self) -> &[Input] {
        self.inputs.as_deref().unwrap_or_default()
    }
}

/// How the mappers' lines reach the reducers.
#[derive(Clone, Copy, PartialEq)]
pub enum Shuffle {
    /// There is no reducer, so the mappers' lines are the result.
    None,
    /// The lines of one key must meet. The reducer sorts them itself, and mappers can combine them.
    Unsorted,
    /// The first field chooses the reducer, which must get its lines in the order of two fields.
    ByTwoFields,
    /// The same in the order of whole lines.
    ByLine,
    /// The step's own properties say how lines are cut, sorted and partitioned.
    Custom,
}

impl Shuffle {
    /// The properties by which a streaming job shuffles so.
    pub fn properties(self) -> Vec<String> {
        const BY_FIRST_FIELD: [&str; 2] = [
            "mapred.partitioner.class=org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
            "mapreduce.partition.keypartitioner.options=-k1,1",
        ];
        let properties: [&[&str]; 2] = match self {
            Self::None => [&[], &["mapreduce.job.reduces=0", "stream.map.output=keyonlytext"]],
            Self::Unsorted | Self::Custom => [&[], &[]],
            Self::ByTwoFields => [&BY_FIRST_FIELD, &["stream.num.map.output.key.fields=2"]],
            // The second keeps Hadoop from adding a tab to a line that is all key.
            Self::ByLine => [
                &BY_FIRST_FIELD,
                &["stream.num.map.output.key.fields=2147483647", "stream.reduce.input=keyonlytext"],
            ],
        };
        properties.concat().into_iter().map(String::from).collect()
    }
}

/// One map, shuffle and reduce. The files that its arguments name are shipped to a cluster.
pub struct Step {
    pub definition: Definition,
    /// What a cluster lists it as.
    pub title: String,
    pub feeds: Vec<Feed>,
    pub shuffle: Shuffle,
    pub reducer_arguments: Vec<Argument>,
    /// How many reducers there must be. Otherwise an executor chooses.
    pub reducers: Option<usize>,
    /// How the part files of several tasks make one result.
    pub order: Order,
    /// The job's own `NAME=VALUE` properties, which its tasks find in their environment.
    pub properties: Vec<String>,
    pub presentation: Presentation,
    /// The next step only picks or orders its lines, which start with users' text.
    pub next_step_rearranges: bool,
}

impl Step {
    /// A step with one feed, and no options yet.
    pub fn new(definition: Definition) -> Self {
        Self {
            title: definition.name.into(),
            definition,
            feeds: vec![Feed::default()],
            shuffle: Shuffle::Unsorted,
            reducer_arguments: vec![],
            reducers: None,
            order: Order::ByKey,
            properties: vec![],
            presentation: Presentation::Bare,
            next_step_rearranges: false,
        }
    }

    /// A step that a process puts together from the command lines that it has been given.
    pub(crate) fn without_stages(definition: &Definition) -> Self {
        Self { feeds: vec![], shuffle: Shuffle::None, ..Self::new(definition.clone()) }
    }

    pub(crate) fn add_stage(&mut self, role: Role, matches: &ArgMatches) {
        let arguments = arguments::given(&self.definition.args(role), matches);
        match role {
            Role::Mapper => self.feeds.push(Feed::new(vec![], arguments)),
            Role::Reducer => {
                (self.shuffle, self.reducer_arguments) = (Shuffle::Unsorted, arguments)
            }
        }
    }

    /// Gives the reducer one more option.
    pub fn reducer_option(&mut self, flag: &str, value: impl AsRef<OsStr>) {
        self.reducer_arguments.push(Argument::option(flag, value));
    }

    /// How many reducers there are, if `suitable` would do for a step that does not mind.
    pub fn reducers_or(&self, suitable: usize) -> usize {
        if self.shuffle == Shuffle::None { 0 } else { self.reducers.unwrap_or(suitable) }
    }

    /// The step's own properties, and then those of its shuffle.
    pub fn all_properties(&self) -> Vec<String> {
        [self.properties.clone(), self.shuffle.properties()].concat()
    }

    pub fn mapper_matches(&self, feed: &Feed) -> Result<ArgMatches> {
        arguments::parse(self.definition.args(Role::Mapper), arguments::words(&feed.arguments))
    }

    pub fn reducer_matches(&self) -> Result<ArgMatches> {
        let words = arguments::words(&self.reducer_arguments);
        arguments::parse(self.definition.args(Role::Reducer), words)
    }

    pub fn outline(&self, feed: &Feed) -> Result<Option<Box<dyn Outline>>> {
        self.definition.job.outline(&self.mapper_matches(feed)?)
    }

    /// What the reducer has to say of its `findings`, if there is a reducer.
    pub(crate) fn note(&self, findings: &engine::Findings) -> Result<Option<String>> {
        if self.shuffle == Shuffle::None {
            return Ok(None);
        }
        self.definition.job.note(&self.reducer_matches()?, findings)
    }
}
