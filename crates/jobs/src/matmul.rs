//! The product of sparse matrices. Column k of `a` meets row k of `b` under the key k, and their
//! products go on to the `matrix` job to be summed.

use anyhow::{Context, bail};
use tabreduce::rows::FormatOptions;
use tabreduce::{
    Block, Decimal, Job, Key, Mapper, Output, Pairs, Reducer, Result, Schema, Shape, Spelled,
    Stash, Values, Whole, excerpt,
};

use crate::matrix;

pub fn job() -> Job {
    Job::new("matmul", Factors::new, |()| Ok(Products { name: Spelled::new("ab") }))
        .about(r#"Multiply the sparse matrices "a" and "b", given as for the matrix job"#)
        .examples(
            r"printf 'a,0,1,2\nb,1,0,3\n' | tabreduce matmul",
            r"printf 'a,0,1,2\nb,1,0,3\n' | matmul-mapper | sort | matmul-reducer | matrix-mapper | sort | matrix-reducer",
        )
        .plan(|(), plan| {
            plan.then(matrix::job());
            Ok(())
        })
}

/// Sub-keys start with these. The row of `b` sorts first, so that it is at hand for each cell of `a`.
const COLUMN_OF_B: &str = "c";
const ROW_OF_A: &str = "r";

struct Factors {
    schema: Schema,
    sides: [Spelled; 2],
}

impl Factors {
    fn new(format: FormatOptions) -> Result<Self> {
        Ok(Self {
            schema: matrix::schema(format)?,
            sides: [ROW_OF_A, COLUMN_OF_B].map(Spelled::new),
        })
    }
}

impl Mapper for Factors {
    type Value = Decimal;

    fn shape(&self) -> Shape<'_> {
        Shape::Rows(&self.schema)
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<Decimal>) -> Result<()> {
        let [row_of_a, column_of_b] = self.sides.each_ref().map(Spelled::key);
        block.rows(|record| {
            let (row, column, value) = matrix::cell(record)?;
            match record.text(0).trim_ascii() {
                b"a" | b"A" => pairs.emit_with(column, (row_of_a, row), value),
                b"b" | b"B" => pairs.emit_with(row, (column_of_b, column), value),
                name => bail!(r#"a product has the matrices "a" and "b", not {}"#, excerpt(name)),
            }
            Ok(())
        })
    }
}

struct Products {
    name: Spelled,
}

impl Reducer for Products {
    type Value = Decimal;

    fn reduce(&self, _: Key, cells: &mut Values<Decimal>, out: &mut Output) -> Result<()> {
        let mut row_of_b = Stash::default();
        while let Some((place, value)) = cells.next()? {
            let (side, index) = place.pair()?;
            let index = index.whole()?;
            if value.is_zero() {
                continue;
            } else if *side.bytes() == *COLUMN_OF_B.as_bytes() {
                row_of_b.push(|cell| {
                    index.write(cell);
                    cell.push(b'\t');
                    value.write(cell);
                })?;
                continue;
            }
            row_of_b.for_each(|cell| {
                let (column, factor) =
                    cell.split_once(b'\t').context("a stashed cell has two fields")?;
                let product = &value * &Decimal::parse_result(factor)?;
                out.line(3, 1)
                    .key(self.name.key())
                    .whole(index)
                    .whole(Whole::Text(column))
                    .decimal(&product)
                    .end()
            })?;
        }
        Ok(())
    }
}
