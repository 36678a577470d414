//! Hadoop's globs, which have `*`, `?`, `[a-z]`, `[^a]`, `{a,b}` and backslash escapes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glob::Pattern;

use crate::Uri;

/// A pattern that is matched against paths on Hadoop, which cannot be looked up from here.
pub struct Glob {
    text: String,
    /// For each separate pattern that braces stand for, and each of its levels, the choices.
    levels: Vec<Vec<Vec<Pattern>>>,
}

impl Glob {
    pub fn new(pattern: &str) -> Result<Self> {
        let levels_of = |path: &String| Uri::new(path).levels().into_iter().map(choices).collect();
        let paths = expand_braces(pattern, |choices| choices.contains('/'));
        let levels = paths.iter().map(levels_of).collect::<Result<_>>();
        Ok(Self { text: pattern.into(), levels: levels.with_context(|| pattern.to_owned())? })
    }

    /// If the pattern matches `file` or a folder above it, the number of levels in that match.
    pub fn depth_in(&self, file: &Uri) -> Option<usize> {
        let names = file.levels();
        let fits = |levels: &&Vec<Vec<Pattern>>| {
            let fits = |(choices, name): (&Vec<Pattern>, &&str)| {
                choices.iter().any(|choice| choice.matches(name))
            };
            levels.len() <= names.len() && levels.iter().zip(&names).all(fits)
        };
        let depth = self.levels.iter().find(fits)?.len();
        Uri::new(&self.text).shares_file_system(file).then_some(depth)
    }
}

/// The patterns that one level of a glob stands for.
fn choices(level: &str) -> Result<Vec<Pattern>> {
    let choices = expand_braces(level, |_| true);
    choices.iter().map(|choice| Ok(Pattern::new(&glob_syntax(choice))?)).collect()
}

/// The paths that match a pattern.
///
/// Like Hadoop, this matches one level of folders at a time, so a name that fits two choices in
/// braces is found once. Braces that hold a slash stand for separate patterns instead.
pub fn matches(pattern: &str) -> Result<Vec<PathBuf>> {
    let mut all = vec![];
    for pattern in expand_braces(pattern, |choices| choices.contains('/')) {
        let mut paths = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })];
        for level in pattern.split('/').filter(|level| !level.is_empty()) {
            let found = paths.iter().map(|folder| matches_in(folder, level));
            paths = found.collect::<Result<Vec<_>>>()?.concat();
        }
        all.extend(paths.into_iter().filter(|path| path.symlink_metadata().is_ok()));
    }
    Ok(all)
}

fn matches_in(folder: &Path, level: &str) -> Result<Vec<PathBuf>> {
    if let Some(name) = literal(level) {
        return Ok(vec![folder.join(name)]);
    }
    let choices = choices(level)?;
    let listed = Path::new(".").join(folder);
    let mut paths = vec![];
    if listed.is_dir() {
        for entry in listed.read_dir().with_context(|| folder.display().to_string())? {
            let name = entry?.file_name();
            if choices.iter().any(|choice| choice.matches(&name.to_string_lossy())) {
                paths.push(folder.join(name));
            }
        }
    }
    paths.sort();
    Ok(paths)
}

/// The one name that `level` stands for, if it has no wildcard.
fn literal(level: &str) -> Option<String> {
    let mut characters = level.chars();
    let mut name = String::new();
    while let Some(character) = characters.next() {
        match character {
            '\\' => name.extend(characters.next()),
            '*' | '?' | '[' | '{' => return None,
            _ => name.push(character),
        }
    }
    Some(name)
}

/// Where each unescaped brace and comma is, and how many braces are open around it.
fn punctuation(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let mut depth = 0usize;
    let mut is_escaped = false;
    text.char_indices().filter_map(move |(at, character)| {
        let mark = if is_escaped { ' ' } else { character };
        is_escaped = mark == '\\';
        depth = depth.saturating_sub(usize::from(mark == '}'));
        let around = depth;
        depth += usize::from(mark == '{');
        "{,}".contains(mark).then_some((at, mark, around))
    })
}

/// The items of a list, which is cut at the commas that are outside braces.
pub fn alternatives(list: &str) -> impl Iterator<Item = &str> {
    let commas = punctuation(list).filter(|&(_, mark, depth)| mark == ',' && depth == 0);
    let mut start = 0;
    let ends = commas.map(|(at, ..)| at).chain([list.len()]);
    ends.map(move |end| &list[std::mem::replace(&mut start, end + 1)..end])
}

/// Makes a pattern for each choice in those braces whose contents are `wanted`.
fn expand_braces(pattern: &str, wanted: fn(&str) -> bool) -> Vec<String> {
    let mut outermost = punctuation(pattern).filter(|&(.., depth)| depth == 0);
    let mut find = |brace| outermost.find(|&(_, mark, _)| mark == brace).map(|(at, ..)| at);
    let mut pairs = std::iter::from_fn(|| find('{').zip(find('}')));
    let Some((open, close)) = pairs.find(|&(open, close)| wanted(&pattern[open..close])) else {
        return vec![pattern.into()];
    };
    let (before, after) = (&pattern[..open], &pattern[close + 1..]);
    alternatives(&pattern[open + 1..close])
        .flat_map(|choice| expand_braces(&[before, choice, after].concat(), wanted))
        .collect()
}

/// Unlike the glob crate, Hadoop has backslash escapes and `[^a]`, and no `**`.
fn glob_syntax(pattern: &str) -> String {
    let mut characters = pattern.chars().peekable();
    let mut out = String::new();
    while let Some(character) = characters.next() {
        match character {
            '\\' => out += &Pattern::escape(&String::from_iter(characters.next())),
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
        for pattern in alternatives(list) {
            expand_braces(pattern, |_| true).iter().for_each(|plain| _ = glob_syntax(plain));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_finds_the_files_below_its_matches() {
        let depth = |pattern, file| Glob::new(pattern).unwrap().depth_in(&Uri::new(file));
        assert_eq!(depth("hdfs:///a/x*", "hdfs://node:8020/a/x[1]/part"), Some(2));
        assert_eq!(depth("hdfs://node/{b,a/c}", "hdfs://node:8020/a/c"), Some(2));
        assert_eq!(depth("./a/x{\\,}\\[1\\]", "a/x,[1]"), Some(2));
        assert_eq!(depth("hdfs://other/a", "hdfs://node/a"), None);
        assert_eq!(depth("file:/a/x[1]", "file:/a/x[1]"), None);
    }

    #[test]
    fn braces_nest_and_span_folders() {
        let all = |pattern| expand_braces(pattern, |_| true);
        assert_eq!(all("{a/b,c{,d}}{1}\\{2}"), ["a/b1\\{2}", "c1\\{2}", "cd1\\{2}"]);
        assert_eq!(all("}a{b"), ["}a{b"]);
        assert_eq!(expand_braces("{a,b}{c/d,e}", |it| it.contains('/')), ["{a,b}c/d", "{a,b}e"]);
    }
}
