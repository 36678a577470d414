use anyhow::{Context, Result};
use records::decimal::{Decimal, whole_number};
use records::{Span, excerpt, swar};

/// What a key maps to. The result of merging must not depend on order or grouping.
pub trait Value: Clone + Send + Sync + 'static {
    fn merge(&mut self, other: &Self) -> Result<()>;

    /// Appends the value as it stands on a mapper's line: not empty, with no tab or line break.
    fn write(&self, out: &mut Vec<u8>);

    fn parse(text: Span) -> Result<Self>;

    /// The bytes that the value owns on the heap, which count towards `--memory`.
    #[inline]
    fn heap_size(&self) -> usize {
        0
    }
}

/// A count.
impl Value for u64 {
    #[inline]
    fn merge(&mut self, other: &Self) -> Result<()> {
        *self = self.checked_add(*other).context("a count has outgrown 64 bits")?;
        Ok(())
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        if *self < 10 { out.push(b'0' + *self as u8) } else { swar::append_integer(*self, out) }
    }

    #[inline(always)]
    fn parse(text: Span) -> Result<Self> {
        match *text {
            [digit @ b'0'..=b'9'] => Ok((digit - b'0').into()),
            _ => whole_number(text),
        }
    }
}

/// An exact sum.
impl Value for Decimal {
    #[inline]
    fn merge(&mut self, other: &Self) -> Result<()> {
        *self += other;
        Ok(())
    }

    fn write(&self, out: &mut Vec<u8>) {
        Decimal::write(self, out);
    }

    #[inline]
    fn parse(text: Span) -> Result<Self> {
        Self::parse_result(text)
    }

    #[inline]
    fn heap_size(&self) -> usize {
        Decimal::heap_size(self)
    }
}

macro_rules! side_by_side {
    ($len:literal: $($index:tt $value:ident),*) => {
        /// Several values, written with spaces between them.
        impl<$($value: Value),*> Value for ($($value,)*) {
            #[inline]
            fn merge(&mut self, other: &Self) -> Result<()> {
                $(self.$index.merge(&other.$index)?;)*
                Ok(())
            }

            fn write(&self, out: &mut Vec<u8>) {
                $(self.$index.write(out); out.push(b' ');)*
                out.pop();
            }

            fn parse(text: Span) -> Result<Self> {
                let mut parts = text.split_at_most($len, b' ');
                let too_few = || format!("{} is not {} values", excerpt(&text), $len);
                Ok(($($value::parse(parts.next().with_context(too_few)?)?,)*))
            }

            #[inline]
            fn heap_size(&self) -> usize {
                0 $(+ self.$index.heap_size())*
            }
        }
    };
}

side_by_side!(2: 0 A, 1 B);
side_by_side!(3: 0 A, 1 B, 2 C);

macro_rules! extreme {
    ($(#[$doc:meta])* $name:ident, $beats:tt) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name<V>(pub V);

        impl<V: Value + Ord> Value for $name<V> {
            #[inline]
            fn merge(&mut self, other: &Self) -> Result<()> {
                if other.0 $beats self.0 {
                    self.0 = other.0.clone();
                }
                Ok(())
            }

            fn write(&self, out: &mut Vec<u8>) {
                self.0.write(out);
            }

            fn parse(text: Span) -> Result<Self> {
                V::parse(text).map(Self)
            }

            #[inline]
            fn heap_size(&self) -> usize {
                self.0.heap_size()
            }
        }
    };
}

extreme! {
    /// Keeps the largest value.
    Max, >
}
extreme! {
    /// Keeps the smallest value.
    Min, <
}
