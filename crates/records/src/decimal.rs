//! Exact decimal numbers: nothing rounds and nothing wraps.

mod arithmetic;
mod order;
mod parse;

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroU64;
use std::ops::{AddAssign, Mul};

use num_bigint::BigInt;

use crate::swar;
pub use arithmetic::write_double;
pub use parse::{Notation, Point, is_missing, whole_number};

/// `mantissa / 10^scale`. Up to 28 digits are held in place, and more on the heap.
pub struct Decimal(Repr);

enum Repr {
    /// Two whole words, so that it stays in registers: the mantissa's top 32 bits above the scale
    /// plus one, and its low 64 bits.
    Small(NonZeroU64, u64),
    Big(Box<(BigInt, u32)>),
}

/// The powers of ten by which a small mantissa can be multiplied without overflowing an i128.
const SAFE_POWERS: &[i64] = POWERS_OF_TEN.split_at(10).0;

/// Every power of ten that fits in an `i64`.
pub const POWERS_OF_TEN: [i64; 19] = {
    let mut powers = [1; 19];
    let mut power = 1;
    while power < powers.len() {
        powers[power] = powers[power - 1] * 10;
        power += 1;
    }
    powers
};

impl Decimal {
    pub const ZERO: Self = Self(Repr::Small(NonZeroU64::MIN, 0));

    /// The number `mantissa / 10^scale`.
    #[inline]
    pub fn new(mantissa: i128, scale: u32) -> Self {
        pack(mantissa, scale)
            .map_or_else(|| Self::boxed(mantissa, scale), |(top, low)| Self(Repr::Small(top, low)))
    }

    #[cold]
    fn boxed(mantissa: i128, scale: u32) -> Self {
        Self(Repr::Big(Box::new((mantissa.into(), scale))))
    }

    fn from_big(mantissa: BigInt, scale: u32) -> Self {
        match i128::try_from(&mantissa) {
            Ok(mantissa) => Self::new(mantissa, scale),
            Err(_) => Self(Repr::Big(Box::new((mantissa, scale)))),
        }
    }

    /// The mantissa and the scale, if the number is held in place.
    #[inline]
    pub fn parts(&self) -> Option<(i128, u32)> {
        self.small()
    }

    #[inline]
    fn small(&self) -> Option<(i128, u32)> {
        match self.0 {
            Repr::Small(top, low) => {
                let high = top.get() as i64 >> 32;
                Some((i128::from(high) << 64 | i128::from(low), top.get() as u32 - 1))
            }
            Repr::Big(_) => None,
        }
    }

    fn big(&self) -> (BigInt, u32) {
        match (&self.0, self.small().unwrap_or_default()) {
            (Repr::Big(big), _) => (**big).clone(),
            (_, (mantissa, scale)) => (mantissa.into(), scale),
        }
    }

    /// The number whose mantissa is the sum of `limbs`, each worth `limb_bits` more than the last.
    pub fn from_limbs(limbs: &[i128], limb_bits: u32, scale: u32) -> Self {
        let small = limbs
            .iter()
            .rev()
            .try_fold(0i128, |high, &limb| high.checked_mul(1 << limb_bits)?.checked_add(limb));
        small.map(|mantissa| Self::new(mantissa, scale)).unwrap_or_else(|| {
            let add = |high: BigInt, &limb| (high << limb_bits) + limb;
            Self::from_big(limbs.iter().rev().fold(BigInt::ZERO, add), scale)
        })
    }

    /// How many places the number has after the point, of which the last may be zeros.
    #[inline]
    pub fn scale(&self) -> u32 {
        match &self.0 {
            Repr::Small(top, _) => top.get() as u32 - 1,
            Repr::Big(big) => big.1,
        }
    }

    /// The number times ten to a `scale` that is no less than its own, unless that is very large.
    #[inline(always)]
    pub fn mantissa_at(&self, scale: u32) -> Option<i128> {
        let (mantissa, own) = self.small()?;
        match SAFE_POWERS.get((scale - own) as usize) {
            Some(&power) => Some(mantissa * i128::from(power)),
            None => mantissa.checked_mul(10i128.checked_pow(scale - own)?),
        }
    }

    /// Both mantissas at one scale, if they are small and their scales near.
    #[inline(always)]
    fn aligned(&self, other: &Self) -> Option<(i128, i128, u32)> {
        let ((a, a_scale), (b, b_scale)) = (self.small()?, other.small()?);
        if a_scale == b_scale {
            return Some((a, b, a_scale));
        }
        let scale = a_scale.max(b_scale);
        let power =
            |from: u32| SAFE_POWERS.get((scale - from) as usize).map(|&power| i128::from(power));
        Some((a * power(a_scale)?, b * power(b_scale)?, scale))
    }

    /// The same for scales as far apart as those of printed doubles.
    fn aligned_far(&self, other: &Self) -> Option<(i128, i128, u32)> {
        let ((a, a_scale), (b, b_scale)) = (self.small()?, other.small()?);
        let scale = a_scale.max(b_scale);
        let widen = |mantissa: i128, from: u32| {
            mantissa
                .checked_mul(10i128.checked_pow(scale - from)?)
                .filter(|wide| wide.unsigned_abs() < 1 << 126)
        };
        Some((widen(a, a_scale)?, widen(b, b_scale)?, scale))
    }

    fn aligned_big(&self, other: &Self) -> (BigInt, BigInt, u32) {
        let ((a, a_scale), (b, b_scale)) = (self.big(), other.big());
        let scale = a_scale.max(b_scale);
        (a * ten_to(scale - a_scale), b * ten_to(scale - b_scale), scale)
    }

    #[cold]
    fn add_unusual(&mut self, other: &Self) {
        // Long sums, such as those of products of doubles, are added in place.
        if let (Repr::Big(ours), Repr::Big(theirs)) = (&mut self.0, &other.0)
            && let Some(&power) = POWERS_OF_TEN.get(ours.1.abs_diff(theirs.1) as usize)
        {
            match ours.1.cmp(&theirs.1) {
                Ordering::Equal => ours.0 += &theirs.0,
                Ordering::Greater => ours.0 += &theirs.0 * power,
                Ordering::Less => ours.0 = std::mem::take(&mut ours.0) * power + &theirs.0,
            }
            return ours.1 = ours.1.max(theirs.1);
        }
        *self = self
            .aligned_far(other)
            .map(|(a, b, scale)| Self::new(a + b, scale))
            .unwrap_or_else(|| {
                let (a, b, scale) = self.aligned_big(other);
                Self::from_big(a + b, scale)
            });
    }

    #[cold]
    fn cmp_unusual(&self, other: &Self) -> Ordering {
        self.aligned_far(other).map(|(a, b, _)| a.cmp(&b)).unwrap_or_else(|| {
            let (a, b, _) = self.aligned_big(other);
            a.cmp(&b)
        })
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        match &self.0 {
            Repr::Small(..) => 0,
            Repr::Big(big) => 96 + big.0.bits() as usize / 8,
        }
    }

    /// The double nearest to `self / divisor`, or an infinity if no double is that large.
    #[inline]
    pub fn divided_by(&self, divisor: u64) -> f64 {
        self.quotient(&divisor.into())
    }

    /// Calls `with` on the sign, the digits without trailing zeros, and how many of those stand
    /// before the point (which may be fewer than none or more than all). Zero has no digits.
    #[inline]
    pub fn digits<T>(&self, with: impl FnOnce(bool, &[u8], isize) -> T) -> T {
        let (mut buffer, big) = (itoa::Buffer::new(), self.small().is_none().then(|| self.big()));
        let big = big.map(|(mantissa, scale)| (mantissa.to_string(), scale));
        let (text, scale) = match (&big, self.small().unwrap_or_default()) {
            (Some((text, scale)), _) => (text.as_str(), *scale),
            (None, (mantissa, scale)) => match i64::try_from(mantissa) {
                Ok(mantissa) => (buffer.format(mantissa), scale),
                Err(_) => (buffer.format(mantissa), scale),
            },
        };
        let negative = text.starts_with('-');
        let digits = &text.as_bytes()[usize::from(negative)..];
        let zeros = digits.iter().rev().take_while(|&&digit| digit == b'0').count();
        with(negative, &digits[..digits.len() - zeros], digits.len() as isize - scale as isize)
    }

    /// The sign, the eight [`swar::digits`] and the scale of the usual, short number.
    #[inline(always)]
    fn short_digits(&self) -> Option<(bool, u64, usize)> {
        let (mantissa, scale) = self.small()?;
        let mantissa = i64::try_from(mantissa).ok()?;
        (mantissa.unsigned_abs() < 100_000_000 && scale < 8)
            .then(|| (mantissa < 0, swar::digits(mantissa.unsigned_abs()), scale as usize))
    }

    /// Appends the number with no exponent and no trailing zeros.
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        let Some((negative, digits, scale)) = self.short_digits() else {
            return self.write_long(out);
        };
        out.push(b'-');
        out.truncate(out.len() - usize::from(!negative));
        let whole = 8 - scale;
        let zeros = (digits.trailing_zeros() as usize / 8).min(whole - 1);
        swar::append_digits(digits >> (8 * zeros), whole - zeros, out);
        if scale > 0 {
            let fraction = digits >> (8 * whole);
            out.push(b'.');
            out.truncate(out.len() - usize::from(fraction == 0));
            swar::append_digits(fraction, 8 - fraction.leading_zeros() as usize / 8, out);
        }
    }

    fn write_long(&self, out: &mut Vec<u8>) {
        self.digits(|negative, digits, whole| {
            if digits.is_empty() {
                return out.push(b'0');
            }
            if negative {
                out.push(b'-');
            }
            if whole <= 0 {
                out.extend_from_slice(b"0.");
                out.resize(out.len() + whole.unsigned_abs(), b'0');
            }
            for (place, &digit) in (0..).zip(digits) {
                if place == whole && whole > 0 {
                    out.push(b'.');
                }
                out.push(digit);
            }
            for _ in digits.len() as isize..whole {
                out.push(b'0');
            }
        });
    }
}

#[inline(always)]
fn pack(mantissa: i128, scale: u32) -> Option<(NonZeroU64, u64)> {
    let high = i32::try_from(mantissa >> 64).ok()?;
    Some((NonZeroU64::MIN.saturating_add(scale.into()) | (high as u64) << 32, mantissa as u64))
}

fn ten_to(power: u32) -> BigInt {
    BigInt::from(10).pow(power)
}

impl Clone for Decimal {
    #[inline(always)]
    fn clone(&self) -> Self {
        #[cold]
        fn clone_big(big: &(BigInt, u32)) -> Box<(BigInt, u32)> {
            Box::new(big.clone())
        }
        Self(match &self.0 {
            &Repr::Small(top, low) => Repr::Small(top, low),
            Repr::Big(big) => Repr::Big(clone_big(big)),
        })
    }
}

impl Default for Decimal {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<u64> for Decimal {
    fn from(number: u64) -> Self {
        Self::new(number.into(), 0)
    }
}

impl AddAssign<&Self> for Decimal {
    #[inline(always)]
    fn add_assign(&mut self, other: &Self) {
        match (self.aligned(other).and_then(|(a, b, scale)| pack(a + b, scale)), &mut self.0) {
            (Some(sum), Repr::Small(top, low)) => (*top, *low) = sum,
            _ => self.add_unusual(other),
        }
    }
}

impl Mul for &Decimal {
    type Output = Decimal;

    #[inline]
    fn mul(self, other: Self) -> Decimal {
        if let (Some((a, a_scale)), Some((b, b_scale))) = (self.small(), other.small())
            && let Some(product) = a.checked_mul(b)
        {
            return Decimal::new(product, a_scale + b_scale);
        }
        let ((a, a_scale), (b, b_scale)) = (self.big(), other.big());
        Decimal::from_big(a * b, a_scale + b_scale)
    }
}

impl Ord for Decimal {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        if let (&Repr::Small(top, low), &Repr::Small(other_top, other_low)) = (&self.0, &other.0)
            && top.get() as u32 == other_top.get() as u32
        {
            // Equal scales, which lie between the mantissa's halves, do not disturb its order.
            let whole =
                |top: NonZeroU64, low: u64| i128::from(top.get() as i64) << 64 | i128::from(low);
            return whole(top, low).cmp(&whole(other_top, other_low));
        }
        match self.aligned(other) {
            Some((a, b, _)) => a.cmp(&b),
            None => self.cmp_unusual(other),
        }
    }
}

impl PartialOrd for Decimal {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut text = vec![];
        self.write(&mut text);
        formatter.pad(&String::from_utf8_lossy(&text))
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
