//! A private folder that is removed however the run ends.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cleanup::Cleanup;
use crate::destination::Folder;
use crate::spill_failure;

pub struct Scratch {
    pub path: PathBuf,
    _cleanup: Cleanup,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    pub fn within(folder: &Path) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        let builder = builder.prefix("tabreduce-").permissions(Permissions::from_mode(0o700));
        let created = Cleanup::create(|| {
            let path = builder.tempdir_in(folder)?.keep();
            Ok((path.clone(), move || _ = fs::remove_dir_all(path)))
        });
        let (path, _cleanup) = created.with_context(spill_failure)?;
        Ok(Self { path, _cleanup })
    }

    /// An output folder for a result that is not kept.
    pub fn output(&self) -> Result<Folder> {
        Folder::create(&self.path.join("output"))
    }

    pub fn new_folder(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(&self.path).with_context(spill_failure)?.keep())
    }
}
