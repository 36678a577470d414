use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use records::text::Encoding;

use crate::budget::Budget;
use crate::{Style, system};

/// How a stage runs. Only `skip_bad`, `encoding` and `style` bear on the result.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The budget in bytes for the whole process.
    pub memory: usize,
    pub threads: usize,
    /// How much input a thread takes at a time.
    pub block_size: usize,
    pub skip_bad: bool,
    pub encoding: Option<&'static Encoding>,
    pub style: Style,
    /// Whether to draw a progress bar on stderr.
    pub progress: bool,
    /// Whether to count the lines that are read, which costs a pass over them.
    pub counts_lines: bool,
}

/// One thread and 128 MiB, which suits a task in a default YARN container.
impl Default for Settings {
    fn default() -> Self {
        Self {
            memory: 128 << 20,
            threads: 1,
            block_size: 128 << 10,
            skip_bad: false,
            encoding: None,
            style: Style::default(),
            progress: false,
            counts_lines: false,
        }
    }
}

impl Settings {
    /// All the cores and half the memory, or less of each if that is asked for.
    pub fn for_machine(memory: Option<usize>, threads: Option<usize>) -> Self {
        let half = || system::physical_memory().min(cgroup_limit()) / 2;
        let memory = memory.unwrap_or_else(|| within_address_space(half()));
        Self::within(memory, threads.unwrap_or_else(cores))
    }

    /// For a mapper or reducer, which shares its machine: 128 MiB, and a thread for each 64.
    pub fn for_stage(memory: Option<usize>, threads: Option<usize>) -> Self {
        let memory = memory.unwrap_or_else(|| within_address_space(Self::default().memory));
        Self::within(memory, threads.unwrap_or_else(|| cores().min(memory >> 26).max(1)))
    }

    /// Uses fewer threads if their buffers alone would strain the budget.
    fn within(memory: usize, threads: usize) -> Self {
        Self { memory, threads: threads.min(Budget(memory).most_threads()), ..Self::default() }
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget(self.memory)
    }

    /// The share of the budget that each thread may give to [stores](crate::shuffle::Store).
    pub fn table_budget(&self) -> usize {
        self.budget().tables() / self.threads
    }
}

/// Lowers a default budget to suit `ulimit -v` and `ulimit -d`. They count what is reserved but
/// never touched, such as stacks and the spare capacity of vectors, so a fifth is all that is safe.
fn within_address_space(budget: usize) -> usize {
    system::address_space_limit().map_or(budget, |limit| budget.min(limit / 5))
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The tightest limit on this process's cgroup or any above it, under version 1 or 2.
fn cgroup_limit() -> usize {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = |line: &str| {
        let (root, file, group) = match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => ("/sys/fs/cgroup", "memory.max", group),
            ("memory", group) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return None,
        };
        let read = |group| fs::read_to_string(Path::new(root).join(group).join(file)).ok();
        Path::new(group).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(limit).min().unwrap_or(usize::MAX)
}

/// Reads a memory budget such as `512M` or `1.5G`.
pub fn parse_size(text: &str) -> Result<usize> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].to_ascii_uppercase();
    let power =
        ["", "K", "M", "G", "T"].iter().position(|&it| it == unit.trim_end_matches(['I', 'B']));
    let size = number.trim().parse::<f64>().ok().zip(power);
    let (number, power) = size.context("expected a size such as 512M or 2G")?;
    let bytes = (number * 1024f64.powi(power as i32)) as usize;
    ensure!(bytes >= 64 << 10, "the least budget is 64K; is a unit such as M or G missing?");
    Ok(bytes)
}
