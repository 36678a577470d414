use std::ops::{Deref, Range};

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
    #[inline]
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

    /// Whether any byte is below 0x20.
    #[inline]
    pub fn has_control(self) -> bool {
        const ONES: u128 = u128::MAX / 255;
        match self.padded::<16>() {
            Some(padded) => {
                let bytes = u128::from_le_bytes(*padded);
                let low = bytes.wrapping_sub(ONES * 0x20) & !bytes & (ONES * 0x80);
                (low.trailing_zeros() as usize) < self.len * 8
            }
            None => self.iter().fold(false, |found, &byte| found | (byte < 0x20)),
        }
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
