//! Parses and prints short numbers eight digits at a time, in one integer. Branching on their
//! lengths, which a processor cannot foresee, would cost more than all the arithmetic.
//!
//! A test sets the top bit of the first byte that passes it, and perhaps of later ones.

use crate::Span;

pub const fn repeat(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

#[inline(always)]
pub fn equal(bytes: u64, byte: u8) -> u64 {
    let difference = bytes ^ repeat(byte);
    difference.wrapping_sub(repeat(1)) & !difference
}

#[inline(always)]
fn not_digit(bytes: u64) -> u64 {
    let values = bytes ^ repeat(b'0');
    ((values & repeat(0x7f)) + repeat(0x76)) | values
}

/// The index of the first byte that a test marked; 8 if there is none.
#[inline(always)]
pub fn first(marks: u64) -> usize {
    (marks & repeat(0x80)).trailing_zeros() as usize / 8
}

/// The number that the first `len` bytes spell, from 1 to 8 of them, if all are digits.
#[inline(always)]
pub fn parse_digits(bytes: u64, len: usize) -> Option<u64> {
    if first(not_digit(bytes)) < len {
        return None;
    }
    let digits = (bytes & repeat(0x0f)) << (8 * (8 - len));
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// The eight digits of a number below 10^8, each as a byte from 0 to 9.
#[inline(always)]
pub fn digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (pairs - tens * 10) << 8
}

/// Appends the first `len` of eight [`digits`].
#[inline(always)]
pub fn append_digits(digits: u64, len: usize, out: &mut Vec<u8>) {
    let end = out.len() + len;
    out.extend_from_slice(&(digits | repeat(b'0')).to_le_bytes());
    out.truncate(end);
}

#[inline(always)]
pub fn append_integer(number: u64, out: &mut Vec<u8>) {
    if number >= 100_000_000 {
        return Span::from(itoa::Buffer::new().format(number)).append_to(out);
    }
    let digits = digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    append_digits(digits >> (8 * zeros), 8 - zeros, out);
}
