//! The sum of sparse matrices. The key is a cell, and the value an exact sum.

use anyhow::bail;
use tabreduce::rows::FormatOptions;
use tabreduce::{
    Block, Decimal, Job, Key, Mapper, Output, Pairs, Reducer, Result, Row, Schema, Shape, Values,
    Whole,
};

pub fn job() -> Job {
    Job::new("matrix", |format| schema(format).map(Cells), |()| Ok(Sums))
        .about(r#"Add sparse matrices, given as ["name", row, column, value] or as CSV or TSV"#)
        .examples(
            r"printf 'a,0,0,0.1\nb,0,0,0.2\n' | tabreduce matrix",
            r"printf 'a,0,0,0.1\nb,0,0,0.2\n' | matrix-mapper | sort | matrix-reducer",
        )
}

pub(crate) fn schema(format: FormatOptions) -> Result<Schema> {
    Schema::of_width(format, 4)
}

/// A record's row, column and value.
#[inline(always)]
pub(crate) fn cell<'a>(record: &Row<'a>) -> Result<(Whole<'a>, Whole<'a>, Decimal)> {
    const ROW: &str = "the row (if this line is a header, pass --header)";
    let row = Whole::parse(record.text(1)).map_err(|error| error.context(ROW))?;
    let column = Whole::parse(record.text(2)).map_err(|error| error.context("the column"))?;
    let Some(value) = record.number(3)? else { bail!("the cell has no value") };
    Ok((row, column, value))
}

struct Cells(Schema);

impl Mapper for Cells {
    type Value = Decimal;

    fn shape(&self) -> Shape<'_> {
        Shape::Rows(&self.0)
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<Decimal>) -> Result<()> {
        block.rows(|record| {
            let (row, column, value) = cell(record)?;
            pairs.emit((row, column), value);
            Ok(())
        })
    }
}

struct Sums;

impl Reducer for Sums {
    type Value = Decimal;

    fn has_sub_keys(&self) -> bool {
        false
    }

    fn reduce(&self, cell: Key, values: &mut Values<Decimal>, out: &mut Output) -> Result<()> {
        let (row, column) = cell.pair()?;
        out.line(2, 1).whole(row.whole()?).whole(column.whole()?).decimal(&values.total()?).end()
    }
}
