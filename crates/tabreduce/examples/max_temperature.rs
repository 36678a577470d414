//! The highest temperature of each year, from lines such as `1950-07-14 22.5`.

use tabreduce::anyhow::Context;
use tabreduce::{Emitter, Job, Result, Texts};

fn map(line: &str, out: &mut Emitter) -> Result<()> {
    let (date, temperature) = line.split_once(' ').context("expected a date and a temperature")?;
    let (year, _) = date.split_once('-').context("expected a date such as 1950-07-14")?;
    out.emit(year, temperature.trim().parse::<f64>()?);
    Ok(())
}

fn reduce(year: &str, temperatures: &mut Texts, out: &mut Emitter) -> Result<()> {
    let mut highest = f64::NEG_INFINITY;
    for temperature in temperatures {
        highest = highest.max(temperature.parse()?);
    }
    out.emit(year, highest);
    Ok(())
}

fn main() -> std::process::ExitCode {
    Job::from_functions("max_temperature", map, reduce).main()
}
