//! The layout of every program's `--help`.

use clap::Command;

/// Longer lines of prose are hard to read, however wide the terminal is.
const WIDEST: usize = 100;

/// Has a command's help fit the terminal and start with `example`, which is shell code.
pub fn with_example(command: Command, example: &str) -> Command {
    let width = width();
    let command = command.term_width(width).help_template(TEMPLATE);
    if example.is_empty() {
        return command;
    }
    let lines: Vec<_> = example.lines().map(|line| fold(line.trim_start(), width)).collect();
    command.before_help(format!("Example:\n{}", lines.join("\n")))
}

const TEMPLATE: &str = "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

/// The width of the terminal, also when the help goes to it through a pager.
fn width() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let actual = || terminal_size::terminal_size().map(|(width, _)| width.0.into());
    asked.filter(|&columns| columns > 0).or_else(actual).unwrap_or(80).min(WIDEST)
}

/// Breaks a line of shell code so that it can still be pasted: between commands if that is enough,
/// and otherwise between words.
fn fold(line: &str, width: usize) -> String {
    let words: Vec<_> = shell_words(line).collect();
    let mut folded = String::new();
    let mut column = 0;
    for command in words.split_inclusive(|word| word.ends_with(['|', ';', '&'])) {
        for (index, word) in command.iter().enumerate() {
            let needed = if index == 0 { &command.join(" ") } else { *word };
            let gap = match column + " ".len() + needed.chars().count() + " \\".len() > width {
                _ if folded.is_empty() => "  ",
                true if index == 0 => "\n  ",
                true => " \\\n    ",
                false => " ",
            };
            folded.extend([gap, word]);
            column = folded.chars().rev().take_while(|&character| character != '\n').count();
        }
    }
    folded
}

/// Splits at the spaces that are neither quoted nor escaped.
fn shell_words(line: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let mut is_escaped = false;
    line.split(move |character| {
        match (quote, character) {
            _ if std::mem::take(&mut is_escaped) => (),
            (None, ' ') => return true,
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => (),
        }
        false
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folded_example_is_the_same_command() {
        let folded = super::fold(r#"echo 'a b' "c\" d" | tabreduce wc --top 10"#, 24);
        let wanted = [r#"  echo 'a b' "c\" d" |"#, r"  tabreduce wc --top \", "    10"];
        assert_eq!(folded, wanted.join("\n"));
    }
}
