//! Partition folders, such as `dt=2025-01-01`, which are fields of the rows below them.

use bstr::ByteSlice;

use super::field::fold;

/// Hive's folder for the rows whose partition column is null.
const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The value that the folders in a file's `path` give to `name`. The innermost folder wins.
pub(super) fn value(path: &str, name: &str) -> Option<Vec<u8>> {
    let mut folders = vec![];
    for folder in path.rsplit_once('/')?.0.split('/') {
        match folder {
            "" | "." => (),
            ".." => _ = folders.pop(),
            _ => folders.push(folder),
        }
    }
    let mut partitions = folders.iter().rev().filter_map(|folder| folder.split_once('='));
    let (_, value) =
        partitions.find(|(key, _)| fold(&unescape(key).to_str_lossy()) == fold(name))?;
    Some(if value == DEFAULT_PARTITION { vec![] } else { unescape(value) })
}

/// Reads Hive's `%XX`. A percent sign before anything else is itself.
fn unescape(text: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(text).collect()
}
