//! Reads a map task's input when each line starts with its offset in its file, and a tab.
//!
//! Hadoop tells a task neither where the next of several packed files begins, nor that it has
//! dropped a byte order mark. The offsets show both.

use std::io::{BufRead, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use bstr::ByteSlice;

/// Lines that follow each other in one file.
#[derive(Debug, PartialEq)]
pub struct Piece {
    /// The offset of the first line in its file.
    pub start: u64,
    /// Where the lines were copied to.
    pub copy: Range<u64>,
    /// The file starts with a UTF-8 byte order mark. If it has one line, no offset can show that,
    /// and the mark is assumed for text that looks like UTF-8 and unlike ASCII.
    pub has_mark: bool,
}

/// Copies the lines without their offsets, and says which of them belong together.
pub fn separate(mut lines: impl BufRead, copy: &mut impl Write) -> Result<Vec<Piece>> {
    let mut pieces: Vec<Piece> = vec![];
    let mut line = vec![];
    let mut copied = 0;
    // The offset of the line before, and the offset after it if it ended with one byte.
    let mut before = 0..0;
    while lines.read_until(b'\n', &mut line)? > 0 {
        let (offset, text) = line.split_once_str("\t").context("a line has no offset")?;
        let offset: u64 = offset.to_str()?.parse()?;
        let dropped = offset.checked_sub(before.end).filter(|_| offset > 0);
        // Hadoop has dropped a CR, or in a file's first line a mark as well.
        let is_marked = before.start == 0 && matches!(dropped, Some(3 | 4));
        match pieces.last_mut().filter(|_| is_marked || matches!(dropped, Some(0 | 1))) {
            Some(piece) if before.start == 0 => piece.has_mark = is_marked,
            Some(_) => (),
            None => pieces.push(Piece {
                start: offset,
                copy: copied..copied,
                has_mark: offset == 0 && !text.is_ascii() && text.is_utf8(),
            }),
        }
        copy.write_all(text).with_context(engine::spill_failure)?;
        copied += text.len() as u64;
        pieces.last_mut().into_iter().for_each(|piece| piece.copy.end = copied);
        before = offset..offset.saturating_add(text.len() as u64);
        line.clear();
    }
    Ok(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_show_files_splits_and_marks() {
        let lines = "0\tab\n3\tc\td\n0\té\n4\tf\n0\tg\n5\th\n900\ti\n902\t\n0\té\n0\t\n";
        let mut copy = vec![];
        let pieces = separate(lines.as_bytes(), &mut copy).unwrap();
        let text = |piece: &Piece| &copy[piece.copy.start as usize..piece.copy.end as usize];
        let found: Vec<_> =
            pieces.iter().map(|it| (it.start, text(it).to_str().unwrap(), it.has_mark)).collect();
        let wanted = [
            (0, "ab\nc\td\n", false),
            (0, "é\nf\n", false),
            (0, "g\nh\n", true),
            (900, "i\n\n", false),
            (0, "é\n", true),
            (0, "\n", false),
        ];
        assert_eq!(found, wanted);
    }
}
