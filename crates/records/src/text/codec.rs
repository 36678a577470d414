//! The kinds of compression that are read and written. A file's name tells which, as on Hadoop.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Write};

use anyhow::{Result, bail};
use flate2::Compression;
use flate2::bufread::{GzDecoder, ZlibDecoder};
use flate2::write::{GzEncoder, ZlibEncoder};

use super::hadoop_blocks::{Algorithm, BlockDecoder, BlockEncoder};
use super::members::Members;
use super::signature::{SIGNATURE_BYTES, disguise};
use crate::extension::{FileFormat, extension, split_extension};

pub type Reader<'a> = Box<dyn Read + Send + 'a>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Codec {
    Gzip,
    Bzip2,
    Deflate,
    Zstd,
    /// Hadoop's block format, not Snappy's own framing.
    Snappy,
    /// Hadoop's block format, not the frames of the `lz4` command.
    Lz4,
}

impl Codec {
    pub const ALL: [Self; 6] =
        [Self::Gzip, Self::Bzip2, Self::Deflate, Self::Zstd, Self::Snappy, Self::Lz4];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "gz",
            Self::Bzip2 => "bz2",
            Self::Deflate => "deflate",
            Self::Zstd => "zst",
            Self::Snappy => "snappy",
            Self::Lz4 => "lz4",
        }
    }

    /// The codec of a class in Hadoop's package `org.apache.hadoop.io.compress`.
    pub fn of_hadoop_class(class: &str) -> Option<Self> {
        Some(match class.trim_start_matches("org.apache.hadoop.io.compress.") {
            "GzipCodec" => Self::Gzip,
            "BZip2Codec" => Self::Bzip2,
            "DefaultCodec" | "DeflateCodec" => Self::Deflate,
            "ZStandardCodec" => Self::Zstd,
            "SnappyCodec" => Self::Snappy,
            "Lz4Codec" => Self::Lz4,
            _ => return None,
        })
    }

    /// The codec that a file's extension names, in any letter case.
    pub fn of_file(name: &str) -> Option<Self> {
        let extension = split_extension(name).1;
        Self::ALL.into_iter().find(|codec| codec.extension() == extension)
    }

    /// The first bytes of an ordinary file in this codec.
    fn signature(self) -> &'static [u8] {
        match self {
            Self::Gzip => b"\x1f\x8b",
            Self::Bzip2 => b"BZh",
            Self::Deflate => b"\x78",
            Self::Zstd => b"\x28\xb5\x2f\xfd",
            // This is the high byte of the first block's length.
            Self::Snappy | Self::Lz4 => b"\0",
        }
    }
}

pub fn is_compressed(name: &str) -> bool {
    Codec::of_file(name).is_some()
}

/// Refuses an archive that would otherwise be read as if it were text.
pub fn check_readable(name: &str) -> Result<()> {
    if FileFormat::of_file(name) == Some(FileFormat::Archive) {
        bail!(".{} archives are not read; unpack it, or use .gz, .bz2 or .zst", extension(name));
    }
    Ok(())
}

/// The same for a file that Hadoop has unpacked, if it could: it may know LZO as well, but it knows
/// each codec only by its name in lower case.
pub fn check_readable_on_hadoop(name: &str) -> Result<()> {
    let (stem, extension) = split_extension(name);
    let is_packed = is_compressed(name) || extension == "lzo";
    if is_packed && !name.ends_with(&extension) {
        bail!("Hadoop unpacks this only if its name ends in .{extension}, in lower case");
    }
    // A later split lacks the file's signature, so the name is all that it has to go by.
    if let Some(FileFormat::BinaryTable(format)) = FileFormat::of_file(name) {
        bail!("this is {format}");
    }
    check_readable(if is_packed { stem } else { name })
}

/// A guess at how much text a file of this name and size holds.
pub fn likely_text_size(name: &str, size: u64) -> u64 {
    size.saturating_mul(if is_compressed(name) { 4 } else { 1 })
}

/// Unpacks every member of a file, if its name says that it is compressed.
pub fn decompress<'a>(name: &str, mut file: impl Read + Send + 'a) -> Result<Reader<'a>> {
    check_readable(name)?;
    let Some(codec) = Codec::of_file(name) else { return Ok(Box::new(file)) };
    let mut start = vec![];
    file.by_ref().take(SIGNATURE_BYTES as u64).read_to_end(&mut start)?;
    if let Some(format) = disguise(&start).filter(|_| !start.starts_with(codec.signature())) {
        bail!("this is {format}");
    }
    let packed = BufReader::with_capacity(64 << 10, Cursor::new(start).chain(Uninterrupted(file)));
    Ok(match codec {
        Codec::Gzip => Box::new(Members::<GzDecoder<_>>::new(packed)),
        Codec::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
        Codec::Deflate => Box::new(Members::<ZlibDecoder<_>>::new(packed)),
        Codec::Zstd => Box::new(zstd::Decoder::with_buffer(packed)?),
        Codec::Snappy => Box::new(BlockDecoder::new(Algorithm::Snappy, packed)),
        Codec::Lz4 => Box::new(BlockDecoder::new(Algorithm::Lz4, packed)),
    })
}

/// Repeats an interrupted read, which not every decompressor can resume.
struct Uninterrupted<R>(R);

impl<R: Read> Read for Uninterrupted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => (),
                outcome => return outcome,
            }
        }
    }
}

/// A file that is being written, compressed or not.
pub struct Compressor(Box<dyn Encoder>);

impl Compressor {
    pub fn new(codec: Option<Codec>, file: File) -> io::Result<Self> {
        let Some(codec) = codec else { return Ok(Self(Box::new(file))) };
        Ok(Self(match codec {
            Codec::Gzip => Box::new(GzEncoder::new(file, Compression::default())),
            Codec::Bzip2 => {
                Box::new(bzip2::write::BzEncoder::new(file, bzip2::Compression::best()))
            }
            Codec::Deflate => Box::new(ZlibEncoder::new(file, Compression::default())),
            Codec::Zstd => Box::new(zstd::Encoder::new(file, 0)?),
            Codec::Snappy => Box::new(BlockEncoder::new(Algorithm::Snappy, file)),
            Codec::Lz4 => Box::new(BlockEncoder::new(Algorithm::Lz4, file)),
        }))
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    /// Writes what the compression still holds, and its trailer.
    pub fn finish(self) -> io::Result<File> {
        self.0.end()
    }
}

trait Encoder: Write + Send {
    fn end(self: Box<Self>) -> io::Result<File>;
}

impl Encoder for File {
    fn end(self: Box<Self>) -> io::Result<File> {
        Ok(*self)
    }
}

macro_rules! encoders {
    ($($encoder:ty),*) => {$(
        impl Encoder for $encoder {
            fn end(self: Box<Self>) -> io::Result<File> {
                self.finish()
            }
        }
    )*};
}

encoders!(
    ZlibEncoder<File>,
    GzEncoder<File>,
    bzip2::write::BzEncoder<File>,
    zstd::Encoder<'static, File>,
    BlockEncoder<File>
);

#[cfg(test)]
mod tests {
    use std::io::Seek;

    use super::*;

    fn packed(codec: Codec, text: &[u8]) -> Vec<u8> {
        let mut writer = Compressor::new(Some(codec), tempfile::tempfile().unwrap()).unwrap();
        text.chunks(50_000).for_each(|chunk| writer.write_all(chunk).unwrap());
        let mut file = writer.finish().unwrap();
        let mut bytes = vec![];
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        bytes
    }

    fn unpacked(codec: Codec, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut text = vec![];
        decompress(&format!("in.{}", codec.extension()), bytes)?.read_to_end(&mut text)?;
        Ok(text)
    }

    fn numbers(count: usize) -> Vec<u8> {
        (0..count).flat_map(|number| format!("{number}\n").into_bytes()).collect()
    }

    #[test]
    fn each_codec_reads_what_it_wrote_even_after_cat() {
        for codec in Codec::ALL {
            let texts = [numbers(60_000), vec![], numbers(3)];
            let joined = texts.iter().flat_map(|text| packed(codec, text)).collect::<Vec<_>>();
            assert!(unpacked(codec, &joined).unwrap() == texts.concat(), "{codec:?}");
        }
    }

    #[test]
    fn a_file_cut_short_anywhere_is_refused() {
        for codec in Codec::ALL {
            let bytes = packed(codec, &numbers(40));
            for len in 1..bytes.len() {
                assert!(unpacked(codec, &bytes[..len]).is_err(), "{codec:?} cut at {len}");
            }
        }
    }

    #[test]
    fn a_damaged_block_file_never_gives_text_of_another_length() {
        let mut random = fastrand::Rng::with_seed(3);
        let text = numbers(200);
        for codec in [Codec::Snappy, Codec::Lz4] {
            for _ in 0..2000 {
                let mut bytes = packed(codec, &text);
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
                assert!(unpacked(codec, &bytes).ok().is_none_or(|it| it.len() == text.len()));
            }
        }
    }
}
