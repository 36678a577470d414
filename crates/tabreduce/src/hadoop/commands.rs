//! The subcommands that only printed or submitted commands use.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use engine::destination::{Destination, Stream};
use engine::input;
use streaming::cluster::Hadoop;

use super::{merge, task};
use crate::Program;
use crate::chart::Chart;

pub const MERGE: &str = "hadoop-merge";
pub const UPLOAD: &str = "hadoop-upload";

pub fn subcommand(program: &Program, name: &str, words: &[OsString]) -> Option<Result<()>> {
    Some(match name {
        task::MAP => task::map(program, words),
        task::REDUCE => task::reduce(program, words),
        MERGE => merge_command(words),
        UPLOAD => upload_command(words),
        _ => return None,
    })
}

/// `[--chart] [FILE]`: merges the keyed part files on stdin.
fn merge_command(words: &[OsString]) -> Result<()> {
    let (is_chart, path) = match words {
        [flag, rest @ ..] if flag == "--chart" => (true, rest.first()),
        _ => (false, words.first()),
    };
    let stream = path.map_or_else(Stream::stdout, |path| Stream::file(path.as_ref(), []))?;
    let mut destination: Box<dyn Destination> = Box::new(stream);
    if is_chart {
        destination = Box::new(Chart::new(destination));
    }
    merge::Spool::read(std::io::stdin())?.merge(&mut *destination)
}

/// `FOLDER [INPUT...]`: copies local inputs to a new folder on Hadoop.
fn upload_command(words: &[OsString]) -> Result<()> {
    let (folder, paths) = words.split_first().context("expected a folder and inputs")?;
    let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
    Hadoop::find(&[])?.upload(&input::list(&paths)?, &folder.to_string_lossy())
}
