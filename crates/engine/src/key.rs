//! Keys, sub-keys and items as a reducer gets them: still [spelled](Spell).

mod number;
pub(crate) mod printable;
mod spell;

use std::borrow::Cow;
use std::convert::Infallible;

use anyhow::{Error, Result, anyhow};
use records::decimal::Decimal;
use records::{Span, excerpt};

use number::{ESCAPE, Number};
pub use spell::{Compound, Descending, SEPARATOR, Scaled, Spell, Whole};

/// A key or part of one that is spelled once, to be emitted often.
#[derive(Default)]
pub struct Spelled {
    padded: Vec<u8>,
    len: usize,
}

impl Spelled {
    pub fn new(key: impl Spell) -> Self {
        let mut spelled = Self { padded: Vec::with_capacity(96), len: 0 };
        spelled.set(key);
        spelled
    }

    /// Reads a key as it stands on a mapper's line.
    pub fn from_printable(printable: Span) -> Result<Self> {
        let mut padded = vec![];
        printable::parse(printable, &mut padded)?;
        Ok(Self { len: Span::pad(&mut padded).len(), padded })
    }

    /// Spells another key in the same memory.
    #[inline]
    pub fn set(&mut self, key: impl Spell) -> Key<'_> {
        self.padded.clear();
        key.spell(&mut self.padded);
        self.len = Span::pad(&mut self.padded).len();
        self.key()
    }

    #[inline(always)]
    pub fn key(&self) -> Key<'_> {
        Key(Span::within(&self.padded, 0..self.len))
    }
}

/// A short key whose fields can all be counted and copied at once.
pub(crate) struct PlainKey<'a> {
    bytes: &'a [u8; 32],
    len: usize,
    /// This has a bit for each byte that stands between two fields.
    separators: u32,
}

impl PlainKey<'_> {
    /// Appends the fields with tabs between them, and returns the number of tabs.
    #[inline(always)]
    pub fn append_tabbed(self, out: &mut Vec<u8>) -> usize {
        let end = out.len() + self.len;
        out.extend_from_slice(&self.bytes.map(|byte| if byte == SEPARATOR { b'\t' } else { byte }));
        out.truncate(end);
        self.separators.count_ones() as usize
    }
}

/// A key, a sub-key, an item of a list, or one field of those.
#[derive(Clone, Copy)]
pub struct Key<'a>(pub(crate) Span<'a>);

impl<'a> Key<'a> {
    /// Takes bytes that are spelled already, or that never go on a mapper's line.
    #[inline]
    pub fn verbatim(bytes: impl Into<Span<'a>>) -> Self {
        Self(bytes.into())
    }

    /// The spelling, which for a [`Word`](records::words::Word) is the word itself.
    #[inline]
    pub fn bytes(self) -> Span<'a> {
        self.0
    }

    /// Appends the key as it stands on a mapper's line.
    #[inline]
    pub fn append_printable(self, out: &mut Vec<u8>) {
        printable::write(self.0, out);
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Whether this field was emitted as a number, rather than as text.
    #[inline]
    pub fn is_number(self) -> bool {
        number::is_number(&self.0)
    }

    /// The first field, and the others if there are any.
    #[inline(always)]
    pub fn split_first(self) -> (Self, Option<Self>) {
        let len = printable::field_len(self.0);
        let rest = (len < self.0.len()).then(|| Self(self.0.slice(len + 1..self.0.len())));
        (Self(self.0.slice(0..len)), rest)
    }

    /// The fields of a tuple or a [`Compound`]; any other key is one field.
    #[inline]
    pub fn fields(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = Some(self);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let first;
                (first, rest) = rest?.split_first();
                Some(first)
            },
        )
    }

    /// The number of [`Key::fields`].
    #[inline]
    pub fn width(self) -> usize {
        match self.as_plain() {
            Some(plain) => 1 + plain.separators.count_ones() as usize,
            None => self.fields().count(),
        }
    }

    /// This key, if it is short and only text with no escapes, as most are.
    #[inline(always)]
    pub(crate) fn as_plain(self) -> Option<PlainKey<'a>> {
        let separators = self.0.marks(SEPARATOR..=SEPARATOR)?;
        let plain = PlainKey { bytes: self.0.padded()?, len: self.0.len(), separators };
        (self.0.marks(ESCAPE..=ESCAPE)? == 0).then_some(plain)
    }

    /// The two halves of a pair. The second may be a tuple in its turn.
    #[inline(always)]
    pub fn pair(self) -> Result<(Self, Self)> {
        match self.split_first() {
            (first, Some(rest)) => Ok((first, rest)),
            (_, None) => Err(self.misspelled()),
        }
    }

    /// The text that was emitted, or a number as a result shows it.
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
        let Ok(()) = printable::rewrite::<Infallible>(self.0, out, |escaped, out| {
            if let Some((number, len)) = printable::first_number(escaped) {
                number.write(out);
                return Ok(len);
            }
            let Some(capital) = escaped.get(1) else { return Ok(0) };
            out.push(capital & 0x1f);
            Ok(2)
        });
    }

    #[inline(always)]
    pub fn integer(self) -> Result<u64> {
        number::read_integer(self.0).ok_or_else(|| self.misspelled())
    }

    #[inline(always)]
    pub fn whole(self) -> Result<Whole> {
        self.integer().map(Whole)
    }

    /// A decimal or an integer.
    #[inline(always)]
    pub fn decimal(self) -> Result<Decimal> {
        match number::read(self.0) {
            Some(Number::Integer(number)) => Ok(number.into()),
            Some(Number::Decimal(number)) => Ok(number),
            _ => Err(self.misspelled()),
        }
    }

    #[inline]
    pub fn float(self) -> Result<f64> {
        number::read_double(self.0).map(number::double_of).ok_or_else(|| self.misspelled())
    }

    /// The error for a key that this job's mapper cannot have written.
    #[cold]
    pub fn misspelled(self) -> Error {
        let mut printable = vec![];
        self.append_printable(&mut printable);
        anyhow!("{} is not a key that this job's mapper writes", excerpt(&printable))
    }
}

impl Spell for Key<'_> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        self.0.append_to(out);
    }
}
