//! From the values of `-input` to files, by Hadoop's rules.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use engine::input::{Input, is_hidden};
use hadoop::glob;
use hadoop::properties::Properties;
use hadoop::properties::RECURSIVE;
use records::text;

const IGNORED: &str = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";

/// What becomes of a folder inside an input folder.
#[derive(Clone, Copy)]
pub enum Subfolders {
    Read,
    Ignored,
    Refused,
}

impl Subfolders {
    pub fn new(properties: &Properties) -> Self {
        match (properties.flag(RECURSIVE), properties.flag(IGNORED)) {
            (Some(true), _) => Self::Read,
            (_, Some(true)) => Self::Ignored,
            _ => Self::Refused,
        }
    }
}

/// A path without its `file:` scheme. Any other scheme is refused.
pub fn local_path(uri: &str) -> Result<&str> {
    ensure!(!uri.is_empty(), "a path is empty");
    match uri.split_once(":/") {
        Some(("file", _)) => Ok(uri.strip_prefix("file://").unwrap_or(&uri["file:".len()..])),
        Some((scheme, _)) if !scheme.contains('/') => bail!("{uri} is not on this machine"),
        _ => Ok(uri),
    }
}

/// The paths or globs in lists that have commas between them.
pub fn patterns<'a>(lists: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    lists.flat_map(glob::alternatives).map(|uri| local_path(uri).map(String::from)).collect()
}

pub fn list(patterns: &[String], subfolders: Subfolders) -> Result<Vec<Input>> {
    let mut files = vec![];
    for pattern in patterns {
        let mut paths = glob::matches(pattern).with_context(|| format!("-input {pattern}"))?;
        ensure!(!paths.is_empty(), "-input {pattern}: no such file or folder");
        paths.retain(|path| !is_hidden(path));
        ensure!(!paths.is_empty(), "-input {pattern}: Hadoop skips names that start with _ or .");
        for path in paths {
            add(path, true, subfolders, &mut files)?;
        }
    }
    Ok(files)
}

fn add(
    path: PathBuf,
    is_named: bool,
    subfolders: Subfolders,
    files: &mut Vec<Input>,
) -> Result<()> {
    let name = path.display().to_string();
    let metadata = path.metadata().context(name.clone())?;
    match subfolders {
        _ if !metadata.is_dir() => {
            ensure!(metadata.is_file(), "{name} is not a regular file; save its contents in one");
            text::check_readable(&name).context(name.clone())?;
            files.push(Input::file(path));
        }
        Subfolders::Ignored if !is_named => (),
        Subfolders::Refused if !is_named => {
            bail!("{name} is a folder inside an input folder; to read it, add -D {RECURSIVE}=true")
        }
        _ => {
            let entries = path.read_dir().and_then(|all| all.map(|it| Ok(it?.path())).collect());
            let mut entries: Vec<PathBuf> = entries.context(name)?;
            entries.sort();
            for entry in entries.into_iter().filter(|entry| !is_hidden(entry)) {
                add(entry, false, subfolders, files)?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_braces_do_not_separate_paths() {
        let found = patterns(["a,file:///b/{c,d},e\\,f"].into_iter()).unwrap();
        assert_eq!(found, ["a", "/b/{c,d}", "e\\,f"]);
    }
}
