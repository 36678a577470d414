//! A job's properties, which `-D` sets by their old or their new names.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Result};

use super::substitution;

/// The property that lets a job read the folders inside its input folders.
pub const RECURSIVE: &str = "mapreduce.input.fileinputformat.input.dir.recursive";
pub const LEAST_SPLIT: &str = "mapreduce.input.fileinputformat.split.minsize";

/// Hadoop 1's names and today's.
pub const RENAMED: &[(&str, &str)] = &[
    ("dfs.block.size", "dfs.blocksize"),
    ("fs.default.name", "fs.defaultFS"),
    (
        "key.value.separator.in.input.line",
        "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
    ),
    ("map.input.file", "mapreduce.map.input.file"),
    ("map.input.length", "mapreduce.map.input.length"),
    ("map.input.start", "mapreduce.map.input.start"),
    ("map.output.key.field.separator", "mapreduce.map.output.key.field.separator"),
    ("mapred.cache.archives", "mapreduce.job.cache.archives"),
    ("mapred.cache.files", "mapreduce.job.cache.files"),
    ("mapred.input.dir", "mapreduce.input.fileinputformat.inputdir"),
    ("mapred.input.dir.recursive", RECURSIVE),
    ("mapred.input.pathFilter.class", "mapreduce.input.pathFilter.class"),
    ("mapred.job.id", "mapreduce.job.id"),
    ("mapred.job.map.memory.mb", "mapreduce.map.memory.mb"),
    ("mapred.job.name", "mapreduce.job.name"),
    ("mapred.job.queue.name", "mapreduce.job.queuename"),
    ("mapred.job.reduce.memory.mb", "mapreduce.reduce.memory.mb"),
    ("mapred.line.input.format.linespermap", "mapreduce.input.lineinputformat.linespermap"),
    ("mapred.linerecordreader.maxlength", "mapreduce.input.linerecordreader.line.maxlength"),
    ("mapred.map.tasks", "mapreduce.job.maps"),
    ("mapred.max.map.failures.percent", "mapreduce.map.failures.maxpercent"),
    ("mapred.max.reduce.failures.percent", "mapreduce.reduce.failures.maxpercent"),
    ("mapred.min.split.size", LEAST_SPLIT),
    ("mapred.output.compress", "mapreduce.output.fileoutputformat.compress"),
    ("mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"),
    ("mapred.output.dir", "mapreduce.output.fileoutputformat.outputdir"),
    ("mapred.output.key.comparator.class", "mapreduce.job.output.key.comparator.class"),
    ("mapred.output.value.groupfn.class", "mapreduce.job.output.group.comparator.class"),
    ("mapred.reduce.tasks", "mapreduce.job.reduces"),
    ("mapred.skip.map.max.skip.records", "mapreduce.map.skip.maxrecords"),
    ("mapred.skip.reduce.max.skip.groups", "mapreduce.reduce.skip.maxgroups"),
    ("mapred.task.id", "mapreduce.task.attempt.id"),
    ("mapred.task.is.map", "mapreduce.task.ismap"),
    ("mapred.task.partition", "mapreduce.task.partition"),
    ("mapred.task.timeout", "mapreduce.task.timeout"),
    ("mapred.text.key.comparator.options", "mapreduce.partition.keycomparator.options"),
    ("mapred.text.key.partitioner.options", "mapreduce.partition.keypartitioner.options"),
    ("mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"),
    ("mapred.tip.id", "mapreduce.task.id"),
    ("mapred.work.output.dir", "mapreduce.task.output.dir"),
    ("mapreduce.job.counters.limit", "mapreduce.job.counters.max"),
    ("user.name", "mapreduce.job.user.name"),
];

/// Today's name for a property, given either.
pub fn current_name(name: &str) -> &str {
    RENAMED.iter().find(|(old, _)| name == *old).map_or(name, |(_, new)| new)
}

/// The variables that a task may find a property in: that of today's name, and that of any older.
pub fn variable_names(name: &str) -> impl Iterator<Item = String> {
    let old = RENAMED.iter().find(|(_, new)| name == *new).map(|(old, _)| *old);
    [name].into_iter().chain(old).map(variable_name)
}

/// The name under which Hadoop exports a property.
pub fn variable_name(property: &str) -> String {
    property.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

#[derive(Default)]
pub struct Properties(BTreeMap<String, String>);

impl Properties {
    /// Takes `NAME=VALUE` settings, of which a later one overrides an earlier.
    pub fn new(assignments: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut properties = Self::default();
        for assignment in assignments {
            let assignment = assignment.as_ref();
            let (name, value) = assignment
                .split_once('=')
                .with_context(|| format!("the property {assignment:?} is not NAME=VALUE"))?;
            properties.set(name.trim(), value);
        }
        Ok(properties)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let names = RENAMED.iter().find(|(old, new)| name == *old || name == *new);
        let (old, new) = names.copied().unwrap_or((name, name));
        // Tasks see an old name only if the job used it.
        if name == old || self.0.contains_key(old) {
            self.0.insert(old.into(), value.into());
        }
        self.0.insert(new.into(), value.into());
    }

    /// Replaces each `${NAME}` in `text`.
    pub fn expand(&self, text: &str) -> String {
        substitution::expand(text, |name| self.0.get(name).cloned())
    }

    /// These properties, with each `${NAME}` in their values replaced.
    pub fn expanded(&self) -> Self {
        Self(self.0.iter().map(|(name, value)| (name.clone(), self.expand(value))).collect())
    }

    pub fn is_key_only(&self, name: &str) -> bool {
        self.get(name).is_some_and(|format| format.eq_ignore_ascii_case("keyonlytext"))
    }

    /// An empty value is lost on the way to Hadoop's tasks, so it counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn separator(&self, name: &str) -> Vec<u8> {
        self.get(name).unwrap_or("\t").into()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.trim().to_lowercase().parse().ok()
    }

    pub fn number<N: FromStr>(&self, name: &str) -> Result<Option<N>> {
        let parse = |value: &str| {
            value.trim().parse().ok().with_context(|| format!("{name}={value} is not a count"))
        };
        self.get(name).map(parse).transpose()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().filter_map(|name| Some((name.as_str(), self.get(name)?)))
    }
}
