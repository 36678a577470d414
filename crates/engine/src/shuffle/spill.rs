//! Sorted runs on disk.
//!
//! All of a thread's runs share one file, so any number of them needs one descriptor. A run is a
//! series of frames: a length, then pairs, each as two lengths, key, sub-key, value and LF.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use anyhow::{Context, Result};
use records::Span;

use super::merge::{Merge, PAGE_BYTES};
use super::page::{Page, Source};
use crate::{Value, spill_failure, temporary_file};

const FRAME_BYTES: usize = 16 << 10;
const WRITE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct SpillFile {
    file: Option<Arc<File>>,
    len: u64,
}

impl SpillFile {
    /// Writes the merge of `sources` as one run.
    pub fn write<V: Value>(&mut self, sources: Vec<Source<V>>) -> Result<Extent> {
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(temporary_file()?)).clone(),
        };
        let mut run = Extent { file, start: self.len, end: self.len, largest_frame: 0 };
        let (mut frames, mut frame) = (vec![], vec![]);
        let (mut merged, mut page) = (Merge::new(sources)?.into_source(), Page::new(PAGE_BYTES));
        while page.refill(&mut merged)? {
            for (at, item) in page.items.iter().enumerate() {
                let (joined, key_len) = page.joined(at);
                write_length(key_len, &mut frame);
                write_length(joined.len(), &mut frame);
                joined.append_to(&mut frame);
                item.value.write(&mut frame);
                frame.push(b'\n');
            }
            run.largest_frame = run.largest_frame.max(frame.len());
            if frame.len() >= FRAME_BYTES {
                close_frame(&mut frame, &mut frames);
            }
            if frames.len() >= WRITE_BYTES {
                run.append(&mut frames)?;
            }
        }
        close_frame(&mut frame, &mut frames);
        run.append(&mut frames)?;
        self.len = run.end;
        Ok(run)
    }
}

fn close_frame(frame: &mut Vec<u8>, frames: &mut Vec<u8>) {
    frames.extend_from_slice(&(frame.len() as u32).to_le_bytes());
    frames.append(frame);
}

/// Where one run is.
#[derive(Clone)]
pub struct Extent {
    file: Arc<File>,
    start: u64,
    end: u64,
    largest_frame: usize,
}

impl Extent {
    /// About how much memory it takes to read this run.
    pub fn reader_bytes(&self) -> usize {
        2 * (PAGE_BYTES + self.largest_frame)
    }

    fn append(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        self.file.write_all_at(bytes, self.end).with_context(spill_failure)?;
        self.end += bytes.len() as u64;
        bytes.clear();
        Ok(())
    }

    pub fn source<'a, V: Value>(mut self) -> Source<'a, V> {
        let (mut frame, mut at) = (vec![], 0);
        Box::new(move |page: &mut Page<V>| {
            if at == frame.len() && self.start < self.end {
                self.read_frame(&mut frame).with_context(spill_failure)?;
                at = 0;
            }
            while at < frame.len() && !page.is_full() {
                let [key_len, len] = [(); 2].map(|()| read_length(&frame, &mut at));
                let (value, _) = Span::within(&frame, at + len..frame.len())
                    .split_once(b'\n')
                    .context("a spilled value has no end")?;
                page.push(Span::within(&frame, at..at + len), key_len, V::parse(value)?);
                at += len + value.len() + 1;
            }
            Ok(())
        })
    }

    fn read_frame(&mut self, frame: &mut Vec<u8>) -> std::io::Result<()> {
        let mut len = [0; 4];
        self.file.read_exact_at(&mut len, self.start)?;
        frame.resize(u32::from_le_bytes(len) as usize, 0);
        self.file.read_exact_at(frame, self.start + 4)?;
        self.start += 4 + frame.len() as u64;
        Ok(())
    }
}

/// Seven bits to a byte, the top bit saying that more follow.
#[inline]
fn write_length(mut len: usize, out: &mut Vec<u8>) {
    while len >= 0x80 {
        out.push(len as u8 | 0x80);
        len >>= 7;
    }
    out.push(len as u8);
}

#[inline]
fn read_length(bytes: &[u8], at: &mut usize) -> usize {
    let (mut len, mut shift) = (0, 0);
    loop {
        let byte = bytes[*at];
        len |= usize::from(byte & 0x7f) << shift;
        (*at, shift) = (*at + 1, shift + 7);
        if byte < 0x80 {
            return len;
        }
    }
}
