//! Divides files among mappers, and turns a split into a mapper's input.

use std::cmp::Reverse;
use std::fmt;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use engine::input::{Input, for_each_block};
use hadoop::division::{FileSplit, read_record};
use hadoop::properties::{LEAST_SPLIT, Properties};
use records::text::{self, BOM};

use crate::MapInput;
use crate::lines::BLOCK_BYTES;
use crate::variables::{self, Variables};

/// The block size of Hadoop's local file system.
const LARGEST_SPLIT: u64 = 32 << 20;
/// Below this, a second mapper would not repay its start.
const SMALLEST_SPLIT: u64 = 4 << 20;

/// A split, and the format in which its mapper gets it.
pub struct FormattedSplit<'a> {
    format: &'a InputFormat,
    split: FileSplit<'a>,
}

impl fmt::Display for FormattedSplit<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.split.fmt(formatter)
    }
}

impl MapInput for FormattedSplit<'_> {
    fn size(&self) -> u64 {
        self.split.end - self.split.start
    }

    fn feed(&self, mapper: &mut dyn Write) -> Result<()> {
        self.format.feed(self.split, mapper)
    }

    fn variables(&self) -> Variables {
        variables::of_split(&self.split)
    }
}

/// Where files are divided.
#[derive(Clone, Copy, PartialEq)]
pub enum Division {
    BySize,
    Into(u64),
    AfterFirstLine,
}

impl Division {
    /// Where a file of `len` bytes is cut. `size` is that of [`Division::BySize`].
    pub fn cuts(self, len: u64, size: u64, least_size: u64) -> Vec<u64> {
        let (size, most_cuts) = match self {
            Self::BySize => (size, usize::MAX),
            Self::Into(count) => (len.div_ceil(count), usize::MAX),
            Self::AfterFirstLine => (1, 1),
        };
        let size = size.max(least_size).max(1);
        // The last split may be a tenth longer than the others.
        let cuts = (size..len.saturating_sub(size / 10)).step_by(size as usize);
        cuts.take(most_cuts).collect()
    }
}

enum Class {
    Text,
    /// The key ends at this byte.
    KeyValue(u8),
    /// Each split has this many lines.
    NLine(usize),
}

pub struct InputFormat {
    class: Class,
    /// What ends a record, if not LF, CRLF or CR.
    delimiter: Option<Vec<u8>>,
    /// A record of this many bytes or more, with its end, is dropped.
    too_long: Option<usize>,
    /// Follows the key, if the mapper is sent it.
    key_separator: Option<Vec<u8>>,
    maps: Option<u64>,
    block_size: Option<u64>,
    least_size: u64,
}

impl InputFormat {
    pub fn new(class_name: Option<&str>, properties: &Properties) -> Result<Self> {
        let name = class_name.unwrap_or("TextInputFormat");
        let class = match name.trim_start_matches("org.apache.hadoop.mapred.") {
            "TextInputFormat" => Class::Text,
            "KeyValueTextInputFormat" => {
                let name = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";
                Class::KeyValue(properties.separator(name)[0])
            }
            "lib.NLineInputFormat" => {
                let lines = properties.number("mapreduce.input.lineinputformat.linespermap")?;
                Class::NLine(lines.unwrap_or(1))
            }
            _ => bail!("-inputformat {name} is not supported"),
        };
        let is_text = matches!(class, Class::Text);
        let ignores_key = properties.flag("stream.map.input.ignoreKey").unwrap_or(is_text);
        let least_size = properties.number(LEAST_SPLIT)?;
        let delimiter = properties.get("textinputformat.record.delimiter").filter(|_| is_text);
        Ok(Self {
            class,
            delimiter: delimiter.map(Vec::from),
            too_long: properties.number("mapreduce.input.linerecordreader.line.maxlength")?,
            key_separator: (!ignores_key)
                .then(|| properties.separator("stream.map.input.field.separator")),
            maps: properties.number("mapreduce.job.maps")?,
            block_size: properties.number("fs.local.block.size")?,
            least_size: least_size.unwrap_or(1),
        })
    }

    /// Makes each line a key, a separator and a value, as IdentityMapper gets them, and returns
    /// the separator. The key never holds it.
    pub fn send_pairs(&mut self) -> u8 {
        let separator = if let Class::KeyValue(separator) = self.class { separator } else { b'\t' };
        self.key_separator = Some(vec![separator]);
        separator
    }

    pub fn has_offsets_as_keys(&self) -> bool {
        !matches!(self.class, Class::KeyValue(_))
    }

    /// The splits, largest first, which is how Hadoop numbers its mappers.
    pub fn splits<'a>(
        &'a self,
        files: &'a [Input],
        division: Division,
        threads: usize,
    ) -> Result<Vec<FormattedSplit<'a>>> {
        let size = self.split_size(files.iter().filter_map(Input::size).sum(), threads as u64);
        let mut splits = vec![];
        for file in files {
            splits.extend(self.splits_of(file, division, size).with_context(|| file.name.clone())?);
        }
        splits.sort_by_key(|split| Reverse(split.end - split.start));
        Ok(splits.into_iter().map(|split| FormattedSplit { format: self, split }).collect())
    }

    /// Hadoop's, if the job has a say in it.
    fn split_size(&self, total: u64, threads: u64) -> u64 {
        if self.maps.or(self.block_size).is_some() {
            let goal = total / self.maps.unwrap_or(1).max(1);
            return goal.min(self.block_size.unwrap_or(LARGEST_SPLIT));
        }
        // Full rounds of equal splits keep every core busy to the end.
        let count = total.div_ceil(LARGEST_SPLIT).max(1).next_multiple_of(threads);
        total.div_ceil(count).max(SMALLEST_SPLIT)
    }

    fn splits_of<'a>(
        &self,
        file: &'a Input,
        division: Division,
        size: u64,
    ) -> Result<Vec<FileSplit<'a>>> {
        let len = file.size().unwrap_or(0);
        let Class::NLine(lines) = self.class else {
            return Ok(FileSplit::all_of(file, division.cuts(len, size, self.least_size)));
        };
        ensure!(
            !text::is_compressed(&file.name),
            "NLineInputFormat cannot divide a compressed file"
        );
        let mut reader = BufReader::new(file.open(None)?);
        let (mut cuts, mut record, mut offset, mut count) = (vec![], vec![], 0, 0);
        while let record_len @ 1.. = read_record(&mut reader, None, &mut record)? {
            offset += record_len as u64;
            count += 1;
            if count % lines.max(1) == 0 || offset == len {
                cuts.push(offset - 1);
            }
        }
        // The last cut is before the last byte, which starts no line.
        let mut splits = FileSplit::all_of(file, cuts);
        splits.pop();
        Ok(splits)
    }

    fn feed(&self, split: FileSplit, mapper: &mut dyn Write) -> Result<()> {
        let delimiter = self.delimiter.as_deref();
        let (stored, mut offset) = split.records(delimiter)?;
        let mut reader = BufReader::new(text::decompress(&split.file.name, stored)?);
        let has_bom = split.start == 0 && reader.fill_buf()?.starts_with(BOM);
        let mut skipped = if has_bom { BOM.len() } else { 0 };
        reader.consume(skipped);
        let is_verbatim = self.delimiter.is_none() && self.too_long.is_none();
        if is_verbatim && self.key_separator.is_none() && !matches!(self.class, Class::KeyValue(_))
        {
            return for_each_block(reader, |block| Ok(mapper.write_all(block)?));
        }
        let mut mapper = BufWriter::with_capacity(BLOCK_BYTES, mapper);
        let mut record = vec![];
        while let len @ 1.. = read_record(&mut reader, delimiter, &mut record)? {
            if self.too_long.is_none_or(|too_long| len < too_long) {
                self.write_record(offset, &record, &mut mapper)?;
            }
            offset += (len + std::mem::take(&mut skipped)) as u64;
        }
        Ok(mapper.flush()?)
    }

    fn write_record(&self, offset: u64, record: &[u8], out: &mut impl Write) -> io::Result<()> {
        let mut digits = itoa::Buffer::new();
        let (key, value) = match self.class {
            Class::KeyValue(separator) => {
                record.split_once_str(&[separator]).unwrap_or((record, b""))
            }
            _ => (digits.format(offset).as_bytes(), record),
        };
        if let Some(separator) = &self.key_separator {
            out.write_all(key)?;
            out.write_all(separator)?;
        }
        out.write_all(value)?;
        out.write_all(b"\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_of(text: &[u8], division: Division, assignments: &[&str]) -> Vec<u8> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text).unwrap();
        let files = [Input::file(file.path().into())];
        let format = InputFormat::new(None, &Properties::new(assignments).unwrap()).unwrap();
        let mut splits = format.splits(&files, division, 1).unwrap();
        let mut lines = vec![];
        splits.sort_by_key(|it| it.split.start);
        splits.into_iter().for_each(|split| split.feed(&mut lines).unwrap());
        lines
    }

    #[test]
    fn every_line_has_one_owner_wherever_the_file_is_divided() {
        let text = b"\xef\xbb\xbfab\r\n\r\r\nc\n\n\xef\xbb\xbfd\re";
        for division in (1..=20).map(Division::Into).chain([Division::AfterFirstLine]) {
            assert_eq!(lines_of(text, division, &[]), b"ab\n\n\nc\n\n\xef\xbb\xbfd\ne\n");
            assert_eq!(
                lines_of(text, division, &["stream.map.input.ignoreKey=false"]),
                b"0\tab\n7\t\n8\t\n10\tc\n12\t\n13\t\xef\xbb\xbfd\n18\te\n"
            );
            assert_eq!(
                lines_of(b"a<>b\r<><>c<", division, &["textinputformat.record.delimiter=<>"]),
                b"a\nb\r\n\nc<\n"
            );
        }
    }
}
