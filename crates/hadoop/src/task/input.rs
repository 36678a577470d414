//! What a task reads, and the guards against the ways in which Hadoop may have spoiled that.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use engine::exit;
use engine::input::{Input, ReadAt, Split, SplitFault};
use records::text;

use super::bundle::Unbundler;
use super::command::{Branch, SplitFraming, TaskCommand};
use super::{is_inside, names, number, offsets, property};
use crate::Uri;
use crate::glob::Glob;
use crate::input::has_blocks;
use crate::properties::LEAST_SPLIT;

/// The exit status of a task that fails on a file whose name it was not told.
pub const FAILED_IN_PACKED_FILE: u8 = 3;
const BUFFER_BYTES: usize = 64 << 10;

/// The split on a map task's stdin.
pub struct MapSplit {
    pub inputs: Vec<Input>,
    /// The numbers of the command's branches that are to read it.
    pub branches: Vec<usize>,
    is_packed: bool,
}

impl MapSplit {
    /// There is none outside a map task.
    pub fn open(command: &TaskCommand) -> Result<Option<Self>> {
        let Some(file) = property("mapreduce.map.input.file").filter(|_| is_inside()) else {
            return Ok(None);
        };
        let TaskCommand { heads, framing, is_undivided, .. } = command;
        let is_packed = *framing == SplitFraming::Packed;
        names::check()?;
        text::check_readable_on_hadoop(&file).with_context(|| text::printable(&file))?;
        let mut stdin = Input::stdin();
        if has_blocks(&file) && !is_packed {
            check_unpacked(&file)?;
            // That look has left what it saw in the standard library's buffer.
            stdin = Input::from_opener("stdin", || Ok(Box::new(io::stdin())));
        }
        let branches = branches_of(&file, &command.branches)?;
        let is_relative = branches.iter().all(|&branch| command.branches[branch].is_relative);
        let split = Split {
            typed_name: if is_relative { names::from_working_folder(&file) } else { file.clone() },
            start: number("mapreduce.map.input.start").unwrap_or(0),
            head: heads.iter().find(|(end, _)| file.ends_with(end)).map(|(_, head)| head.clone()),
            is_undivided: *is_undivided,
        };
        // Hadoop names only the first of packed files. They have one format, which that still tells.
        let name = if is_packed { format!("a file packed with {file}") } else { file.clone() };
        let id = names::id(&file);
        let pieces = match framing {
            SplitFraming::Lines if branches.len() == 1 => vec![(stdin, split.start)],
            SplitFraming::Lines => vec![(stdin.rereadable()?, split.start)],
            SplitFraming::Offsets | SplitFraming::Packed => pieces(&file, split.start, is_packed)?,
        };
        let input = |(lines, start): (Input, _)| {
            lines.of_split(&name, id.as_bytes(), Split { start, ..split.clone() })
        };
        Ok(Some(Self { inputs: pieces.into_iter().map(input).collect(), branches, is_packed }))
    }

    /// Adds to a mapper's failure what can be done about it on Hadoop.
    pub fn explain(&self, error: Error) -> Error {
        let whole_files = format!(
            "keep files whole with tabreduce --hadoop --whole-files, or a large {LEAST_SPLIT}"
        );
        let error = match error.downcast_ref() {
            None => error,
            Some(SplitFault::NoHeader) => anyhow!(
                "{error:#}; give it to the mapper as --header-line 'a,b,c', or submit the job with \
                 tabreduce --hadoop"
            ),
            Some(SplitFault::CutField(_)) => {
                anyhow!("{error:#}; if a quoted field has line breaks, {whole_files}")
            }
            Some(SplitFault::IndentedJson) => anyhow!("{error:#}; {whole_files}"),
            Some(SplitFault::WideEncoding) => anyhow!(
                "{error:#}, and Hadoop does so; convert the file with iconv, or run the job locally"
            ),
        };
        if self.is_packed { exit::with_status(FAILED_IN_PACKED_FILE, error) } else { error }
    }

    /// A mapper passes over a file that its filter rules out, and Hadoop fails on a closed pipe.
    pub fn drain(self) -> Result<()> {
        Ok(io::copy(&mut io::stdin(), &mut io::sink()).map(drop)?)
    }
}

/// The lines in the bundles on a reduce task's stdin.
pub fn unbundled_stdin() -> Input {
    Input::from_opener("stdin", || Ok(Box::new(Unbundler::new(io::stdin()))))
}

/// Hadoop's block codecs take damaged data for the end of the file.
fn check_unpacked(file: &str) -> Result<()> {
    const EMPTY_FILE_BYTES: u64 = 4;
    let is_empty = number("mapreduce.map.input.length").is_none_or(|len| EMPTY_FILE_BYTES >= len);
    ensure!(
        is_empty || !io::stdin().lock().fill_buf()?.is_empty(),
        "{file}: this is not in Hadoop's format of blocks, which the lz4 command does not write"
    );
    Ok(())
}

/// The numbers of the branches that read `file`.
fn branches_of(file: &str, branches: &[Branch]) -> Result<Vec<usize>> {
    if branches.len() == 1 {
        return Ok(vec![0]);
    }
    let mut holders = vec![];
    for (number, input) in names::inputs().iter().enumerate() {
        holders.extend(Glob::new(input)?.depth_in(&Uri::new(file)).map(|_| number));
    }
    let held =
        |&branch: &usize| holders.iter().filter(|it| branches[branch].inputs.contains(it)).count();
    let readers: Vec<_> = (0..branches.len()).filter(|branch| held(branch) > 0).collect();
    ensure!(!readers.is_empty(), "{file} belongs to no input");
    // Hadoop reads a file once for each input that holds it, and does not say for which.
    ensure!(
        readers.iter().all(|branch| held(branch) == holders.len()),
        "{file} lies in both inputs; spell them alike, or keep them apart"
    );
    Ok(readers)
}

/// Each file, or part of one, whose lines come on stdin with their offsets, and where it starts.
fn pieces(name: &str, start: u64, is_packed: bool) -> Result<Vec<(Input, u64)>> {
    let file = Arc::new(engine::temporary_file()?);
    let mut copy = BufWriter::with_capacity(BUFFER_BYTES, file.clone());
    let pieces = offsets::separate(BufReader::with_capacity(BUFFER_BYTES, io::stdin()), &mut copy)?;
    copy.flush().with_context(engine::spill_failure)?;
    let input = |copy: std::ops::Range<u64>| {
        let file = file.clone();
        let lines = move || ReadAt(file.clone(), copy.start).take(copy.end - copy.start);
        Input::from_opener("stdin", move || Ok(Box::new(lines())))
    };
    if is_packed {
        return Ok(pieces.into_iter().map(|piece| (input(piece.copy), piece.start)).collect());
    }
    ensure!(
        pieces.iter().all(|piece| !piece.has_mark),
        "{name}: this is UTF-8, whose byte order mark Hadoop drops; read it without --encoding"
    );
    Ok(vec![(input(0..file.metadata()?.len()), start)])
}
