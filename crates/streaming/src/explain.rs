//! `--explain`: what each phase of a small job produced.

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use engine::destination::{Destination, Stream};

const MOST_INPUT_BYTES: u64 = 1 << 20;
const MOST_LINES: usize = 40;

/// Refuses an input whose phases are too large to keep in memory and to read.
pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MOST_INPUT_BYTES,
        "--explain takes at most 1 MiB of input; try it on the output of head"
    );
    Ok(())
}

/// Prints a heading and the first of a phase's lines, with control characters made visible.
pub fn show(heading: &str, lines: &[u8]) -> Result<()> {
    let count = lines.lines().count();
    let mut text = format!("== {heading}: {count} line{}\n", if count == 1 { "" } else { "s" });
    for line in lines.lines().take(MOST_LINES) {
        text.extend(line.chars().map(|character| match character {
            '\t' => '\t',
            control @ ..' ' => char::from_u32(0x2400 + u32::from(control)).unwrap_or(control),
            other => other,
        }));
        text.push('\n');
    }
    if count > MOST_LINES {
        text += &format!("... and {} more\n", count - MOST_LINES);
    }
    Stream::stdout()?.write(0, (text + "\n").as_bytes())
}
