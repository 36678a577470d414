//! `--explain`: shows what each phase of a small job produced, even if a later one fails.

mod sample;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use engine::destination::{self, Destination, Stream};
use engine::exit::Closed;
use engine::input::Input;
use engine::workers::lock;
pub use sample::{Sample, key_of};

const MOST_INPUT_BYTES: u64 = 1 << 20;

/// Refuses inputs whose phases are too large to read. It reads them, so they must be rereadable.
pub fn check_size<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Result<()> {
    let mut size = 0;
    for input in inputs {
        let measure = || -> Result<u64> {
            Ok(io::copy(&mut input.open(None)?.take(MOST_INPUT_BYTES + 1), &mut io::sink())?)
        };
        size += measure().with_context(|| input.name.clone())?;
        ensure!(
            size <= MOST_INPUT_BYTES,
            "--explain takes at most 1 MiB of input; try it on the output of head"
        );
    }
    Ok(())
}

/// Runs a step, and then prints what it has put in its trace.
pub fn traced<T>(run: impl FnOnce(&Trace) -> Result<T>) -> Result<T> {
    let trace = Trace::default();
    let outcome = run(&trace);
    let mut text = String::new();
    for (heading, sample) in std::mem::take(&mut *lock(&trace.0)).into_values() {
        if outcome.is_ok() {
            text += &sample.text(&heading);
        } else if !sample.is_empty() {
            text += &sample.text(&format!("{heading}, until the job failed"));
        }
    }
    match Stream::stdout()?.write(0, text.as_bytes()) {
        // A reader of stdout that has seen enough does not cancel the result.
        Err(error) if !error.is::<Closed>() => outcome.and(Err(error)),
        _ => outcome,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Map,
    Combine,
    Shuffle,
    Reduce,
}

/// The heading and the first lines of each phase. A phase may have a part for each reducer.
#[derive(Default)]
pub struct Trace(Mutex<BTreeMap<(Phase, usize), (String, Sample)>>);

impl Trace {
    /// Makes room for a phase. Lines for any other are dropped.
    pub fn expect(&self, phase: Phase, part: usize, heading: String, sample: Sample) {
        lock(&self.0).insert((phase, part), (heading, sample));
    }

    /// Adds a phase that is over.
    pub fn add_all(
        &self,
        phase: Phase,
        part: usize,
        heading: String,
        lines: impl Read,
    ) -> Result<()> {
        self.expect(phase, part, heading, Sample::default());
        destination::copy(
            lines,
            part,
            &mut Tap { trace: self, phases: &[phase], out: &mut Nowhere },
        )
    }

    pub fn add(&self, phase: Phase, part: usize, lines: &[u8]) {
        if let Some((_, sample)) = lock(&self.0).get_mut(&(phase, part)) {
            sample.add(lines);
        }
    }
}

/// A destination that adds its lines to some phases of a trace, and passes them on.
pub struct Tap<'a> {
    pub trace: &'a Trace,
    pub phases: &'a [Phase],
    pub out: &'a mut dyn Destination,
}

impl Destination for Tap<'_> {
    fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()> {
        self.phases.iter().for_each(|&phase| self.trace.add(phase, part, bytes));
        self.out.write(part, bytes)
    }
}

/// The destination of a result that is only explained.
pub(crate) struct Nowhere;

impl Destination for Nowhere {
    fn write(&mut self, _: usize, _: &[u8]) -> Result<()> {
        Ok(())
    }
}
