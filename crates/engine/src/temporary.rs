use std::fs::File;

use anyhow::{Context, Result};

/// A file in `TMPDIR` that has no name, so nothing is left of it however the process ends.
pub fn temporary_file() -> Result<File> {
    tempfile::tempfile().with_context(spill_failure)
}

pub fn spill_failure() -> String {
    format!("spilling to {} (set TMPDIR to use another folder)", std::env::temp_dir().display())
}
