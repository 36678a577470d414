//! Passes many of a mapper's lines through Hadoop's shuffle as one record.
//!
//! Hadoop is slow to sort, merge and pipe records one by one, and our reducer sorts far faster. So
//! Hadoop only routes: a record's value is a bundle of lines that are bound for one reducer, and its
//! key is an address that Hadoop's partitioner sends to that reducer.

use std::io::{self, Read};

use anyhow::Result;
use bstr::ByteSlice;
use engine::destination::Destination;
use engine::partition;

/// In this format, a key or a value is a big-endian length of four bytes and then that many bytes.
pub const PROPERTIES: [&str; 2] = ["stream.map.output=rawbytes", "stream.reduce.input=rawbytes"];

const MOST_BUNDLE_BYTES: usize = 64 << 10;
/// The bundles that are being filled share this much memory.
const ALL_BUNDLES_BYTES: usize = 4 << 20;

/// The destination of a map task, which has a part for each reducer.
pub struct Bundler<D> {
    bundles: Vec<Vec<u8>>,
    bundle_bytes: usize,
    /// Whether to send each reducer a bundle, even an empty one.
    wakes_all: bool,
    out: D,
}

impl<D: Destination> Bundler<D> {
    /// Hadoop throws away what a reducer prints, such as a header, if it was given no record.
    /// So one of a job's mappers must be told to wake them all.
    pub fn new(reducers: usize, wakes_all: bool, out: D) -> Self {
        let bundle_bytes = (ALL_BUNDLES_BYTES / reducers).min(MOST_BUNDLE_BYTES);
        Self { bundles: vec![vec![]; reducers], bundle_bytes, wakes_all, out }
    }

    /// Sends the lines in the part's bundle, followed by `more`.
    fn send(&mut self, part: usize, more: &[u8]) -> Result<()> {
        let lines = std::mem::take(&mut self.bundles[part]);
        let len = u32::try_from(lines.len() + more.len())?;
        let start = [4u32.to_be_bytes(), address(part, self.bundles.len()), len.to_be_bytes()];
        [start.as_flattened(), &lines, more].iter().try_for_each(|bytes| self.out.write(0, bytes))
    }
}

impl<D: Destination> Destination for Bundler<D> {
    fn parts(&self) -> usize {
        self.bundles.len()
    }

    fn write(&mut self, part: usize, mut bytes: &[u8]) -> Result<()> {
        // Bundles arrive in any order, so each must end where a line does.
        loop {
            let room = self.bundle_bytes.saturating_sub(self.bundles[part].len());
            let Some(len) = bytes.get(room..).and_then(|rest| rest.find_byte(b'\n')) else { break };
            let (lines, rest) = bytes.split_at(room + len + 1);
            self.send(part, lines)?;
            bytes = rest;
        }
        self.bundles[part].extend_from_slice(bytes);
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        for part in 0..self.bundles.len() {
            if self.wakes_all || !self.bundles[part].is_empty() {
                self.send(part, &[])?;
            }
        }
        self.out.commit()
    }
}

/// A key that Hadoop's partitioner sends to `part`. It reads a key's bytes as digits in base 31,
/// so counting up from four zeros passes through every part in turn.
fn address(part: usize, reducers: usize) -> [u8; 4] {
    let distance = (part + reducers - partition(&[0; 4], reducers)) % reducers;
    [3, 2, 1, 0].map(|place| (distance / 31usize.pow(place) % 31) as u8)
}

/// Reads the lines in the bundles that a reduce task is given.
pub struct Unbundler<R> {
    /// Its limit is what remains of the current bundle.
    records: io::Take<R>,
}

impl<R: Read> Unbundler<R> {
    pub fn new(records: R) -> Self {
        Self { records: records.take(0) }
    }
}

impl<R: Read> Read for Unbundler<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.records.limit() == 0 {
            let mut start = Vec::with_capacity(12);
            self.records.get_mut().take(12).read_to_end(&mut start)?;
            match start[..] {
                [] => return Ok(0),
                [0, 0, 0, 4, _, _, _, _, a, b, c, d] => {
                    self.records.set_limit(u32::from_be_bytes([a, b, c, d]).into());
                }
                _ => return Err(io::Error::other("this is not a bundle of a mapper's lines")),
            }
        }
        match self.records.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::Error::other("a bundle of lines is cut short")),
            len => Ok(len),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_has_an_address() {
        for reducers in [1, 2, 3, 31, 32, 1000, 99_999] {
            assert!(
                (0..reducers).all(|part| partition(&address(part, reducers), reducers) == part)
            );
        }
    }

    #[test]
    fn each_part_gets_its_lines_in_bundles_that_end_with_a_line() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut bundler = Bundler { bundle_bytes: 50, ..Bundler::new(4, true, vec![]) };
        let mut written = vec![vec![]; 4];
        for round in 0..2000 {
            let part = round % 3;
            let byte = |random: &mut fastrand::Rng| b"\nabcdefghijk\t"[random.usize(..13)];
            let mut bytes: Vec<_> = (0..random.usize(..200)).map(|_| byte(&mut random)).collect();
            bytes.extend((round >= 1997).then_some(b'\n'));
            bundler.write(part, &bytes).unwrap();
            written[part].extend(bytes);
        }
        bundler.commit().unwrap();

        let mut received = vec![None::<Vec<u8>>; 4];
        let mut records = &bundler.out[..];
        while !records.is_empty() {
            let len = u32::from_be_bytes(records[8..12].try_into().unwrap()) as usize;
            let (record, rest) = records.split_at(12 + len);
            assert!(len == 0 || record.ends_with(b"\n"));
            let lines = received[partition(&record[4..8], 4)].get_or_insert_default();
            Unbundler::new(record).read_to_end(lines).unwrap();
            records = rest;
        }
        assert_eq!(received, written.into_iter().map(Some).collect::<Vec<_>>());
    }

    #[test]
    fn a_cut_bundle_is_an_error() {
        for record in
            [&b"\0\0\0\x04abcd\0\0\0\x09a\t1\n"[..], b"\0\0\0\x04ab", b"a\t1\nb\t2\nc\t3\n"]
        {
            assert!(Unbundler::new(record).read_to_end(&mut vec![]).is_err());
        }
    }
}
