use anyhow::bail;
use tabreduce::{Decimal, Result, Span, Value, excerpt};

/// Some rows, and the numbers that they have in one field.
///
/// It is written as `rows`, as `rows number`, or as `rows numbers sum min max`.
#[derive(Clone, Default)]
pub struct Summary {
    pub rows: u64,
    pub numbers: u64,
    pub sum: Decimal,
    pub min: Decimal,
    pub max: Decimal,
}

impl Summary {
    /// The summary of one row.
    #[inline(always)]
    pub fn of(number: Option<Decimal>) -> Self {
        match number {
            Some(number) => {
                Self { rows: 1, numbers: 1, sum: number.clone(), min: number.clone(), max: number }
            }
            None => 1.into(),
        }
    }
}

/// So many rows, with no number.
impl From<u64> for Summary {
    #[inline(always)]
    fn from(rows: u64) -> Self {
        Self { rows, ..Self::default() }
    }
}

impl Value for Summary {
    #[inline(always)]
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.rows.merge(&other.rows)?;
        if other.numbers == 0 {
            return Ok(());
        }
        if self.numbers == 0 || other.min.cmp(&self.min).is_lt() {
            self.min = other.min.clone();
        }
        if self.numbers == 0 || other.max.cmp(&self.max).is_gt() {
            self.max = other.max.clone();
        }
        self.sum += &other.sum;
        self.numbers.merge(&other.numbers)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.rows.write(out);
        if self.numbers > 1 {
            out.push(b' ');
            self.numbers.write(out);
        }
        let shown = if self.numbers > 1 { 3 } else { self.numbers as usize };
        for number in [&self.sum, &self.min, &self.max].into_iter().take(shown) {
            out.push(b' ');
            number.write(out);
        }
    }

    fn parse(text: Span) -> Result<Self> {
        let mut parts = text.split_at_most(3, b' ');
        let rows = u64::parse(parts.next().unwrap_or_default())?;
        Ok(match (parts.next(), parts.next()) {
            (None, _) => rows.into(),
            (Some(number), None) => Self { rows, ..Self::of(Some(Value::parse(number)?)) },
            (Some(numbers), Some(rest)) => {
                let (numbers @ 1.., (sum, min, max)) = (u64::parse(numbers)?, Value::parse(rest)?)
                else {
                    bail!("{} sums no numbers", excerpt(&text));
                };
                Self { rows, numbers, sum, min, max }
            }
        })
    }

    #[inline]
    fn heap_size(&self) -> usize {
        self.sum.heap_size() + self.min.heap_size() + self.max.heap_size()
    }
}
