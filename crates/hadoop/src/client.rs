//! Starts the commands of an installed Hadoop.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use engine::shell;

use crate::properties::current_name;

/// A job's id and counters are to be had only from its client's log, at this level.
const LOGGER: &str = "INFO,console";

/// An installed Hadoop client.
#[derive(Clone)]
pub struct Hadoop {
    program: PathBuf,
    /// `NAME=VALUE` settings that every command gets.
    pub(crate) properties: Vec<String>,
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

    /// The properties that the user has set, by today's names.
    pub(crate) fn chosen(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        let pairs = self.properties.iter().filter_map(|property| property.split_once('='));
        pairs.map(|(name, value)| (current_name(name), value))
    }

    /// The major and minor version.
    pub fn version(&self) -> Result<(u32, u32)> {
        let text = output_of(&[self.tool("hadoop"), "version".into()])?;
        let text = String::from_utf8_lossy(&text);
        let version = text.lines().find_map(|line| {
            let mut numbers = line.strip_prefix("Hadoop ")?.split('.').map(str::parse);
            numbers.next()?.ok().zip(numbers.next()?.ok())
        });
        version.context("hadoop version printed no version")
    }

    /// The program `hadoop`, `yarn` or `mapred`.
    pub(crate) fn tool(&self, name: &str) -> OsString {
        self.program.with_file_name(name).into()
    }

    /// The words of a command. Hadoop wants the properties right after the subcommand.
    pub(crate) fn words(&self, tool: &str, subcommand: &str, rest: &[&str]) -> Vec<OsString> {
        let mut words = vec![self.tool(tool), subcommand.into()];
        words.extend(definitions(&self.properties));
        words.extend(rest.iter().map(Into::into));
        words
    }
}

/// The `-D` options that set `properties`.
pub(crate) fn definitions(properties: &[String]) -> impl Iterator<Item = OsString> {
    properties.iter().flat_map(|property| ["-D".into(), property.into()])
}

/// A command whose JVM logs what we need, and keeps names that are not ASCII intact.
pub(crate) fn command(words: &[OsString]) -> Command {
    command_with(words, "")
}

/// The same for a command that is over too soon for Java's optimising compiler to pay.
pub(crate) fn brief_command(words: &[OsString]) -> Command {
    command_with(words, "-XX:TieredStopAtLevel=1")
}

/// The line by which a shell gives its commands what [`command`] does.
pub fn export_line() -> String {
    let options = format!("${{HADOOP_CLIENT_OPTS-}} {}", java_options());
    format!("export HADOOP_ROOT_LOGGER={LOGGER} HADOOP_CLIENT_OPTS=\"{options}\"")
}

fn java_options() -> String {
    format!("-Dhadoop.root.logger={LOGGER} -Dfile.encoding=UTF-8")
}

fn command_with(words: &[OsString], java_option: &str) -> Command {
    let mut options = env::var_os("HADOOP_CLIENT_OPTS").unwrap_or_default();
    options.push(format!(" {} {java_option}", java_options()));
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    command.env("HADOOP_ROOT_LOGGER", LOGGER).env("HADOOP_CLIENT_OPTS", options);
    // Java decodes its arguments and the names of local files by the locale, whatever it is told.
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()));
    if !locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8")) {
        command.env("LC_ALL", "C.UTF-8");
    }
    command
}

/// Runs a brief command and returns what it printed.
pub(crate) fn output_of(words: &[OsString]) -> Result<Vec<u8>> {
    let output = brief_command(words).output();
    let output = output.with_context(|| format!("starting {}", words[0].display()))?;
    ensure!(output.status.success(), failure(words, &output.stderr));
    Ok(output.stdout)
}

/// The message for a command that failed with `stderr`, less the JVM's routine logging.
pub(crate) fn failure(words: &[OsString], stderr: &[u8]) -> String {
    let stderr = String::from_utf8_lossy(stderr);
    let is_routine = |line: &&str| {
        line.contains(" INFO ") || line.contains("NativeCodeLoader") || line.starts_with("\tat ")
    };
    let complaint: Vec<_> = stderr.lines().filter(|line| !is_routine(line)).collect();
    let name: Vec<_> = words.iter().take(2).map(|word| word.to_string_lossy()).collect();
    format!("{} failed: {}", name.join(" "), complaint.join("\n").trim())
}
