//! What `--check` finds in a command line that works here but would fail on a cluster.

use std::path::Path;

use crate::arguments::JarOptions;
use crate::conf::JobConf;

pub fn objections(job: &JobConf, jar: &JarOptions) -> Vec<String> {
    let mut all = vec![];
    let is_illegal_in_xml = |it: char| it < ' ' && !"\t\n\r".contains(it);
    for option in ["D", "jobconf", "cmdenv"] {
        all.extend(jar.all(option).filter(|value| value.contains(is_illegal_in_xml)).map(
            |value| {
                format!("-{option} {value:?} has a control character, which makes job.xml invalid.")
            },
        ));
    }
    all.extend(jar.all("input").filter(|list| list.contains("\\,")).map(|list| {
        format!("-input {list:?} is cut at the comma, despite the backslash; match it with ?.")
    }));
    let is_illegal_in_uri = |it: char| it.is_whitespace() || "\"<>[\\]^`{|}".contains(it);
    for option in ["files", "archives", "cacheFile", "cacheArchive"] {
        all.extend(jar.all(option).filter(|list| list.contains(is_illegal_in_uri)).map(|list| {
            format!(
                "-{option} {list:?} is not a URI; rename the file, or link to it by a plain name."
            )
        }));
    }
    for command in job.commands() {
        // The words of `sh -c '...'` and of `--option=PATH` are looked at too.
        let words = command.words().filter_map(|word| word.to_str());
        let pieces = words.flat_map(|word| word.split([' ', '=', '<', ';', '|']).chain([word]));
        all.extend(pieces.filter(|piece| is_in_callers_folder(Path::new(piece))).map(|path| {
            format!("{path} will not be on the nodes; name it in -files, and use its base name.")
        }));
    }
    all.dedup();
    all
}

fn is_in_callers_folder(path: &Path) -> bool {
    let Ok(here) = std::env::current_dir() else { return false };
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    // The root folder also holds the system's programs, which every node has.
    here.parent().is_some()
        && path.is_absolute()
        && path.is_file()
        && folder.is_some_and(|folder| folder.starts_with(here))
}
