//! `--explain`: the phases of a streaming job.

use anyhow::Result;
use engine::destination::Folder;
use records::Span;
use runner::explain::{Phase, Sample, Trace};

use crate::conf::{JobConf, Reducer};
use crate::lines::write_pair;
use crate::parts;
use crate::shuffle::Render;

/// Makes room for the phases before the reduce.
pub fn expect_phases(job: &JobConf, trace: &Trace) {
    let expect = |phase, part, heading| trace.expect(phase, part, heading, Sample::default());
    expect(Phase::Map, 0, format!("map ({} writes pairs, in input order)", job.mapper));
    if let Some(combiner) = &job.combiner {
        expect(
            Phase::Combine,
            0,
            format!("combine ({combiner} condenses each mapper's sorted pairs)"),
        );
    }
    for reducer in 0..job.reducers {
        let whose = if job.reducers > 1 { &format!(" to reducer {reducer}") } else { "" };
        expect(
            Phase::Shuffle,
            reducer,
            format!("shuffle{whose} (the pairs are sorted, so equal keys meet)"),
        );
    }
}

/// Adds the part files of a job that has succeeded.
pub fn add_result(job: &JobConf, output: &Folder, trace: &Trace) -> Result<()> {
    let mut number = 0;
    parts::read_all(output, |name, part| {
        let heading = match &job.reducer {
            _ if job.reducers == 0 => format!("no reduce (a mapper's pairs are {name})"),
            Reducer::Command(command) => format!("reduce ({command} writes {name})"),
            Reducer::Aggregate => format!("reduce (aggregate writes {name})"),
            Reducer::Identity => format!("reduce (with no -reducer, the pairs are {name})"),
        };
        number += 1;
        trace.add_all(Phase::Reduce, number, heading, part)
    })
}

/// Also keeps the pairs on their way to being rendered, if there is a trace.
pub struct Traced<'a, R>(pub Option<&'a Trace>, pub R);

impl<R: Render> Render for Traced<'_, R> {
    #[inline(always)]
    fn pair(&mut self, reducer: usize, key: Span, value: Span, out: &mut Vec<u8>) -> Result<()> {
        if let Some(trace) = self.0 {
            let mut line = vec![];
            write_pair(key, b"\t", value, &mut line);
            trace.add(Phase::Shuffle, reducer, &line);
        }
        self.1.pair(reducer, key, value, out)
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.1.finish(out);
    }
}
