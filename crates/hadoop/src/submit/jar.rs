//! Finds the streaming jar.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use engine::shell;

/// Where the jar may be, below Hadoop's home or below the folder that has `bin/hadoop`.
const FOLDERS: [&str; 6] = [
    // Apache's own archive.
    "share/hadoop/tools/lib",
    // Bigtop, EMR and Dataproc below /usr, and Cloudera below its parcel. Their `bin/hadoop` is a
    // script that calls the real one.
    "lib/hadoop-mapreduce",
    "lib/hadoop",
    // The same distributions, from the real one's home.
    "../hadoop-mapreduce",
    ".",
    "../tools",
];

/// The streaming jar: `given`, else `$STREAM`, else the installation's own.
pub fn find(given: Option<&Path>) -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    if let Some(pattern) = given.map(PathBuf::from).or_else(|| variable("STREAM")) {
        return first_match(&pattern)
            .with_context(|| format!("there is no jar at {}", pattern.display()));
    }
    let installed = shell::which("hadoop")
        .and_then(|it| Some(it.canonicalize().ok()?.parent()?.parent()?.into()));
    let homes = [variable("HADOOP_MAPRED_HOME"), variable("HADOOP_HOME"), installed];
    let folders = homes.into_iter().flatten().flat_map(|home| FOLDERS.map(|it| home.join(it)));
    let mut patterns = folders.map(|folder| folder.join("hadoop-streaming*.jar"));
    patterns
        .find_map(|pattern| first_match(&pattern))
        .context("the streaming jar was not found; pass --jar, or set $STREAM or $HADOOP_HOME")
}

/// Tutorials set `$STREAM` to a name with a `*`, and leave it to the shell to expand.
fn first_match(pattern: &Path) -> Option<PathBuf> {
    let Some((start, end)) = pattern.file_name()?.to_str()?.split_once('*') else {
        return pattern.is_file().then(|| pattern.into());
    };
    let folder = pattern.with_file_name(".");
    let names =
        folder.read_dir().ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let fits = |name: &String| {
        name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
            && !name.contains("sources")
            && !name.contains("tests")
    };
    names.filter(fits).min().map(|name| pattern.with_file_name(name))
}
