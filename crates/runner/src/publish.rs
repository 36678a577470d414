//! The last stage of a printed script, which puts the result in its place as a real run does.
//!
//! No stage of a pipeline can tell that an earlier one failed. So the script adds a mark to the
//! lines once all its stages have succeeded, and the result is committed only after that mark.

use std::ffi::OsString;
use std::io::{self, Read};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use clap::{Args, Command, FromArgMatches};
use engine::destination::Destination;
use engine::{input, partition};

use crate::options::{Common, Writing};
use crate::presentation::Presentation;

pub const COMMAND: &str = "publish-result";
/// A result ends in a line break, so one that was cut short cannot pass for this.
pub const MARK: &str = "all-stages-succeeded";
const CHUNK_BYTES: u64 = 1 << 20;

/// Writes the lines on stdin as a result, if a mark follows them. With --parts, each starts with
/// its key and a tab. The inputs are those of the job, which the result must not replace.
#[derive(Args)]
struct Options {
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    writing: Writing,
    /// Draw each line's last field as a bar
    #[arg(long)]
    chart: bool,
}

pub fn run(words: Vec<OsString>) -> Result<()> {
    let command = Options::augment_args(Command::new(COMMAND).no_binary_name(true));
    let Options { common, writing, chart } =
        Options::from_arg_matches(&command.get_matches_from(words))?;
    let presentation =
        if chart { Presentation::Chart } else { writing.presentation(writing.to, &[]) };
    let destination = writing.destination(&common, &input::list(&common.inputs)?)?;
    let mut destination = presentation.around(destination)?;
    if writing.parts.is_some() {
        destination = Box::new(Partitioner { key: vec![], part: None, destination });
    }
    let mut unwritten = vec![];
    while io::stdin().take(CHUNK_BYTES).read_to_end(&mut unwritten)? > 0 {
        let len = unwritten.len().saturating_sub(MARK.len());
        if len > 0 {
            destination.write(0, &unwritten[..len])?;
        }
        unwritten.drain(..len);
    }
    ensure!(unwritten == MARK.as_bytes(), "a stage of the pipeline failed, so there is no result");
    destination.commit()
}

/// Sends each keyed line, less its key, to the part that the key belongs in.
struct Partitioner {
    key: Vec<u8>,
    /// The part of the current line, once all of its key has come.
    part: Option<usize>,
    destination: Box<dyn Destination>,
}

impl Destination for Partitioner {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        let mut shares = vec![vec![]; self.destination.parts()];
        for mut line in bytes.lines_with_terminator() {
            let part = match (self.part, line.split_once_str("\t")) {
                (Some(part), _) => part,
                (None, Some((key, rest))) => {
                    self.key.extend_from_slice(key);
                    line = rest;
                    partition(&self.key, shares.len())
                }
                (None, None) => {
                    self.key.extend_from_slice(line);
                    continue;
                }
            };
            self.key.clear();
            shares[part].extend_from_slice(line);
            self.part = Some(part).filter(|_| !line.ends_with(b"\n"));
        }
        let mut shares = shares.iter().enumerate().filter(|(_, share)| !share.is_empty());
        shares.try_for_each(|(part, share)| self.destination.write(part, share))
    }

    fn commit(&mut self) -> Result<()> {
        self.destination.commit()
    }
}
