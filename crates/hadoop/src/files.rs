//! Hadoop's file systems, through `hadoop fs`.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use engine::input::{self, Head, Input, is_hidden, is_hidden_folder};
use engine::{Scratch, Settings};
use records::rows::Schema;
use records::text;

use super::client::{Hadoop, brief_command, failure, output_of};
use super::encoding::{literal, local_uri};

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

/// What `hadoop fs -cat` prints. If that fails, the end is an error. Dropping this ends the command.
pub(crate) struct Cat {
    words: Vec<OsString>,
    child: Child,
    stdout: ChildStdout,
    stderr: File,
}

impl Cat {
    /// `command` is given the `words`.
    pub fn start(words: Vec<OsString>, command: fn(&[OsString]) -> Command) -> io::Result<Self> {
        let stderr = tempfile::tempfile()?;
        let mut child =
            command(&words).stdout(Stdio::piped()).stderr(stderr.try_clone()?).spawn()?;
        let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { words, child, stdout, stderr })
    }
}

impl Read for Cat {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stdout.read(buffer)?;
        if count == 0 && !buffer.is_empty() && !self.child.wait()?.success() {
            let mut complaint = vec![];
            self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut complaint))?;
            return Err(io::Error::other(failure(&self.words, &complaint)));
        }
        Ok(count)
    }
}

impl Drop for Cat {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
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
        }
        let input = self.original.clone().unwrap_or_else(|| self.contents(hadoop));
        input::head(&input, schema, settings).inspect(|head| _ = self.head.set(head.clone()))
    }

    /// The file as an input here. Each opening of it costs the start of a JVM.
    pub(crate) fn contents(&self, hadoop: &Hadoop) -> Input {
        let (path, words) = (self.path.clone(), hadoop.fs(&["-cat", &literal(&self.path)]));
        Input::from_opener(&self.path, move || {
            text::decompress(&path, Cat::start(words.clone(), brief_command)?)
                .map_err(io::Error::other)
        })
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

    /// The command that prints a result's part files, one after another.
    pub(crate) fn cat_parts_command(&self, folder: &str) -> Vec<OsString> {
        self.fs(&["-cat", &format!("{}/part-*", literal(folder))])
    }

    pub(crate) fn remove_command(&self, folder: &str) -> Vec<OsString> {
        self.fs(&["-rm", "-r", "-f", "-skipTrash", &literal(folder)])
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
            let file = input.clone().into_file(&scratch, "copy")?;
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
