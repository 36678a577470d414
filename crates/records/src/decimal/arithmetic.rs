//! The arithmetic that expressions and a standard deviation need beyond sums and products.

use std::ops::{Add, Neg, Sub};

use anyhow::Result;
use num_bigint::{BigInt, Sign};

use super::{Decimal, Point, ten_to};

/// Appends the shortest digits that read back as the same double, with no exponent.
#[inline]
pub fn write_double(number: f64, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    // Adding zero turns -0 into 0.
    let text = buffer.format(number + 0.0);
    // An exponent is a sign and up to three digits.
    if text.as_bytes().iter().rev().take(5).any(|&byte| byte == b'e') {
        out.extend(number.to_string().bytes());
    } else {
        out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
    }
}

impl Decimal {
    /// The shortest decimal that reads back as `double`, unless that is infinite.
    #[inline]
    pub fn from_double(double: f64) -> Option<Self> {
        let mut buffer = zmij::Buffer::new();
        Self::parse(buffer.format(double), Point::Dot).ok()
    }

    /// The double nearest to `self / divisor`, which is infinite if no double is that large.
    /// The divisor must not be zero.
    #[inline]
    pub fn quotient(&self, divisor: &Self) -> f64 {
        const EXACT: u128 = 1 << f64::MANTISSA_DIGITS;
        let Some((a, b, _)) = self.aligned(divisor).or_else(|| self.aligned_far(divisor)) else {
            let (a, b, _) = self.aligned_big(divisor);
            let places = places_to_round(&b);
            let widened = a * ten_to(places);
            return nearest_double(&(&widened / &b), &widened % &b != BigInt::ZERO, places);
        };
        if a.unsigned_abs().max(b.unsigned_abs()) <= EXACT {
            return a as i64 as f64 / b as i64 as f64;
        }
        let (bits, shift, is_inexact) = long_division(a.unsigned_abs(), b.unsigned_abs());
        let size = (bits | u128::from(is_inexact)) as f64 / 2f64.powi(shift);
        if (a < 0) == (b < 0) { size } else { -size }
    }

    /// The double nearest to the square root of `self / divisor`. The divisor must be positive.
    pub fn root_of_quotient(&self, divisor: &Self) -> f64 {
        if let Some((a, b, _)) = self.aligned_far(divisor) {
            let (bits, shift, is_inexact) = long_division(a.unsigned_abs(), b.unsigned_abs());
            let root = bits.isqrt();
            let is_inexact = is_inexact || root * root != bits;
            return (root | u128::from(is_inexact)) as f64 / 2f64.powi(shift / 2);
        }
        let (a, b, _) = self.aligned_big(divisor);
        let places = places_to_round(&b);
        let widened = BigInt::from(a.magnitude().clone()) * ten_to(2 * places);
        let root = (&widened / &b).sqrt();
        nearest_double(&root, &root * &root * b != widened, places)
    }

    /// The largest multiple of `step`, which must be positive, that is not above this number.
    #[inline]
    pub fn floor_to(&self, step: &Self) -> Self {
        if let Some((a, b, scale)) = self.aligned(step) {
            return match (i64::try_from(a), i64::try_from(b)) {
                // Dividing 64 bits is several times quicker.
                (Ok(short), Ok(step)) => Self::new(a - i128::from(short.rem_euclid(step)), scale),
                _ => Self::new(a - a.rem_euclid(b), scale),
            };
        }
        let (a, b, scale) = self.aligned_big(step);
        let excess = (&a % &b + &b) % b;
        Self::from_big(a - excess, scale)
    }

    /// Refuses a number with more digits than one in a file may have. Products of products would
    /// otherwise grow without bound.
    #[inline]
    pub fn within_range(self) -> Result<Self> {
        match self.small() {
            Some((_, ..=100)) => Ok(self),
            _ => Self::parse(self.to_string().as_str(), Point::Dot),
        }
    }
}

/// `a / b` times `2^shift`, rounded down, with `shift` and whether anything was lost. `b` must be
/// below 2^126. The shift is even, and leaves enough bits to round even the square root rightly.
fn long_division(a: u128, b: u128) -> (u128, i32, bool) {
    let mut bits = a / b;
    let mut remainder = a % b;
    let mut shift = 0;
    while bits < 1 << 112 && a != 0 {
        let step = b.leading_zeros().min(bits.leading_zeros()) & !1;
        remainder <<= step;
        bits = (bits << step) | (remainder / b);
        remainder %= b;
        shift += step as i32;
    }
    (bits, shift, remainder != 0)
}

/// A tie between two doubles above `1 / divisor` has no more decimal places than this.
fn places_to_round(divisor: &BigInt) -> u32 {
    divisor.bits() as u32 + 60
}

/// Rounds `digits / 10^places`. One more digit shows whether the true number goes on.
fn nearest_double(digits: &BigInt, goes_on: bool, places: u32) -> f64 {
    let sign = if digits.sign() == Sign::Minus { "-" } else { "" };
    let text = format!("{sign}{}{}e-{}", digits.magnitude(), u8::from(goes_on), places + 1);
    text.parse().expect("digits and an exponent make a double")
}

impl Add for Decimal {
    type Output = Self;

    #[inline]
    fn add(mut self, other: Self) -> Self {
        self += &other;
        self
    }
}

impl Neg for &Decimal {
    type Output = Decimal;

    #[inline]
    fn neg(self) -> Decimal {
        match self.small() {
            Some((mantissa, scale)) => Decimal::new(-mantissa, scale),
            None => self * &Decimal::new(-1, 0),
        }
    }
}

impl Sub for &Decimal {
    type Output = Decimal;

    #[inline]
    fn sub(self, other: Self) -> Decimal {
        let mut difference = -other;
        difference += self;
        difference
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Decimal {
        Decimal::parse(text, Point::Dot).unwrap()
    }

    #[test]
    fn short_and_long_numbers_round_alike() {
        let mut rng = fastrand::Rng::with_seed(13);
        let huge = number("1e60");
        for _ in 0..3000 {
            let mut random =
                || Decimal::new((rng.i128(1..) >> rng.u32(33..126)) + 1, rng.u32(..12));
            let [a, b] = [random(), random()];
            let [long_a, long_b] = [&a * &huge, &b * &huge];
            assert_eq!((-&a).quotient(&b), long_a.quotient(&-&long_b), "{a} / {b}");
            assert_eq!(a.root_of_quotient(&b), long_a.root_of_quotient(&long_b), "{a} / {b}");
            assert_eq!(&(-&a).floor_to(&b) * &huge, (-&long_a).floor_to(&long_b), "{a}, {b}");
            assert_eq!(&(&a - &b) * &huge, &long_a - &long_b);
        }
    }

    #[test]
    fn results_are_the_nearest_doubles() {
        let quotient = |a, b| Decimal::from_double(number(a).quotient(&number(b)));
        assert_eq!(quotient("0.3", "0.1"), Some(number("3")));
        assert_eq!(quotient("-1", "3"), Some(number("-0.3333333333333333")));
        assert_eq!(quotient("0", "1e50"), Some(Decimal::ZERO));
        assert_eq!(quotient("1e300", "1e-300"), None);
        assert_eq!(number("4").root_of_quotient(&number("2")), std::f64::consts::SQRT_2);
        assert_eq!(number("0").root_of_quotient(&number("2")), 0.0);
        assert_eq!(number("-0.1").floor_to(&number("0.25")), number("-0.25"));
    }

    #[test]
    fn a_product_stays_within_the_range_of_inputs() {
        assert!((&number("1e600") * &number("1e-700")).within_range().is_ok());
        assert!((&number("1e-600") * &number("1e-600")).within_range().is_err());
    }
}
