//! Shares out the input among map tasks, and writes it as the frames that `splits.py` reads.
//!
//! Python is slow to start, so one task may take many splits. They follow each other in input order.

use std::fmt;
use std::io::{Read, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result};
use emulator::{Division, MapInput};
use engine::Settings;
use engine::input::{self, Input, for_each_block};
use hadoop::division::FileSplit;
use records::text::{self, Encoding, Reader};

/// Less than this would not repay the start of another Python.
const SMALLEST_TASK: u64 = 1 << 20;
/// Beyond this, more tasks than threads even out the differences between their inputs.
const LARGEST_TASK: u64 = 128 << 20;

/// How a step's input becomes text.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub settings: &'a Settings,
    /// It is an earlier step's result, whose first bytes have no special meaning.
    pub is_verbatim: bool,
}

impl Reading<'_> {
    /// Writes all of a file, or all of the split that Hadoop has made of one.
    pub fn write_whole(self, input: &Input, out: &mut dyn Write) -> Result<()> {
        let start = input.split.as_ref().map(|split| split.start);
        let rank = start.map(|start| rank_of(&input.id, start)).unwrap_or_default();
        let bytes = start.unwrap_or(0)..start.unwrap_or(0) + input.size().unwrap_or(0);
        write_frames(&rank, input, bytes, self.open(input)?, out)
    }

    fn open(self, input: &Input) -> Result<Reader<'static>> {
        if self.is_verbatim { input.open(None) } else { input::text_of(input, self.settings) }
    }

    fn open_split(self, split: &FileSplit) -> Result<Reader<'static>> {
        if split.is_whole {
            return self.open(split.file);
        }
        let (encoding, bom_len) = self.encoding(split.file)?;
        let (mut lines, _) = split.records(None)?;
        lines.read_exact(&mut vec![0; if split.start == 0 { bom_len } else { 0 }])?;
        Ok(text::decode(Box::new(lines), encoding))
    }

    /// What a file must be decoded from, if anything, and the length of its BOM.
    fn encoding(self, file: &Input) -> Result<(Option<&'static Encoding>, usize)> {
        if self.is_verbatim {
            return Ok((None, 0));
        }
        let mut start = vec![];
        file.open(None)?.take(4).read_to_end(&mut start)?;
        Ok(text::encoding_of(&start, self.settings.encoding))
    }

    fn can_divide(self, file: &Input) -> Result<bool> {
        // Only this refuses a file that is not text, which a later split could not tell.
        self.open(file)?;
        Ok(self.encoding(file)?.0.is_none_or(Encoding::is_ascii_compatible))
    }
}

/// Splits are in input order when their ranks are in byte order.
fn write_frames(
    rank: &[u8],
    input: &Input,
    bytes: Range<u64>,
    text: impl Read,
    out: &mut dyn Write,
) -> Result<()> {
    let mut write_frame = |letter: char, frame: &[u8]| {
        out.write_all(format!("{letter}{}\n", frame.len()).as_bytes())?;
        Ok(out.write_all(frame)?)
    };
    let name = text::printable(&input.name);
    let path = input.path().map(std::path::absolute).transpose()?.unwrap_or_default();
    let path = path.as_os_str().as_bytes();
    let [start, length] = [bytes.start, bytes.end - bytes.start].map(|it| it.to_string());
    let fields = [rank, &input.id[..], name.as_bytes(), path, start.as_bytes(), length.as_bytes()];
    write_frame('S', &fields.join(&0))?;
    for_each_block(text, |block| write_frame('L', block)).context(name)
}

/// Bytes with no tab or line break, whose order is that of the file's id and then of the offset.
fn rank_of(id: &[u8], offset: u64) -> Vec<u8> {
    let mut rank = vec![];
    for &byte in id {
        if byte <= b' ' { rank.extend([b' ', byte + b'@']) } else { rank.push(byte) }
    }
    [rank, format!("\x1f{offset:012x}").into()].concat()
}

/// The splits of one map task.
pub struct TaskInput<'a> {
    number: usize,
    splits: Vec<FileSplit<'a>>,
    reading: Reading<'a>,
}

/// Under `Division::BySize`, each thread gets an equal share. Otherwise each split is a task.
pub fn share_out<'a>(
    files: &'a [Input],
    division: Division,
    whole_files: bool,
    reading: Reading<'a>,
) -> Result<Vec<TaskInput<'a>>> {
    let total: u64 = files.iter().map(Input::text_size).sum();
    let count =
        total.div_ceil(LARGEST_TASK).max(1).next_multiple_of(reading.settings.threads as u64);
    let share = total.div_ceil(count.min(total / SMALLEST_TASK).max(1)).max(1);
    let is_by_size = division == Division::BySize;
    let mut tasks: Vec<TaskInput> = vec![];
    let mut offset = 0;
    let mut last_share = None;
    for file in files {
        let len = file.size().unwrap_or(0);
        let cuts = match !whole_files
            && (!is_by_size || len > SMALLEST_TASK)
            && reading.can_divide(file)?
        {
            true if is_by_size => (share - offset % share..len).step_by(share as usize).collect(),
            true => division.cuts(len, share, 1),
            false => vec![],
        };
        for split in FileSplit::all_of(file, cuts) {
            let own_share = Some((offset + split.start) / share);
            let is_same_share = std::mem::replace(&mut last_share, own_share) == own_share;
            match tasks.last_mut().filter(|_| is_by_size && is_same_share) {
                Some(task) => task.splits.push(split),
                None => tasks.push(TaskInput { number: tasks.len(), splits: vec![split], reading }),
            }
        }
        offset += file.text_size();
    }
    Ok(tasks)
}

impl fmt::Display for TaskInput<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let FileSplit { file, start, .. } = self.splits[0];
        let more = if self.splits.len() > 1 { ", and later files" } else { "" };
        write!(formatter, "{} from byte {start}{more}", text::printable(&file.name))
    }
}

impl MapInput for TaskInput<'_> {
    fn size(&self) -> u64 {
        self.splits.iter().map(|it| text::likely_text_size(&it.file.name, it.end - it.start)).sum()
    }

    fn feed(&self, mapper: &mut dyn Write) -> Result<()> {
        let rank = format!("{:06x}", self.number);
        for split @ &FileSplit { file, start, end, .. } in &self.splits {
            write_frames(
                rank.as_bytes(),
                file,
                start..end,
                self.reading.open_split(split)?,
                mapper,
            )?;
        }
        Ok(())
    }
}
