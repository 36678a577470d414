//! Sorted runs on disk.
//!
//! All of a thread's runs share one file, so any number of them needs one descriptor. A run is a
//! series of frames: a length, then pairs, each as three lengths, key, sub-key and value.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use anyhow::{Context, Result};
use records::Span;

use super::merge::{Merge, Page, Source};
use crate::Value;
use crate::stash::{spill_failure, temporary_file};

const FRAME_BYTES: usize = 16 << 10;
const WRITE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct SpillFile {
    file: Option<Arc<File>>,
    len: u64,
}

impl SpillFile {
    pub fn write<V: Value>(&mut self, pairs: Merge<V>) -> Result<Extent> {
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(temporary_file()?)).clone(),
        };
        let mut run = Extent { file, start: self.len, end: self.len, largest_frame: 0 };
        let (mut frames, mut frame, mut text) = (vec![], vec![], vec![]);
        pairs.for_each(&mut |key, values| {
            while let Some((sub_key, value)) = values.next()? {
                text.clear();
                value.write(&mut text);
                for len in [key.bytes().len(), sub_key.bytes().len(), text.len()] {
                    write_length(len, &mut frame);
                }
                key.bytes().append_to(&mut frame);
                sub_key.bytes().append_to(&mut frame);
                frame.extend_from_slice(&text);
                run.largest_frame = run.largest_frame.max(frame.len());
                if frame.len() >= FRAME_BYTES {
                    close_frame(&mut frame, &mut frames);
                    if frames.len() >= WRITE_BYTES {
                        run.append(&mut frames)?;
                    }
                }
            }
            Ok(())
        })?;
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
        2 * (FRAME_BYTES + self.largest_frame)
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
                let [key_len, sub_len, value_len] = [(); 3].map(|()| read_length(&frame, &mut at));
                let joined = Span::within(&frame, at..at + key_len + sub_len);
                at += joined.len() + value_len;
                page.push(joined, key_len, V::parse(Span::within(&frame, at - value_len..at))?);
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
