use std::ops::{Deref, Range};

use crate::swar;

/// A byte slice that remembers what follows it in its buffer.
///
/// Short keys can then be copied and tested a whole machine word at a time, with no branch on
/// their length.
#[derive(Clone, Copy, Default)]
pub struct Span<'a> {
    onward: &'a [u8],
    len: usize,
}

impl<'a> Span<'a> {
    #[inline]
    pub fn within(buffer: &'a [u8], range: Range<usize>) -> Self {
        Self { onward: &buffer[range.start..], len: range.end - range.start }
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        Self::within(self.onward, range)
    }

    /// The span and the bytes after it, `N` in all, if it is that short and the buffer that long.
    #[inline]
    pub fn padded<const N: usize>(self) -> Option<&'a [u8; N]> {
        self.onward.first_chunk().filter(|_| self.len <= N)
    }

    /// Appends the span to `out`.
    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        match self.padded::<24>() {
            Some(padded) => {
                let end = out.len() + self.len;
                out.extend_from_slice(padded);
                out.truncate(end);
            }
            None => out.extend_from_slice(self.bytes()),
        }
    }

    /// The index of the first byte that passes one of [`swar`]'s tests.
    #[inline(always)]
    pub fn find_by(self, test: impl Fn(u64) -> u64) -> Option<usize> {
        let mut at = 0;
        while let Some(bytes) = self.onward[at..].first_chunk() {
            let bytes = u128::from_le_bytes(*bytes);
            let marks =
                [bytes as u64, (bytes >> 64) as u64].map(|half| test(half) & swar::repeat(0x80));
            let found =
                (u128::from(marks[1]) << 64 | u128::from(marks[0])).trailing_zeros() as usize / 8;
            at += found;
            if found < 16 || at >= self.len {
                return (at < self.len).then_some(at);
            }
        }
        (at..self.len).find(|&at| test(self.onward[at].into()) & 0x80 != 0)
    }

    /// The index of the first byte below 0x20.
    #[inline(always)]
    pub fn find_control(self) -> Option<usize> {
        self.find_by(|bytes| swar::below(bytes, 0x20))
    }

    #[inline(always)]
    pub fn has_control(self) -> bool {
        self.find_control().is_some()
    }

    /// What is before the first `byte`, and what is after it.
    #[inline(always)]
    pub fn split_once(self, byte: u8) -> Option<(Self, Self)> {
        self.find_by(|bytes| swar::equal(bytes, byte)).map(|at| self.around(at))
    }

    /// Like `splitn`: the last of `count` parts is all that is left.
    #[inline]
    pub fn split_at_most(self, mut count: usize, byte: u8) -> impl Iterator<Item = Self> + Clone {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            count = count.checked_sub(1)?;
            let whole = rest.take()?;
            let Some((part, after)) = whole.split_once(byte).filter(|_| count > 0) else {
                return Some(whole);
            };
            rest = Some(after);
            Some(part)
        })
    }

    /// What is before `at`, and what is after it.
    #[inline(always)]
    pub fn around(self, at: usize) -> (Self, Self) {
        (Self { len: at, ..self }, self.slice(at + 1..self.len))
    }
}

impl<'a> From<&'a [u8]> for Span<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self { onward: bytes, len: bytes.len() }
    }
}

impl<'a> From<&'a str> for Span<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

impl<'a> From<&'a Vec<u8>> for Span<'a> {
    #[inline]
    fn from(bytes: &'a Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl Deref for Span<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}

impl AsRef<[u8]> for Span<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}
