//! Prints a group's figures, reading its kept values only once.

use anyhow::{Context, ensure};
use smallvec::SmallVec;
use tabreduce::{Decimal, Key, Line, List, Output, Reducer, Result, Spelled, Values};

use super::figure::Figure;
use super::summary::Summary;
use super::{ELSEWHERE, NO_KEY};

const MIXED: &str = "these lines are not from group-mapper, or not all from the same options";

pub struct Report;

impl Reducer for Report {
    type Value = Summary;

    fn reduce(&self, key: Key, values: &mut Values<Summary>, out: &mut Output) -> Result<()> {
        // Each figure's letter, and which of the summaries serves it.
        let mut figures: SmallVec<[(u8, usize); 8]> = SmallVec::new();
        let mut summaries: SmallVec<[Summary; 2]> = SmallVec::new();
        let mut keys = key.width();
        while values.peek().is_some_and(|label| !is_kept_value(label)) {
            let (label, summary) = values.next()?.context(MIXED)?;
            let mut letters = label.bytes().bytes();
            if let [NO_KEY, rest @ ..] = letters {
                (keys, letters) = (0, rest);
            }
            if summaries.is_empty() {
                figures.resize(letters.len(), (ELSEWHERE, 0));
            }
            ensure!(figures.len() == letters.len(), MIXED);
            for (figure, &letter) in
                figures.iter_mut().zip(letters).filter(|(_, letter)| **letter != ELSEWHERE)
            {
                ensure!(figure.0 == ELSEWHERE, MIXED);
                *figure = (letter, summaries.len());
            }
            summaries.push(summary);
        }
        let mut line = out.line(keys, figures.len());
        if keys > 0 {
            line.fields(key);
        }
        for (place, &(letter, summary)) in (0..).zip(&figures) {
            let figure = Figure::from_letter(letter).context(MIXED)?;
            show(figure, &summaries[summary], Kept { values, place }, &mut line)?;
        }
        ensure!(values.peek().is_none(), MIXED);
        line.end()
    }
}

/// A kept value's sub-key starts with a number, whose spelling starts with a small letter.
fn is_kept_value(sub_key: Key) -> bool {
    sub_key.bytes().first().is_some_and(u8::is_ascii_lowercase)
}

#[inline]
fn show(figure: Figure, summary: &Summary, kept: Kept, line: &mut Line) -> Result<()> {
    match figure {
        _ if figure.is_numeric() && summary.numbers == 0 => line.missing(),
        Figure::Count => line.integer(summary.rows),
        Figure::Sum => line.decimal(&summary.sum),
        Figure::Min => line.decimal(&summary.min),
        Figure::Max => line.decimal(&summary.max),
        Figure::Mean => {
            let mean = summary.sum.divided_by(summary.numbers);
            ensure!(
                mean.is_finite(),
                "a mean is beyond the range of a double; use --sum and --count"
            );
            line.float(mean)
        }
        Figure::Median => line.decimal(&kept.median(summary.numbers)?),
        Figure::Distinct => line.integer(kept.distinct()?),
        Figure::Collect => line.list(|list| kept.repeat(|value| list.key(value)))?,
        Figure::Rows => line.list(|list| kept.repeat(|row| show_row(row, list)))?,
    };
    Ok(())
}

fn show_row(row: Key, list: &mut List) -> Result<()> {
    let (record, is_json) = row.pair()?;
    if is_json.integer()? == 1 { list.json(record.text().trim_ascii()) } else { list.key(record) }
}

/// The values that were kept for one figure, which come next.
struct Kept<'k, 'a, 'm> {
    values: &'k mut Values<'a, 'm, Summary>,
    place: u64,
}

impl Kept<'_, '_, '_> {
    /// Visits each value, in order, with how often it occurred.
    #[inline]
    fn for_each(self, mut visit: impl FnMut(Key, u64) -> Result<()>) -> Result<()> {
        let place = Spelled::new(self.place);
        while let Some((value, summary)) = self.values.next_under(place.key())? {
            visit(value, summary.rows)?;
        }
        Ok(())
    }

    fn repeat(self, mut visit: impl FnMut(Key) -> Result<()>) -> Result<()> {
        self.for_each(|value, times| (0..times).try_for_each(|_| visit(value)))
    }

    fn distinct(self) -> Result<u64> {
        let mut count = 0;
        self.for_each(|_, _| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    fn median(self, numbers: u64) -> Result<Decimal> {
        let (mut passed, mut sum) = (0u64, Decimal::ZERO);
        self.for_each(|value, times| {
            let ranks = passed..passed.saturating_add(times);
            for _ in [(numbers - 1) / 2, numbers / 2].iter().filter(|middle| ranks.contains(middle))
            {
                sum += &value.decimal()?;
            }
            passed = ranks.end;
            Ok(())
        })?;
        ensure!(passed == numbers, MIXED);
        Ok(&sum * &Decimal::new(5, 1))
    }
}
