//! A column of numbers, most of which are a plain integer and a scale.

use std::hint::select_unpredictable;

use anyhow::{Error, Result};
use fearless_simd::{Level, dispatch};

use crate::Span;
use crate::decimal::Decimal;
use crate::swar::{self, SHORT_DIGITS};

/// In place of a scale: the cell has no number.
const MISSING: u8 = u8::MAX;
/// In place of a scale: the number is not short, and the mantissa is its index among the long ones.
const LONG: u8 = u8::MAX - 1;
/// In place of a scale, while a column is read: the mantissa is text, whose length is added to this.
const UNPARSED: u8 = 64;

/// One number, or none, for each row of a batch. Keep it from batch to batch, to reuse its memory.
#[derive(Clone, Default)]
pub struct Numbers {
    mantissas: Vec<i64>,
    scales: Vec<u8>,
    long: Vec<Decimal>,
}

impl Numbers {
    pub fn with_capacity(rows: usize) -> Self {
        Self { mantissas: Vec::with_capacity(rows), scales: Vec::with_capacity(rows), long: vec![] }
    }

    /// The number as a mantissa of up to 18 digits and a scale of up to 18, which stand for
    /// `mantissa / 10^scale`. It is `None` if the number is missing or longer than that.
    #[inline(always)]
    pub fn short(&self, row: usize) -> Option<(i64, u32)> {
        let scale = u32::from(self.scales[row]);
        (scale <= SHORT_DIGITS).then(|| (self.mantissas[row], scale))
    }

    /// [`Numbers::short`] for each row in turn.
    #[inline(always)]
    pub fn shorts(&self) -> impl ExactSizeIterator<Item = Option<(i64, u32)>> + Clone {
        self.mantissas.iter().zip(&self.scales).map(|(&mantissa, &scale)| {
            (u32::from(scale) <= SHORT_DIGITS).then_some((mantissa, scale.into()))
        })
    }

    /// The number, of any length. It is `None` if it is missing.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Decimal> {
        match self.scales[row] {
            MISSING => None,
            LONG => Some(self.long[self.mantissas[row] as usize].clone()),
            scale => Some(Decimal::new(self.mantissas[row].into(), scale.into())),
        }
    }

    #[inline(always)]
    pub fn is_missing(&self, row: usize) -> bool {
        self.scales[row] == MISSING
    }

    /// The largest scale among the [short](Numbers::short) numbers.
    #[inline]
    pub fn largest_scale(&self) -> u32 {
        let of_short = |&scale: &u8| if u32::from(scale) <= SHORT_DIGITS { scale } else { 0 };
        self.scales.iter().map(of_short).fold(0, u8::max).into()
    }

    /// Makes this a column of `len` missing numbers.
    pub fn fill_missing(&mut self, len: usize) {
        self.clear();
        self.mantissas.resize(len, 0);
        self.scales.resize(len, MISSING);
    }

    pub fn clear(&mut self) {
        self.mantissas.clear();
        self.scales.clear();
        self.long.clear();
    }

    #[inline]
    pub fn push(&mut self, number: Option<Decimal>) {
        let (mantissa, scale) = self.encode(number);
        self.mantissas.push(mantissa);
        self.scales.push(scale);
    }

    /// A copy of the numbers of these rows, in this order.
    pub fn selected(&self, rows: &[u32]) -> Self {
        if self.long.is_empty() {
            return Self {
                mantissas: rows.iter().map(|&row| self.mantissas[row as usize]).collect(),
                scales: rows.iter().map(|&row| self.scales[row as usize]).collect(),
                long: vec![],
            };
        }
        let mut selected = Self::with_capacity(rows.len());
        rows.iter().for_each(|&row| selected.push(self.get(row as usize)));
        selected
    }

    #[inline]
    fn encode(&mut self, number: Option<Decimal>) -> (i64, u8) {
        let Some(number) = number else { return (0, MISSING) };
        if let Some((mantissa, scale)) = number.to_short() {
            return (mantissa, scale as u8);
        }
        self.long.push(number);
        (self.long.len() as i64 - 1, LONG)
    }

    /// Reads a column. `parse` takes the rows whose cells are not plain short numbers, or all rows
    /// if there is no `point` to go by. A bad cell is given to `reject`, and counts as missing.
    #[inline]
    pub fn read<'a>(
        &mut self,
        column: impl ExactSizeIterator<Item = Span<'a>>,
        point: Option<u8>,
        mut parse: impl FnMut(usize) -> Result<Option<Decimal>>,
        mut reject: impl FnMut(usize, Error),
    ) {
        self.long.clear();
        self.mantissas.resize(column.len(), 0);
        self.scales.clear();
        self.scales.resize(column.len(), LONG);
        if let Some(point) = point {
            self.read_plain(column, point);
        }
        let mut row = 0;
        while let Some(skipped) = memchr::memchr(LONG, &self.scales[row..]) {
            row += skipped;
            let number = parse(row).unwrap_or_else(|error| {
                reject(row, error);
                None
            });
            (self.mantissas[row], self.scales[row]) = self.encode(number);
            row += 1;
        }
    }

    /// Fills in the cells that are empty or plain numbers. Those of up to eight characters are first
    /// only copied into their slots, so that they can then be parsed several at a time.
    #[inline(always)]
    fn read_plain<'a>(&mut self, column: impl Iterator<Item = Span<'a>>, point: u8) {
        let slots = self.mantissas.iter_mut().zip(&mut self.scales);
        for (text, (mantissa, scale)) in column.zip(slots) {
            if let Some(word) = text.padded() {
                *mantissa = i64::from_le_bytes(*word);
                *scale = UNPARSED + text.len() as u8;
            } else if let Some(wide) = swar::parse_wide_decimal(text, point) {
                *mantissa = wide.0;
                *scale = wide.1 as u8;
            }
        }
        self.parse_words(point);
    }

    fn parse_words(&mut self, point: u8) {
        #[inline(always)]
        fn parse(mantissas: &mut [i64], scales: &mut [u8], point: u8) {
            for (mantissa, scale) in mantissas.iter_mut().zip(scales) {
                let len = u64::from(*scale).wrapping_sub(UNPARSED.into());
                let parsed = swar::decimal_in_word(*mantissa as u64, len, point);
                let failure = select_unpredictable(len == 0, MISSING, LONG);
                let found = select_unpredictable(parsed.2, parsed.1 as u8, failure);
                *mantissa = select_unpredictable(len <= 8, parsed.0, *mantissa);
                *scale = select_unpredictable(len <= 8, found, *scale);
            }
        }
        dispatch!(Level::new(), _simd => parse(&mut self.mantissas, &mut self.scales, point));
    }
}
