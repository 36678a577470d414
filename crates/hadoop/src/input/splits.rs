//! Chooses how Hadoop divides the input among mappers, without letting that change the answer.
//!
//! A later split of a CSV file lacks the header. So the largest files' first lines are fetched and
//! sent to the tasks, and the least split size is raised until no other file is divided.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use engine::Settings;
use engine::input::{Head, MOST_RECORD_BYTES};
use records::rows::{Layout, Schema};
use records::text;

use super::{RemoteFile, RemoteInput, UNDIVIDED, packing};
use crate::properties::LEAST_SPLIT;
use crate::task::{self, SplitFraming, TaskCommand};
use crate::{Hadoop, StreamingJob, Uri};

/// A compiled mapper reads one block of 128 MiB in about the time that its container takes to start.
const LARGE_SPLIT_BYTES: u64 = 256 << 20;
/// Parts of the names of the properties by which users choose how many mappers there are.
const SPLIT_CHOICES: [&str; 4] = ["split", "job.maps", "block.size", "blocksize"];
/// Each head costs the start of a JVM, and with more files than this there are mappers enough.
const MOST_HEADS: usize = 8;
/// Heads travel in a task's command, which becomes an environment variable of at most 128 KiB.
const MOST_HEAD_BYTES: usize = 16 << 10;
/// One mapper reads this much JSON in less time than a look at the file's start takes.
const SMALL_JSON_BYTES: u64 = 64 << 20;

/// What a job's mappers need of their splits.
pub struct Demands<'a> {
    /// For each of the job's inputs, the schema by which its mapper reads rows, if it does.
    pub schemas: Vec<Option<&'a Schema>>,
    pub needs_file_names: bool,
    pub whole_files: bool,
    pub is_fast: bool,
    pub settings: &'a Settings,
}

/// The default leaves the splits to Hadoop, which suits the result of an earlier job.
#[derive(Default)]
pub struct Splits {
    /// No split may be smaller.
    least: u64,
    /// The end of a file's path, and the first lines of that file.
    heads: Vec<(String, Vec<u8>)>,
    framing: SplitFraming,
    /// How many stored bytes of small files share a split.
    packed_bytes: Option<u64>,
    /// The mappers need names that a task's JVM may spoil.
    probes_names: bool,
    /// If small files are packed, the splits under which a mapper can name its file.
    pub unpacked: Option<Box<Self>>,
}

impl Splits {
    pub fn choose(inputs: &[RemoteInput], demands: &Demands, hadoop: &Hadoop) -> Result<Self> {
        let tables = || inputs.iter().zip(&demands.schemas).filter_map(|it| Some((it.0, (*it.1)?)));
        let uses_folders = |(input, schema): (&RemoteInput, _)| {
            input.files.iter().any(|file| Layout::uses_folders(schema, &file.path))
        };
        let needs_names = demands.needs_file_names || tables().any(uses_folders);
        let is_utf8 = demands.settings.encoding.is_none_or(|it| it.name() == "UTF-8");
        let are_rows = tables().next().is_some();
        if let [only] = inputs
            && (is_utf8 && !needs_names && !demands.whole_files)
            && let packed_bytes @ Some(_) = packing::split_bytes(&only.files, are_rows)
        {
            let unpacked = Self { least: if are_rows { UNDIVIDED } else { 0 }, ..Self::default() };
            let (framing, unpacked) = (SplitFraming::Packed, Some(unpacked.into()));
            return Ok(Self { framing, packed_bytes, unpacked, ..Self::default() });
        }

        let probes_names = needs_names && files_of(inputs).any(|file| !file.path.is_ascii());
        let mut splits = Self { probes_names, ..Self::default() };
        if demands.whole_files {
            splits.least = UNDIVIDED;
        } else if demands.is_fast && !has_chosen_splits(hadoop) {
            splits.least = least_for_fast_mappers(inputs);
        }
        if !is_utf8 {
            // A byte order mark shows in the second line's offset, so the first split must have it.
            splits.framing = SplitFraming::Offsets;
            splits.least = splits.least.max(MOST_RECORD_BYTES as u64);
        }
        for (input, schema) in tables() {
            splits.provide_heads(input, schema, demands.settings, hadoop)?;
        }
        Ok(splits)
    }

    /// Has `job` divide its `inputs` so, and returns what its map tasks must be told of that.
    pub fn apply(
        &self,
        job: &mut StreamingJob,
        inputs: &[RemoteInput],
        hadoop: &Hadoop,
    ) -> Result<TaskCommand> {
        let mut least = self.least;
        // Older versions can read the records at the edge of a bzip2 split twice (HADOOP-18400).
        let largest =
            files_of(inputs).filter(|it| it.path.ends_with(".bz2")).map(|it| it.size).max();
        if let Some(size) = largest.filter(|&size| size > least)
            && hadoop.version()? < (3, 4)
        {
            least = size;
        }
        let asked = hadoop.chosen().rfind(|(name, _)| *name == LEAST_SPLIT);
        if least > asked.and_then(|(_, size)| size.parse().ok()).unwrap_or(0) {
            job.requirements.push(format!("{LEAST_SPLIT}={least}"));
        }
        if self.framing != SplitFraming::Lines {
            job.requirements.push("stream.map.input.ignoreKey=false".into());
        }
        if self.probes_names {
            job.defaults.push("mapreduce.map.env.LC_ALL=C.UTF-8".into());
            job.requirements.push(task::NAME_PROBE.join("="));
        }
        if let Some(bytes) = self.packed_bytes {
            packing::apply(job, bytes);
        }
        Ok(TaskCommand {
            heads: self.heads.clone(),
            is_undivided: self.least == UNDIVIDED,
            framing: self.framing,
            ..TaskCommand::default()
        })
    }

    /// Keeps each file of `input` undivided, unless its later splits can be read as they should.
    fn provide_heads(
        &mut self,
        input: &RemoteInput,
        schema: &Schema,
        settings: &Settings,
        hadoop: &Hadoop,
    ) -> Result<()> {
        if input.files.is_empty() {
            // A printed script may be run on files that are yet to come.
            self.least = UNDIVIDED;
        }
        let mut files: Vec<_> = input.files.iter().collect();
        files.retain(|it| is_divisible(&it.path) && !Layout::is_self_contained(schema, &it.path));
        files.sort_by_key(|file| Reverse(file.size));
        let head_of = |file: &RemoteFile| file.head(hadoop, schema, settings);
        // jq's indented objects are often saved as *.jsonl, and then in all of a table's files.
        let is_lines = |file: &RemoteFile| Layout::is_named_json_lines(schema, &file.path);
        if let Some(&largest) = files.iter().find(|file| is_lines(file)) {
            let is_small = largest.size <= SMALL_JSON_BYTES && !has_chosen_splits(hadoop);
            let may_be_divided = largest.size > self.least && !is_small;
            if may_be_divided && largest.size != UNDIVIDED && !head_of(largest)?.is_json_document {
                files.retain(|file| !is_lines(file));
            } else {
                self.least = self.least.max(largest.size);
            }
        }
        for (rank, file) in files.into_iter().enumerate() {
            if rank < MOST_HEADS && file.size > self.least && file.size != UNDIVIDED {
                let head = head_for_splits(schema, file.name(), &head_of(file)?)?;
                if head.is_some_and(|head| self.add(&file.path, head)) {
                    continue;
                }
            }
            self.least = self.least.max(file.size);
        }
        Ok(())
    }

    /// Whether the head could be added.
    fn add(&mut self, path: &str, head: Vec<u8>) -> bool {
        // A task knows its file by a full URI, whose end is all that a listing is sure to share.
        let end: String = Uri::new(path).levels().iter().flat_map(|name| ["/", name]).collect();
        let is_ambiguous = |(other, its_head): &(String, Vec<u8>)| {
            (other.ends_with(&end) || end.ends_with(other)) && *its_head != head
        };
        let bytes = head.len() + self.heads.iter().map(|(_, head)| head.len()).sum::<usize>();
        // A task's JVM may spoil a name that is not ASCII.
        if bytes > MOST_HEAD_BYTES || self.heads.iter().any(is_ambiguous) || !end.is_ascii() {
            return false;
        }
        // The first split must hold all of the head, with the CRs and BOM that it has lost.
        self.least = self.least.max(2 * head.len() as u64 + 3);
        self.heads.push((end, head));
        true
    }
}

fn files_of(inputs: &[RemoteInput]) -> impl Iterator<Item = &RemoteFile> {
    inputs.iter().flat_map(|input| &input.files)
}

fn has_chosen_splits(hadoop: &Hadoop) -> bool {
    hadoop.chosen().any(|(name, _)| SPLIT_CHOICES.iter().any(|part| name.contains(part)))
}

fn least_for_fast_mappers(inputs: &[RemoteInput]) -> u64 {
    let bytes = files_of(inputs).fold(0, |total: u64, file| total.saturating_add(file.size));
    // Unpacking bzip2 is slow, whatever the mapper.
    let is_slow = files_of(inputs).any(|file| file.path.ends_with(".bz2"));
    if bytes <= LARGE_SPLIT_BYTES || is_slow { 0 } else { bytes.div_ceil(2).min(LARGE_SPLIT_BYTES) }
}

fn is_divisible(path: &str) -> bool {
    path.ends_with(".bz2") || !text::is_compressed(path) && text::check_readable(path).is_ok()
}

/// What a later split needs of a file's `head`. It is `None` if the file must stay undivided.
pub fn head_for_splits(schema: &Schema, name: &str, head: &Head) -> Result<Option<Vec<u8>>> {
    let lines = &head.lines;
    let layout =
        Layout::new(schema, name, lines).with_context(|| text::printable(name).to_string())?;
    let layout =
        layout.filter(|layout| !head.is_json_document && !layout.has_multiline_rows(lines));
    Ok(layout.map(|layout| lines[..layout.evidence().min(lines.len())].to_vec()))
}
