//! This process as one of Hadoop's tasks: what it is told, and how it answers.

mod bundle;
mod command;
mod input;
mod names;
mod offsets;
mod output;

use std::env;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::properties::variable_names;
pub use command::{Branch, MAP, REDUCE, SplitFraming, TaskCommand};
pub(crate) use input::FAILED_IN_PACKED_FILE;
pub use input::{MapSplit, unbundled_stdin};
pub(crate) use names::NAME_PROBE;
pub use output::{bundled, without_carriage_returns};

pub fn is_inside() -> bool {
    property("mapreduce.task.attempt.id").is_some()
}

/// A property of the job, by today's name.
fn property(name: &str) -> Option<String> {
    Some(variable_names(name).find_map(env::var_os)?.to_string_lossy().into())
}

fn number<N: std::str::FromStr>(name: &str) -> Option<N> {
    property(name)?.parse().ok()
}

/// This task's number among the job's mappers, or among its reducers.
pub(crate) fn partition() -> Option<usize> {
    number("mapreduce.task.partition")
}

/// Reports every half minute, or Hadoop would take a long merge for a hang.
pub fn keep_alive(activity: &'static str) {
    let start = Instant::now();
    std::thread::spawn(move || {
        loop {
            tell(&format!("status:{activity}, {} s so far", start.elapsed().as_secs()));
            std::thread::sleep(Duration::from_secs(30));
        }
    });
}

pub(crate) fn tell(line: &str) {
    _ = io::stderr().write_all(format!("reporter:{line}\n").as_bytes());
}

#[cfg(fuzzing)]
pub(crate) fn fuzz(data: &[u8]) {
    use std::os::unix::ffi::OsStringExt;
    let words = data.split(|&byte| byte == b' ').map(|it| OsStringExt::from_vec(it.into()));
    if let Ok(words) = TaskCommand::parse(&Vec::from_iter(words)).map(|task| task.words()) {
        let again = TaskCommand::parse(&Vec::from_iter(words.iter().map(Into::into)));
        assert_eq!(again.unwrap().words(), words);
    }
    _ = io::copy(&mut bundle::Unbundler::new(data), &mut io::sink());
    _ = offsets::separate(data, &mut io::sink());
}
