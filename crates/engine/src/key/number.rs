//! Numbers in keys, in binary and yet in an order-preserving form.
//!
//! A number is [`ESCAPE`], a header that tells its type, sign and size, and its big-endian bytes
//! without the leading ones that say nothing. A decimal is counted in millionths, rounded down, and
//! any further digits follow as text.

use std::hint::select_unpredictable;

use records::decimal::{Decimal, POWERS_OF_TEN};
use records::{Span, swar};

/// This byte starts a number, and also precedes a control character in text.
pub const ESCAPE: u8 = 0x1f;

/// The header of the integer zero, to which the number of bytes is added.
const INTEGER: u8 = 0x80;
/// The header of a double, which always has eight bytes.
const DOUBLE: u8 = 0x98;
/// The header of the decimal zero. The number of bytes is added to it or, for a negative number,
/// taken from the header before it.
const DECIMAL: u8 = 0xc0;
/// The headers of decimals too large for millionths, which follow in their printable form.
const HUGE_NEGATIVE: u8 = 0xa0;
const HUGE_POSITIVE: u8 = 0xe0;

const PLACES: usize = 6;
const MOST_WHOLE_DIGITS: usize = 12;

pub enum Number {
    Integer(u64),
    /// This holds the double's [`ordered_bits`].
    Double(u64),
    Decimal(Decimal),
}

impl Number {
    /// Appends the number as a result shows it.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Integer(number) => swar::append_integer(*number, out),
            Self::Double(bits) => records::decimal::write_double(double_of(*bits), out),
            Self::Decimal(number) => number.write(out),
        }
    }
}

#[inline(always)]
fn write_bytes(header: u8, bits: u64, len: u32, out: &mut Vec<u8>) {
    let mut bytes = [ESCAPE, header, 0, 0, 0, 0, 0, 0, 0, 0];
    bytes[2..].copy_from_slice(&bits.wrapping_shl(64 - 8 * len).to_be_bytes());
    let end = out.len() + 2 + len as usize;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

#[inline(always)]
fn significant_bytes(bits: u64) -> u32 {
    8 - bits.leading_zeros() / 8
}

#[inline(always)]
pub fn write_integer(number: u64, out: &mut Vec<u8>) {
    let len = significant_bytes(number);
    write_bytes(INTEGER + len as u8, number, len, out);
}

/// A double's bits, changed so that they compare as it does. Adding zero turns -0 into 0.
#[inline(always)]
pub fn ordered_bits(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

#[inline(always)]
pub fn double_of(bits: u64) -> f64 {
    f64::from_bits(bits ^ ((!bits as i64 >> 63) as u64 | 1 << 63))
}

#[inline(always)]
pub fn write_double(ordered_bits: u64, out: &mut Vec<u8>) {
    write_bytes(DOUBLE, ordered_bits, 8, out);
}

#[inline(always)]
pub fn read_double(field: Span) -> Option<u64> {
    field.strip_prefix(&[ESCAPE, DOUBLE])?.try_into().ok().map(u64::from_be_bytes)
}

#[inline(always)]
fn write_millionths(millionths: i64, out: &mut Vec<u8>) {
    let sign = millionths >> 63;
    let len = significant_bytes((millionths ^ sign) as u64);
    write_bytes(DECIMAL.wrapping_add(len as u8 ^ sign as u8), millionths as u64, len, out);
}

/// Appends a decimal, or its negation.
#[inline(always)]
pub fn write_decimal(number: &Decimal, negate: bool, out: &mut Vec<u8>) {
    match number.to_short() {
        Some((mantissa, scale)) => {
            write_scaled(if negate { -mantissa } else { mantissa }, scale, out)
        }
        None => write_long_decimal(number, negate, out),
    }
}

/// Appends the decimal `mantissa / 10^scale`.
#[inline(always)]
pub fn write_scaled(mantissa: i64, scale: u32, out: &mut Vec<u8>) {
    #[inline(never)]
    fn write_long(mantissa: i64, scale: u32, out: &mut Vec<u8>) {
        write_long_decimal(&Decimal::new(mantissa.into(), scale), false, out);
    }
    match PLACES.checked_sub(scale as usize) {
        Some(missing)
            if mantissa.unsigned_abs()
                < POWERS_OF_TEN[MOST_WHOLE_DIGITS + PLACES - missing] as u64 =>
        {
            write_millionths(mantissa * POWERS_OF_TEN[missing], out)
        }
        _ => write_long(mantissa, scale, out),
    }
}

#[inline(never)]
fn write_long_decimal(number: &Decimal, negate: bool, out: &mut Vec<u8>) {
    number.digits(|is_negative, digits, whole| {
        let is_negative = is_negative != negate;
        if whole > MOST_WHOLE_DIGITS as isize && !digits.is_empty() {
            out.extend([ESCAPE, if is_negative { HUGE_NEGATIVE } else { HUGE_POSITIVE }]);
            return number.write_ordered(negate, out);
        }
        // The digits have no zeros at either end, so those that stand there are supplied here.
        let digit = |at: isize| digits.get(at as usize).map_or(0, |digit| digit - b'0');
        let cut = whole + PLACES as isize;
        let size = (0..cut).fold(0, |size, at| size * 10 + i64::from(digit(at)));
        let further = cut..if digits.is_empty() { cut } else { digits.len() as isize };
        if !is_negative || further.is_empty() {
            write_millionths(if is_negative { -size } else { size }, out);
            return out.extend(further.map(|at| b'0' + digit(at)));
        }
        write_millionths(-size - 1, out);
        let last = further.end - 1;
        out.extend(further.map(|at| b'9' - digit(at) + u8::from(at == last)));
    });
}

/// Whether `bytes` start with a number.
#[inline(always)]
pub fn is_number(bytes: &[u8]) -> bool {
    matches!(bytes, [ESCAPE, INTEGER..=u8::MAX, ..])
}

/// How many bytes at the start of a number are binary, and so may look like anything.
#[inline(always)]
pub fn binary_len(number: &[u8]) -> usize {
    let header = number[1];
    let len = if header & 0xf0 == DECIMAL - 16 { !header } else { header } & 0xf;
    (2 + usize::from(len)).min(number.len())
}

/// The `len` bytes after the header, at the top of a word.
#[inline(always)]
fn read_bytes(number: Span, len: usize) -> u64 {
    let bytes = number.slice(2..2 + len);
    bytes.padded().map(|word| u64::from_be_bytes(*word)).unwrap_or_else(|| {
        bytes.iter().rev().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56)
    })
}

#[inline(always)]
pub fn read_integer(field: Span) -> Option<u64> {
    let &[ESCAPE, header, ..] = field.bytes() else { return None };
    let len = usize::from(header.wrapping_sub(INTEGER));
    (len <= 8 && field.len() == 2 + len)
        .then(|| read_bytes(field, len).unbounded_shr(64 - 8 * len as u32))
}

#[inline(always)]
pub fn read_decimal(field: Span) -> Option<Decimal> {
    let &[ESCAPE, header, ..] = field.bytes() else { return None };
    let sign = header.wrapping_sub(DECIMAL) as i8 >> 7;
    let len = usize::from(header.wrapping_sub(DECIMAL) ^ sign as u8);
    if len > 8 || field.len() < 2 + len {
        let is_huge = matches!(header, HUGE_NEGATIVE | HUGE_POSITIVE);
        return is_huge.then(|| Decimal::parse_ordered(&field[2..]).ok())?;
    }
    let sign = i64::from(sign);
    let size = (read_bytes(field, len) ^ sign as u64).unbounded_shr(64 - 8 * len as u32);
    let millionths = size as i64 ^ sign;
    if field.len() > 2 + len {
        return with_further_digits(millionths, &field[2 + len..]);
    }
    let mut mantissa = millionths;
    let mut scale = PLACES as u32;
    // These three steps drop any number of trailing zeros up to six, with no branch.
    for zeros in [3, 2, 1] {
        let is_multiple = mantissa % POWERS_OF_TEN[zeros] == 0;
        mantissa = select_unpredictable(is_multiple, mantissa / POWERS_OF_TEN[zeros], mantissa);
        scale -= u32::from(is_multiple) * zeros as u32;
    }
    Some(Decimal::new(mantissa.into(), scale))
}

#[inline(never)]
fn with_further_digits(millionths: i64, digits: &[u8]) -> Option<Decimal> {
    if !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let scale = (PLACES + digits.len()) as u32;
    if digits.len() <= 18 {
        let push = |mantissa: i128, digit: &u8| mantissa * 10 + i128::from(digit - b'0');
        return Some(Decimal::new(digits.iter().fold(millionths.into(), push), scale));
    }
    let mut number = Decimal::parse_result(&[b"0.000000", digits].concat()).ok()?;
    number += &Decimal::new(millionths.into(), PLACES as u32);
    Some(number)
}

#[inline(always)]
pub fn read(field: Span) -> Option<Number> {
    match *field.get(1)? {
        ..DOUBLE => read_integer(field).map(Number::Integer),
        DOUBLE => read_double(field).map(Number::Double),
        _ => read_decimal(field).map(Number::Decimal),
    }
}
