//! Where a result goes. A file or folder appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::cleanup::Cleanup;
use crate::exit::Closed;
use crate::input::{Input, standard};
use crate::{spill_failure, temporary_file};

pub trait Destination: Send {
    /// How many part files the keys are divided among.
    fn parts(&self) -> usize {
        1
    }

    fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()>;

    /// Publishes the result. A destination that is dropped without this leaves nothing behind.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Destination for Vec<u8> {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        self.extend_from_slice(bytes);
        Ok(())
    }
}

/// One stream of bytes: stdout, a named file, or an unnamed one.
pub struct Stream {
    file: Arc<File>,
    name: String,
    draft: Option<Draft>,
}

impl Stream {
    pub fn stdout() -> Result<Self> {
        Ok(Self {
            file: standard(io::stdout())?.into(),
            name: "writing to stdout".into(),
            draft: None,
        })
    }

    /// Replaces `path` on commit. It may not be one of `inputs`.
    pub fn file<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Input>) -> Result<Self> {
        let name = format!("writing {}", path.display());
        let old = path.metadata().ok();
        let mut target = path.to_owned();
        if let Some(old) = &old {
            if !old.is_file()
                || path.starts_with("/dev/fd")
                || path.parent() == Some("/dev".as_ref())
            {
                // A device, a pipe or /dev/stdout is no old result, and must not be replaced.
                let file = File::options().append(true).open(path).context(name.clone())?.into();
                return Ok(Self { file, name, draft: None });
            }
            let is_old = |input: &Input| {
                input.metadata().is_some_and(|it| (it.dev(), it.ino()) == (old.dev(), old.ino()))
            };
            ensure!(
                !inputs.into_iter().any(is_old),
                "{} is among the inputs; write elsewhere",
                path.display()
            );
            target = path.canonicalize()?;
        }
        let (draft, file) =
            Draft::new(target, |path| File::create_new(path)).context(name.clone())?;
        if let Some(old) = old {
            file.set_permissions(Permissions::from_mode(old.mode() & 0o777))?;
        }
        Ok(Self { file: file.into(), name, draft: Some(draft) })
    }

    /// An unnamed file, and the input by which a later step reads it.
    pub fn temporary(name: &str) -> Result<(Self, Input)> {
        let file = Arc::new(temporary_file()?);
        Ok((
            Self { file: file.clone(), name: spill_failure(), draft: None },
            Input::temporary(name, file),
        ))
    }
}

impl Destination for Stream {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Closed.into(),
            _ => anyhow::Error::new(error).context(self.name.clone()),
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.draft.take().map_or(Ok(()), Draft::publish).context(self.name.clone())
    }
}

/// An output folder in Hadoop's layout, which gets its name and its `_SUCCESS` on commit.
pub struct Folder {
    draft: Draft,
}

impl Folder {
    pub fn create(path: &Path) -> Result<Self> {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} already exists; remove it or name another",
            path.display()
        );
        let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
        let draft = parent.and_then(|()| Draft::new(path.into(), |path| fs::create_dir(path)));
        Ok(Self { draft: draft.with_context(|| format!("creating {}", path.display()))?.0 })
    }

    /// Where the files are until the commit.
    pub fn path(&self) -> &Path {
        &self.draft.path
    }

    pub fn part(&self, number: usize) -> PathBuf {
        self.path().join(format!("part-{number:05}"))
    }

    pub fn commit(self) -> Result<()> {
        let name = format!("writing {}", self.draft.target.display());
        File::create(self.path().join("_SUCCESS")).and_then(|_| self.draft.publish()).context(name)
    }
}

/// Part files. Each is open only while it is written, so there can be any number.
pub struct Parts {
    folder: Option<Folder>,
    count: usize,
}

impl Parts {
    pub fn create(path: &Path, count: usize) -> Result<Self> {
        let folder = Folder::create(path)?;
        for part in 0..count {
            File::create(folder.part(part))
                .with_context(|| format!("writing {}", path.display()))?;
        }
        Ok(Self { folder: Some(folder), count })
    }
}

impl Destination for Parts {
    fn parts(&self) -> usize {
        self.count
    }

    fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()> {
        let folder = self.folder.as_ref().context("the parts are finished")?;
        let written = File::options()
            .append(true)
            .open(folder.part(part))
            .and_then(|mut file| file.write_all(bytes));
        written.with_context(|| format!("writing {}", folder.draft.target.display()))
    }

    fn commit(&mut self) -> Result<()> {
        self.folder.take().map_or(Ok(()), Folder::commit)
    }
}

/// A file or folder beside its target, under a hidden name that no job reads as input.
struct Draft {
    path: PathBuf,
    target: PathBuf,
    cleanup: Cleanup,
}

impl Draft {
    fn new<T>(target: PathBuf, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        let mut builder = tempfile::Builder::new();
        let builder = builder.prefix(".tabreduce-").suffix(".partial");
        let (created, path) =
            builder.make_in(target.parent().unwrap_or(&target), create)?.keep()?;
        let doomed = path.clone();
        let cleanup = Cleanup::new(move || {
            _ = fs::remove_file(&doomed).or_else(|_| fs::remove_dir_all(&doomed))
        });
        Ok((Self { path, target, cleanup }, created))
    }

    fn publish(self) -> io::Result<()> {
        fs::rename(&self.path, &self.target).map(|()| self.cleanup.cancel())
    }
}
