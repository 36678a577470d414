//! A result as one stream of bytes.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use records::text::{self, Codec, Compressor};

use super::Destination;
use super::draft::{Draft, WRITEBACK_BYTES, sync_and_close};
use super::target::Target;
use crate::exit::Closed;
use crate::input::{Input, standard};
use crate::{spill_failure, system, temporary_file};

/// Stdout, a named file, or an unnamed one.
pub struct Stream {
    /// This is taken by the commit.
    writer: Option<Compressor>,
    /// What a message says that we were doing.
    failure: String,
    /// A draft, with a descriptor of its own by which it is synced.
    draft: Option<(Draft, File)>,
    written: u64,
}

impl Stream {
    /// Writes to `file` as it is. A failure is put down to what `failure` says.
    pub fn plain(file: File, failure: String) -> Result<Self> {
        Ok(Self { writer: Some(Compressor::new(None, file)?), failure, draft: None, written: 0 })
    }

    pub fn stdout() -> Result<Self> {
        crate::exit::watch_stdout();
        let failure = "writing to stdout";
        Self::plain(standard(io::stdout()).context(failure)?, failure.into())
    }

    /// Refuses what [`Stream::file`] would, without opening anything.
    pub fn check<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Input>) -> Result<()> {
        allowed_target(path, inputs).map(drop)
    }

    /// Replaces the file at `path` on commit, compressed as its name says. It may not be one of
    /// `inputs`. A device, a pipe or an open descriptor is written in place.
    pub fn file<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Input>) -> Result<Self> {
        let target = allowed_target(path, inputs)?;
        let open = || -> io::Result<Self> {
            let (draft, file) = match target {
                Target::Descriptor(number) => (None, system::inherited_descriptor(number)?),
                Target::Special => (None, File::options().append(true).open(path)?),
                Target::File { path, old } => {
                    let (draft, file) = draft_like(path, old)?;
                    (Some((draft, file.try_clone()?)), file)
                }
            };
            let writer = Some(Compressor::new(Codec::of_file(&path.to_string_lossy()), file)?);
            Ok(Self { writer, failure: failure(path), draft, written: 0 })
        };
        open().with_context(|| failure(path))
    }

    /// An unnamed file, and the input by which a later step reads it.
    pub fn temporary(name: &str) -> Result<(Self, Input)> {
        let file = temporary_file()?;
        let stream = Self::plain(file.try_clone().with_context(spill_failure)?, spill_failure())?;
        Ok((stream, Input::temporary(name, Arc::new(file))))
    }

    fn describe(&self, error: io::Error) -> anyhow::Error {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Closed.into(),
            _ => anyhow::Error::new(error).context(self.failure.clone()),
        }
    }
}

impl Destination for Stream {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        let writer = self.writer.as_mut().context("the result is finished")?;
        writer.write_all(bytes).map_err(|error| self.describe(error))?;
        self.written += bytes.len() as u64;
        if let Some((_, file)) = &self.draft
            && self.written % WRITEBACK_BYTES < bytes.len() as u64
        {
            system::start_writeback(file);
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let Some(writer) = self.writer.take() else { return Ok(()) };
        let finished =
            writer.finish().and_then(system::close).and_then(|()| match self.draft.take() {
                Some((draft, file)) => sync_and_close(file).and_then(|()| draft.publish()),
                None => Ok(()),
            });
        finished.map_err(|error| self.describe(error))
    }
}

fn failure(path: &Path) -> String {
    format!("writing {}", path.display())
}

fn allowed_target<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Input>) -> Result<Target> {
    ensure!(
        text::check_readable(&path.to_string_lossy()).is_ok(),
        "{}: such archives are not written; use .gz, .bz2 or .zst",
        path.display()
    );
    let target = Target::of(path).with_context(|| failure(path))?;
    if let Target::File { old: Some(old), .. } = &target {
        let is_old = |input: &Input| {
            input.metadata().is_some_and(|it| (it.dev(), it.ino()) == (old.dev(), old.ino()))
        };
        ensure!(
            !inputs.into_iter().any(is_old),
            "{} is among the inputs; write elsewhere",
            path.display()
        );
    }
    Ok(target)
}

/// A draft that takes the place of the `old` file, with its permissions and its owner.
fn draft_like(target: PathBuf, old: Option<Metadata>) -> io::Result<(Draft, File)> {
    // The draft of a private file must not be open to others even for a moment.
    let mode = if old.is_some() { 0o600 } else { 0o666 };
    let create = |path: &Path| File::options().write(true).create_new(true).mode(mode).open(path);
    let (draft, file) = Draft::new(target, create)?;
    if let Some(old) = old {
        // Only root may give a file away, and only a member may choose its group.
        _ = fchown(&file, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(&file, None, Some(old.gid())));
        file.set_permissions(Permissions::from_mode(old.mode() & 0o777))?;
    }
    Ok((draft, file))
}
