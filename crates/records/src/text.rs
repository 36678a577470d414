//! From a stored file to text: decompression, decoding, and one kind of line end.

mod codec;
mod hadoop_blocks;
mod members;
mod signature;

use std::io::{self, Read};
use std::ops::Range;

pub use codec::{
    Codec, Compressor, Reader, check_readable, check_readable_on_hadoop, decompress, is_compressed,
    likely_text_size,
};
pub use encoding_rs::Encoding;
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
pub use signature::{SIGNATURE_BYTES, disguise};

use crate::Span;
use crate::scan::{self, AnyOf, Chunk, Marker, Positions, Simd};

pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// The encoding to decode a file from, if it needs decoding, and the length of its BOM. A BOM
/// outranks `label`. UTF-8 passes through unchecked unless some label is given.
pub fn encoding_of(
    start: &[u8],
    label: Option<&'static Encoding>,
) -> (Option<&'static Encoding>, usize) {
    match Encoding::for_bom(start) {
        Some((encoding, len)) if encoding == UTF_8 && label.is_none() => (None, len),
        Some((encoding, len)) => (Some(encoding), len),
        None => (label, 0),
    }
}

/// Turns text that has no BOM into UTF-8. Bytes that are invalid in `encoding` become U+FFFD.
pub fn decode<'a>(bytes: Reader<'a>, encoding: Option<&'static Encoding>) -> Reader<'a> {
    match encoding {
        None => bytes,
        Some(_) => Box::new(
            DecodeReaderBytesBuilder::new().encoding(encoding).bom_sniffing(false).build(bytes),
        ),
    }
}

/// A name as a message shows it, with each control character written as an escape.
pub fn printable(name: &str) -> String {
    let show = |it: char| if it.is_control() { it.escape_debug().to_string() } else { it.into() };
    name.chars().map(show).collect()
}

/// Turns CRLF and a lone CR into LF, as Hadoop's line reader does.
pub struct Newlines<R> {
    inner: R,
    after_cr: bool,
}

impl<R> Newlines<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, after_cr: false }
    }
}

/// Turns CRLF and a lone CR into LF, in place, and returns the text's new length. `is_after_cr`
/// tells of the byte before it.
pub fn unify_line_ends(text: &mut [u8], is_after_cr: bool) -> usize {
    let mut from = usize::from(is_after_cr && text.starts_with(b"\n"));
    let mut to = 0;
    while let Some(len) = memchr::memchr(b'\r', &text[from..]) {
        text.copy_within(from..from + len, to);
        from += len + 1;
        from += usize::from(text.get(from) == Some(&b'\n'));
        text[to + len] = b'\n';
        to += len + 1;
    }
    if from != to {
        text.copy_within(from.., to);
    }
    to + text.len() - from
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.inner.read(buffer)?;
            if count == 0 {
                return Ok(0);
            }
            let is_after_cr = std::mem::replace(&mut self.after_cr, buffer[count - 1] == b'\r');
            // Nothing is left only if the read held just the LF of a CRLF.
            if let kept @ 1.. = unify_line_ends(&mut buffer[..count], is_after_cr) {
                return Ok(kept);
            }
        }
    }
}

/// Where each LF-ended line is, without its LF.
#[inline]
pub fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    Positions::new(text, AnyOf([b'\n'])).map(move |end| std::mem::replace(&mut start, end + 1)..end)
}

pub fn count_lines(text: &[u8]) -> usize {
    scan::count(text, AnyOf([b'\n']))
}

/// Counts Unicode characters; an invalid byte counts as one.
#[inline]
pub fn count_chars(text: &[u8]) -> usize {
    struct Starts;
    impl Marker for Starts {
        #[inline(always)]
        fn mark<S: Simd>(&mut self, chunk: Chunk<S>, _: &[u8], _: usize) -> u64 {
            !chunk.between(0x80, 0xbf)
        }
    }
    if text.len() >= 64 && simdutf8::basic::from_utf8(text).is_ok() {
        return scan::count(text, Starts);
    }
    text.utf8_chunks().map(|part| part.valid().chars().count() + part.invalid().len()).sum()
}

/// Appends a field of a final line, showing a tab or line break as `\t`, `\n` or `\r`.
#[inline]
pub fn write_field(text: Span, out: &mut Vec<u8>) {
    if !text.has_control() {
        return text.append_to(out);
    }
    for &byte in text.iter() {
        match b"\t\n\r".iter().position(|&special| special == byte) {
            Some(index) => out.extend([b'\\', b"tnr"[index]]),
            None => out.push(byte),
        }
    }
}
