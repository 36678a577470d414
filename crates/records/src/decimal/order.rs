//! A printable spelling of numbers whose byte order is their numeric order.
//!
//! It is a letter for the sign, two characters for the place of the point, and the digits. All
//! that follows the letter is mirrored in a negative number.

use std::hint::select_unpredictable;

use anyhow::{Context, Result};

use super::Decimal;
use crate::{excerpt, swar};

const NEGATIVE: u8 = b'n';
const ZERO: u8 = b'o';
const POSITIVE: u8 = b'p';
/// Ends a negative number, so that -1 comes after -1.5.
const END: u8 = b'~';
const BASE: isize = 90;
const MIDDLE: isize = BASE * BASE / 2;

impl Decimal {
    /// Appends the ordered spelling of this number, or of its negation if `descending`.
    #[inline(always)]
    pub fn write_ordered(&self, descending: bool, out: &mut Vec<u8>) {
        let Some((negative, digits @ 1.., scale)) = self.short_digits() else {
            return self.write_ordered_long(descending, out);
        };
        let (mirrored, zeros) = (negative != descending, digits.trailing_zeros() as usize / 8);
        let len = 8 - zeros - digits.leading_zeros() as usize / 8;
        let digits =
            select_unpredictable(mirrored, swar::repeat(9) - digits, digits) >> (8 * zeros);
        let whole = 8 - (zeros + scale) as isize;
        write_around(mirrored, whole, out, |out| swar::append_digits(digits, len, out));
    }

    fn write_ordered_long(&self, descending: bool, out: &mut Vec<u8>) {
        self.digits(|negative, digits, whole| {
            if digits.is_empty() {
                return out.push(ZERO);
            }
            let mirrored = negative != descending;
            let digits = digits.iter().map(|&digit| if mirrored { mirror(digit) } else { digit });
            write_around(mirrored, whole, out, |out| out.extend(digits));
        });
    }

    /// Reads an ascending ordered spelling.
    pub fn parse_ordered(text: &[u8]) -> Result<Self> {
        let place = |high: u8, low: u8| isize::from(high - b'!') * BASE + isize::from(low - b'!');
        let (sign, digits, whole) = match *text {
            [ZERO] => return Ok(Self::ZERO),
            [POSITIVE, high @ b'!'..=b'z', low @ b'!'..=b'z', ref digits @ ..] => {
                ("", digits.to_vec(), place(high, low) - MIDDLE)
            }
            [NEGATIVE, high @ b'!'..=b'z', low @ b'!'..=b'z', ref digits @ .., END] => {
                ("-", digits.iter().copied().map(mirror).collect(), MIDDLE - place(high, low))
            }
            _ => ("?", vec![], 0),
        };
        let number = format!("{sign}.{}e{whole}", String::from_utf8_lossy(&digits));
        Self::parse_result(number.as_bytes())
            .with_context(|| format!("{} is not a number in a mapper's spelling", excerpt(text)))
    }
}

/// Writes all but the digits, of which `whole` stand before the point.
#[inline(always)]
fn write_around(
    mirrored: bool,
    whole: isize,
    out: &mut Vec<u8>,
    digits: impl FnOnce(&mut Vec<u8>),
) {
    let (sign, place) =
        select_unpredictable(mirrored, (NEGATIVE, MIDDLE - whole), (POSITIVE, MIDDLE + whole));
    out.extend_from_slice(&[sign, b'!' + (place / BASE) as u8, b'!' + (place % BASE) as u8]);
    digits(out);
    out.push(END);
    out.truncate(out.len() - usize::from(!mirrored));
}

fn mirror(digit: u8) -> u8 {
    (b'0' + b'9').wrapping_sub(digit)
}
