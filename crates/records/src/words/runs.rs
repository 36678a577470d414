//! Finds runs of word bytes: ASCII by vector compares, other characters one by one.

use std::sync::LazyLock;

use regex_syntax::hir::{self, HirKind};

use crate::scan::{self, Chunk, Marker, Simd};

/// Says which characters are inside a word.
pub trait Class {
    /// A first guess at the bytes inside words, and the first bytes of characters to check.
    fn guess<S: Simd>(&self, chunk: Chunk<S>) -> (u64, u64);

    /// Whether the guess is wrong for `character`. `after_word` tells of the byte before it.
    fn overturns(&self, character: char, after_word: bool) -> bool;
}

/// Anything but what Python's `str.isspace` accepts.
pub struct NotSpace;

impl Class for NotSpace {
    #[inline(always)]
    fn guess<S: Simd>(&self, chunk: Chunk<S>) -> (u64, u64) {
        let space = chunk.between(0x09, 0x0d) | chunk.between(0x1c, 0x20);
        (!space, chunk.is(0xc2) | chunk.between(0xe1, 0xe3))
    }

    #[inline(always)]
    fn overturns(&self, character: char, _: bool) -> bool {
        character.is_whitespace()
    }
}

/// Letters, and the marks that follow them.
pub struct Letters;

impl Class for Letters {
    #[inline(always)]
    fn guess<S: Simd>(&self, chunk: Chunk<S>) -> (u64, u64) {
        (chunk.between(b'a', b'z') | chunk.between(b'A', b'Z'), chunk.between(0xc2, 0xf4))
    }

    #[inline(always)]
    fn overturns(&self, character: char, after_word: bool) -> bool {
        static LETTERS: LazyLock<CharSet> = LazyLock::new(|| CharSet::new(r"\p{L}"));
        static MARKS: LazyLock<CharSet> = LazyLock::new(|| CharSet::new(r"\p{M}"));
        LETTERS.contains(character) || after_word && MARKS.contains(character)
    }
}

/// One bit for each Unicode character.
pub struct CharSet(Vec<u64>);

impl CharSet {
    /// `class` is a character class in regex syntax.
    pub fn new(class: &str) -> Self {
        let Ok(HirKind::Class(hir::Class::Unicode(class))) =
            regex_syntax::parse(class).map(hir::Hir::into_kind)
        else {
            unreachable!("{class} is a Unicode class")
        };
        let mut bits = vec![0; char::MAX as usize / 64 + 1];
        for range in class.ranges() {
            let (mut code, end) = (range.start() as usize, range.end() as usize + 1);
            while code < end {
                let count = (64 - code % 64).min(end - code);
                bits[code / 64] |= u64::MAX >> (64 - count) << (code % 64);
                code += count;
            }
        }
        Self(bits)
    }

    #[inline]
    pub fn contains(&self, character: char) -> bool {
        self.0[character as usize / 64] >> (character as usize % 64) & 1 == 1
    }
}

/// The character beyond ASCII that `text` starts with, if it is valid, and its length.
#[inline(always)]
pub fn decode(text: &[u8]) -> (Option<char>, usize) {
    let bits = |byte: u8| u32::from(byte & 0x3f);
    match *text {
        [a @ 0xc2..=0xdf, b @ 0x80..=0xbf, ..] => (char::from_u32(bits(a) << 6 | bits(b)), 2),
        [a @ 0xe1..=0xec, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
            (char::from_u32(bits(a & 0xf) << 12 | bits(b) << 6 | bits(c)), 3)
        }
        _ => bstr::decode_utf8(text),
    }
}

/// Marks the first byte of each word and, if `ENDS`, the byte after its last.
pub struct Edges<C, const ENDS: bool> {
    class: C,
    /// Whether the previous chunk ended inside a word.
    inside: u64,
    /// Overturned bytes of a character that began in the previous chunk.
    spilled: u64,
}

pub type Starts<C> = Edges<C, false>;

impl<C, const ENDS: bool> Edges<C, ENDS> {
    pub fn of(class: C) -> Self {
        Self { class, inside: 0, spilled: 0 }
    }
}

impl<C: Class, const ENDS: bool> Marker for Edges<C, ENDS> {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, chunk: Chunk<S>, text: &[u8], at: usize) -> u64 {
        let (mut word, mut doubtful) = self.class.guess(chunk);
        word ^= std::mem::take(&mut self.spilled);
        while doubtful != 0 {
            let offset = doubtful.trailing_zeros();
            doubtful &= doubtful - 1;
            let after_word = (word << 1 | self.inside) >> offset & 1 == 1;
            if let (Some(character), len) = decode(&text[at + offset as usize..])
                && self.class.overturns(character, after_word)
            {
                let bytes = (1 << len) - 1;
                word ^= bytes << offset;
                self.spilled = bytes >> 1 >> (63 - offset);
            }
        }
        let after_word = word << 1 | self.inside;
        self.inside = word >> 63;
        if ENDS { word ^ after_word } else { word & !after_word }
    }
}

/// Calls `each` on the starts and ends of words, many at a time.
pub fn runs(text: &[u8], class: impl Class, each: &mut dyn FnMut(&[[u32; 2]])) {
    scan::pairs(text, Edges::<_, true>::of(class), each);
}
