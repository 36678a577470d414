//! How two answers differ, when each is taken as sorted lines.

use std::cmp::Ordering;

use anyhow::Result;
use bstr::ByteSlice;
use engine::destination::Folder;
use engine::input::for_each_block;
use engine::shuffle::Store;
use engine::{Key, Pairs};
use records::{Span, excerpt, text};

use crate::{counted, parts};

/// This many of the lost lines are shown, and as many of the gained.
const MOST_LINES_SHOWN: usize = 4;
/// Doubles that were added in another order agree at least this closely, unless they cancel out.
const RELATIVE_ROUNDING: f64 = 1e-10;
const ABSOLUTE_ROUNDING: f64 = 1e-12;
/// A number with fewer digits was rounded when it was printed, or never needed to be.
const LEAST_ROUNDED_DIGITS: usize = 15;

#[derive(Default)]
pub struct Difference {
    pub lost: Surplus,
    pub gained: Surplus,
    shown: String,
}

/// The lines that only one of the answers has.
#[derive(Default)]
pub struct Surplus {
    count: usize,
    /// As many of them as fit in memory.
    lines: Vec<Vec<u8>>,
}

impl Surplus {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Whether `key` stands in some line, and not just as a part of a longer word.
    pub fn mentions(&self, key: &[u8]) -> bool {
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|it| !it.is_ascii_alphanumeric());
        self.lines.iter().any(|line| {
            line.find_iter(key)
                .any(|at| is_edge(line[..at].last()) && is_edge(line.get(at + key.len())))
        })
    }
}

impl Difference {
    pub fn between(before: &Folder, after: &Folder, budget: usize) -> Result<Option<Self>> {
        let mut difference = Self::default();
        let mut room = budget / 2;
        for_each_line(before, after, budget / 2, |line, before, after| {
            let (sign, surplus) = match before > after {
                true => ('-', &mut difference.lost),
                false => ('+', &mut difference.gained),
            };
            for _ in 0..before.abs_diff(after) {
                if surplus.count < MOST_LINES_SHOWN {
                    difference.shown += &format!("\n  {sign} {}", excerpt(line));
                }
                surplus.count += 1;
                room = room.saturating_sub(line.len() + 64);
                surplus.lines.extend((room > 0).then(|| line.into()));
            }
        })?;
        Ok((!difference.shown.is_empty()).then_some(difference))
    }

    pub fn describe(&self) -> String {
        let lost = counted(self.lost.count, "line");
        format!("the answer lost {lost} and gained {}:{}", self.gained.count, self.shown)
    }

    /// Whether each lost line has a gained one that differs only by floating-point rounding.
    pub fn is_rounding(&mut self) -> bool {
        for surplus in [&mut self.lost, &mut self.gained] {
            surplus.lines.sort_by(|one, other| tokens(one).cmp(tokens(other)));
        }
        let is_close = |(lost, gained): (&Vec<u8>, &Vec<u8>)| {
            tokens(lost).count() == tokens(gained).count()
                && tokens(lost).zip(tokens(gained)).all(|(one, other)| one.is_close_to(&other))
        };
        [self.lost.lines.len(), self.gained.lines.len(), self.gained.count] == [self.lost.count; 3]
            && self.lost.lines.iter().zip(&self.gained.lines).all(is_close)
    }
}

/// Visits each distinct line with the number of times that it is in each answer.
fn for_each_line(
    before: &Folder,
    after: &Folder,
    budget: usize,
    mut visit: impl FnMut(&[u8], u64, u64),
) -> Result<()> {
    let mut store = Store::<(u64, u64)>::new(budget);
    let mut pairs = Pairs::new(&mut store);
    for (answer, side) in [(before, (1, 0)), (after, (0, 1))] {
        parts::read_all(answer, |_, part| {
            for_each_block(part, |block| {
                for line in text::lines(block) {
                    pairs.emit(Key::verbatim(Span::within(block, line)), side);
                }
                pairs.flush()
            })
        })?;
    }
    store.finish()?.for_each(&mut |line, sides| {
        let (before, after) = sides.total()?;
        visit(&line.bytes(), before, after);
        Ok(())
    })
}

/// A number, or one byte of other text.
struct Token<'a> {
    text: &'a [u8],
    number: Option<f64>,
}

fn tokens(mut line: &[u8]) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
        // No double needs more bytes than this.
        let longest = line.iter().take(400).take_while(is_numeric).count();
        let parse = |len: usize| Some((len, line[..len].to_str().ok()?.parse().ok()?));
        let number = (1..=longest).rev().find_map(parse);
        let text;
        (text, line) = line.split_at_checked(number.map_or(1, |(len, _)| len))?;
        Some(Token { text, number: number.map(|(_, number)| number) })
    })
}

impl Token<'_> {
    fn is_close_to(&self, other: &Self) -> bool {
        let Some((one, another)) = self.number.zip(other.number) else {
            return self.text == other.text;
        };
        let tolerance = (RELATIVE_ROUNDING * one.abs()).max(ABSOLUTE_ROUNDING);
        let is_rounded = self.is_long_fraction() || other.is_long_fraction();
        self.text == other.text || (is_rounded && (one - another).abs() <= tolerance)
    }

    fn is_long_fraction(&self) -> bool {
        let digits = self.text.iter().filter(|byte| byte.is_ascii_digit()).count();
        self.text.contains(&b'.') && digits >= LEAST_ROUNDED_DIGITS
    }
}

/// Numbers are ordered by value, so that two roundings of one line have the same rank.
impl Ord for Token<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.number, other.number) {
            (Some(one), Some(another)) => one.total_cmp(&another),
            (one, another) => (one.is_some(), self.text).cmp(&(another.is_some(), other.text)),
        }
    }
}

impl PartialOrd for Token<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Token<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Token<'_> {}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_rounding(lost: &[&str], gained: &[&str]) -> bool {
        let surplus = |lines: &[&str]| Surplus {
            count: lines.len(),
            lines: lines.iter().map(|line| line.as_bytes().into()).collect(),
        };
        Difference { lost: surplus(lost), gained: surplus(gained), shown: String::new() }
            .is_rounding()
    }

    #[test]
    fn only_the_last_digits_of_long_fractions_count_as_rounding() {
        assert!(is_rounding(
            &["k\t0.6", "j\t[10, 1]"],
            &["j\t[9.999999999999998, 1]", "k\t0.6000000000000001"]
        ));
        assert!(is_rounding(&["k\t0.0"], &["k\t-5.551115123125783e-17"]));
        assert!(!is_rounding(&["k\t3.3333333333333335"], &["k\t3.3333433333333335"]));
        assert!(!is_rounding(&["k\t1700000000.123"], &["k\t1700000000.124"]));
        assert!(!is_rounding(&["k\t10000000000000001"], &["k\t10000000000000002"]));
        assert!(!is_rounding(&["a\t0.6"], &["b\t0.6000000000000001"]));
        assert!(!is_rounding(&["k\t0.6", "k\t0.6"], &["k\t0.6000000000000001"]));
    }
}
