//! The folder in which tasks run.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use engine::Scratch;
use engine::shell::is_executable;

use crate::conf::JobConf;
use crate::shipping::Shipped;

pub fn like_local_mode(job: &JobConf, scratch: &Scratch) -> Result<PathBuf> {
    stand_in(&job.shipped, |file| lacks_execute_bit(file, job), scratch)
}

/// A folder that holds `files`, as well as whatever else is in the current one.
pub fn folder_with(files: &[Shipped], scratch: &Scratch) -> Result<PathBuf> {
    stand_in(files, |_| false, scratch)
}

/// The caller's folder or, if the shipped files are not all there as they should be, a stand-in
/// that has them and links to the rest. The caller's own is never changed.
fn stand_in(
    files: &[Shipped],
    needs_copy: impl Fn(&Shipped) -> bool,
    scratch: &Scratch,
) -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let is_in_place = |file: &Shipped| {
        here.join(&file.name).canonicalize().is_ok_and(|found| found == file.source)
            && !needs_copy(file)
    };
    if files.iter().all(is_in_place) {
        return Ok(here);
    }
    let folder = scratch.new_folder()?;
    for file in files {
        let target = folder.join(&file.name);
        let placed = match needs_copy(file) {
            true => copy(&file.source, &target),
            false => symlink(&file.source, target),
        };
        placed.with_context(|| format!("shipping {}", file.source.display()))?;
    }
    for entry in here.read_dir()? {
        let name = entry?.file_name();
        if files.iter().all(|file| file.name != name) {
            symlink(here.join(&name), folder.join(&name))?;
        }
    }
    Ok(folder)
}

/// Only the shipped files. They are copies, since through a link a script finds its neighbours.
pub fn like_a_cluster(job: &JobConf, scratch: &Scratch) -> Result<PathBuf> {
    let folder = scratch.new_folder()?;
    for file in &job.shipped {
        let target = folder.join(&file.name);
        let placed = if file.is_archive() {
            symlink(&file.source, target)
        } else {
            copy(&file.source, &target)
        };
        placed.with_context(|| format!("shipping {}", file.source.display()))?;
    }
    Ok(folder)
}

/// Hadoop gives a shipped program its execute bit. We give it to a copy.
fn lacks_execute_bit(file: &Shipped, job: &JobConf) -> bool {
    let is_this = |name: &Path| name.strip_prefix(".").unwrap_or(name) == file.name;
    job.commands().any(|command| is_this(&command.name)) && !is_executable(&file.source)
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
