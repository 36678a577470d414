//! Merges a result's part files into the order of a local run.
//!
//! Final lines do not sort as their keys do, so the reducers start each with its spelled key and a
//! tab. The parts arrive end to end, and a key that descends shows where the next begins.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use engine::destination::Destination;
use engine::input::ReadAt;
use engine::{spill_failure, temporary_file};

const BUFFER_BYTES: usize = 64 << 10;

/// Sorted runs of keyed lines, end to end in one file.
pub struct Spool {
    file: Arc<File>,
    /// Where each run starts, and where the last ends.
    bounds: Vec<u64>,
}

impl Spool {
    /// Each of `streams` holds any number of parts, and is opened only when its turn comes.
    pub fn read(streams: impl IntoIterator<Item = io::Result<impl Read>>) -> Result<Self> {
        let file = Arc::new(temporary_file()?);
        let mut copy = BufWriter::with_capacity(BUFFER_BYTES, file.clone());
        let (mut key, mut last_key, mut bounds, mut len) = (vec![], vec![], vec![0], 0);
        for stream in streams {
            let mut parts = BufReader::with_capacity(BUFFER_BYTES, stream?);
            while read_key(&mut parts, &mut key)? {
                if key < last_key {
                    bounds.push(len);
                }
                let mut write = |bytes: &[u8]| {
                    len += bytes.len() as u64;
                    copy.write_all(bytes).with_context(spill_failure)
                };
                write(&key).and_then(|()| write(b"\t"))?;
                copy_line(&mut parts, write)?;
                std::mem::swap(&mut key, &mut last_key);
            }
        }
        copy.flush().with_context(spill_failure)?;
        bounds.push(len);
        Ok(Self { file, bounds })
    }

    /// Writes the lines in order and without their keys. Those of one key stay in their order.
    pub fn merge(self, destination: &mut dyn Destination) -> Result<()> {
        let open =
            |run: &[u64]| BufReader::new(ReadAt(self.file.clone(), run[0]).take(run[1] - run[0]));
        let mut runs: Vec<_> = self.bounds.windows(2).map(open).collect();
        let (mut heads, mut buffer) = (BinaryHeap::new(), vec![]);
        for (number, run) in runs.iter_mut().enumerate() {
            let mut key = vec![];
            heads.extend(read_key(run, &mut key)?.then_some(Reverse((key, number))));
        }
        while let Some(Reverse((mut key, number))) = heads.pop() {
            copy_line(&mut runs[number], |bytes| {
                buffer.extend_from_slice(bytes);
                if buffer.len() < BUFFER_BYTES {
                    Ok(())
                } else {
                    destination.write(0, &std::mem::take(&mut buffer))
                }
            })?;
            heads.extend(read_key(&mut runs[number], &mut key)?.then_some(Reverse((key, number))));
        }
        destination.write(0, &buffer)
    }
}

fn read_key(lines: &mut impl BufRead, key: &mut Vec<u8>) -> io::Result<bool> {
    key.clear();
    lines.read_until(b'\t', key)?;
    Ok(key.pop().is_some())
}

/// Passes on the rest of a line piece by piece, since one list can outgrow memory.
fn copy_line(lines: &mut impl BufRead, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    loop {
        let buffered = lines.fill_buf()?;
        anyhow::ensure!(!buffered.is_empty(), "a part file ends in the middle of a line");
        let end = bstr::ByteSlice::find_byte(buffered, b'\n');
        let len = end.map_or(buffered.len(), |end| end + 1);
        write(&buffered[..len])?;
        lines.consume(len);
        if end.is_some() {
            return Ok(());
        }
    }
}
