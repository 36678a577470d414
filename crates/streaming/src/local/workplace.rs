//! The folder in which tasks run, and the files that are shipped to it.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::cleanup::Cleanup;
use engine::destination::Folder;
use engine::spill_failure;

use super::inputs::local_path;
use super::job::Job;
use crate::shell::is_executable;

pub struct Shipped {
    pub source: PathBuf,
    /// Its name in the tasks' folder.
    pub name: OsString,
}

impl Shipped {
    /// Takes `PATH` or `PATH#ALIAS`.
    pub fn new(entry: &str) -> Result<Self> {
        let (path, alias) = entry.split_once('#').map_or((entry, None), |it| (it.0, Some(it.1)));
        let path = Path::new(local_path(path)?);
        ensure!(!alias.is_some_and(|alias| alias.contains('/')), "an alias cannot hold a slash");
        let name = alias.map_or(path, Path::new).file_name().context("it needs a name")?;
        Ok(Self { source: path.canonicalize()?, name: name.into() })
    }

    /// Hadoop gives a shipped program its execute bit. We give it to a copy.
    fn lacks_execute_bit(&self, job: &Job) -> bool {
        let is_this = |name: &Path| name.strip_prefix(".").unwrap_or(name) == self.name;
        job.programs().any(|program| is_this(&program.name)) && !is_executable(&self.source)
    }
}

/// A private folder that is removed however the run ends.
pub struct Scratch {
    pub path: PathBuf,
    _cleanup: Cleanup,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        let builder = builder.prefix("tabreduce-").permissions(Permissions::from_mode(0o700));
        let path = builder.tempdir().with_context(spill_failure)?.keep();
        let doomed = path.clone();
        Ok(Self { path, _cleanup: Cleanup::new(move || _ = fs::remove_dir_all(doomed)) })
    }

    /// An output folder for a result that is not kept.
    pub fn output(&self) -> Result<Folder> {
        Folder::create(&self.path.join("output"))
    }

    pub fn new_folder(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(&self.path).with_context(spill_failure)?.keep())
    }
}

/// The caller's folder or, if the shipped files are not all there as they should be, a stand-in
/// that has them and links to the rest. The caller's own is never changed.
pub fn like_local_mode(job: &Job, scratch: &Scratch) -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let is_in_place = |file: &Shipped| {
        here.join(&file.name).canonicalize().is_ok_and(|found| found == file.source)
            && !file.lacks_execute_bit(job)
    };
    if job.shipped.iter().all(is_in_place) {
        return Ok(here);
    }
    let folder = scratch.new_folder()?;
    for file in &job.shipped {
        let target = folder.join(&file.name);
        let placed = match file.lacks_execute_bit(job) {
            true => copy(&file.source, &target),
            false => symlink(&file.source, target),
        };
        placed.with_context(|| format!("shipping {}", file.source.display()))?;
    }
    for entry in here.read_dir()? {
        let name = entry?.file_name();
        if job.shipped.iter().all(|file| file.name != name) {
            symlink(here.join(&name), folder.join(&name))?;
        }
    }
    Ok(folder)
}

/// Only the shipped files. They are copies, since through a link a script finds its neighbours.
pub fn like_a_cluster(job: &Job, scratch: &Scratch) -> Result<PathBuf> {
    let folder = scratch.new_folder()?;
    for file in &job.shipped {
        copy(&file.source, &folder.join(&file.name))
            .with_context(|| format!("shipping {}", file.source.display()))?;
    }
    Ok(folder)
}

/// As on a cluster, each file ends up executable and read-only.
fn copy(source: &Path, target: &Path) -> io::Result<()> {
    if !source.is_dir() {
        fs::copy(source, target)?;
        return fs::set_permissions(target, Permissions::from_mode(0o500));
    }
    fs::create_dir(target)?;
    source.read_dir()?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&source.join(&name), &target.join(&name))
    })
}
