//! `-reducer aggregate`: a key such as `LongValueSum:apples` names what to do with its values.
//!
//! Values arrive sorted, so even counting the distinct ones takes little memory.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use records::{Span, excerpt};

use crate::lines::write_pair;
use crate::shuffle::Render;

pub struct Aggregate<'a> {
    separator: &'a [u8],
    current: Option<(Vec<u8>, Total)>,
}

impl<'a> Aggregate<'a> {
    pub fn new(separator: &'a [u8]) -> Self {
        Self { separator, current: None }
    }
}

impl Render for Aggregate<'_> {
    fn pair(&mut self, _: usize, key: Span, value: Span, out: &mut Vec<u8>) -> Result<()> {
        let blame = || format!("-reducer aggregate, at the key {}", excerpt(&key));
        let total = match &mut self.current {
            Some((current, total)) if **current == *key => total,
            _ => {
                self.finish(out);
                &mut self.current.insert((key.to_vec(), Total::new(&key).with_context(blame)?)).1
            }
        };
        total.add(&value).with_context(blame)
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        if let Some((key, total)) = self.current.take() {
            let key = key.to_str_lossy();
            let id = key.split_once(':').unwrap_or_default().1;
            write_pair(id.into(), self.separator, total.report().as_str().into(), out);
        }
    }
}

enum Total {
    Long(i64, fn(i64, i64) -> i64),
    Double(f64),
    /// The best so far, and how a better one compares with it.
    Text(Option<String>, Ordering),
    /// The count, and the latest value.
    Distinct(u64, Vec<u8>),
    Histogram(Histogram),
}

impl Total {
    fn new(key: &[u8]) -> Result<Self> {
        let (kind, _) =
            key.split_once_str(":").context("expected TYPE:ID, as in LongValueSum:a")?;
        Ok(match &kind.to_ascii_lowercase()[..] {
            b"longvaluesum" => Self::Long(0, i64::wrapping_add),
            b"longvaluemax" => Self::Long(i64::MIN, i64::max),
            b"longvaluemin" => Self::Long(i64::MAX, i64::min),
            b"doublevaluesum" => Self::Double(0.0),
            b"stringvaluemax" => Self::Text(None, Ordering::Greater),
            b"stringvaluemin" => Self::Text(None, Ordering::Less),
            b"uniqvaluecount" => Self::Distinct(0, vec![]),
            b"valuehistogram" => Self::Histogram(Histogram::default()),
            _ => bail!(
                "the types are LongValueSum, LongValueMax, LongValueMin, DoubleValueSum, \
                 StringValueMax, StringValueMin, UniqValueCount and ValueHistogram"
            ),
        })
    }

    fn add(&mut self, value: &[u8]) -> Result<()> {
        match self {
            Self::Long(total, merge) => *total = merge(*total, parse_long(value)?),
            Self::Double(sum) => *sum += parse_double(value)?,
            Self::Text(best, better) => {
                let value = value.to_str_lossy();
                let beats =
                    |best: &String| value.encode_utf16().cmp(best.encode_utf16()) == *better;
                if best.as_ref().is_none_or(beats) {
                    *best = Some(value.into());
                }
            }
            Self::Distinct(count, latest) => {
                *count += u64::from(*count == 0 || latest != value);
                value.clone_into(latest);
            }
            Self::Histogram(histogram) => histogram.add(value)?,
        }
        Ok(())
    }

    fn report(self) -> String {
        match self {
            Self::Long(total, _) => total.to_string(),
            Self::Double(sum) => java_double(sum),
            Self::Text(best, _) => best.unwrap_or_default(),
            Self::Distinct(count, _) => count.to_string(),
            Self::Histogram(histogram) => histogram.report(),
        }
    }
}

#[derive(Default)]
struct Histogram {
    /// The items that may yet be seen again, which are those that start the latest value.
    open: Vec<(Vec<u8>, i64)>,
    /// How many of the other items had each count.
    closed: BTreeMap<i64, usize>,
}

impl Histogram {
    fn add(&mut self, value: &[u8]) -> Result<()> {
        let (item, count) = value.rsplit_once_str("\t").unwrap_or((value, b"1"));
        let count = parse_long(count)?;
        self.close(|item| !value.starts_with(item));
        match self.open.iter_mut().find(|(open, _)| open == item) {
            Some((_, total)) => *total = total.wrapping_add(count),
            None => self.open.push((item.into(), count)),
        }
        Ok(())
    }

    fn close(&mut self, is_past: impl Fn(&[u8]) -> bool) {
        for (_, count) in self.open.extract_if(.., |(item, _)| is_past(item)) {
            *self.closed.entry(count).or_default() += 1;
        }
    }

    /// The number of items; then the least, median, greatest, mean and deviation of their counts.
    fn report(mut self) -> String {
        self.close(|_| true);
        let counts = || self.closed.iter().flat_map(|(&it, &items)| std::iter::repeat_n(it, items));
        let items = counts().count();
        let [least, median, greatest] = [0, items / 2, items.saturating_sub(1)]
            .map(|rank| counts().nth(rank).unwrap_or_default());
        let mean = counts().fold(0, i64::wrapping_add) as f64 / items as f64;
        let squares: f64 = counts().map(|count| (count as f64 - mean).powi(2)).sum();
        let [mean, deviation] = [mean, (squares / items as f64).sqrt()].map(java_double);
        format!("{items}\t{least}\t{median}\t{greatest}\t{mean}\t{deviation}")
    }
}

fn parse_long(text: &[u8]) -> Result<i64> {
    let number = text.to_str().ok().and_then(|text| text.parse().ok());
    number.with_context(|| format!("{} is not a 64-bit integer", excerpt(text)))
}

fn parse_double(text: &[u8]) -> Result<f64> {
    let trimmed = text.to_str().unwrap_or_default().trim_matches(|it| it <= ' ');
    let digits = trimmed.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(trimmed);
    let is_javas = digits.contains(|it: char| it.is_ascii_digit())
        || trimmed.ends_with("NaN")
        || trimmed.ends_with("Infinity");
    let number = digits.parse().ok().filter(|_| is_javas);
    number.with_context(|| format!("{} is not a number", excerpt(text)))
}

/// As Java prints it: `3.0`, `1.0E7`, `1.0E-4`.
fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}").replace("inf", "Infinity");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_are_read_and_printed_as_by_java() {
        for text in ["3.0", "0.001", "1.0E7", "-1.25E-4", "9999999.5", "-Infinity", "NaN", "0.0"] {
            assert_eq!(java_double(parse_double(text.as_bytes()).unwrap()), text);
        }
        assert_eq!(parse_double(b" 1.5f ").unwrap(), 1.5);
        assert!(["inf", "nan", "", "1,5"].iter().all(|it| parse_double(it.as_bytes()).is_err()));
    }

    #[test]
    fn a_histogram_adds_up_an_item_whose_values_are_not_adjacent() {
        let mut histogram = Histogram::default();
        for value in ["a", "a\x01\t2", "a\t4"] {
            histogram.add(value.as_bytes()).unwrap();
        }
        assert_eq!(histogram.report(), "2\t2\t5\t5\t3.5\t1.5");
    }
}
