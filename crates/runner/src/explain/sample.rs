//! The first lines of a phase, as `--explain` shows them.

use bstr::ByteSlice;

const MOST_LINES: usize = 40;
const MOST_LINE_BYTES: usize = 2000;

/// Gives a plainer form of a line, if there is one.
type Reword = Box<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send>;

/// The first lines of a phase, and how many there are. It takes the same memory however many.
#[derive(Default)]
pub struct Sample {
    is_sorted: bool,
    reword: Option<Reword>,
    /// Each line, and whether its end was cut off.
    lines: Vec<(Vec<u8>, bool)>,
    count: usize,
    /// The start of a line whose end has not come yet.
    unfinished: Vec<u8>,
}

impl Sample {
    /// Keeps the lines that would come first if they were sorted by key, as Hadoop sorts them.
    pub fn sorted() -> Self {
        Self { is_sorted: true, ..Self::default() }
    }

    fn end_line(&mut self) {
        let line = &self.unfinished;
        let place = match self.is_sorted {
            true => self.lines.partition_point(|(kept, _)| key_of(kept) <= key_of(line)),
            false => self.lines.len(),
        };
        if place < MOST_LINES {
            self.lines.insert(place, (line.clone(), line.len() == MOST_LINE_BYTES));
            self.lines.truncate(MOST_LINES);
        }
        self.count += 1;
        self.unfinished.clear();
    }

    /// Has each line shown in the plainer form that `reword` may have for it.
    pub fn reworded(self, reword: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + 'static) -> Self {
        Self { reword: Some(Box::new(reword)), ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0 && self.unfinished.is_empty()
    }

    /// A heading and the lines, with control characters made visible.
    pub(super) fn text(mut self, heading: &str) -> String {
        if !self.unfinished.is_empty() {
            self.end_line();
        }
        let count = self.count;
        let mut text = format!("== {heading}: {count} line{}\n", if count == 1 { "" } else { "s" });
        for (line, is_cut) in &self.lines {
            let reworded = self.reword.as_ref().and_then(|reword| reword(line));
            text.extend(reworded.as_ref().unwrap_or(line).chars().map(
                |character| match character {
                    '\t' => '\t',
                    control @ ..' ' => {
                        char::from_u32(0x2400 + u32::from(control)).unwrap_or(control)
                    }
                    control if control.is_control() => char::REPLACEMENT_CHARACTER,
                    other => other,
                },
            ));
            text += if *is_cut { "...\n" } else { "\n" };
        }
        if count > MOST_LINES {
            text += &format!("... and {} more\n", count - MOST_LINES);
        }
        text + "\n"
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        for piece in bytes.lines_with_terminator() {
            let text = piece.strip_suffix(b"\n").unwrap_or(piece);
            let room = MOST_LINE_BYTES - self.unfinished.len();
            self.unfinished.extend_from_slice(&text[..text.len().min(room)]);
            if text.len() < piece.len() {
                self.end_line();
            }
        }
    }
}

/// What Hadoop sorts a mapper's line by.
pub fn key_of(line: &[u8]) -> &[u8] {
    line.split_once_str("\t").map_or(line, |(key, _)| key)
}
