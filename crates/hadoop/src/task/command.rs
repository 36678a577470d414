//! The commands of this program's tasks, which the submitter writes and a task reads.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Context, Result};

use crate::encoding::{decode_word, encode_word};
use crate::input::RemoteInput;
use crate::{StreamingJob, Uri};

pub const MAP: &str = "hadoop-map";
pub const REDUCE: &str = "hadoop-reduce";

/// These markers are never the encoding of a word.
const BUNDLED: &str = "@bundled";
const UNDIVIDED: &str = "@undivided";
const OFFSETS: &str = "@offsets";
const PACKED: &str = "@packed";
const HEAD: &str = "@head";
const INPUT: &str = "@input";
const RELATIVE: &str = "@relative";
const AND: &str = "@and";

/// How Hadoop hands a split to a mapper.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum SplitFraming {
    #[default]
    Lines,
    /// Each line starts with its offset, so that a file with a byte order mark can be refused.
    Offsets,
    /// The lines of several files come one after another, with their offsets.
    Packed,
}

/// One mapper's or reducer's command line.
#[derive(Default)]
pub struct Branch {
    /// The numbers of the job's inputs that it reads, if there are other branches.
    pub inputs: Vec<usize>,
    /// The user named those inputs by relative paths.
    pub is_relative: bool,
    /// The stage's name, and then its arguments.
    pub words: Vec<OsString>,
}

impl Branch {
    pub fn new(words: Vec<OsString>) -> Self {
        Self { words, ..Self::default() }
    }

    /// A mapper that reads the input of this `number` among all those of `job`.
    pub fn reading(
        words: Vec<OsString>,
        number: usize,
        all: &[RemoteInput],
        job: &StreamingJob,
    ) -> Self {
        let patterns = &all[number].patterns;
        let numbers = (0..job.inputs.len()).filter(|_| all.len() > 1);
        Self {
            inputs: numbers.filter(|&it| patterns.contains(&job.inputs[it])).collect(),
            is_relative: patterns.iter().all(|it| Uri::new(it).is_relative()),
            words,
        }
    }
}

/// The default, with one branch, is what a mapper or reducer that was started by hand may assume.
#[derive(Default)]
pub struct TaskCommand {
    pub branches: Vec<Branch>,
    /// The lines go through the shuffle in [bundles](super::bundle).
    pub is_bundled: bool,
    /// The end of a file's path, and the first lines of that file.
    pub heads: Vec<(String, Vec<u8>)>,
    /// No file is divided among splits.
    pub is_undivided: bool,
    pub framing: SplitFraming,
}

impl TaskCommand {
    /// Makes this the mapper of `job`, whose tasks find this program under the name `program`.
    pub fn set_as_mapper(&self, program: &str, job: &mut StreamingJob) {
        if self.is_bundled {
            job.requirements.extend(super::bundle::PROPERTIES.map(String::from));
        }
        job.option("-mapper", format!("{program} {MAP} {}", self.words().join(" ")));
    }

    pub fn set_as_reducer(&self, program: &str, job: &mut StreamingJob) {
        job.option("-reducer", format!("{program} {REDUCE} {}", self.words().join(" ")));
    }

    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::from_iter(self.is_bundled.then(|| BUNDLED.to_owned()));
        words.extend(self.is_undivided.then(|| UNDIVIDED.into()));
        match self.framing {
            SplitFraming::Lines => (),
            SplitFraming::Offsets => words.push(OFFSETS.into()),
            SplitFraming::Packed => words.push(PACKED.into()),
        }
        for (path, head) in &self.heads {
            words.extend([HEAD.into(), encode_word(path), encode_word(OsStr::from_bytes(head))]);
        }
        for (number, branch) in self.branches.iter().enumerate() {
            words.extend((number > 0).then(|| AND.into()));
            words.extend(branch.inputs.iter().flat_map(|input| [INPUT.into(), input.to_string()]));
            words.extend(branch.is_relative.then(|| RELATIVE.into()));
            words.extend(branch.words.iter().map(encode_word));
        }
        words
    }

    pub fn parse(words: &[OsString]) -> Result<Self> {
        let mut task = Self::default();
        for words in words.split(|word| word == AND) {
            let mut branch = Branch::default();
            let mut words = words.iter();
            while let Some(word) = words.next() {
                let mut next = || {
                    let word = words.next().context("a task's command is cut short");
                    word.map(|word| decode_word(word))
                };
                match word.to_str() {
                    Some(BUNDLED) => task.is_bundled = true,
                    Some(UNDIVIDED) => task.is_undivided = true,
                    Some(OFFSETS) => task.framing = SplitFraming::Offsets,
                    Some(PACKED) => task.framing = SplitFraming::Packed,
                    Some(HEAD) => {
                        task.heads.push((next()?.to_string_lossy().into(), next()?.into_vec()))
                    }
                    Some(INPUT) => branch.inputs.push(next()?.to_string_lossy().parse()?),
                    Some(RELATIVE) => branch.is_relative = true,
                    _ => branch.words.push(decode_word(word)),
                }
            }
            task.branches.push(branch);
        }
        Ok(task)
    }
}
