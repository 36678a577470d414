//! Words by the Unicode rules (UAX #29). Plain words are settled here and the rest by bstr.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;

use super::runs::{CharSet, Class, decode, runs};
use crate::scan::{Chunk, Simd};

/// Bytes that can be part of a word. The rules always break at any other.
struct Candidates;

impl Class for Candidates {
    #[inline(always)]
    fn guess<S: Simd>(&self, chunk: Chunk<S>) -> (u64, u64) {
        let letters = chunk.between(b'a', b'z') | chunk.between(b'A', b'Z');
        let joiners = chunk.is(b'_') | chunk.is(b'.') | chunk.is(b',') | chunk.is(b'\'');
        let digits_and_colons = chunk.between(b'0', b';');
        (letters | digits_and_colons | joiners | chunk.is(b'"') | chunk.between(0x80, 0xff), 0)
    }

    fn overturns(&self, _: char, _: bool) -> bool {
        false
    }
}

pub fn split(text: &[u8], each: &mut dyn FnMut(&[[u32; 2]])) {
    let mut words = vec![];
    runs(text, Candidates, &mut |runs| {
        words.clear();
        for &[start, end] in runs {
            let run = &text[start as usize..end as usize];
            split_run(run, |word| words.push([word.start, word.end].map(|at| start + at as u32)));
        }
        each(&words);
    });
}

#[inline]
fn split_run(run: &[u8], mut each: impl FnMut(Range<usize>)) {
    let is_punctuation = |byte: &&u8| matches!(byte, b'.' | b',' | b':' | b';' | b'\'' | b'"');
    let start = run.iter().take_while(is_punctuation).count();
    let end = run.len() - run[start..].iter().rev().take_while(is_punctuation).count();
    if start < end && is_one_word(&run[start..end]) {
        each(start..end);
    } else if start < end {
        // bstr reports an invalid byte as a replacement character, which is no word.
        let words = run.word_indices().filter(|&(.., word)| word != "\u{fffd}");
        words.for_each(|(start, end, _)| each(start..end));
    }
}

/// Whether `text` is only letters and digits, between which the rules never break.
#[inline]
fn is_one_word(mut text: &[u8]) -> bool {
    static LETTERS: LazyLock<CharSet> =
        LazyLock::new(|| CharSet::new(r"[\p{Word_Break=ALetter}&&\p{L}&&\p{Age=12.0}]"));
    loop {
        text = &text[text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()..];
        match text.first().map(|byte| (byte.is_ascii(), decode(text))) {
            None => return true,
            Some((false, (Some(letter), len))) if LETTERS.contains(letter) => text = &text[len..],
            _ => return false,
        }
    }
}
