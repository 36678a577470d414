//! What programs write to stderr: counters, status lines and their own messages.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use engine::workers::lock;
use hadoop::properties::Properties;
use indicatif::ProgressBar;
use records::excerpt;
use records::text::Newlines;

use crate::lines::BLOCK_BYTES;
use crate::say;

const TAIL_LINES: usize = 15;
const STATUS_INTERVAL: Duration = Duration::from_secs(1);

/// Hadoop's limits, beyond which it fails the job.
pub struct Rules {
    prefix: String,
    most_counters: usize,
    most_groups: usize,
}

impl Rules {
    pub fn new(properties: &Properties) -> Result<Self> {
        Ok(Self {
            prefix: properties.get("stream.stderr.reporter.prefix").unwrap_or("reporter:").into(),
            most_counters: properties.number("mapreduce.job.counters.max")?.unwrap_or(120),
            most_groups: properties.number("mapreduce.job.counters.groups.max")?.unwrap_or(50),
        })
    }
}

type Groups = BTreeMap<String, BTreeMap<String, i64>>;

#[derive(Default)]
pub struct Counters(Mutex<Groups>);

impl Counters {
    fn add(&self, group: &str, name: &str, amount: i64, rules: &Rules) -> Result<()> {
        let group = cut(group, 127);
        let name = cut(name, 63);
        let mut groups = lock(&self.0);
        if let Some(total) = groups.get_mut(group).and_then(|counters| counters.get_mut(name)) {
            *total = total.wrapping_add(amount);
            return Ok(());
        }
        groups.entry(group.into()).or_default().insert(name.into(), amount);
        let Rules { most_counters, most_groups, .. } = *rules;
        ensure!(
            groups.len() <= most_groups
                && groups.values().map(BTreeMap::len).sum::<usize>() <= most_counters,
            "the counter {group},{name} is one too many; Hadoop fails a job that has more than \
             {most_counters} counters or {most_groups} groups"
        );
        Ok(())
    }

    pub fn print(&self) {
        let mut text = String::new();
        for (group, counters) in &*lock(&self.0) {
            text += &format!("\n{group}");
            text.extend(counters.iter().map(|(name, total)| format!("\n  {name}={total}")));
        }
        if !text.is_empty() {
            say(&format!("counters:{text}"));
        }
    }
}

/// One process's stderr.
pub struct Log<'a> {
    task: &'a str,
    rules: &'a Rules,
    /// None if the process's counters do not count.
    counters: Option<&'a Counters>,
    /// The bar above which the lines are shown, if they are.
    screen: Option<&'a ProgressBar>,
    unsent: Vec<u8>,
    tail: VecDeque<Vec<u8>>,
    /// The latest status, until it is shown.
    status: Option<String>,
    status_due: Instant,
    has_warned: bool,
}

impl<'a> Log<'a> {
    pub fn new(
        task: &'a str,
        rules: &'a Rules,
        counters: Option<&'a Counters>,
        screen: Option<&'a ProgressBar>,
    ) -> Self {
        Self {
            task,
            rules,
            counters,
            screen,
            unsent: vec![],
            tail: VecDeque::new(),
            status: None,
            status_due: Instant::now(),
            has_warned: false,
        }
    }

    /// Reads to the end. Complete lines are passed on, so those of parallel tasks do not mingle.
    pub fn read(&mut self, stderr: impl Read, note_line: impl Fn()) -> Result<()> {
        let mut stderr = BufReader::new(Newlines::new(stderr));
        let mut line = vec![];
        while (&mut stderr).take(BLOCK_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
            let text = line.strip_suffix(b"\n").unwrap_or(&line);
            match text.strip_prefix(self.rules.prefix.as_bytes()) {
                Some(report) => self.take_report(&report.to_str_lossy())?,
                None => self.take_message(text),
            }
            line.clear();
            note_line();
            if !stderr.buffer().contains(&b'\n') {
                self.show(Instant::now() >= self.status_due);
            }
        }
        self.show(true);
        Ok(())
    }

    fn take_report(&mut self, report: &str) -> Result<()> {
        if let Some(status) = report.strip_prefix("status:") {
            self.status = Some(cut(status.trim(), 512).into());
        } else if let Some((group, name, amount)) = parse_counter(report) {
            self.counters.map_or(Ok(()), |all| all.add(group, name, amount, self.rules))?;
        } else if !std::mem::replace(&mut self.has_warned, true)
            && let Some(screen) = self.screen
        {
            let line = excerpt(report.as_bytes());
            let warning = format!("Hadoop ignores {line}, as it is not counter:GROUP,NAME,INTEGER");
            screen.suspend(|| say(&format!("{}: {warning}", self.task)));
        }
        Ok(())
    }

    fn take_message(&mut self, line: &[u8]) {
        self.unsent.extend_from_slice(line);
        self.unsent.push(b'\n');
        let oldest = if self.tail.len() < TAIL_LINES { None } else { self.tail.pop_front() };
        let mut kept = oldest.unwrap_or_default();
        line[..line.len().min(500)].clone_into(&mut kept);
        self.tail.push_back(kept);
    }

    fn show(&mut self, with_status: bool) {
        if let Some(screen) = self.screen {
            screen.suspend(|| {
                _ = io::stderr().write_all(&self.unsent);
                if let Some(status) = self.status.take_if(|_| with_status) {
                    say(&format!("{}: {status}", self.task));
                    self.status_due = Instant::now() + STATUS_INTERVAL;
                }
            });
        }
        self.unsent.clear();
    }

    /// The last messages, under a heading, if there were any.
    pub fn tail(&self) -> Option<String> {
        let lines = self.tail.iter().map(|line| format!("\n  {}", line.to_str_lossy()));
        (!self.tail.is_empty()).then(|| format!("its stderr ended:{}", String::from_iter(lines)))
    }
}

fn parse_counter(report: &str) -> Option<(&str, &str, i64)> {
    let mut fields = report.strip_prefix("counter:")?.trim().trim_end_matches(',').splitn(3, ',');
    Some((fields.next()?, fields.next()?, fields.next()?.parse().ok()?))
}

fn cut(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}
