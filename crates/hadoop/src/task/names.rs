//! The names by which a local run would know a task's file.

use anyhow::{Result, ensure};

use super::{number, property};
use crate::Uri;

/// A property that a submitter sets, and its value. It reaches the task as the file's name does,
/// through the JVM's charset, so it shows whether that charset spoils names.
pub const NAME_PROBE: [&str; 2] = ["tabreduce.name.probe", "é語"];

/// Fails if this task's JVM may have changed the name of its file.
pub fn check() -> Result<()> {
    ensure!(
        property(NAME_PROBE[0]).is_none_or(|probe| probe == NAME_PROBE[1]),
        "the task's JVM spoils the names of files that are not ASCII, and this job needs them; \
         put -Dfile.encoding=UTF-8 in mapreduce.map.java.opts"
    );
    Ok(())
}

/// The file's path below the folder that holds all the job's input.
pub fn id(file: &str) -> String {
    path_below(file, &inputs())
}

/// The file's path without the folders that it shares with the job's working folder.
pub fn from_working_folder(file: &str) -> String {
    path_below(file, &Vec::from_iter(property("mapreduce.job.working.dir")))
}

/// The path of `file` below the deepest folder that it shares with all of `patterns`.
fn path_below(file: &str, patterns: &[String]) -> String {
    let uri = Uri::new(file);
    let names = uri.levels();
    let mut shared = names.len().saturating_sub(1);
    for pattern in patterns.iter().map(|pattern| Uri::new(pattern)) {
        if !pattern.shares_file_system(&uri) {
            return file.into();
        }
        let levels =
            pattern.levels().into_iter().map(|level| unescape(&level.replace("{\\,}", ",")));
        shared = shared.min(levels.zip(&names).take_while(|(level, name)| level == *name).count());
    }
    names[shared..].join("/")
}

/// The job's input paths or patterns, in full and in order. A very long list loses its end.
pub fn inputs() -> Vec<String> {
    let list = property("mapreduce.input.fileinputformat.inputdir").unwrap_or_default();
    let limit = number("stream.jobconf.truncate.limit");
    let mut inputs = split_list(&list);
    if limit == Some(list.encode_utf16().count()) {
        inputs.pop();
    }
    inputs
}

/// Hadoop puts commas between items, and a backslash before a comma or a backslash within one.
fn split_list(list: &str) -> Vec<String> {
    let mut is_escaped = false;
    let is_separator = |character| {
        let was_escaped = is_escaped;
        is_escaped = character == '\\' && !was_escaped;
        character == ',' && !was_escaped
    };
    list.split_terminator(is_separator).map(unescape).collect()
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next(),
        character => Some(character),
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_does_not_depend_on_how_the_input_is_spelled() {
        let id = |list| path_below("hdfs://node:8020/data/a,[1]/b/c.txt", &split_list(list));
        for list in [r"hdfs:/data/a\,\\[1\\]", r"hdfs://NODE/data/a{\\\,}\\[1\\]/*"] {
            assert_eq!(id(list), "b/c.txt");
        }
        assert_eq!(id("hdfs:///data/*,hdfs:///data/x"), "a,[1]/b/c.txt");
        assert_eq!(id("hdfs:/data,s3a://bucket/data"), "hdfs://node:8020/data/a,[1]/b/c.txt");
    }
}
