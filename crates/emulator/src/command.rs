//! A mapper's, combiner's or reducer's command: how it is read and found, and why it may fail.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use engine::shell;

pub struct TaskCommand {
    /// What messages call it, which is usually what the user typed.
    label: String,
    pub name: PathBuf,
    arguments: Vec<OsString>,
}

impl fmt::Display for TaskCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.label)
    }
}

impl TaskCommand {
    /// A command that needs no parsing.
    pub fn of_words(label: &str, name: PathBuf, arguments: Vec<OsString>) -> Self {
        Self { label: label.into(), name, arguments }
    }

    /// A program that is among the values of `-file` is called by its name in the tasks' folder.
    pub fn parse<'a>(command: &str, mut files: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut words = words(command).into_iter();
        let mut name = PathBuf::from(words.next().context("the command is empty")?);
        ensure!(
            !is_class_name(command) || name.exists(),
            "Java classes are not supported; name a program, such as cat"
        );
        if let Ok(real) = name.canonicalize()
            && let Some(file) = files.find(|file| fs::canonicalize(file).is_ok_and(|it| it == real))
        {
            name = Path::new(file).file_name().unwrap_or_default().into();
        }
        Ok(Self::of_words(command, name, words.map(Into::into).collect()))
    }

    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        [self.name.as_os_str()].into_iter().chain(self.arguments.iter().map(AsRef::as_ref))
    }

    /// Looks in the tasks' folder first, and then on `PATH`.
    fn find(&self, folder: &Path) -> Option<PathBuf> {
        let local = folder.join(self.name.strip_prefix(".").unwrap_or(&self.name));
        if local.is_file() {
            return Some(local);
        }
        let is_bare = self.name.iter().count() == 1;
        std::path::absolute(shell::which(&self.name).filter(|_| is_bare)?).ok()
    }

    pub fn prepare(&self, folder: &Path) -> Result<Command> {
        let name = self.name.display();
        let path = self
            .find(folder)
            .with_context(|| format!("{name} is neither in the tasks' folder nor on PATH"))?;
        ensure!(shell::is_executable(&path), "{name} has no execute bit; run chmod +x {name}");
        // Java hands a script that has no #! line to the shell.
        let needs_shell = first_line(&path).is_some_and(|line| !line.starts_with(b"#!"));
        let mut command = Command::new(if needs_shell { "/bin/sh".as_ref() } else { &*path });
        command.args(needs_shell.then_some(&path)).args(&self.arguments).current_dir(folder);
        Ok(command)
    }

    /// The classic mistake that would explain a failure, if one was made.
    pub fn diagnose(&self, folder: &Path) -> Option<String> {
        self.flawed_script(folder).or_else(|| {
            let is_syntax =
                |word: &&OsString| ["|", "<", ">", "&&", ";"].iter().any(|it| word == it);
            let word = self.arguments.iter().find(is_syntax)?.display();
            Some(format!("no shell reads the command, so {word} was an argument; use sh -c '...'"))
        })
    }

    fn flawed_script(&self, folder: &Path) -> Option<String> {
        if self.name.ends_with("sh") || self.name.ends_with("bash") {
            let script = self.arguments.first()?;
            let has_cr = first_line(&folder.join(script))?.ends_with(b"\r");
            return has_cr.then(|| format!("{} {CRLF}", script.display()));
        }
        let flaw = flaw_in(&first_line(&self.find(folder)?)?, folder)?;
        Some(format!("{} {flaw}", self.name.display()))
    }
}

const CRLF: &str = "was saved with CRLF line ends; convert it with dos2unix or tr -d '\\r'";

fn flaw_in(first_line: &[u8], folder: &Path) -> Option<String> {
    if first_line.ends_with(b"\r") {
        return Some(CRLF.into());
    } else if first_line.starts_with(b"\xef\xbb\xbf#!") {
        return Some("has a byte order mark before its #! line; save it without one".into());
    }
    let Some(line) = first_line.strip_prefix(b"#!") else {
        let advice = "start it with one such as #!/usr/bin/env python3";
        return Some(format!("has no #! line, so it was run as a shell script; {advice}"));
    };
    let interpreter = line.fields().next()?.to_path().ok()?;
    (!folder.join(interpreter).exists())
        .then(|| format!("names {} in its #! line, which does not exist", interpreter.display()))
}

/// A script's first line without its LF. There is none for a compiled program.
fn first_line(path: &Path) -> Option<Vec<u8>> {
    let mut start = vec![];
    File::open(path).ok()?.take(512).read_to_end(&mut start).ok()?;
    let line = start.split_str("\n").next().unwrap_or_default();
    (!line.contains(&0)).then(|| line.into())
}

fn is_class_name(command: &str) -> bool {
    let is_identifier = |part: &str| {
        part.starts_with(char::is_alphabetic)
            && part.chars().all(|it| it.is_alphanumeric() || "_$".contains(it))
    };
    // One capital alone is more likely the extension of map.R.
    let is_type = |name: &str| name.len() > 1 && name.starts_with(char::is_uppercase);
    command.split('.').all(is_identifier)
        && command.rsplit_once('.').is_some_and(|it| is_type(it.1))
}

/// Only a space separates words. Quotes group them, but a quote also ends the word before it.
fn words(mut command: &str) -> Vec<String> {
    let mut words = vec![];
    while let Some(first) = command.chars().next() {
        let word;
        (word, command) = match first {
            ' ' => ("", &command[1..]),
            '"' | '\'' => command[1..].split_once(first).unwrap_or((&command[1..], "")),
            _ => command.split_at(command.find([' ', '"', '\'']).unwrap_or(command.len())),
        };
        words.extend((!word.is_empty()).then(|| word.into()));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_cut_as_the_jar_cuts_them() {
        assert_eq!(words(r#"a  --x="y 'z'"w '' $b\ c"#), ["a", "--x=", "y 'z'", "w", "$b\\", "c"]);
        assert_eq!(words("a\tb 'c d"), ["a\tb", "c d"]);
    }

    #[test]
    fn a_script_is_not_taken_for_a_class() {
        assert!(is_class_name("org.example.Words$Map"));
        assert!(!["map.py", "map.R", "./a.Out", "Rscript"].into_iter().any(is_class_name));
    }
}
