//! The properties that only a real Hadoop can heed.

use anyhow::{Result, ensure};
use hadoop::properties::{Properties, current_name};

/// Properties that change the result in ways we lack, each with the values that do not.
const LACKING: &[(&str, &[&str])] = &[
    ("aggregate.max.num.unique.values", &[]),
    ("fs.defaultFS", &["local", "file:/", "file:///"]),
    ("mapred.combiner.class", &[]),
    ("mapred.mapper.class", &[]),
    ("mapred.reducer.class", &[]),
    ("mapreduce.fileoutputcommitter.marksuccessfuljobs", &["true"]),
    ("mapreduce.input.fileinputformat.inputdir", &[]),
    ("mapreduce.input.pathFilter.class", &[]),
    ("mapreduce.job.cache.archives", &[]),
    ("mapreduce.job.cache.files", &[]),
    ("mapreduce.job.combine.class", &[]),
    ("mapreduce.job.combiner.group.comparator.class", &[]),
    ("mapreduce.job.inputformat.class", &[]),
    ("mapreduce.job.map.class", &[]),
    ("mapreduce.job.output.group.comparator.class", &[]),
    ("mapreduce.job.outputformat.class", &[]),
    ("mapreduce.job.partitioner.class", &[]),
    ("mapreduce.job.reduce.class", &[]),
    ("mapreduce.map.skip.maxrecords", &["0"]),
    ("mapreduce.reduce.skip.maxgroups", &["0"]),
    ("stream.addenvironment", &[]),
    ("stream.io.identifier.resolver.class", &[]),
    ("stream.map.input", &["text"]),
    ("stream.map.output", &["text", "keyonlytext"]),
    ("stream.reduce.input", &["text", "keyonlytext"]),
    ("stream.reduce.output", &["text", "keyonlytext"]),
];

pub fn check_supported(properties: &Properties) -> Result<()> {
    for (name, value) in properties.iter() {
        let is_lacking = |(lacking, harmless): &(&str, &[&str])| {
            *lacking == current_name(name)
                && !harmless.iter().any(|it| it.eq_ignore_ascii_case(value))
        };
        ensure!(!LACKING.iter().any(is_lacking), "{name}={value} is not supported");
    }
    Ok(())
}
