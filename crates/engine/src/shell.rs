//! Commands as a shell sees them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

/// One command line, quoted so that every word arrives as it is.
pub fn join(words: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<u8>> {
    let words: Vec<_> = words.into_iter().collect();
    Ok(shlex::bytes::try_join(words.iter().map(|word| word.as_ref().as_bytes()))?)
}

/// The program that `name` stands for on `PATH`.
pub fn which(name: impl AsRef<OsStr>) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name.as_ref()))
        .find(|path| path.is_file() && is_executable(path))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 != 0)
}
