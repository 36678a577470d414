//! Spellings that carry any bytes through Hadoop's own parsing.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const IN_WORDS: &AsciiSet = &IN_PATHS.remove(b'=').remove(b',');
const EMPTY: &str = "%";

/// A word for a task's command. The jar splits commands at spaces and quotes, has no escapes,
/// drops empty words and expands `${...}`, so anything unusual is percent-encoded.
pub fn encode_word(word: impl AsRef<OsStr>) -> String {
    match word.as_ref().as_bytes() {
        [] => EMPTY.into(),
        bytes => percent_encode(bytes, IN_WORDS).to_string(),
    }
}

pub fn decode_word(word: &OsStr) -> OsString {
    OsString::from_vec(if word == EMPTY {
        vec![]
    } else {
        percent_decode(word.as_bytes()).collect()
    })
}

pub(crate) fn local_uri(path: &Path) -> Result<String> {
    Ok(format!(
        "file://{}",
        percent_encode(std::path::absolute(path)?.as_os_str().as_bytes(), IN_PATHS)
    ))
}

/// A pattern that matches only `path`. The jar cuts its inputs at each comma outside braces.
pub fn literal(path: &str) -> String {
    let escaped = |character| match character {
        '\\' | '*' | '?' | '[' | ']' | '{' | '}' => format!("\\{character}"),
        ',' => "{\\,}".into(),
        _ => character.into(),
    };
    path.chars().map(escaped).collect()
}
