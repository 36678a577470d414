//! How keys and sub-keys are spelled: with no tab or line break, and so that byte order is the
//! order of what they stand for. Hadoop's own sort is then the right one, with nothing to set.

use std::borrow::Cow;

use anyhow::{Error, Result, anyhow};
use records::decimal::{Decimal, whole_number};
use records::words::Word;
use records::{Span, excerpt, swar};

/// Stands between the fields of a key. It is below every byte of a spelled field.
const SEPARATOR: u8 = 0x1e;
/// Precedes a control character, which is then written as a capital: `\x1fI` is a tab.
const ESCAPE: u8 = 0x1f;

/// Something that can be a key or a sub-key: text, a number, or a tuple of those.
pub trait Spell {
    /// Appends the spelling.
    fn spell(&self, out: &mut Vec<u8>);

    /// The spelling, if it is already in memory.
    #[inline]
    fn spelled(&self) -> Option<Span<'_>> {
        None
    }
}

impl Spell for Span<'_> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while let Some(at) = rest.find_control() {
            let (before, after) = rest.around(at);
            before.append_to(out);
            out.extend_from_slice(&[ESCAPE, rest[at] + b'@']);
            rest = after;
        }
        rest.append_to(out);
    }

    #[inline(always)]
    fn spelled(&self) -> Option<Span<'_>> {
        (!self.has_control()).then_some(*self)
    }
}

macro_rules! spell_as_text {
    ($($text:ty),*) => {$(
        impl Spell for $text {
            #[inline]
            fn spell(&self, out: &mut Vec<u8>) {
                Span::from(AsRef::<[u8]>::as_ref(self)).spell(out);
            }
        }
    )*};
}

spell_as_text!([u8], Vec<u8>, str, String);

/// A word on its own needs no escapes, so its line is the one that a textbook mapper prints.
impl Spell for Word<'_> {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        self.span().spell(out);
    }

    #[inline]
    fn spelled(&self) -> Option<Span<'_>> {
        Some(self.span())
    }
}

impl Spell for u64 {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        Whole::Number(*self).spell(out);
    }
}

/// A whole number that is spelled as a `u64` is, but stays text unless it must be parsed.
#[derive(Clone, Copy)]
pub enum Whole<'a> {
    /// Digits, with no leading zero.
    Text(Span<'a>),
    Number(u64),
}

impl<'a> Whole<'a> {
    #[inline(always)]
    pub fn parse(text: Span<'a>) -> Result<Self> {
        Ok(if is_plain_number(text) { Self::Text(text) } else { Self::Number(whole_number(text)?) })
    }

    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Text(digits) => digits.append_to(out),
            Self::Number(number) => swar::append_integer(number, out),
        }
    }
}

#[inline(always)]
fn is_plain_number(text: Span) -> bool {
    matches!(*text, [b'0'] | [b'1'..=b'9', ..])
        && text.len() < 20
        && text.find_unusual([], b'0'..=b'9').is_none()
}

/// A letter for the number of digits, then the digits: `a9`, `b10`.
impl Spell for Whole<'_> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        let letter = out.len();
        out.push(0);
        self.write(out);
        out[letter] = b'a' + (out.len() - letter - 2) as u8;
    }
}

impl Spell for Decimal {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        self.write_ordered(false, out);
    }
}

/// A number that sorts largest first.
pub struct Descending<'a>(pub &'a Decimal);

impl Spell for Descending<'_> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        self.0.write_ordered(true, out);
    }
}

/// The empty key, which sorts first.
impl Spell for () {
    #[inline]
    fn spell(&self, _: &mut Vec<u8>) {}

    #[inline]
    fn spelled(&self) -> Option<Span<'_>> {
        Some(Span::default())
    }
}

impl<T: Spell + ?Sized> Spell for &T {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        T::spell(self, out);
    }

    #[inline(always)]
    fn spelled(&self) -> Option<Span<'_>> {
        T::spelled(self)
    }
}

impl<A: Spell, B: Spell> Spell for (A, B) {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        self.0.spell(out);
        out.push(SEPARATOR);
        self.1.spell(out);
    }
}

impl<A: Spell, B: Spell, C: Spell> Spell for (A, B, C) {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        ((&self.0, &self.1), &self.2).spell(out);
    }
}

/// A key whose number of fields is known only at run time.
pub struct Compound<I>(pub I);

impl<I: Iterator<Item: Spell> + Clone> Spell for Compound<I> {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        for (index, field) in self.0.clone().enumerate() {
            if index > 0 {
                out.push(SEPARATOR);
            }
            field.spell(out);
        }
    }
}

/// A key or part of one that is spelled once, to be emitted often.
#[derive(Default)]
pub struct Spelled {
    padded: Vec<u8>,
    len: usize,
}

impl Spelled {
    pub fn new(key: impl Spell) -> Self {
        let mut padded = vec![];
        key.spell(&mut padded);
        Self { len: Span::pad(&mut padded).len(), padded }
    }

    #[inline(always)]
    pub fn key(&self) -> Key<'_> {
        Key(Span::within(&self.padded, 0..self.len))
    }
}

/// A key or sub-key as a reducer gets it, still spelled.
#[derive(Clone, Copy)]
pub struct Key<'a>(pub(crate) Span<'a>);

impl<'a> Key<'a> {
    /// Takes bytes that are spelled already, or that never go on a mapper's line.
    #[inline]
    pub fn verbatim(bytes: impl Into<Span<'a>>) -> Self {
        Self(bytes.into())
    }

    /// The spelling, which for a [`Word`] is the word itself.
    #[inline]
    pub fn bytes(self) -> Span<'a> {
        self.0
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The fields of a tuple or a [`Compound`]; any other key is one field.
    #[inline]
    pub fn fields(self) -> impl Iterator<Item = Self> + Clone {
        self.0.split_at_most(usize::MAX, SEPARATOR).map(Self)
    }

    /// The number of [`Key::fields`].
    #[inline]
    pub fn width(self) -> usize {
        self.fields().count()
    }

    /// The two halves of a pair. The second may be a tuple in its turn.
    #[inline(always)]
    pub fn pair(self) -> Result<(Self, Self)> {
        let (first, rest) = self.0.split_once(SEPARATOR).ok_or_else(|| self.misspelled())?;
        Ok((Self(first), Self(rest)))
    }

    /// Whether this is a tuple whose first fields are `start`.
    #[inline(always)]
    pub(crate) fn starts_with(self, start: Self) -> bool {
        let len = start.0.len();
        self.0.get(len) == Some(&SEPARATOR) && self.0.slice(0..len).equals(start.0)
    }

    #[inline]
    pub fn text(self) -> Cow<'a, [u8]> {
        if !self.0.has_control() {
            return Cow::Borrowed(self.0.bytes());
        }
        let mut text = vec![];
        self.append_text(&mut text);
        text.into()
    }

    /// Appends [`Key::text`] to `out`.
    #[inline]
    pub fn append_text(self, out: &mut Vec<u8>) {
        let mut rest = self.0;
        while let Some((before, after)) =
            rest.split_once(ESCAPE).filter(|(_, after)| !after.is_empty())
        {
            before.append_to(out);
            out.push(after[0] & 0x1f);
            rest = after.around(0).1;
        }
        rest.append_to(out);
    }

    #[inline]
    pub fn integer(self) -> Result<u64> {
        whole_number(self.digits()?)
    }

    #[inline(always)]
    pub fn whole(self) -> Result<Whole<'a>> {
        Whole::parse(self.digits()?)
    }

    #[inline(always)]
    fn digits(self) -> Result<Span<'a>> {
        match self.0.first() {
            Some(&letter) if usize::from(letter) + 2 == usize::from(b'a') + self.0.len() => {
                Ok(self.0.around(0).1)
            }
            _ => Err(self.misspelled()),
        }
    }

    pub fn decimal(self) -> Result<Decimal> {
        Decimal::parse_ordered(&self.0)
    }

    /// The error for a key that this job's mapper cannot have written.
    #[cold]
    pub fn misspelled(self) -> Error {
        anyhow!("{} is not a key that this job's mapper writes", excerpt(&self.0))
    }
}

impl Spell for Key<'_> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        self.0.append_to(out);
    }

    #[inline]
    fn spelled(&self) -> Option<Span<'_>> {
        Some(self.0)
    }
}
