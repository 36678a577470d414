//! Writes part files, compressed or not.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use engine::destination::Folder;
use hadoop::properties::Properties;
use records::text::{self, Codec, Compressor, Reader};

use crate::arguments::JarOptions;
use crate::lines::{Cutter, write_pair};

const FAILURE: &str = "writing a part file";

pub struct PartFormat {
    pub separator: Vec<u8>,
    codec: Option<Codec>,
    omits_empty: bool,
}

impl PartFormat {
    pub fn new(jar: &JarOptions, properties: &Properties) -> Result<Self> {
        if let Some(class) = jar.first("outputformat") {
            let is_text = class == "org.apache.hadoop.mapred.TextOutputFormat";
            ensure!(is_text, "-outputformat {class} is not supported");
        }
        let is_compressed = properties.flag("mapreduce.output.fileoutputformat.compress");
        let class = properties.get("mapreduce.output.fileoutputformat.compress.codec");
        let class = class.unwrap_or("DefaultCodec").trim();
        let codec = Codec::of_hadoop_class(class).filter(|_| is_compressed == Some(true));
        ensure!(
            codec.is_some() || is_compressed != Some(true),
            "the codec {class} is not supported; use GzipCodec, BZip2Codec, ZStandardCodec, \
             SnappyCodec or Lz4Codec"
        );
        Ok(Self {
            separator: properties.separator("mapreduce.output.textoutputformat.separator"),
            codec,
            omits_empty: jar.first("lazyOutput").is_some(),
        })
    }

    pub fn create(&self, folder: &Folder, number: usize) -> Result<Part<'_>> {
        let path = folder.part(number).with_extension(self.codec.map_or("", Codec::extension));
        let file = File::create(&path).context(FAILURE)?;
        let encoder = Compressor::new(self.codec, file)?;
        Ok(Part { format: self, path, encoder, is_empty: true })
    }
}

pub struct Part<'a> {
    format: &'a PartFormat,
    path: PathBuf,
    encoder: Compressor,
    is_empty: bool,
}

impl Part<'_> {
    pub fn write(&mut self, lines: &[u8]) -> Result<()> {
        self.is_empty = false;
        self.encoder.write_all(lines).context(FAILURE)
    }

    /// Writes what a program printed, with the part file's separator after each key.
    pub fn write_pairs(&mut self, block: &[u8], cutter: &Cutter) -> Result<()> {
        if cutter.is_key_only {
            return self.write(block);
        }
        let separator = &self.format.separator;
        let mut lines = Vec::with_capacity(2 * block.len());
        cutter.for_each(block, |key, value| write_pair(key, separator, value, &mut lines));
        self.write(&lines)
    }

    pub fn finish(self) -> Result<()> {
        self.encoder.finish().context(FAILURE)?;
        if self.is_empty && self.format.omits_empty {
            fs::remove_file(&self.path).context(FAILURE)?;
        }
        Ok(())
    }
}

/// Visits the part files in `folder`, in order and unpacked.
pub fn read_all(folder: &Folder, mut visit: impl FnMut(&str, Reader) -> Result<()>) -> Result<()> {
    let names = folder.path().read_dir()?.map(|it| Ok(it?.file_name().display().to_string()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    for name in names.iter().filter(|name| name.starts_with("part-")) {
        visit(name, text::decompress(name, File::open(folder.path().join(name))?)?)?;
    }
    Ok(())
}
