//! What a job reads on Hadoop: which files, and in which splits.

mod packing;
mod pruning;
mod selection;
mod splits;

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use engine::input::Input;
use records::text::{self, Codec};

use crate::encoding::literal;
pub use crate::files::RemoteFile;
use crate::{Hadoop, glob};
use selection::patterns_of_upload;
pub use splits::{Demands, Splits, head_for_splits};

/// A split size that no file reaches.
const UNDIVIDED: u64 = i64::MAX as u64;

/// Mappers combine their pairs, so a reducer gets far less than this.
const INPUT_BYTES_PER_REDUCER: u64 = 1 << 30;
const MOST_REDUCERS: u64 = 256;

/// Some input on Hadoop.
#[derive(Clone, Default)]
pub struct RemoteInput {
    /// Paths or globs.
    pub patterns: Vec<String>,
    /// The files that they stand for. The result of an earlier job has none yet.
    pub files: Vec<RemoteFile>,
}

impl RemoteInput {
    /// The paths that a user gave, each of which may be a glob or a list with commas.
    pub fn unlisted(paths: &[PathBuf]) -> Result<Self> {
        let lists = paths.iter().map(|path| text_of(path)).collect::<Result<Vec<_>>>()?;
        let patterns = lists.into_iter().flat_map(glob::alternatives).map(String::from).collect();
        Ok(Self { patterns, files: vec![] })
    }

    /// The same with their files. A file whose name shows that no job can read it is refused.
    pub fn list(paths: &[PathBuf], hadoop: &Hadoop) -> Result<Self> {
        let patterns = Self::unlisted(paths)?.patterns;
        let listing = hadoop.list(&patterns)?;
        let Self { patterns, files } = Self::select(patterns, listing)?;
        for file in &files {
            text::check_readable_on_hadoop(&file.path).with_context(|| file.path.clone())?;
        }
        // Hadoop takes whatever has the name of a block codec, such as the frames of the lz4 command,
        // for an empty file. A table's files are alike, so one is looked at.
        if let Some(file) = files.iter().find(|file| file.size > 0 && has_blocks(&file.path)) {
            let first_byte = || Ok::<_, Error>(file.contents(hadoop).open(None)?.read(&mut [0])?);
            first_byte().with_context(|| file.path.clone())?;
        }
        Ok(Self { patterns, files })
    }

    /// A staged folder, which will hold an earlier job's result.
    pub(crate) fn staged(folder: &str) -> Self {
        Self { patterns: vec![literal(folder)], files: vec![] }
    }

    /// A staged folder, which will hold `inputs`.
    pub(crate) fn uploaded(folder: &str, inputs: &[Input]) -> Result<Self> {
        let file = |input: &Input| {
            let path = format!("{folder}/{}", String::from_utf8_lossy(&input.id));
            RemoteFile::new(path, input.size().unwrap_or(UNDIVIDED)).copy_of(input)
        };
        let files: Vec<_> = inputs.iter().map(file).collect();
        Ok(Self { patterns: patterns_of_upload(folder, &files)?, files })
    }

    /// How many reducers suit this much input.
    pub fn reducers(sources: &[Self]) -> usize {
        let known = sources.iter().flat_map(|it| &it.files).filter(|it| it.size != UNDIVIDED);
        let bytes: u64 = known.map(RemoteFile::text_size).sum();
        bytes.div_ceil(INPUT_BYTES_PER_REDUCER).clamp(1, MOST_REDUCERS) as usize
    }
}

/// Whether a file's name says that it is in one of Hadoop's own formats of compressed blocks.
pub(crate) fn has_blocks(path: &str) -> bool {
    matches!(Codec::of_file(path), Some(Codec::Snappy | Codec::Lz4))
}

pub fn text_of(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{}: Hadoop's paths must be UTF-8", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reducers_grow_with_the_input() {
        let reducers = |path: &str, size| {
            let files = vec![RemoteFile::new(path.into(), size)];
            RemoteInput::reducers(&[RemoteInput { files, patterns: vec![] }])
        };
        assert_eq!([0, 1 << 30, 5 << 30, 1 << 50].map(|size| reducers("a", size)), [1, 1, 5, 256]);
        assert_eq!((reducers("a.gz", 1 << 30), reducers("-", UNDIVIDED)), (4, 1));
    }
}
