//! Drives a real Hadoop through its own commands.

mod diagnosis;
pub mod encoding;
mod files;
mod job;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::shell;
pub use files::RemoteFile;
pub use job::{Counters, StreamingJob};

/// Where distributions keep the streaming jar, below Hadoop's home.
const JAR_FOLDERS: [&str; 4] = ["share/hadoop/tools/lib", "../hadoop-mapreduce", "../tools", "."];

/// An installed Hadoop client.
#[derive(Clone)]
pub struct Hadoop {
    program: PathBuf,
    /// `NAME=VALUE` settings that every command gets.
    properties: Vec<String>,
}

impl Hadoop {
    pub fn find(properties: &[String]) -> Result<Self> {
        let at_home = || {
            Some(Path::new(&env::var_os("HADOOP_HOME")?).join("bin/hadoop"))
                .filter(|it| it.is_file())
        };
        let program = shell::which("hadoop").map(|_| "hadoop".into()).or_else(at_home).context(
            "there is no hadoop on PATH or under $HADOOP_HOME; in a checkout of tabreduce, \
             eval \"$(scripts/hadoop.sh env)\" provides one",
        )?;
        Ok(Self { program, properties: properties.into() })
    }

    /// The streaming jar: `given`, else `$STREAM`, else the installation's own.
    pub fn streaming_jar(&self, given: Option<&Path>) -> Result<PathBuf> {
        let from_variable = env::var_os("STREAM").filter(|it| !it.is_empty()).map(PathBuf::from);
        if let Some(pattern) = given.map(PathBuf::from).or(from_variable) {
            return first_match(&pattern)
                .with_context(|| format!("there is no jar at {}", pattern.display()));
        }
        let installed = shell::which("hadoop")
            .and_then(|it| Some(it.canonicalize().ok()?.parent()?.parent()?.into()));
        let homes = env::var_os("HADOOP_HOME").map(PathBuf::from).into_iter().chain(installed);
        let mut patterns = homes.flat_map(|home| {
            JAR_FOLDERS.map(|folder| home.join(folder).join("hadoop-streaming*.jar"))
        });
        patterns
            .find_map(|pattern| first_match(&pattern))
            .context("the streaming jar was not found; pass --jar, or set $STREAM or $HADOOP_HOME")
    }

    /// The words that start a command of `hadoop`, `yarn` or `mapred`, with the properties.
    fn words(&self, tool: &str, subcommand: &[OsString]) -> Vec<OsString> {
        let properties = self.properties.iter().flat_map(|property| ["-D".into(), property.into()]);
        [self.program.with_file_name(tool).into()]
            .into_iter()
            .chain(subcommand.to_vec())
            .chain(properties)
            .collect()
    }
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
    };
    names.filter(fits).min().map(|name| pattern.with_file_name(name))
}

fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    command
}

/// Runs a short command and returns what it printed.
pub fn output_of(words: &[OsString]) -> Result<Vec<u8>> {
    let output =
        command(words).output().with_context(|| format!("starting {}", words[0].display()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{} failed: {}",
        String::from_utf8_lossy(&shell::join(words)?),
        complaint.trim()
    );
    Ok(output.stdout)
}

/// Feeds arbitrary bytes to this module's parsers.
#[cfg(fuzzing)]
pub fn fuzz(data: &[u8]) {
    let word: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(data);
    assert_eq!(encoding::decode_word(encoding::encode_word(word).as_ref()), word);
    files::parse_listing(data);
    diagnosis::Diagnosis::new("tabreduce").read(&word.to_string_lossy());
}
