//! Hadoop replaces `${NAME}` in a property's value whenever it reads the property.

use std::env;
use std::process::Command;

/// Hadoop gives up after this many replacements in one value.
const MOST_REPLACEMENTS: usize = 20;

/// Replaces references to environment variables, to Java's system properties and to whatever
/// `property` knows. Like Hadoop, it stops at the first name that has no value.
pub fn expand(text: &str, property: impl Fn(&str) -> Option<String>) -> String {
    let mut expanded = text.to_owned();
    for _ in 0..MOST_REPLACEMENTS {
        let Some((start, name)) = first_reference(&expanded) else { return expanded };
        let value = match name.strip_prefix("env.") {
            Some(variable) => from_environment(variable),
            None => system_property(name).or_else(|| property(name)),
        };
        let Some(value) = value else { return expanded };
        expanded.replace_range(start..start + name.len() + "${}".len(), &value);
    }
    // The value refers to itself.
    text.into()
}

fn first_reference(text: &str) -> Option<(usize, &str)> {
    text.match_indices("${").find_map(|(start, _)| {
        let (name, _) = text[start + 2..].split_once('}')?;
        (!name.is_empty() && !name.contains(['$', ' '])).then_some((start, name))
    })
}

/// `NAME`, `NAME-DEFAULT` or `NAME:-DEFAULT`, as in a shell.
fn from_environment(reference: &str) -> Option<String> {
    let Some((name, default)) = reference.split_once('-') else { return env::var(reference).ok() };
    let value = match name.strip_suffix(':') {
        Some(name) => env::var(name).ok().filter(|value| !value.is_empty()),
        None => env::var(name).ok(),
    };
    value.or(Some(default.into()))
}

fn system_property(name: &str) -> Option<String> {
    match name {
        "user.name" => {
            let printed = Command::new("id").arg("-un").output().ok()?.stdout;
            Some(String::from_utf8(printed).ok()?.trim_end().into())
        }
        "user.home" => Some(env::home_dir()?.to_str()?.into()),
        "user.dir" => Some(env::current_dir().ok()?.to_str()?.into()),
        "java.io.tmpdir" => Some("/tmp".into()),
        "file.separator" => Some("/".into()),
        "path.separator" => Some(":".into()),
        "line.separator" => Some("\n".into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_nest_and_an_unknown_one_ends_the_work() {
        let known = [("a", "1"), ("b1", "${a}${a}"), ("loop", "x${loop}")];
        let property = |name: &str| known.iter().find(|it| it.0 == name).map(|it| it.1.into());
        assert_eq!(expand("${b${a}} ${ a} ${} $a", property), "11 ${ a} ${} $a");
        assert_eq!(expand("${a}${absent}${a}", property), "1${absent}${a}");
        assert_eq!(expand("${loop}", property), "${loop}");
        assert_eq!(expand("${env.NOT_SET_ANYWHERE:-d}${file.separator}", property), "d/");
    }
}
