//! The value of one figure for one group.

use anyhow::ensure;
use tabreduce::time::Time;
use tabreduce::{Decimal, Gathered, Line, Result, Value};

use super::figure::Percent;
use super::summary::Totals;

#[derive(Clone)]
pub enum Answer {
    Missing,
    Count(u64),
    Exact(Decimal),
    /// The double nearest to the true value.
    Rounded(f64),
    Time(Time),
}

impl Answer {
    /// The least or the greatest of a summary's numbers, or the time that it stands for.
    #[inline(always)]
    pub fn extreme(number: &Decimal, is_time: bool) -> Option<Self> {
        match is_time {
            false => Some(Self::Exact(number.clone())),
            true => Time::from_ordinal(number).map(Self::Time),
        }
    }

    #[inline]
    pub fn mean(totals: &Totals) -> Result<Self> {
        let mean = totals.sum.divided_by(totals.numbers);
        ensure!(mean.is_finite(), "a mean is beyond the range of a double; use --sum and --count");
        Ok(Self::Rounded(mean))
    }

    /// The formula that subtracts two large sums is notorious with doubles, but here it is exact.
    pub fn stddev(totals: &Totals, sum_of_squares: &Decimal) -> Result<Self> {
        if totals.numbers < 2 {
            return Ok(Self::Missing);
        }
        let count = Decimal::from(totals.numbers);
        let spread = &(&count * sum_of_squares) - &(&totals.sum * &totals.sum);
        let stddev = spread.root_of_quotient(&(&count * &Decimal::from(totals.numbers - 1)));
        ensure!(stddev.is_finite(), "a standard deviation is beyond the range of a double");
        Ok(Self::Rounded(stddev))
    }

    /// A place between two of the numbers gives a value that is as far between them.
    #[inline]
    pub fn percentile(numbers: &mut Gathered, percent: Percent) -> Result<Self> {
        let (index, fraction) = percent.locate(numbers.len());
        let mut value: Option<Decimal> = None;
        numbers.for_ranks(index..index + if fraction.is_zero() { 1 } else { 2 }, |number| {
            let number = number.decimal()?;
            match &mut value {
                None => value = Some(number),
                Some(below) => *below += &(&(&number - below) * &fraction),
            }
            Ok(())
        })?;
        Ok(value.map_or(Self::Missing, Self::Exact))
    }

    #[inline(always)]
    pub fn write(&self, line: &mut Line) {
        match self {
            Self::Missing => line.missing(),
            Self::Count(count) => line.integer(*count),
            Self::Exact(number) => line.decimal(number),
            Self::Rounded(number) => line.float(*number),
            Self::Time(_) => {
                let mut text = vec![];
                self.print(&mut text);
                line.text(&text)
            }
        };
    }

    /// Appends the text that a field of TSV would have.
    pub fn print(&self, out: &mut Vec<u8>) {
        match self {
            Self::Missing => (),
            Self::Count(count) => count.write(out),
            Self::Exact(number) => number.write(out),
            Self::Rounded(number) => tabreduce::decimal::write_double(*number, out),
            Self::Time(time) => time.write(out),
        }
    }
}
