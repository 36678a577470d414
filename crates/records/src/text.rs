//! From a stored file to text: decompression, decoding, and one kind of line end.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use anyhow::{Result, bail};
pub use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use crate::Span;
use crate::scan::{self, AnyOf, Chunk, Marker, Positions, Simd};

pub type Reader<'a> = Box<dyn Read + Send + 'a>;

pub const BOM: &[u8] = b"\xef\xbb\xbf";
const COMPRESSED: [&str; 4] = ["gz", "bz2", "deflate", "zst"];
const UNREADABLE: [&str; 7] = ["snappy", "lz4", "xz", "zip", "7z", "lzo", "tgz"];

fn split_extension(name: &str) -> (&str, String) {
    name.rsplit_once('.').map_or((name, String::new()), |(stem, end)| (stem, end.to_lowercase()))
}

pub fn is_compressed(name: &str) -> bool {
    COMPRESSED.contains(&split_extension(name).1.as_str())
}

/// The lower-case extension under any compression: `csv` for `a.CSV.gz`.
pub fn extension(name: &str) -> String {
    split_extension(if is_compressed(name) { split_extension(name).0 } else { name }).1
}

/// Refuses an archive that would otherwise be read as if it were text.
pub fn check_readable(name: &str) -> Result<()> {
    let kind = extension(name);
    if UNREADABLE.contains(&kind.as_str()) || kind == "tar" {
        bail!(".{kind} archives are not read; unpack it, or use .gz, .bz2, .deflate or .zst");
    }
    Ok(())
}

/// The same for a file that Hadoop has unpacked, if it could: it knows more codecs than we do,
/// but only by their names in lower case.
pub fn check_readable_on_hadoop(name: &str) -> Result<()> {
    let kind = split_extension(name).1;
    let is_packed = is_compressed(name) || ["snappy", "lz4", "lzo"].contains(&kind.as_str());
    if is_packed && !name.ends_with(&kind) {
        bail!("Hadoop unpacks this only if its name ends in .{kind}, in lower case");
    }
    check_readable(if is_packed { split_extension(name).0 } else { name })
}

/// Unpacks every member of a compressed file, going by its name as Hadoop does.
pub fn decompress<'a>(name: &str, file: impl Read + Send + 'a) -> Result<Reader<'a>> {
    check_readable(name)?;
    let buffered = |file| BufReader::with_capacity(64 << 10, file);
    Ok(match split_extension(name).1.as_str() {
        "gz" => Box::new(MultiGzDecoder::new(buffered(file))),
        "bz2" => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(file))),
        "deflate" => Box::new(ZlibMembers(ZlibDecoder::new(Box::new(buffered(file))))),
        "zst" => Box::new(zstd::Decoder::with_buffer(buffered(file))?),
        _ => Box::new(file),
    })
}

/// Concatenated zlib streams. Hadoop reads them all, and flate2 only the first.
struct ZlibMembers<'a>(ZlibDecoder<Box<dyn BufRead + Send + 'a>>);

impl Read for ZlibMembers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            let rest = self.0.reset(Box::new(io::empty()));
            *self.0.get_mut() = rest;
        }
    }
}

/// Drops a BOM and turns UTF-16, or the named encoding, into UTF-8. Other bytes pass through.
pub fn decode<'a>(bytes: Reader<'a>, encoding: Option<&'static Encoding>) -> Reader<'a> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    Box::new(builder.build(bytes))
}

/// What a file that starts with these bytes really is, if it is not text that we read.
pub fn disguise(start: &[u8]) -> Option<&'static str> {
    Some(match start {
        [0x1f, 0x8b, 8, ..] => "gzip data; name the file *.gz, or pipe it through zcat",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            "zstd data; name the file *.zst, or pipe it through zstdcat"
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => {
            "bzip2 data; name the file *.bz2, or pipe it through bzcat"
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => "xz data; pipe it through xzcat",
        [b'P', b'K', 3, 4, ..] => "a zip archive or a workbook; unpack it, or save it as CSV",
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "UTF-32; convert it with iconv",
        _ => return None,
    })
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

    /// Rewrites `text` in place and returns its new length.
    fn rewrite(&mut self, text: &mut [u8]) -> usize {
        let mut from = usize::from(self.after_cr && text[0] == b'\n');
        let mut to = 0;
        self.after_cr = text[text.len() - 1] == b'\r';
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
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.inner.read(buffer)?;
            if count == 0 {
                return Ok(0);
            }
            // Nothing is left only if the read held just the LF of a CRLF.
            if let kept @ 1.. = self.rewrite(&mut buffer[..count]) {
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
