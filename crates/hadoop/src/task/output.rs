//! What a task writes for Hadoop to read.

use anyhow::{Context, Result, ensure};
use engine::destination::Destination;

use super::bundle::Bundler;
use super::{number, partition};

/// A destination for a mapper's lines, which passes them to `out` in bundles.
pub fn bundled(out: impl Destination + 'static) -> Result<Box<dyn Destination>> {
    let reducers = number("mapreduce.job.reduces").filter(|&count| count > 0);
    let reducers = reducers.context("the job has no reducers")?;
    Ok(Box::new(Bundler::new(reducers, partition() == Some(0), out)))
}

/// A destination for CSV, which alone of our formats has no escape for a carriage return.
pub fn without_carriage_returns(out: Box<dyn Destination>) -> Box<dyn Destination> {
    Box::new(CarriageReturnGuard(out))
}

struct CarriageReturnGuard(Box<dyn Destination>);

impl Destination for CarriageReturnGuard {
    fn parts(&self) -> usize {
        self.0.parts()
    }

    fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()> {
        ensure!(
            !bytes.contains(&b'\r'),
            "Hadoop would turn a carriage return in a CSV cell into a line feed; use --to jsonl"
        );
        self.0.write(part, bytes)
    }

    fn commit(&mut self) -> Result<()> {
        self.0.commit()
    }
}
