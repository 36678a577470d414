//! Finds out why a job failed. Hadoop's client says only "subprocess failed with code 1".

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::client::{Hadoop, brief_command};

const WRONG_BUILD: &str = "the program cannot run on the cluster's nodes. Build a static one for them \
    (./run.sh --hadoop does on Linux; from a Mac, run scripts/package.sh on any Linux machine of the \
    nodes' kind) and name its folder with --bin-dir";
const NO_ZSTD: &str = "this Hadoop lacks the native library that reads .zst; recompress the input \
    with gzip or bzip2, or run the job locally";
const OVER_MEMORY: &str = "YARN killed a container for its memory; lower --memory, or raise \
    mapreduce.map.memory.mb and mapreduce.reduce.memory.mb";

/// Words in a log that show a compiled program to be of the wrong kind for the node.
const WRONG_BUILD_SIGNS: [&str; 7] = [
    "version `GLIBC_",
    "Exec format error",
    "cannot execute binary file",
    "error while loading shared libraries",
    // Java hands a program that it cannot start to a shell, as if it were a script.
    "subprocess failed with code 126",
    "subprocess failed with code 127",
    "Syntax error:",
];

/// Other words in a log, and what they mean. Hadoop 2 and 3 word the memory limits differently.
const SIGNS: [(&str, &str); 5] = [
    ("native zStandard library", NO_ZSTD),
    ("beyond physical memory limit", OVER_MEMORY),
    ("beyond virtual memory limit", OVER_MEMORY),
    ("beyond the 'PHYSICAL' memory limit", OVER_MEMORY),
    ("beyond the 'VIRTUAL' memory limit", OVER_MEMORY),
];

const TASK_FAILURES: [&str; 3] = ["subprocess failed", "Broken pipe", "Stream closed"];
const TRACEBACK: &str = "Traceback (most recent call last):";
const MOST_MESSAGE_BYTES: usize = 16 << 10;
/// Logs appear a little after their job ends.
const LOG_ATTEMPTS: u32 = 8;

#[derive(Default)]
pub struct Diagnosis {
    prefix: String,
    is_compiled: bool,
    /// The first message of a task that failed: one of our own, or a Python traceback.
    message: Option<String>,
    /// The next line may still belong to the message.
    is_message_open: bool,
    sign: Option<&'static str>,
    /// Hadoop's own words, for want of better.
    complaint: Option<String>,
    has_task_failed: bool,
    /// The exit status of the last task that failed.
    pub status: Option<u8>,
    /// YARN's name for the job, which has the tasks' own logs.
    pub application: Option<String>,
}

impl Diagnosis {
    pub fn new(program: &str, is_compiled: bool) -> Self {
        Self { prefix: format!("{program}: "), is_compiled, ..Self::default() }
    }

    pub fn read(&mut self, line: &str) {
        self.read_message(line);
        if self.is_compiled && WRONG_BUILD_SIGNS.iter().any(|sign| line.contains(sign)) {
            self.sign.get_or_insert(WRONG_BUILD);
        } else if let Some((_, meaning)) = SIGNS.iter().find(|(sign, _)| line.contains(sign)) {
            self.sign.get_or_insert(meaning);
        }
        self.has_task_failed |= TASK_FAILURES.iter().any(|words| line.contains(words));
        if let Some((_, status)) = line.split_once("subprocess failed with code ") {
            self.status = status.trim().parse().ok();
        }
        let starts = ["Error Launching job : ", "Error launching job , ", "Error: ", "Exception: "];
        if let Some((_, complaint)) = starts.iter().find_map(|start| line.split_once(start)) {
            self.complaint.get_or_insert(complaint.into());
        }
    }

    fn read_message(&mut self, line: &str) {
        // In local mode, the JVM's own log lines, which start with a date, can come in between.
        let is_logged = line.starts_with(|first: char| first.is_ascii_digit() || first == '\t');
        match &mut self.message {
            None => {
                let ours = line.strip_prefix(&self.prefix);
                self.message = ours.or((line == TRACEBACK).then_some(line)).map(String::from);
                self.is_message_open = true;
            }
            Some(message) if self.is_message_open && !is_logged => {
                // A message's later lines are indented. A traceback ends with one that is not.
                let is_indented = line.starts_with("  ");
                if message.starts_with(TRACEBACK) {
                    *message += &format!("\n{line}");
                } else if is_indented {
                    *message += &format!("\n{}", &line[2..]);
                }
                self.is_message_open = is_indented && message.len() < MOST_MESSAGE_BYTES;
            }
            Some(_) => (),
        }
    }

    /// The cause of the failure. On YARN it may take the tasks' own logs to find it.
    pub fn conclude(mut self, hadoop: &Hadoop) -> String {
        let application = self.application.take().filter(|_| self.has_task_failed);
        for application in application.iter().cycle().take(LOG_ATTEMPTS as usize) {
            let is_known = self.message.is_some() || self.sign.is_some();
            if is_known || self.read_logs(hadoop, application).is_err() {
                break;
            } else if self.message.is_none() {
                std::thread::sleep(Duration::from_secs(1));
            }
        }
        if let Some(cause) = self.message.or(self.sign.map(String::from)) {
            return cause;
        }
        let mut cause = self.complaint.unwrap_or_else(|| "Hadoop gave no reason".into());
        if self.has_task_failed && self.is_compiled && !cfg!(target_os = "linux") {
            cause += &format!("; perhaps {WRONG_BUILD}");
        }
        if let Some(application) = application {
            cause +=
                &format!("; the tasks' messages are in: yarn logs -applicationId {application}");
        }
        cause
    }

    fn read_logs(&mut self, hadoop: &Hadoop, application: &str) -> Result<()> {
        let mut yarn = brief_command(&[hadoop.tool("yarn")]);
        yarn.args(["logs", "-applicationId", application, "-log_files", "stderr"]);
        let mut yarn = yarn.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        for line in BufReader::new(yarn.stdout.take().context("a pipe")?).split(b'\n') {
            self.read(&String::from_utf8_lossy(&line?));
        }
        Ok(yarn.wait().map(drop)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(is_compiled: bool, log: &str) -> Diagnosis {
        let mut diagnosis = Diagnosis::new("job", is_compiled);
        log.lines().for_each(|line| diagnosis.read(line));
        diagnosis
    }

    #[test]
    fn both_wordings_of_the_memory_limit_are_known() {
        for words in
            ["is running beyond virtual memory limits.", "beyond the 'VIRTUAL' memory limit"]
        {
            assert_eq!(read(true, words).sign, Some(OVER_MEMORY));
        }
    }

    #[test]
    fn a_missing_input_is_no_failure_of_a_task() {
        let diagnosis = read(true, "ERROR StreamJob: Error Launching job : Input path is missing");
        assert_eq!(diagnosis.complaint.as_deref(), Some("Input path is missing"));
        assert!(!diagnosis.has_task_failed && diagnosis.sign.is_none());
    }

    #[test]
    fn only_a_compiled_program_can_be_the_wrong_build() {
        let log = "subprocess failed with code 127";
        assert_eq!((read(true, log).sign, read(false, log).sign), (Some(WRONG_BUILD), None));
    }

    #[test]
    fn a_message_keeps_its_later_lines() {
        let ours = read(true, "job: bad\n2026-01-01 INFO x\n  worse\nother\n  more\njob: again");
        assert_eq!(ours.message.as_deref(), Some("bad\nworse"));
        let traceback = format!("{TRACEBACK}\n  File \"m.py\"\nKeyError: 1");
        assert_eq!(read(false, &format!("{traceback}\nother")).message, Some(traceback));
    }
}
