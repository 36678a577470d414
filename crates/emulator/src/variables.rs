//! The environment variables by which a task learns of its job and of itself.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use hadoop::division::FileSplit;
use hadoop::properties::{variable_name, variable_names};
use hadoop::substitution;

use crate::conf::JobConf;

pub type Variables = Vec<(String, OsString)>;

/// Those that every task of a run shares.
pub fn of_job(job: &JobConf, maps: usize, reducers: usize, staging: &Path) -> Variables {
    let inputs = job.inputs.iter().map(|it| uri(it.as_ref()).to_string_lossy().replace(',', "\\,"));
    let usual = [
        ("mapreduce.framework.name", "local"),
        ("mapreduce.job.name", "streamjob"),
        ("mapreduce.map.memory.mb", "-1"),
        ("mapreduce.reduce.memory.mb", "-1"),
        ("mapreduce.task.timeout", "600000"),
    ];
    let mut all: Variables = usual
        .into_iter()
        .chain(job.properties.iter())
        .map(|(name, value)| variable(name, value))
        .collect();
    all.extend([
        variable("mapreduce_job_maps", maps.to_string()),
        variable("mapreduce_job_reduces", reducers.to_string()),
        variable("mapreduce_input_fileinputformat_inputdir", Vec::from_iter(inputs).join(",")),
        variable(
            "mapreduce_output_fileoutputformat_outputdir",
            uri(job.output.as_deref().unwrap_or(staging)),
        ),
    ]);
    all.extend(both("mapreduce.job.id", format!("job_{}", job_number())));
    all.extend(both("mapreduce.task.output.dir", uri(staging)));
    if let Ok(Some(limit)) = job.properties.number::<usize>("stream.jobconf.truncate.limit") {
        for (_, value) in all.iter_mut().filter(|(_, value)| value.len() > limit) {
            *value = String::from_iter(value.to_string_lossy().chars().take(limit)).into();
        }
    }
    all
}

pub fn of_task(number: usize, is_map: bool) -> Variables {
    let id = format!("{}_{}_{number:06}", job_number(), if is_map { 'm' } else { 'r' });
    [
        both("mapreduce.task.attempt.id", format!("attempt_{id}_0")),
        both("mapreduce.task.id", format!("task_{id}")),
        both("mapreduce.task.ismap", is_map.to_string()),
        both("mapreduce.task.partition", number.to_string()),
    ]
    .concat()
}

pub fn of_split(&FileSplit { file, start, end, .. }: &FileSplit) -> Variables {
    [
        both("mapreduce.map.input.file", uri(file.path().map_or(Path::new(""), AsRef::as_ref))),
        both("mapreduce.map.input.start", start.to_string()),
        both("mapreduce.map.input.length", (end - start).to_string()),
    ]
    .concat()
}

/// Replaces the references that only a task can, such as `${mapreduce.task.partition}`.
pub fn expanded(all: &Variables) -> impl Iterator<Item = (&str, OsString)> {
    let property = |name: &str| {
        let (_, value) = all.iter().rfind(|(other, _)| *other == variable_name(name))?;
        value.to_str().map(String::from)
    };
    all.iter().map(move |(name, value)| {
        let expanded = value.to_str().map(|text| substitution::expand(text, property).into());
        (name.as_str(), expanded.unwrap_or_else(|| value.clone()))
    })
}

fn job_number() -> String {
    format!("local{}_0001", std::process::id())
}

fn variable(name: &str, value: impl AsRef<OsStr>) -> (String, OsString) {
    (variable_name(name), value.as_ref().into())
}

/// Hadoop sets some variables under the property's old name as well.
fn both(name: &str, value: impl AsRef<OsStr>) -> Variables {
    variable_names(name).map(|name| (name, value.as_ref().into())).collect()
}

/// Like Hadoop, resolves `..` by name and encodes nothing.
fn uri(path: &Path) -> OsString {
    let resolved = engine::input::absolute(path).unwrap_or_else(|_| path.into());
    ["file:".as_ref(), resolved.as_os_str()].into_iter().collect()
}
