//! How Hadoop's line reader divides a file, for whatever does the same on this machine.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use engine::input::{FileCursor, Input};
use records::text::{is_compressed, printable};

/// Owns the records that start after `start` and no later than `end`; a file's first also owns
/// the one at zero.
#[derive(Clone, Copy)]
pub struct FileSplit<'a> {
    /// This has a [path](Input::into_file).
    pub file: &'a Input,
    pub start: u64,
    pub end: u64,
    /// It is the only split of its file.
    pub is_whole: bool,
}

impl<'a> FileSplit<'a> {
    /// The splits of `file`, given where each but the last ends. A compressed file stays whole.
    pub fn all_of(file: &'a Input, cuts: impl IntoIterator<Item = u64>) -> Vec<Self> {
        let len = file.size().unwrap_or(0);
        let cuts = cuts.into_iter().take_while(|&cut| cut < len && !is_compressed(&file.name));
        let mut start = 0;
        let split = |end| {
            let start = std::mem::replace(&mut start, end);
            Self { file, start, end, is_whole: start == 0 && end == len }
        };
        cuts.chain([len]).map(split).collect()
    }

    /// The stored bytes of the records, and their offset. They end with `delimiter` or a line end.
    pub fn records(&self, delimiter: Option<&[u8]>) -> Result<(Take<FileCursor>, u64)> {
        let mut file = FileCursor::new(File::open(self.file.path().context("a path")?)?.into(), 0)?;
        ensure!(file.size >= self.end, "the file shrank while it was being read");
        let record_after = |offset: u64| -> io::Result<u64> {
            let mut reader = BufReader::new(file.clone());
            reader.get_mut().offset = offset;
            Ok(offset + read_record(&mut reader, delimiter, &mut vec![])? as u64)
        };
        let start = if self.start == 0 { 0 } else { record_after(self.start)? };
        let end = record_after(self.end)?;
        file.offset = start;
        Ok((file.take(end.saturating_sub(start)), start))
    }
}

impl fmt::Display for FileSplit<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}, bytes {} to {}", printable(&self.file.name), self.start, self.end)
    }
}

/// Reads a record without its end, and returns how many bytes it had with it.
pub fn read_record(
    reader: &mut impl BufRead,
    delimiter: Option<&[u8]>,
    record: &mut Vec<u8>,
) -> io::Result<usize> {
    record.clear();
    if let Some(delimiter @ [.., last]) = delimiter {
        while !record.ends_with(delimiter) && reader.read_until(*last, record)? > 0 {}
        let len = record.len();
        record.truncate(record.strip_suffix(delimiter).map_or(len, <[u8]>::len));
        return Ok(len);
    }
    loop {
        let ready = reader.fill_buf()?;
        let len = ready.find_byteset(b"\r\n").unwrap_or(ready.len());
        let end = ready.get(len).copied();
        record.extend_from_slice(&ready[..len]);
        reader.consume(len + usize::from(end.is_some()));
        match end {
            Some(b'\r') if reader.fill_buf()?.starts_with(b"\n") => {
                reader.consume(1);
                return Ok(record.len() + 2);
            }
            Some(_) => return Ok(record.len() + 1),
            None if len == 0 => return Ok(record.len()),
            None => (),
        }
    }
}
