//! What a run has seen. The reports of a step's tasks add up to that of the step, on which some
//! judgements depend that no single task can pass.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Error;

#[derive(Default)]
pub struct Report {
    /// These are counted only under [`Settings::counts_lines`](crate::Settings::counts_lines).
    pub lines_read: u64,
    pub lines_written: u64,
    /// There is one for each mapper, so a join has two.
    pub inputs: Vec<InputReport>,
    /// The place and the fault of the first record that was skipped.
    pub first_skipped: Option<Error>,
    /// The CSV cells that were kept from being run as formulas.
    pub guarded_cells: u64,
    pub findings: Findings,
    /// The reducer's [note](crate::Reducer::note) on those.
    pub note: Option<String>,
}

/// What one mapper has seen of its input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputReport {
    pub skipped: u64,
    /// Whether `--skip-bad` found a record that it did not have to pass over.
    pub has_good_record: bool,
    /// See [`records::rows::Schema::sightings`].
    pub sightings: BTreeMap<usize, bool>,
    /// The index of each column that is given by number, with a hash of each name that it had.
    pub numbered_columns: BTreeSet<(usize, u32)>,
}

impl Report {
    pub fn skipped(&self) -> u64 {
        self.inputs.iter().map(|input| input.skipped).sum()
    }
}

/// What a reducer notices on its way through the keys, for a [note](crate::Reducer::note): counts
/// and examples, whose places each job chooses. Each thread and each task has its own, and they are
/// merged at the end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub counts: [u64; 4],
    pub examples: [Option<String>; 2],
}

impl Findings {
    /// Adds the counts. Of two examples the lesser is kept, so that the order plays no part.
    pub fn merge(&mut self, other: Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        for (example, other) in self.examples.iter_mut().zip(other.examples) {
            *example = example.take().into_iter().chain(other).min();
        }
    }
}
