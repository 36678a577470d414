//! Hadoop's file systems, through `hadoop fs`.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{ChildStdout, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use engine::cleanup::Cleanup;
use engine::input::{Input, is_hidden};
use records::text;

use super::encoding::{is_glob, literal, local_uri};
use super::{Hadoop, command, output_of};

pub struct RemoteFile {
    /// Relative, if the path that led to it was.
    pub path: String,
    pub size: u64,
}

impl Hadoop {
    fn fs(&self, arguments: &[&str]) -> Vec<OsString> {
        [self.words("hadoop", &["fs".into()]), arguments.iter().map(Into::into).collect()].concat()
    }

    pub fn exists(&self, path: &str) -> bool {
        output_of(&self.fs(&["-test", "-e", &literal(path)])).is_ok()
    }

    /// The paths that a pattern stands for.
    pub fn expand(&self, pattern: &str) -> Result<Vec<String>> {
        if !is_glob(pattern) {
            return Ok(vec![pattern.into()]);
        }
        let listing = output_of(&self.fs(&["-ls", "-d", pattern]))?;
        let paths = listing.lines().filter_map(parse_listing).map(|(_, file)| file.path);
        Ok(paths.filter(|path| !is_hidden(path)).collect())
    }

    /// The files that a job with these inputs reads.
    pub fn list(&self, patterns: &[String]) -> Result<Vec<RemoteFile>> {
        let arguments: Vec<_> =
            ["-ls", "-R"].into_iter().chain(patterns.iter().map(String::as_str)).collect();
        let (mut files, mut hidden_folder) = (vec![], None::<String>);
        for (is_folder, file) in output_of(&self.fs(&arguments))?.lines().filter_map(parse_listing)
        {
            // A folder's contents are listed right after it.
            if hidden_folder
                .as_ref()
                .is_some_and(|folder| Path::new(&file.path).starts_with(folder))
            {
                continue;
            } else if is_hidden(&file.path) {
                hidden_folder = Some(file.path);
            } else if !is_folder {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// The first `len` bytes of a file, unpacked.
    pub fn start_of(&self, path: &str, len: u64) -> Result<Vec<u8>> {
        let mut cat = command(&self.fs(&["-cat", &literal(path)]))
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
    pub fn cat_parts_command(&self, folder: &str) -> Vec<OsString> {
        self.fs(&["-cat", &format!("{}/part-*", literal(folder))])
    }

    pub fn read_parts<T>(
        &self,
        folder: &str,
        read: impl FnOnce(ChildStdout) -> Result<T>,
    ) -> Result<T> {
        let mut cat = command(&self.cat_parts_command(folder)).stdout(Stdio::piped()).spawn()?;
        let read = read(cat.stdout.take().context("a pipe")?);
        let status = cat.wait()?;
        read.and_then(|read| status.success().then_some(read).context("fetching the result failed"))
    }

    pub fn remove_command(&self, folder: &str) -> Vec<OsString> {
        self.fs(&["-rm", "-r", "-f", "-skipTrash", &literal(folder)])
    }

    /// Removes `folder` when dropped or interrupted.
    pub fn removal(&self, folder: &str) -> Cleanup {
        let words = self.remove_command(folder);
        Cleanup::new(move || {
            output_of(&words)
                .map_or_else(|error| engine::exit::say("hadoop", &error.to_string()), drop)
        })
    }

    /// Copies local inputs into a new folder, each under its id.
    pub fn upload(&self, inputs: &[Input], folder: &str) -> Result<()> {
        // One `put` of a tree of links, since each command costs the start of a JVM.
        let tree = tempfile::tempdir()?.keep();
        let doomed = tree.clone();
        let _removal = Cleanup::new(move || _ = fs::remove_dir_all(doomed));
        let mut ids = HashSet::new();
        for input in inputs {
            let id = Path::new(OsStr::from_bytes(&input.id));
            ensure!(
                ids.insert(id),
                "{} is given twice, which --upload cannot keep apart",
                input.name
            );
            ensure!(
                !id.iter().any(is_hidden) && id.to_str().is_some_and(|id| !id.contains(':')),
                "{}: Hadoop cannot read a name that starts with _ or ., has a colon, or is not UTF-8",
                input.name
            );
            let link = tree.join(id);
            fs::create_dir_all(link.parent().unwrap_or(&tree))?;
            match input.path().filter(|path| path.is_file()) {
                Some(path) => std::os::unix::fs::symlink(path.canonicalize()?, link)?,
                None => _ = io::copy(&mut input.open(None)?, &mut File::create(link)?)?,
            }
        }
        let parent = Path::new(folder).parent().context("a folder to upload to")?.to_string_lossy();
        output_of(&self.fs(&["-mkdir", "-p", &parent]))?;
        output_of(&self.fs(&["-put", "-d", &local_uri(&tree)?, folder])).map(drop)
    }
}

/// Reads a line such as `-rw-r--r--   1 owner group   12 2026-01-31 09:05 some/path`.
pub(super) fn parse_listing(line: &[u8]) -> Option<(bool, RemoteFile)> {
    // Owners may be blank or hold spaces, so the date is the landmark.
    const DATE: &[u8] = b" 0000-00-00 00:00 ";
    let is_date = |text: &[u8]| {
        text.iter().zip(DATE).all(|(a, b)| a == b || a.is_ascii_digit() && *b == b'0')
    };
    let at = line.windows(DATE.len()).position(is_date)?;
    let size = line[..at].rsplit_str(" ").next()?.to_str().ok()?.parse().ok()?;
    Some((
        line[0] == b'd',
        RemoteFile { path: line[at + DATE.len()..].to_str_lossy().into(), size },
    ))
}
