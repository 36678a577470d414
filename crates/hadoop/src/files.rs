//! Hadoop's file systems, through `hadoop fs`.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Cursor, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{ChildStdout, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use engine::cleanup::Cleanup;
use engine::input::{self, Head, Input, MOST_RECORD_BYTES, is_hidden, is_hidden_folder};
use engine::{Scratch, Settings};
use records::rows::Schema;
use records::text;

use super::client::{Hadoop, brief_command, command, failure, output_of};
use super::encoding::{literal, local_uri};

/// This much of a file nearly always holds its head.
const FIRST_FETCH_BYTES: usize = 1 << 20;
/// This many paths fit on a command line.
const FOLDERS_PER_LISTING: usize = 1000;

#[derive(Clone)]
pub struct RemoteFile {
    /// Relative, if the path that led to it was.
    pub path: String,
    pub size: u64,
    /// This is kept because each fetch costs the start of a JVM.
    head: OnceCell<Head>,
    /// The local file that this is a copy of.
    original: Option<Input>,
}

/// The start of a file. If the flag says that the file goes on, reading past it is an error.
#[derive(Clone)]
struct CutShort(Cursor<Arc<[u8]>>, bool);

impl Read for CutShort {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.1 && !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }
}

impl RemoteFile {
    pub fn new(path: String, size: u64) -> Self {
        Self { path, size, head: OnceCell::new(), original: None }
    }

    pub(crate) fn copy_of(self, original: &Input) -> Self {
        Self { original: Some(original.clone()), ..self }
    }

    /// What the user calls it.
    pub(crate) fn name(&self) -> &str {
        self.original.as_ref().map_or(&self.path, |original| &original.name)
    }

    /// The file's first lines, as a mapper would see them.
    pub fn head(&self, hadoop: &Hadoop, schema: &Schema, settings: &Settings) -> Result<Head> {
        if let Some(head) = self.head.get() {
            return Ok(head.clone());
        } else if let Some(original) = &self.original {
            return input::head(original, schema, settings);
        }
        let mut len = FIRST_FETCH_BYTES;
        loop {
            let start = hadoop.start_of(&self.path, len as u64)?;
            let is_cut = start.len() == len && len < MOST_RECORD_BYTES;
            let reader = CutShort(Cursor::new(Arc::<[u8]>::from(start)), is_cut);
            let input = Input::from_opener(&self.path, move || Ok(Box::new(reader.clone())));
            match input::head(&input, schema, settings) {
                Err(_) if is_cut => len *= 8,
                head => return head.inspect(|head| _ = self.head.set(head.clone())),
            }
        }
    }

    /// A guess at the size of the file's text, for sharing out work.
    pub fn text_size(&self) -> u64 {
        text::likely_text_size(&self.path, self.size)
    }
}

impl Hadoop {
    pub(crate) fn fs(&self, arguments: &[&str]) -> Vec<OsString> {
        self.words("hadoop", "fs", arguments)
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        output_of(&self.fs(&["-test", "-e", &literal(path)])).is_ok()
    }

    /// The files at or below these patterns, and perhaps hidden ones too.
    pub(crate) fn list(&self, patterns: &[String]) -> Result<Vec<RemoteFile>> {
        let files_of = |entries: Vec<Entry>| entries.into_iter().filter_map(Entry::into_file);
        if let Ok(entries) = self.entries(&["-R"], patterns) {
            return Ok(files_of(entries).collect());
        }
        // That enters hidden folders, which no job does, and fails if one cannot be read. So go
        // down a level at a time, at the cost of a JVM for each.
        let mut entries = self.entries(&["-d"], patterns)?;
        let mut files = vec![];
        while !entries.is_empty() {
            let visible = entries.iter().filter(|it| it.is_folder && !is_hidden_folder(&it.path));
            let folders: Vec<_> = visible.map(|folder| literal(&folder.path)).collect();
            files.extend(files_of(std::mem::take(&mut entries)));
            for folders in folders.chunks(FOLDERS_PER_LISTING) {
                entries.extend(self.entries(&[], folders)?);
            }
        }
        Ok(files)
    }

    fn entries(&self, options: &[&str], patterns: &[String]) -> Result<Vec<Entry>> {
        let mut arguments = [&["-ls"], options, &["--"]].concat();
        arguments.extend(patterns.iter().map(String::as_str));
        Ok(output_of(&self.fs(&arguments))?.lines().filter_map(parse_listing).collect())
    }

    /// The first `len` bytes of a file, unpacked.
    pub(crate) fn start_of(&self, path: &str, len: u64) -> Result<Vec<u8>> {
        let mut cat = brief_command(&self.fs(&["-cat", &literal(path)]))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut start = vec![];
        let read = text::decompress(path, cat.stdout.take().context("a pipe")?)
            .and_then(|text| Ok(text.take(len).read_to_end(&mut start)?));
        // The pipe is closed by now, which ends `cat`: with a failure, unless it had finished.
        let cat = cat.wait_with_output()?;
        ensure!(
            read.context(path.to_owned())? as u64 == len || cat.status.success(),
            "{}",
            cat.stderr.trim().as_bstr()
        );
        Ok(start)
    }

    /// The command that prints a result's part files, one after another.
    pub(crate) fn cat_parts_command(&self, folder: &str) -> Vec<OsString> {
        self.fs(&["-cat", &format!("{}/part-*", literal(folder))])
    }

    pub(crate) fn read_parts<T>(
        &self,
        folder: &str,
        read: impl FnOnce(ChildStdout) -> Result<T>,
    ) -> Result<T> {
        let words = self.cat_parts_command(folder);
        let mut stderr = engine::temporary_file()?;
        let mut cat = command(&words).stdout(Stdio::piped()).stderr(stderr.try_clone()?).spawn()?;
        let read = read(cat.stdout.take().context("a pipe")?);
        let status = cat.wait()?;
        if read.is_ok() && !status.success() {
            let mut complaint = vec![];
            stderr.rewind().and_then(|()| stderr.read_to_end(&mut complaint))?;
            bail!(failure(&words, &complaint));
        }
        read
    }

    pub(crate) fn remove_command(&self, folder: &str) -> Vec<OsString> {
        self.fs(&["-rm", "-r", "-f", "-skipTrash", &literal(folder)])
    }

    /// Removes `folder` when dropped or interrupted.
    pub(crate) fn removal(&self, folder: &str) -> Cleanup {
        let words = self.remove_command(folder);
        Cleanup::new(move || {
            output_of(&words)
                .map_or_else(|error| engine::exit::say("hadoop", &error.to_string()), drop)
        })
    }

    /// Copies local inputs into a new folder, each under its id.
    pub(crate) fn upload(&self, inputs: &[Input], folder: &str) -> Result<()> {
        // One `put` of a tree of links, since each command costs the start of a JVM.
        let scratch = Scratch::new()?;
        let tree = scratch.new_folder()?;
        let mut ids = HashSet::new();
        for input in inputs {
            let id = Path::new(OsStr::from_bytes(&input.id));
            ensure!(
                ids.insert(id),
                "{} is given twice, which --upload cannot keep apart",
                input.name
            );
            ensure!(
                !is_hidden(id)
                    && !id.iter().any(is_hidden_folder)
                    && id.to_str().is_some_and(|id| !id.contains(':')),
                "{}: Hadoop cannot read a name that starts with _ or ., has a colon, or is not UTF-8",
                input.name
            );
            let link = tree.join(id);
            fs::create_dir_all(link.parent().unwrap_or(&tree))?;
            let file = input.clone().into_file(&scratch)?;
            std::os::unix::fs::symlink(file.path().context("a path")?.canonicalize()?, link)?;
        }
        let parent = Path::new(folder).parent().context("a folder to upload to")?.to_string_lossy();
        output_of(&self.fs(&["-mkdir", "-p", &parent]))?;
        output_of(&self.fs(&["-put", "-d", &local_uri(&tree)?, folder])).map(drop)
    }
}

/// A line of a listing.
pub(crate) struct Entry {
    path: String,
    size: u64,
    is_folder: bool,
}

impl Entry {
    fn into_file(self) -> Option<RemoteFile> {
        (!self.is_folder).then(|| RemoteFile::new(self.path, self.size))
    }
}

/// Reads a line such as `-rw-r--r--   1 owner group   12 2026-01-31 09:05 some/path`.
pub(crate) fn parse_listing(line: &[u8]) -> Option<Entry> {
    // Owners may be blank or hold spaces, so the date is the landmark.
    const DATE: &[u8] = b" 0000-00-00 00:00 ";
    let is_date = |text: &[u8]| {
        text.iter().zip(DATE).all(|(a, b)| a == b || a.is_ascii_digit() && *b == b'0')
    };
    let at = line.windows(DATE.len()).position(is_date)?;
    let size = line[..at].rsplit_str(" ").next()?.to_str().ok()?.parse().ok()?;
    let path = line[at + DATE.len()..].to_str_lossy().into();
    Some(Entry { path, size, is_folder: line[0] == b'd' })
}
