//! The files and archives that a job ships to its tasks.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use engine::Scratch;

use crate::inputs::local_path;

#[derive(Clone)]
pub struct Shipped {
    pub source: PathBuf,
    /// Its name in the tasks' folder.
    pub name: OsString,
    archive: Option<ArchiveFormat>,
}

#[derive(Clone, Copy)]
enum ArchiveFormat {
    Zip,
    Tar,
}

impl Shipped {
    pub fn named(path: &Path, name: OsString) -> Result<Self> {
        Ok(Self { source: path.canonicalize()?, name, archive: None })
    }

    /// Takes `PATH` or `PATH#ALIAS`.
    pub fn file(entry: &str) -> Result<Self> {
        let (path, alias) = entry.split_once('#').map_or((entry, None), |it| (it.0, Some(it.1)));
        let path = Path::new(local_path(path)?);
        ensure!(!alias.is_some_and(|alias| alias.contains('/')), "an alias cannot hold a slash");
        let name = alias.map_or(path, Path::new).file_name().context("it needs a name")?;
        Self::named(path, name.into())
    }

    /// The same for an archive, which the tasks see as a folder.
    pub fn archive(entry: &str) -> Result<Self> {
        let path = entry.split('#').next().unwrap_or_default().to_lowercase();
        let format = match path.rsplit('.').next() {
            Some("zip" | "jar") => ArchiveFormat::Zip,
            Some("tar" | "tgz") => ArchiveFormat::Tar,
            _ if path.ends_with(".tar.gz") => ArchiveFormat::Tar,
            _ => bail!("Hadoop unpacks only .zip, .jar, .tar, .tar.gz and .tgz"),
        };
        Ok(Self { archive: Some(format), ..Self::file(entry)? })
    }

    /// Adds this to a job's files, unless it is there already.
    pub fn add_to(self, all: &mut Vec<Self>) -> Result<()> {
        match all.iter().find(|other| other.name == self.name) {
            Some(other) if other.source == self.source => (),
            Some(_) => bail!("two shipped files are named {:?}; give one a #ALIAS", self.name),
            None => all.push(self),
        }
        Ok(())
    }

    pub fn is_archive(&self) -> bool {
        self.archive.is_some()
    }

    /// If this is an archive, unpacks it and makes the new folder the source.
    pub fn unpack(&mut self, scratch: &Scratch) -> Result<()> {
        let Some(format) = self.archive else { return Ok(()) };
        let folder = scratch.new_folder()?;
        let (program, flags) = match format {
            ArchiveFormat::Zip => ("unzip", "-qo"),
            ArchiveFormat::Tar => ("tar", "-xf"),
        };
        let unpack = || -> Result<()> {
            let ended =
                Command::new(program).arg(flags).arg(&self.source).current_dir(&folder).output();
            let ended = ended.with_context(|| format!("starting {program}"))?;
            ensure!(ended.status.success(), "{}", ended.stderr.trim().as_bstr());
            open_up(&folder)
        };
        unpack().with_context(|| format!("unpacking {}", self.source.display()))?;
        self.source = folder;
        Ok(())
    }
}

/// Hadoop makes every unpacked file executable. Folders must be writable for us to remove them.
fn open_up(path: &Path) -> Result<()> {
    let metadata = path.symlink_metadata()?;
    if !metadata.is_symlink() {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
    }
    if metadata.is_dir() {
        path.read_dir()?.try_for_each(|entry| open_up(&entry?.path()))?;
    }
    Ok(())
}
