//! How keys and sub-keys are spelled: with no tab or line break, and so that byte order is the
//! order of what they stand for. Hadoop's own sort is then the right one, with nothing to set.

use std::borrow::Cow;

use anyhow::{Context, Result};
use records::decimal::{Decimal, whole_number};
use records::words::Word;
use records::{Span, excerpt};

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
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        if !self.has_control() {
            return self.append_to(out);
        }
        for &byte in self.iter() {
            if byte < 0x20 { out.extend([ESCAPE, byte + b'@']) } else { out.push(byte) }
        }
    }

    #[inline]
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

/// A letter for the number of digits, then the digits: `a9`, `b10`.
impl Spell for u64 {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(*self).as_bytes();
        out.push(b'a' + digits.len() as u8 - 1);
        out.extend_from_slice(digits);
    }
}

impl Spell for Decimal {
    fn spell(&self, out: &mut Vec<u8>) {
        self.write_ordered(false, out);
    }
}

/// A number that sorts largest first.
pub struct Descending<'a>(pub &'a Decimal);

impl Spell for Descending<'_> {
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
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        T::spell(self, out);
    }

    #[inline]
    fn spelled(&self) -> Option<Span<'_>> {
        T::spelled(self)
    }
}

impl<A: Spell, B: Spell> Spell for (A, B) {
    #[inline]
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
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let field;
            (field, rest) = rest?.split_first();
            Some(field)
        })
    }

    /// The number of [`Key::fields`].
    #[inline]
    pub fn width(self) -> usize {
        1 + self.0.iter().filter(|&&byte| byte == SEPARATOR).count()
    }

    /// The two halves of a pair. The second may be a tuple in its turn.
    #[inline]
    pub fn pair(self) -> Result<(Self, Self)> {
        let (first, rest) = self.split_first();
        Ok((first, rest.with_context(|| self.misspelled())?))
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
        while let Some(at) =
            rest.iter().position(|&byte| byte == ESCAPE).filter(|at| at + 1 < rest.len())
        {
            rest.slice(0..at).append_to(out);
            out.push(rest[at + 1] & 0x1f);
            rest = rest.slice(at + 2..rest.len());
        }
        rest.append_to(out);
    }

    #[inline]
    pub fn integer(self) -> Result<u64> {
        let fits =
            |(letter, digits): &(&u8, &[u8])| usize::from(**letter) + 1 == 0x61 + digits.len();
        whole_number(self.0.split_first().filter(fits).with_context(|| self.misspelled())?.1)
    }

    pub fn decimal(self) -> Result<Decimal> {
        Decimal::parse_ordered(&self.0)
    }

    /// The message for a key that this job's mapper cannot have written.
    pub fn misspelled(self) -> String {
        format!("{} is not a key that this job's mapper writes", excerpt(&self.0))
    }

    #[inline]
    fn split_first(self) -> (Self, Option<Self>) {
        match self.0.iter().position(|&byte| byte == SEPARATOR) {
            Some(at) => (Self(self.0.slice(0..at)), Some(Self(self.0.slice(at + 1..self.0.len())))),
            None => (self, None),
        }
    }
}

impl Spell for Key<'_> {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        self.0.append_to(out);
    }

    #[inline]
    fn spelled(&self) -> Option<Span<'_>> {
        Some(self.0)
    }
}
