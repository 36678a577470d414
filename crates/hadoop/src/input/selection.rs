//! Chooses the files that a job reads from a listing, and the patterns that give Hadoop just those.
//!
//! Hadoop would pass over a partition such as `_day=1`, and would read a file that is still being
//! copied. A pattern that holds either is replaced by one for each of its folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use engine::input::{TransactionCheck, is_being_copied, is_hidden, is_hidden_folder};

use super::{RemoteFile, RemoteInput};
use crate::Uri;
use crate::encoding::literal;
use crate::glob::Glob;

/// Whether a file is read, by us and by Hadoop, for a pattern that matches `depth` of its levels.
/// Neither minds a hidden name above the last of those.
fn readers(path: &str, depth: usize) -> (bool, bool) {
    let levels = Uri::new(path).levels();
    let below = &levels[depth.saturating_sub(1).min(levels.len())..];
    let is_ours = !is_being_copied(path) && !is_hidden(path) && !below.iter().any(is_hidden_folder);
    (is_ours, !below.iter().any(is_hidden))
}

impl RemoteInput {
    /// The data among `listing`, which has all the files at or below `patterns`.
    pub(super) fn select(patterns: Vec<String>, mut listing: Vec<RemoteFile>) -> Result<Self> {
        let globs = patterns.iter().map(|it| Glob::new(it)).collect::<Result<Vec<_>>>()?;
        let mut transactions = TransactionCheck::default();
        let mut is_read = vec![];
        let mut is_misread = vec![false; globs.len()];
        for RemoteFile { path, .. } in &listing {
            let uri = Uri::new(path);
            let levels = uri.levels().len();
            let mut deepest = None;
            // There may be thousands of patterns, which an ordinary file need not be tried on.
            let is_odd =
                readers(path, 0) != (true, true) || TransactionCheck::concerns(Path::new(path));
            for (glob, is_misread) in globs.iter().zip(&mut is_misread).take_while(|_| is_odd) {
                let Some(depth) = glob.depth_in(&uri) else { continue };
                let (is_ours, is_hadoops) = readers(path, depth);
                *is_misread |= is_ours != is_hadoops;
                deepest = deepest.max(Some(depth));
                if is_ours {
                    transactions.check(Path::new(path), levels - depth)?;
                }
            }
            is_read.push(readers(path, deepest.unwrap_or(levels)).0);
        }
        let mut inputs = vec![];
        for ((pattern, glob), is_misread) in patterns.into_iter().zip(&globs).zip(is_misread) {
            match is_misread {
                true => inputs.extend(by_folder(&pattern, glob, &listing)),
                false => inputs.push(pattern),
            }
        }
        ensure!(!inputs.is_empty(), "every file of the input is still being copied");
        let mut is_read = is_read.into_iter();
        listing.retain(|_| is_read.next() == Some(true));
        Ok(Self { patterns: inputs, files: listing })
    }
}

/// The patterns for a folder that holds nothing but `files`.
pub(super) fn patterns_of_upload(folder: &str, files: &[RemoteFile]) -> Result<Vec<String>> {
    let pattern = literal(folder);
    let depth = Uri::new(folder).levels().len();
    Ok(match files.iter().any(|file| readers(&file.path, depth) == (true, false)) {
        true => by_folder(&pattern, &Glob::new(&pattern)?, files),
        false => vec![pattern],
    })
}

/// Patterns for the files that we read of those that `pattern` holds.
fn by_folder(pattern: &str, glob: &Glob, listing: &[RemoteFile]) -> Vec<String> {
    let parent = |path| folder_and_name(path).0;
    let mut has_subfolders = BTreeSet::new();
    let mut folders = BTreeMap::<_, BTreeSet<_>>::new();
    for RemoteFile { path, .. } in listing {
        let Some(depth) = glob.depth_in(&Uri::new(path)) else { continue };
        let (folder, name) = folder_and_name(path);
        let ancestors =
            std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| parent(it)));
        has_subfolders.extend(ancestors.skip(1));
        if readers(path, depth).0 {
            let is_whole_folder = depth < Uri::new(path).levels().len();
            folders.entry((folder, is_whole_folder)).or_default().insert(name);
        }
    }
    let mut patterns = vec![];
    for ((folder, is_whole), names) in folders {
        // The name of a file that is being copied ends with an underscore.
        let by_glob =
            |name: &&str| is_whole && !has_subfolders.contains(folder) && !name.ends_with('_');
        let (globbed, named): (Vec<&str>, Vec<&str>) = names.into_iter().partition(by_glob);
        let ends = named.into_iter().map(literal).chain(globbed.first().map(|_| "*[^_]".into()));
        let start = below(pattern, folder);
        patterns.extend(ends.map(|end| format!("{start}{end}")));
    }
    patterns
}

/// The folder keeps its last slash.
fn folder_and_name(path: &str) -> (&str, &str) {
    path.split_at(path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1))
}

/// A pattern for `folder`. A task takes its file's id from below the levels that all the job's
/// patterns spell out, so the first level that `pattern` does not spell out is put in braces.
fn below(pattern: &str, folder: &str) -> String {
    let (pattern, folder) = (Uri::new(pattern).levels(), literal(folder));
    let levels = Uri::new(&folder).levels();
    let shared = levels.iter().zip(&pattern).take_while(|(a, b)| a == b).count();
    let Some((first, rest)) = levels[shared..].split_first() else { return folder };
    let tail: String = rest.iter().flat_map(|level| [level, "/"]).collect();
    match folder.strip_suffix(&format!("{first}/{tail}")) {
        Some(start) => format!("{start}{{{first}}}/{tail}"),
        None => folder,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(patterns: &str, files: &str) -> Result<(String, usize)> {
        let listing = files.split(' ').map(|path| RemoteFile::new(path.into(), 1)).collect();
        let source = RemoteInput::select(patterns.split(' ').map(String::from).collect(), listing)?;
        Ok((source.patterns.join(" "), source.files.len()))
    }

    #[test]
    fn a_pattern_is_replaced_only_if_hadoop_would_read_other_files() {
        for (patterns, files, wanted, count) in [
            ("t", "t/a t/_SUCCESS t/_temporary/b", "t", 1),
            (
                "t u",
                "t/_d=1/a t/_d=1/b t/x/_e=2/c t/top u/a",
                "t/top t/{_d=1}/*[^_] t/{x}/_e=2/*[^_] u",
                5,
            ),
            ("hdfs://n/t/_d=1", "hdfs://n/t/_d=1/a", "hdfs://n/t/_d=1/*[^_]", 1),
            ("t", "t/a t/b_ t/c._COPYING_", "t/b_ t/*[^_]", 2),
            ("t/a*", "t/a t/a2._COPYING_", "t/a", 1),
        ] {
            assert_eq!(select(patterns, files).unwrap(), (wanted.into(), count));
        }
    }

    #[test]
    fn only_one_folder_of_a_transactional_table_may_be_read() {
        let files = "t/base_0000002/a t/delta_0000003_0000003_0000/a";
        assert!(select("t", files).is_err() && select("t/*", files).is_err());
        assert!(select("t/base_0000002", "t/base_0000002/a").is_ok());
        assert!(select("t", "t/base_20250101/a t/base_20250102/a").is_ok());
    }
}
