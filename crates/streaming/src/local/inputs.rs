//! From the values of `-input` to files, by Hadoop's rules.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use engine::input::is_hidden;
use records::text;

use super::properties::Properties;
use crate::RECURSIVE;

const IGNORED: &str = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";

pub struct InputFile {
    pub path: PathBuf,
    pub len: u64,
}

impl InputFile {
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }
}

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
    lists.flat_map(alternatives).map(|uri| local_path(uri).map(String::from)).collect()
}

pub fn list(patterns: &[String], subfolders: Subfolders) -> Result<Vec<InputFile>> {
    let mut files = vec![];
    for pattern in patterns {
        let mut paths = vec![];
        for plain in expand_braces(pattern) {
            let matches = glob::glob(&glob_syntax(&plain));
            for path in matches.with_context(|| format!("-input {pattern}"))? {
                paths.push(path?);
            }
        }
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
    files: &mut Vec<InputFile>,
) -> Result<()> {
    let name = path.display().to_string();
    let metadata = path.metadata().context(name.clone())?;
    match subfolders {
        _ if !metadata.is_dir() => {
            ensure!(metadata.is_file(), "{name} is not a regular file; save its contents in one");
            text::check_readable(&name).context(name)?;
            files.push(InputFile { path, len: metadata.len() });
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

/// Where each unescaped brace and comma is, and how many braces are open around it.
fn punctuation(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut depth, mut is_escaped) = (0usize, false);
    text.char_indices().filter_map(move |(at, character)| {
        let mark = if is_escaped { ' ' } else { character };
        is_escaped = mark == '\\';
        depth = depth.saturating_sub(usize::from(mark == '}'));
        let around = depth;
        depth += usize::from(mark == '{');
        "{,}".contains(mark).then_some((at, mark, around))
    })
}

fn alternatives(list: &str) -> impl Iterator<Item = &str> {
    let commas = punctuation(list).filter(|&(_, mark, depth)| mark == ',' && depth == 0);
    let mut start = 0;
    let ends = commas.map(|(at, ..)| at).chain([list.len()]);
    ends.map(move |end| &list[std::mem::replace(&mut start, end + 1)..end])
}

fn expand_braces(pattern: &str) -> Vec<String> {
    let mut outermost = punctuation(pattern).filter(|&(.., depth)| depth == 0);
    let mut find = |wanted| outermost.find(|&(_, mark, _)| mark == wanted).map(|(at, ..)| at);
    let Some((open, close)) = find('{').zip(find('}')) else { return vec![pattern.into()] };
    let (before, after) = (&pattern[..open], &pattern[close + 1..]);
    alternatives(&pattern[open + 1..close])
        .flat_map(|choice| expand_braces(&[before, choice, after].concat()))
        .collect()
}

/// Hadoop has backslash escapes and `[^a]`, and no `**`.
fn glob_syntax(pattern: &str) -> String {
    let (mut characters, mut out) = (pattern.chars().peekable(), String::new());
    while let Some(character) = characters.next() {
        match character {
            '\\' => out += &glob::Pattern::escape(&String::from_iter(characters.next())),
            '[' if characters.next_if_eq(&'^').is_some() => out += "[!",
            '*' if characters.peek() == Some(&'*') => (),
            _ => out.push(character),
        }
    }
    out
}

#[cfg(fuzzing)]
pub fn fuzz(list: &str) {
    // Each pair of braces can double the work.
    if list.matches('{').count() < 8 {
        for pattern in patterns([list].into_iter()).unwrap_or_default() {
            expand_braces(&pattern).iter().for_each(|plain| _ = glob_syntax(plain));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_braces_do_not_separate_paths() {
        let found = patterns(["a,file:///b/{c,d},e\\,f"].into_iter()).unwrap();
        assert_eq!(found, ["a", "/b/{c,d}", "e\\,f"]);
    }

    #[test]
    fn braces_nest_and_span_folders() {
        assert_eq!(expand_braces("{a/b,c{,d}}{1}\\{2}"), ["a/b1\\{2}", "c1\\{2}", "cd1\\{2}"]);
        assert_eq!(expand_braces("}a{b"), ["}a{b"]);
    }
}
