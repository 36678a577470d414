//! Takes back what a failed job wrote.
//!
//! Hadoop only checks that the output folder is free when a job is submitted, and makes it once the
//! job has left the queue. So a folder that the user named may by now hold another job's result.

use engine::exit;

use crate::client::{Hadoop, output_of};
use crate::encoding::literal;

/// With this, a job's files have its id in their paths until the whole job has succeeded. Hadoop 3
/// would otherwise put each task's files in place as that task ends.
pub const COMMIT_AT_THE_END: &str = "mapreduce.fileoutputcommitter.algorithm.version=1";

/// The folder that a job writes to.
#[derive(Clone)]
pub struct OutputFolder {
    pub hadoop: Hadoop,
    pub path: String,
    /// Its name is this run's own, so nothing in it can be another's.
    pub is_staged: bool,
    /// The name that starts a message.
    pub program: String,
}

impl OutputFolder {
    /// Removes what the tasks of a job that did not succeed have written.
    pub fn remove_attempts(&self, job_id: &str) {
        let number = job_id.trim_start_matches("job_");
        let attempts = format!("_temporary/*/_temporary/attempt_{number}_*");
        self.remove(&[&attempts, &format!("_temporary/*/task_{number}_*")]);
    }

    /// Removes the files that a job has just committed.
    pub fn remove_result(&self) {
        self.remove(&["part-[0-9]*", "_SUCCESS"]);
    }

    /// Removes what matches `patterns`, and then the folder if that has left it empty.
    fn remove(&self, patterns: &[&str]) {
        let Self { hadoop, path, is_staged, program } = self;
        if *is_staged {
            _ = output_of(&hadoop.remove_command(path));
            return;
        }
        let run = |command: &[&str], names: &[&str]| {
            let paths: Vec<_> =
                names.iter().map(|name| format!("{}/{name}", literal(path))).collect();
            let paths = paths.iter().map(String::as_str);
            // Most of these paths are not there, so the exit status says nothing.
            _ = output_of(&hadoop.fs(&Vec::from_iter(command.iter().copied().chain(paths))));
        };
        run(&["-rm", "-r", "-f", "-skipTrash"], patterns);
        run(&["-rmdir"], &["_temporary/*/_temporary", "_temporary/*", "_temporary", ""]);
        if hadoop.exists(path) {
            exit::say(program, &format!("{path} is kept, since its files may be another job's"));
        }
    }
}
