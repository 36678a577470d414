//! Vector scanning. A [`Marker`] turns 64 bytes into a bit mask; [`Positions`] lists the bits.
//!
//! The instruction set is chosen at run time, around these small loops only, so callers are
//! compiled once.

pub use fearless_simd::Simd;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// 64 bytes of text. Each test answers with one bit per byte.
#[derive(Clone, Copy)]
pub struct Chunk<S: Simd>(u8x64<S>);

impl<S: Simd> Chunk<S> {
    #[inline(always)]
    pub fn is(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    #[inline(always)]
    pub fn between(self, low: u8, high: u8) -> u64 {
        (self.0 - low).simd_le(high - low).to_bitmask()
    }
}

/// Picks out bytes. Implementations must be `#[inline(always)]` to be compiled as vector code.
pub trait Marker {
    /// `chunk` holds `text[at..at + 64]`, padded with spaces. Chunks arrive in order.
    fn mark<S: Simd>(&mut self, chunk: Chunk<S>, text: &[u8], at: usize) -> u64;
}

/// Marks each of the given bytes.
pub struct AnyOf<const N: usize>(pub [u8; N]);

impl<const N: usize> Marker for AnyOf<N> {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, chunk: Chunk<S>, _: &[u8], _: usize) -> u64 {
        let mut marks = 0;
        for byte in self.0 {
            marks |= chunk.is(byte);
        }
        marks
    }
}

#[inline(always)]
fn marks_at<S: Simd>(simd: S, marker: &mut impl Marker, text: &[u8], at: usize) -> u64 {
    let rest = &text[at..];
    let mut padded;
    let (bytes, present) = match rest.first_chunk::<64>() {
        Some(bytes) => (bytes, u64::MAX),
        None => {
            padded = [b' '; 64];
            padded[..rest.len()].copy_from_slice(rest);
            (&padded, (1 << rest.len()) - 1)
        }
    };
    marker.mark(Chunk(u8x64::from_slice(simd, bytes)), text, at) & present
}

/// How many bytes `marker` picks.
pub fn count(text: &[u8], mut marker: impl Marker) -> usize {
    #[inline(always)]
    fn run<S: Simd>(simd: S, text: &[u8], marker: &mut impl Marker) -> usize {
        let mut count = 0;
        for at in (0..text.len()).step_by(64) {
            count += marks_at(simd, marker, text, at).count_ones() as usize;
        }
        count
    }
    dispatch!(Level::new(), simd => run(simd, text, &mut marker))
}

const BATCH: usize = 512;
/// Positions are written this many at a time, needed or not, which saves a branch on each.
const STRIDE: usize = 12;
const MOST_PER_CHUNK: usize = 64usize.next_multiple_of(STRIDE);

/// The offsets of the bytes that a marker picks, in order. The text must be under 4 GiB.
pub struct Positions<'a, M> {
    text: &'a [u8],
    marker: M,
    scanned: usize,
    found: [u32; BATCH],
    next: usize,
    end: usize,
}

impl<'a, M: Marker> Positions<'a, M> {
    #[inline]
    pub fn new(text: &'a [u8], marker: M) -> Self {
        Self { text, marker, scanned: 0, found: [0; BATCH], next: 0, end: 0 }
    }

    /// Goes on from `offset`. Only for markers that carry nothing from chunk to chunk.
    pub fn seek(&mut self, offset: usize) {
        (self.scanned, self.next, self.end) = (offset, 0, 0);
    }

    /// Calls `each` on the positions two by two, many at a time. The text's end completes the last pair.
    pub fn in_pairs(mut self, each: &mut dyn FnMut(&[[u32; 2]])) {
        while self.scanned < self.text.len() {
            self.refill();
            if self.scanned >= self.text.len() {
                self.found[self.end] = self.text.len() as u32;
                self.end += self.end % 2;
            }
            each(self.found[..self.end].as_chunks().0);
            self.next = self.end - self.end % 2;
        }
    }

    /// Finds more positions, keeping one that is left over.
    #[inline(never)]
    fn refill(&mut self) {
        dispatch!(Level::new(), simd => self.refill_with(simd));
    }

    #[inline(always)]
    fn refill_with<S: Simd>(&mut self, simd: S) {
        let (mut at, mut end) = (self.scanned, self.end - self.next);
        self.found[0] = self.found[self.next];
        while at < self.text.len() && end <= BATCH - MOST_PER_CHUNK {
            let mut marks = marks_at(simd, &mut self.marker, self.text, at);
            let room = &mut self.found[end..end + MOST_PER_CHUNK];
            end += marks.count_ones() as usize;
            for stride in room.chunks_exact_mut(STRIDE) {
                for position in stride {
                    *position = at as u32 + marks.trailing_zeros();
                    marks &= marks.wrapping_sub(1);
                }
                if marks == 0 {
                    break;
                }
            }
            at += 64;
        }
        (self.scanned, self.next, self.end) = (at, 0, end);
    }
}

impl<M: Marker> Iterator for Positions<'_, M> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.next == self.end {
            self.refill();
            if self.end == 0 {
                return None;
            }
        }
        self.next += 1;
        Some(self.found[(self.next - 1) % BATCH] as usize)
    }
}
