//! This program as a Hadoop task: the commands that the submitter writes and the task reads.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Context, Result, bail, ensure};
use engine::input::Input;
use engine::task::{self, Split};
use streaming::cluster::encoding::{decode_word, encode_word};

use crate::{Job, Program, stage};

pub const MAP: &str = "hadoop-map";
pub const REDUCE: &str = "hadoop-reduce";

/// These markers are never the encoding of a word.
const WHOLE: &str = "@whole";
const HEAD: &str = "@head";
const INPUT: &str = "@input";
const AND: &str = "@and";

/// One mapper's command line.
#[derive(Default)]
pub struct Branch {
    /// The numbers of the job's inputs that it reads; none means all.
    pub inputs: Vec<usize>,
    pub words: Vec<OsString>,
}

#[derive(Default)]
pub struct MapTask {
    pub branches: Vec<Branch>,
    /// The end of a file's path, and the first lines of that file.
    pub heads: Vec<(String, Vec<u8>)>,
    pub is_whole: bool,
}

impl MapTask {
    pub fn command(&self) -> String {
        let mut words = vec![MAP.to_owned()];
        words.extend(self.is_whole.then(|| WHOLE.into()));
        for (path, head) in &self.heads {
            words.extend([HEAD.into(), encode_word(path), encode_word(OsStr::from_bytes(head))]);
        }
        for (number, branch) in self.branches.iter().enumerate() {
            words.extend((number > 0).then(|| AND.into()));
            words.extend(branch.inputs.iter().flat_map(|input| [INPUT.into(), input.to_string()]));
            words.extend(branch.words.iter().map(encode_word));
        }
        words.join(" ")
    }

    pub fn parse(words: &[OsString]) -> Result<Self> {
        let mut task = Self::default();
        for words in words.split(|word| word == AND) {
            let (mut words, mut branch) = (words.iter(), Branch::default());
            while let Some(word) = words.next() {
                let mut next = || {
                    words
                        .next()
                        .map(|word| decode_word(word))
                        .context("a task's command is cut short")
                };
                match word.to_str() {
                    Some(WHOLE) => task.is_whole = true,
                    Some(HEAD) => {
                        task.heads.push((next()?.to_string_lossy().into(), next()?.into_vec()))
                    }
                    Some(INPUT) => branch.inputs.push(next()?.to_string_lossy().parse()?),
                    _ => branch.words.push(decode_word(word)),
                }
            }
            task.branches.push(branch);
        }
        Ok(task)
    }
}

pub fn reduce_command(words: Vec<OsString>) -> String {
    [REDUCE.into()].into_iter().chain(words.iter().map(encode_word)).collect::<Vec<_>>().join(" ")
}

pub fn map(program: &Program, words: &[OsString]) -> Result<()> {
    let MapTask { mut branches, heads, is_whole } = MapTask::parse(words)?;
    let split = Split::current().context("this command is for Hadoop's map tasks")?;
    if branches.len() > 1 {
        let holds = |input: &String| std::path::Path::new(&split.file).starts_with(input);
        let holders: Vec<_> = task::inputs()
            .iter()
            .enumerate()
            .filter(|(_, input)| holds(input))
            .map(|(number, _)| number)
            .collect();
        let [holder] = holders[..] else {
            bail!("{} must lie in exactly one input, or the inputs be spelled alike", split.file)
        };
        branches.retain(|branch| branch.inputs.contains(&holder));
        ensure!(!branches.is_empty(), "{} belongs to no input", split.file);
    }
    let head = heads.into_iter().find(|(path, _)| split.file.ends_with(path)).map(|(_, head)| head);
    let mut stdin = Input::stdin().of_split(Split { head, is_whole, ..split });
    if branches.len() > 1 {
        stdin = stdin.rereadable()?;
    }
    for Branch { words, .. } in branches {
        stage::mapper_of(
            job_of(program, &words, Job::mapper_name)?,
            words[1..].to_vec(),
            stdin.clone(),
        )?;
    }
    Ok(())
}

pub fn reduce(program: &Program, words: &[OsString]) -> Result<()> {
    let words: Vec<_> = words.iter().map(|word| decode_word(word)).collect();
    stage::reducer(job_of(program, &words, Job::reducer_name)?, words[1..].to_vec())
}

fn job_of<'a>(
    program: &'a Program,
    words: &[OsString],
    name: fn(&Job) -> String,
) -> Result<&'a Job> {
    let is_named = |job: &&Job| words.first().is_some_and(|word| *word == *name(job));
    program
        .all_jobs()
        .find(is_named)
        .context("the shipped program lacks this step; list it in Program::later_steps")
}
