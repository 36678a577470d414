//! Finds out why a job failed. Hadoop's client says only "subprocess failed with code 1".

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Error, anyhow};

use super::{Hadoop, command};

const WRONG_BUILD: &str = "the program cannot run on the cluster's nodes. Build a static one for them \
    (./run.sh --hadoop does on Linux; from a Mac, run scripts/package.sh on any Linux machine of the \
    nodes' kind) and name its folder with --bin-dir";
const NO_ZSTD: &str = "this Hadoop lacks the native library that reads .zst; recompress the input \
    with gzip or bzip2, or run the job locally";
const OVER_MEMORY: &str = "YARN killed a container for its memory; lower --memory, or raise \
    mapreduce.map.memory.mb and mapreduce.reduce.memory.mb";

/// Words in a log, and what they mean.
const SIGNS: [(&str, &str); 11] = [
    ("version `GLIBC_", WRONG_BUILD),
    ("Exec format error", WRONG_BUILD),
    ("cannot execute binary file", WRONG_BUILD),
    ("error while loading shared libraries", WRONG_BUILD),
    // Java hands a program that it cannot start to a shell, as if it were a script.
    ("subprocess failed with code 126", WRONG_BUILD),
    ("subprocess failed with code 127", WRONG_BUILD),
    ("Syntax error:", WRONG_BUILD),
    ("native zStandard library", NO_ZSTD),
    ("beyond physical memory limit", OVER_MEMORY),
    ("beyond the 'PHYSICAL' memory limit", OVER_MEMORY),
    ("beyond the 'VIRTUAL' memory limit", OVER_MEMORY),
];

/// Logs appear a little after their job ends.
const LOG_ATTEMPTS: u32 = 8;

pub struct Diagnosis {
    prefix: String,
    cause: Option<String>,
    /// Hadoop's own words, for want of better.
    complaint: Option<String>,
    has_task_failed: bool,
}

impl Diagnosis {
    pub fn new(program: &str) -> Self {
        Self {
            prefix: format!("{program}: "),
            cause: None,
            complaint: None,
            has_task_failed: false,
        }
    }

    pub fn read(&mut self, line: &str) {
        let ours =
            line.strip_prefix(&self.prefix).filter(|message| !message.starts_with("skipped "));
        let sign =
            || SIGNS.iter().find(|(sign, _)| line.contains(sign)).map(|(_, meaning)| *meaning);
        self.cause = self.cause.take().or(ours.or_else(sign).map(String::from));
        self.has_task_failed |= line.contains("subprocess failed")
            || line.contains("Broken pipe")
            || line.contains("Stream closed");
        if let Some((_, complaint)) =
            line.split_once("Error Launching job : ").or(line.split_once("Error: "))
        {
            self.complaint.get_or_insert(complaint.into());
        }
    }

    pub fn conclude(mut self, hadoop: &Hadoop, application: Option<String>) -> Error {
        let mut logs = String::new();
        if let Some(application) = application.filter(|_| self.has_task_failed) {
            logs = format!("; the tasks' messages are in: yarn logs -applicationId {application}");
            for _ in 0..LOG_ATTEMPTS {
                if self.cause.is_none()
                    && self.read_logs(hadoop, &application).is_some()
                    && self.cause.is_none()
                {
                    std::thread::sleep(Duration::from_secs(1));
                }
            }
        }
        match (self.cause, self.complaint) {
            (Some(cause), _) => anyhow!("the Hadoop job failed: {cause}"),
            _ if !cfg!(target_os = "linux") => {
                anyhow!("the Hadoop job failed, perhaps because {WRONG_BUILD}")
            }
            (None, Some(complaint)) => anyhow!("the Hadoop job failed: {complaint}{logs}"),
            (None, None) => anyhow!("the Hadoop job failed{logs}"),
        }
    }

    fn read_logs(&mut self, hadoop: &Hadoop, application: &str) -> Option<()> {
        let mut yarn = command(&[hadoop.program.with_file_name("yarn").into()]);
        yarn.args(["logs", "-applicationId", application, "-log_files", "stderr"]);
        let mut yarn = yarn.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        for line in BufReader::new(yarn.stdout.take()?).split(b'\n').map_while(Result::ok) {
            self.read(&String::from_utf8_lossy(&line));
        }
        yarn.wait().ok().map(drop)
    }
}
