//! Keeps Hadoop's splits from changing the answer.
//!
//! A later split of a CSV file lacks the header. So the largest files' first lines are fetched and
//! sent to the tasks, and the least split size is raised until no other file is divided.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use engine::input::{self, Input};
use engine::{Settings, Shape};
use records::rows::Layout;
use records::text;
use streaming::cluster::{Hadoop, RemoteFile};

use super::text_of;
use crate::Plan;

/// A split size that no file reaches.
pub const WHOLE: u64 = i64::MAX as u64;
/// Each head costs the start of a JVM, and with more files than this there are mappers enough.
const MOST_HEADS: usize = 8;
/// Heads travel in a task's command, which becomes an environment variable of at most 128 KiB.
const MOST_HEAD_BYTES: usize = 16 << 10;
const LEAST_SIZE: [&str; 2] =
    ["mapreduce.input.fileinputformat.split.minsize", "mapred.min.split.size"];

#[derive(Default)]
pub struct Splits {
    /// No split may be smaller.
    pub least: u64,
    pub heads: Vec<(String, Vec<u8>)>,
}

/// The property that keeps splits at `least` bytes, unless the user's own already does.
pub fn requirement(least: u64, properties: &[String]) -> Option<String> {
    let asked = properties
        .iter()
        .rev()
        .filter_map(|it| it.split_once('='))
        .find(|(name, _)| LEAST_SIZE.contains(name));
    (least > asked.and_then(|(_, size)| size.parse().ok()).unwrap_or(0))
        .then(|| format!("{}={least}", LEAST_SIZE[0]))
}

/// `paths` are the Hadoop paths of each of the step's feeds.
pub fn plan(plan: &Plan, step: usize, paths: &[Vec<String>], hadoop: &Hadoop) -> Result<Splits> {
    let mut splits = Splits::default();
    if step > 0 {
        return Ok(splits);
    } else if plan.options.cluster.whole_files {
        return Ok(Splits { least: WHOLE, ..splits });
    }
    let (step, settings) = (&plan.steps[0], plan.settings());
    for (feed, paths) in step.feeds.iter().zip(paths) {
        step.inspect(feed, |shape| {
            let Shape::Rows(schema) = shape else { return Ok(()) };
            let staged = |input: &Input| RemoteFile {
                path: format!("{}/{}", paths[0], String::from_utf8_lossy(&input.id)),
                size: input.size().unwrap_or(WHOLE),
            };
            let mut files: Vec<_> = match &feed.inputs {
                Some(inputs) => inputs.iter().map(|input| (staged(input), Some(input))).collect(),
                None => hadoop.list(paths)?.into_iter().map(|file| (file, None)).collect(),
            };
            files.retain(|(file, _)| {
                is_divisible(&file.path) && !Layout::is_json_lines(schema, &file.path)
            });
            files.sort_by_key(|(file, _)| Reverse(file.size));
            for (rank, (file, local)) in files.iter().enumerate() {
                if rank < MOST_HEADS && file.size > splits.least && file.size != WHOLE {
                    let lines = local.map_or_else(
                        || remote_head(hadoop, &file.path, &settings),
                        |it| input::head(it, &settings),
                    )?;
                    if head_for_splits(shape, &file.path, &lines)?
                        .is_some_and(|head| splits.add(&file.path, head))
                    {
                        continue;
                    }
                }
                splits.least = splits.least.max(file.size);
            }
            Ok(())
        })?;
    }
    Ok(splits)
}

impl Splits {
    /// Whether the head could be added.
    fn add(&mut self, path: &str, head: Vec<u8>) -> bool {
        // A task knows its file by a full URI, whose end is all that a listing is sure to share.
        let path = path.split_once(':').map_or(path, |(_, rest)| rest.trim_start_matches('/'));
        let end: String = path
            .rsplit('/')
            .take_while(|part| !matches!(*part, "" | "." | ".."))
            .fold(String::new(), |end, part| format!("/{part}{end}"));
        let is_ambiguous = |(other, its_head): &(String, Vec<u8>)| {
            (other.ends_with(&end) || end.ends_with(other)) && *its_head != head
        };
        let bytes = head.len() + self.heads.iter().map(|(_, head)| head.len()).sum::<usize>();
        if bytes > MOST_HEAD_BYTES || self.heads.iter().any(is_ambiguous) {
            return false;
        }
        // The first split must hold all of the head, with the CRs and BOM that it has lost.
        self.least = self.least.max(2 * head.len() as u64 + 3);
        self.heads.push((end, head));
        true
    }
}

fn is_divisible(path: &str) -> bool {
    path.ends_with(".bz2") || !text::is_compressed(path) && text::check_readable(path).is_ok()
}

/// What a later split needs of a file's first `lines`; `None` if the file must stay whole.
pub fn head_for_splits(shape: Shape, name: &str, lines: &[u8]) -> Result<Option<Vec<u8>>> {
    let Shape::Rows(schema) = shape else { return Ok(Some(vec![])) };
    let layout =
        Layout::new(schema, name, lines)?.filter(|layout| !layout.has_multiline_rows(lines));
    Ok(layout.map(|layout| lines[..layout.evidence().min(lines.len())].to_vec()))
}

/// Shows `is_enough` the first lines of each file under `paths`, until it says so.
pub fn find_head(
    plan: &Plan,
    paths: &[PathBuf],
    is_enough: &mut dyn FnMut(&str, &[u8]) -> Result<bool>,
) -> Result<()> {
    let hadoop = Hadoop::find(&plan.options.cluster.properties)?;
    let paths =
        paths.iter().map(|path| text_of(path).map(String::from)).collect::<Result<Vec<_>>>()?;
    for file in hadoop.list(&paths)?.iter().filter(|file| file.size > 0) {
        if is_enough(&file.path, &remote_head(&hadoop, &file.path, &plan.settings())?)? {
            break;
        }
    }
    Ok(())
}

fn remote_head(hadoop: &Hadoop, path: &str, settings: &Settings) -> Result<Vec<u8>> {
    input::head(&Input::bytes(path, &hadoop.start_of(path, 1 << 20)?), settings)
}
