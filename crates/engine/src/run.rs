//! The ways to run a job: in one process, or as the stages of a pipeline.

use anyhow::Result;

use crate::destination::Destination;
use crate::grouped::Grouped;
pub use crate::handoff::Handoff;
use crate::input::Input;
pub use crate::map::Assignment;
use crate::map::{Order, map, map_into};
use crate::ordered::OrderedWriter;
use crate::pending::Pending;
use crate::printer::Printer;
use crate::reduce::{BUFFER_BYTES, reduce};
use crate::shuffle::{Collector, Exchange};
use crate::{Output, Reducer, Report, Settings, Value, wire};

/// A mapper's lines that await their turn take no more than this, whatever the budget.
const MOST_WAITING_BYTES: usize = 64 << 20;

/// How a step is linked to those before and after it on this machine.
#[derive(Clone, Copy, Default)]
pub struct Links<'a> {
    /// This holds the pairs that the step before has handed on.
    pub before: Option<&'a Handoff>,
    /// This takes the pairs that this step hands on.
    pub after: Option<&'a Handoff>,
}

/// Maps, sorts and reduces, on all the threads allowed.
pub fn map_and_reduce<V: Value>(
    work: &[Assignment<V>],
    reducer: &dyn Reducer<Value = V>,
    settings: &Settings,
    links: Links,
    destination: &mut dyn Destination,
) -> Result<Report> {
    if let Some((mapper, _)) = work.first().filter(|(mapper, _)| !mapper.label().is_empty()) {
        reducer.read_label(mapper.label().as_bytes())?;
    }
    let budget = settings.budget();
    let make_exchange = || Exchange::new(budget.tables(), budget.staging(), settings.threads);
    let exchange = links.before.unwrap_or(&Handoff::default()).exchange(make_exchange)?;
    let (_, report) = map(work, settings, Order::Any, || exchange.collector(), Collector::finish)?;
    let shuffle = exchange.finish(settings.threads)?;
    let (lines_written, findings) = reduce(shuffle, reducer, settings, links.after, destination)?;
    Ok(Report { lines_written, note: reducer.note(&findings), findings, ..report })
}

/// Writes a mapper's lines: one for each pair in input order or, with `combine`, merged and sorted.
pub fn mapper<V: Value>(
    work: &[Assignment<V>],
    combine: bool,
    settings: &Settings,
    destination: &mut dyn Destination,
) -> Result<Report> {
    if combine {
        return map_and_reduce(
            work,
            &wire::Writer::default(),
            settings,
            Links::default(),
            destination,
        );
    }
    let label = work.first().map_or("", |(mapper, _)| mapper.label());
    let waiting_bytes = settings.budget().staging().min(MOST_WAITING_BYTES);
    let writer = OrderedWriter::new(destination, waiting_bytes, 0);
    let make_printer = || Printer::new(writer.piece_writer(), label);
    let (lines, report) = map(work, settings, Order::Input, make_printer, |it| Ok(it.lines))?;
    Ok(Report { lines_written: lines.into_iter().sum(), ..report })
}

/// What a reducer does with a mapper's lines.
#[derive(Clone, Copy, Default)]
pub struct ReducerMode {
    /// Reduce each run of equal keys as it comes, rather than sorting first.
    pub grouped: bool,
    /// Write a mapper's lines again, rather than final ones.
    pub combiner: bool,
}

/// Reads a mapper's lines and reduces them.
pub fn reducer<V: Value>(
    inputs: &[Input],
    reducer: &dyn Reducer<Value = V>,
    mode: ReducerMode,
    settings: &Settings,
    destination: &mut dyn Destination,
) -> Result<Report> {
    let writer = wire::Writer::default();
    let receiver = if mode.combiner { &writer } else { reducer };
    let reader = wire::Reader::new(reducer, receiver);
    let work: Vec<Assignment<V>> = inputs.iter().map(|input| (&reader as _, input)).collect();
    if !mode.grouped {
        return map_and_reduce(&work, receiver, settings, Links::default(), destination);
    }
    let parts = destination.parts();
    let mut send = |pending: &Pending| pending.write_to(destination);
    let out = Output::new(&settings.style, parts, BUFFER_BYTES, &mut send);
    let mut runs = Grouped::new(receiver, out, settings.budget().tables());
    let report = map_into(&work, settings, &mut runs)?;
    let (lines_written, findings) = runs.finish()?;
    Ok(Report { lines_written, note: receiver.note(&findings), findings, ..report })
}
