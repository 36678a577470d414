//! The order-preserving encoding of keys, sub-keys and items, which is called their spelling.
//!
//! Spellings compare as bytes just as what they stand for does: text as bytes, numbers as numbers,
//! and tuples field by field. So the engine sorts them without knowing their types.

use records::Span;
use records::decimal::Decimal;
use records::words::Word;

use super::number::{self, ESCAPE};

/// This byte stands between the fields of a tuple. It is below every byte of spelled text.
pub const SEPARATOR: u8 = 0x1e;

/// Something that can be a key, a sub-key or an item: text, a number, or a tuple of those.
pub trait Spell {
    /// Appends the spelling.
    fn spell(&self, out: &mut Vec<u8>);

    /// Appends the spelling of something that is not a field of a tuple.
    #[inline(always)]
    fn spell_alone(&self, out: &mut Vec<u8>) {
        self.spell(out);
    }
}

/// A control character is written as [`ESCAPE`] and a capital: `\x1fI` is a tab.
impl Spell for Span<'_> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        if self.has_control() { escape(self.bytes(), out) } else { self.append_to(out) }
    }
}

#[inline(never)]
fn escape(text: &[u8], out: &mut Vec<u8>) {
    let mut rest = Span::from(text);
    while let Some(at) = rest.find_control() {
        let (before, after) = rest.around(at);
        before.append_to(out);
        out.extend_from_slice(&[ESCAPE, rest[at] + b'@']);
        rest = after;
    }
    rest.append_to(out);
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

impl Spell for Word<'_> {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        self.span().spell(out);
    }

    /// A word on its own needs no escapes, so its line is the one that a textbook mapper prints.
    #[inline(always)]
    fn spell_alone(&self, out: &mut Vec<u8>) {
        self.span().append_to(out);
    }
}

impl Spell for u64 {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        number::write_integer(*self, out);
    }
}

impl Spell for f64 {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        number::write_double(number::ordered_bits(*self), out);
    }
}

/// A whole number from zero that was read from text. It is spelled as a `u64` is.
#[derive(Clone, Copy)]
pub struct Whole(pub u64);

impl Whole {
    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        records::swar::append_integer(self.0, out);
    }
}

impl Spell for Whole {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        self.0.spell(out);
    }
}

impl Spell for Decimal {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        number::write_decimal(self, false, out);
    }
}

/// A mantissa and a scale, as [`Numbers::short`](records::rows::Numbers::short) gives them. It is
/// spelled as the [`Decimal`] that it stands for, in fewer steps.
#[derive(Clone, Copy)]
pub struct Scaled(pub i64, pub u32);

impl Spell for Scaled {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        number::write_scaled(self.0, self.1, out);
    }
}

/// A number that sorts largest first. It reads back negated.
pub struct Descending<'a>(pub &'a Decimal);

impl Spell for Descending<'_> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        number::write_decimal(self.0, true, out);
    }
}

/// The empty key, which sorts first.
impl Spell for () {
    #[inline(always)]
    fn spell(&self, _: &mut Vec<u8>) {}
}

impl<T: Spell + ?Sized> Spell for &T {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        T::spell(self, out);
    }

    #[inline(always)]
    fn spell_alone(&self, out: &mut Vec<u8>) {
        T::spell_alone(self, out);
    }
}

macro_rules! spell_tuple {
    ($($index:tt $field:ident),*) => {
        impl<A: Spell, $($field: Spell),*> Spell for (A, $($field),*) {
            #[inline(always)]
            fn spell(&self, out: &mut Vec<u8>) {
                self.0.spell(out);
                $(
                    out.push(SEPARATOR);
                    self.$index.spell(out);
                )*
            }
        }
    };
}

spell_tuple!(1 B);
spell_tuple!(1 B, 2 C);
spell_tuple!(1 B, 2 C, 3 D);

/// A key whose number of fields is known only at run time.
pub struct Compound<I>(pub I);

impl<I: Iterator<Item: Spell> + Clone> Spell for Compound<I> {
    #[inline(always)]
    fn spell(&self, out: &mut Vec<u8>) {
        for (index, field) in self.0.clone().enumerate() {
            if index > 0 {
                out.push(SEPARATOR);
            }
            field.spell(out);
        }
    }
}
