//! What the log of a job's client says about the job.

use std::fmt::Write;

use crate::report::{FOR_PEOPLE, FOR_SUBMITTER};

/// The starts of the names of Hadoop's own groups of counters.
const BUILT_IN_GROUPS: [&str; 6] = [
    "File System Counters",
    "File Input Format",
    "File Output Format",
    "Job Counters",
    "Map-Reduce Framework",
    "Shuffle Errors",
];
const FAILURES: [&str; 2] = ["Failed map tasks", "Failed reduce tasks"];
/// These say how much work was done, if the tasks do not count that themselves.
const TOTALS: [&str; 2] = ["Map input records", "Reduce output records"];

struct Counter {
    group: String,
    name: String,
    value: i64,
}

/// The figures in a finished job's report.
#[derive(Default)]
pub struct Counters(Vec<Counter>);

impl Counters {
    /// Whether the log had no report at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names and values of a group's counters. Hadoop leaves out one that no task has touched.
    pub(crate) fn of_group<'a>(&'a self, group: &'a str) -> impl Iterator<Item = (&'a str, i64)> {
        let counters = self.0.iter().filter(move |counter| counter.group == group);
        counters.map(|counter| (counter.name.as_str(), counter.value))
    }

    /// The counters that matter to a user, each on a new line.
    fn summary(&self) -> String {
        let has_ours = self.of_group(FOR_PEOPLE).next().is_some();
        let mut text = String::new();
        for Counter { group, name, value } in &self.0 {
            let is_shown = match BUILT_IN_GROUPS.iter().any(|start| group.starts_with(start)) {
                true => FAILURES.contains(&&**name) || !has_ours && TOTALS.contains(&&**name),
                false if group == FOR_PEOPLE => *value != 0,
                false if group == FOR_SUBMITTER => false,
                false => {
                    _ = write!(text, "\n{group}: {name}={value}");
                    continue;
                }
            };
            if is_shown {
                _ = write!(text, "\n{name}={value}");
            }
        }
        text
    }
}

/// A line of the log that a user should hear of.
pub enum Event {
    /// The job is running. The text has its id and its link.
    Started(String),
    /// The text is such as `map 50% reduce 0%`.
    Progress(String),
}

#[derive(Default)]
pub struct Log {
    pub id: Option<String>,
    /// The client saw the job end, so there is nothing left to kill.
    pub has_ended: bool,
    pub has_succeeded: bool,
    pub counters: Counters,
    link: Option<String>,
    splits: Option<u64>,
    group: String,
}

impl Log {
    pub fn read(&mut self, line: &str) -> Option<Event> {
        if let Some(counter) = line.strip_prefix("\t\t") {
            let (name, value) = counter.rsplit_once('=')?;
            let value = value.parse().ok()?;
            self.counters.0.push(Counter { group: self.group.clone(), name: name.into(), value });
            return None;
        } else if let Some(group) = line.strip_prefix('\t') {
            self.group = group.trim_end().into();
            return None;
        }
        // Users' paths are in the log too, so only the start of a message counts.
        let (logger, message) = line.split_once(": ")?;
        if !logger.contains("Job") {
            return None;
        } else if let Some(id) = message.strip_prefix("Submitting tokens for job: ") {
            self.id.get_or_insert(id.into());
        } else if let Some(id) = message.strip_prefix("Running job: ") {
            // Local mode names a web page that does not exist.
            return Some(Event::Started(match self.link.as_ref().zip(application(id)) {
                Some((link, _)) => format!("running {id}, shown at {link}"),
                None => format!("running {id}"),
            }));
        } else if message.starts_with(" map ") {
            return Some(Event::Progress(message.trim().into()));
        } else if let Some(link) = message.strip_prefix("The url to track the job: ") {
            self.link = Some(link.into());
        } else if let Some(count) = message.strip_prefix("number of splits:") {
            self.splits = count.parse().ok();
        } else if message.starts_with("Job job_") {
            self.has_succeeded = message.ends_with(" completed successfully");
        } else if message.starts_with("Counters: ") {
            // In local mode, each task's own counters have come before the job's.
            self.counters.0.clear();
            self.has_ended = true;
        }
        None
    }

    /// The client has exited by itself. If it never had a link, the cluster refused the job.
    pub fn note_exit(&mut self) {
        self.has_ended |= self.link.is_none();
    }

    /// What to tell the user when the job has succeeded.
    pub fn summary(&self, seconds: u64) -> String {
        let splits = match self.splits {
            Some(1) => " from 1 split".into(),
            Some(count) => format!(" from {count} splits"),
            None => String::new(),
        };
        format!("map 100% reduce 100%{splits} in {seconds} s{}", self.counters.summary())
    }
}

/// YARN's name for a job; `None` in local mode.
pub fn application(job_id: &str) -> Option<String> {
    let number = job_id.strip_prefix("job_").filter(|rest| !rest.starts_with("local"))?;
    Some(format!("application_{number}"))
}
