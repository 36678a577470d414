//! Sorted runs on disk.
//!
//! A run is a series of frames, each of which holds one batch. A frame is a length and then pairs,
//! each as three lengths, its key, sub-key and items, and its encoded value. Each segment of so many
//! frames ends with their offsets, by which a thread finds its slice with no index in memory.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use anyhow::{Context, Result};
use records::{Span, varint};

use super::batch::{Batch, Edges, RunReader};
use super::run::{MOST_BOUND_BYTES, Run, Slice};
use crate::{Value, spill_failure, temporary_file};

const LEAST_FRAME_BYTES: usize = 4 << 10;
const SEGMENT_FRAMES: usize = 1024;
const WRITE_BYTES: usize = 128 << 10;
const LENGTH_BYTES: usize = size_of::<u32>();
const OFFSET_BYTES: usize = size_of::<u64>();

/// The file that one store's runs share, so that any number of them needs one descriptor.
#[derive(Default)]
pub struct SpillFile {
    file: Option<Arc<File>>,
    len: u64,
}

impl SpillFile {
    /// The size of batch in which to spill a table that has this budget. Small frames let many runs
    /// be merged at once, and large ones take fewer reads.
    pub fn frame_bytes(budget: usize) -> usize {
        (budget / 1024).clamp(LEAST_FRAME_BYTES, 32 << 10)
    }

    /// Writes all of `source` as one run.
    pub fn write<V: Value>(&mut self, mut source: RunReader<V>) -> Result<SpilledRun> {
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(temporary_file()?)).clone(),
        };
        let mut run = SpilledRun { file, segments: vec![], frames: 0, size: 0, largest_batch: 0 };
        let mut batch = Batch::default();
        let mut unwritten = vec![];
        let mut offsets = vec![];
        while batch.refill(&mut source)? {
            offsets.extend((self.len + unwritten.len() as u64).to_le_bytes());
            write_frame(&batch, &mut unwritten);
            run.frames += 1;
            run.size += batch.size();
            run.largest_batch = run.largest_batch.max(batch.size());
            if run.frames.is_multiple_of(SEGMENT_FRAMES) {
                run.segments.push(self.len + unwritten.len() as u64);
                unwritten.append(&mut offsets);
            }
            if unwritten.len() >= WRITE_BYTES {
                self.append(&run.file, &mut unwritten)?;
            }
        }
        run.segments.push(self.len + unwritten.len() as u64);
        unwritten.extend(offsets);
        self.append(&run.file, &mut unwritten)?;
        Ok(run)
    }

    fn append(&mut self, file: &File, bytes: &mut Vec<u8>) -> Result<()> {
        file.write_all_at(bytes, self.len).with_context(spill_failure)?;
        self.len += bytes.len() as u64;
        bytes.clear();
        Ok(())
    }
}

fn write_frame<V: Value>(batch: &Batch<V>, out: &mut Vec<u8>) {
    let start = out.len() + LENGTH_BYTES;
    out.resize(start, 0);
    for (edges, value) in batch.edges.iter().zip(&batch.values) {
        for part in [edges.key(), edges.sub_key(), edges.items()] {
            varint::write((part.end - part.start) as u64, out);
        }
        batch.span(edges.start as usize..edges.end as usize).append_to(out);
        value.encode(out);
    }
    let len = (out.len() - start) as u32;
    out[start - LENGTH_BYTES..start].copy_from_slice(&len.to_le_bytes());
}

/// Finds the pairs in the frame that `batch` holds as its first `len` bytes, and leaves them there.
fn parse_frame<V: Value>(len: usize, batch: &mut Batch<V>) -> Result<()> {
    let mut rest = Span::within(&batch.bytes, 0..len);
    while !rest.is_empty() {
        let [key, sub_key, items] = [(); 3].map(|()| varint::read(&mut rest) as usize);
        let start = len - rest.len();
        let sub_key_end = start + key + sub_key;
        batch.edges.push(Edges::new(start, start + key, sub_key_end, sub_key_end + items));
        rest = rest.slice(key + sub_key + items..rest.len());
        batch.values.push(V::decode(&mut rest)?);
    }
    Ok(())
}

pub struct SpilledRun {
    file: Arc<File>,
    /// Where each segment's frames end and their offsets start.
    segments: Vec<u64>,
    frames: usize,
    size: usize,
    largest_batch: usize,
}

impl SpilledRun {
    /// About how much memory it takes to read this run.
    pub fn reader_bytes(&self) -> usize {
        self.largest_batch + self.largest_batch / 2
    }

    /// The size of the run's usual batch.
    pub fn frame_bytes(&self) -> usize {
        (self.size / self.frames.max(1))
            .clamp(LEAST_FRAME_BYTES, SpillFile::frame_bytes(usize::MAX))
    }

    /// Where a frame's pairs are, and how many bytes they have.
    fn locate(&self, frame: usize) -> io::Result<(u64, usize)> {
        let entry =
            self.segments[frame / SEGMENT_FRAMES] + (frame % SEGMENT_FRAMES * OFFSET_BYTES) as u64;
        let mut offset = [0; OFFSET_BYTES];
        self.file.read_exact_at(&mut offset, entry)?;
        let offset = u64::from_le_bytes(offset);
        let mut len = [0; LENGTH_BYTES];
        self.file.read_exact_at(&mut len, offset)?;
        Ok((offset + LENGTH_BYTES as u64, u32::from_le_bytes(len) as usize))
    }

    /// As much of a frame's first key as it takes to compare it with a slice's bound.
    fn first_key(&self, frame: usize) -> io::Result<Vec<u8>> {
        let (start, len) = self.locate(frame)?;
        let mut bytes = vec![0; len.min(3 * varint::MOST_BYTES + MOST_BOUND_BYTES)];
        self.file.read_exact_at(&mut bytes, start)?;
        let mut rest = Span::from(&bytes);
        let [len, ..] = [(); 3].map(|()| varint::read(&mut rest) as usize);
        Ok(rest[..len.min(MOST_BOUND_BYTES)].into())
    }

    /// How many frames start with a key below `bound`.
    fn frames_below(&self, bound: &[u8]) -> io::Result<usize> {
        let (mut low, mut high) = (0, self.frames);
        while low < high {
            let middle = low.midpoint(high);
            if *self.first_key(middle)? < *bound { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    fn reader(&self, slice: Slice) -> io::Result<Reader<'_>> {
        let below = |bound: Option<&[u8]>| bound.map(|bound| self.frames_below(bound)).transpose();
        let first = below(slice.from)?.unwrap_or(0).saturating_sub(1);
        let end = below(slice.until)?.unwrap_or(self.frames);
        Ok(Reader {
            run: self,
            frames: first..end,
            next: None,
            from: slice.from.map(Into::into),
            until: slice.until.map(Into::into),
        })
    }
}

impl<V: Value> Run<V> for SpilledRun {
    fn size(&self) -> usize {
        self.size
    }

    fn sample(&self, fraction: f64) -> Result<Vec<u8>> {
        self.first_key((fraction * self.frames as f64) as usize).with_context(spill_failure)
    }

    fn source(&self, slice: Slice, _: usize) -> Result<RunReader<'_, V>> {
        let mut reader = self.reader(slice).with_context(spill_failure)?;
        Ok(Box::new(move |batch| {
            while batch.len() == 0 && !reader.frames.is_empty() {
                reader.read_frame(batch)?;
            }
            Ok(())
        }))
    }
}

/// Reads the frames that a slice touches.
struct Reader<'a> {
    run: &'a SpilledRun,
    frames: Range<usize>,
    /// Where the next frame's pairs are and how many bytes they have, if that is known.
    next: Option<(u64, usize)>,
    from: Option<Vec<u8>>,
    until: Option<Vec<u8>>,
}

impl Reader<'_> {
    fn read_frame<V: Value>(&mut self, batch: &mut Batch<V>) -> Result<()> {
        let (at, len) = match self.next {
            Some(next) if !self.frames.start.is_multiple_of(SEGMENT_FRAMES) => next,
            _ => self.run.locate(self.frames.start).with_context(spill_failure)?,
        };
        self.frames.start += 1;
        // Within a segment, the next frame's length comes in the same read.
        batch.bytes.clear();
        batch.bytes.resize(len + LENGTH_BYTES, 0);
        self.run.file.read_exact_at(&mut batch.bytes, at).with_context(spill_failure)?;
        let next_len = u32::from_le_bytes(*batch.bytes.last_chunk().expect("a length"));
        self.next = Some((at + batch.bytes.len() as u64, next_len as usize));
        parse_frame(len, batch)?;

        // Only the first and the last frame can hold pairs from outside the slice.
        let Batch { bytes, edges, values, .. } = batch;
        let below = |edges: &[Edges], bound: &[u8]| {
            edges.partition_point(|edges| bytes[edges.key()] < *bound)
        };
        if let Some(until) = self.until.as_ref().filter(|_| self.frames.is_empty()) {
            let count = below(edges, until);
            edges.truncate(count);
            values.truncate(count);
        }
        if let Some(from) = self.from.take() {
            let count = below(edges, &from);
            edges.drain(..count);
            values.drain(..count);
        }
        Ok(())
    }
}
