//! What a process learns from Hadoop when it runs as a task, and what it reports back.

use std::env;
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// The group of our counters in Hadoop's report.
pub const COUNTER_GROUP: &str = "tabreduce";

/// Starts the name of a counter that stays at zero if no JSON record has a field.
pub const SIGHTINGS: &str = "Tasks that saw field ";

pub fn is_inside() -> bool {
    ["mapreduce_task_attempt_id", "mapred_task_id"].iter().any(|name| env::var_os(name).is_some())
}

/// The part of a file that a map task is given.
#[derive(Clone, Debug, Default)]
pub struct Split {
    /// With its scheme, such as `hdfs://`.
    pub file: String,
    pub start: u64,
    /// The start of the file, if this split lacks it and the submitter knew it.
    pub head: Option<Vec<u8>>,
    /// The submitter made sure that no file is divided.
    pub is_whole: bool,
}

impl Split {
    pub fn current() -> Option<Self> {
        let variable =
            |new, old| env::var_os(new).or_else(|| env::var_os(old)).filter(|_| is_inside());
        let file = variable("mapreduce_map_input_file", "map_input_file")?.to_string_lossy().into();
        let start = variable("mapreduce_map_input_start", "map_input_start");
        let start = start.and_then(|start| start.to_str()?.parse().ok()).unwrap_or(0);
        Some(Self { file, start, ..Self::default() })
    }

    /// The file's path below the folder that holds all the job's input.
    pub fn relative_path(&self) -> String {
        let file: Vec<_> = self.file.split('/').collect();
        let shared =
            |input: String| input.split('/').zip(&file).take_while(|(a, b)| a == *b).count();
        file[inputs().into_iter().map(shared).fold(file.len() - 1, usize::min)..].join("/")
    }
}

/// The job's input paths or patterns, in full and in order.
pub fn inputs() -> Vec<String> {
    // Hadoop separates them with commas, and escapes a comma within one with a backslash.
    let list = env::var("mapreduce_input_fileinputformat_inputdir")
        .unwrap_or_default()
        .replace("\\,", "\0");
    list.split_terminator(',').map(|input| input.replace('\0', ",")).collect()
}

/// A counter's name as Hadoop will show it: a comma or line break would spoil the line.
pub fn counter_name(name: &str) -> String {
    name.chars().map(|it| if it == ',' || it.is_control() { '_' } else { it }).take(60).collect()
}

/// Adds to a counter. Outside a task it does nothing.
pub fn count(name: &str, amount: u64) {
    report(&format!("counter:{COUNTER_GROUP},{},{amount}", counter_name(name)));
}

/// Inside a task, reports every half minute, or Hadoop would take a long merge for a hang.
pub fn keep_alive(stage: &'static str) {
    if is_inside() {
        let start = Instant::now();
        std::thread::spawn(move || {
            loop {
                report(&format!("status:{stage}, {} s so far", start.elapsed().as_secs()));
                std::thread::sleep(Duration::from_secs(30));
            }
        });
    }
}

fn report(line: &str) {
    if is_inside() {
        _ = io::stderr().write_all(format!("reporter:{line}\n").as_bytes());
    }
}
