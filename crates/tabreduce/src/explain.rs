//! Runs a plan one phase at a time, and shows what each produced.

use std::io::Read;

use anyhow::Result;
use bstr::ByteSlice;
use engine::input::Input;
use engine::run::ReducerMode;
use streaming::explain::{check_size, show};

use crate::job::Work;
use crate::report::report;
use crate::{Plan, local};

pub fn run(mut plan: Plan, program: &str) -> Result<()> {
    let mut size = 0;
    for input in plan.first().feeds.iter_mut().flat_map(|feed| feed.inputs.iter_mut().flatten()) {
        *input = input.clone().rereadable()?;
        size += std::io::copy(&mut input.open(None)?.take(16 << 20), &mut std::io::sink())?;
        check_size(size)?;
    }
    let mut earlier: Option<[Input; 1]> = None;
    for (index, step) in plan.steps.iter().enumerate() {
        let (job, settings) = (&step.job, local::settings_of(step, index == 0, &plan.settings()));
        let (mut mapped, mut reduced) = (vec![], vec![]);
        let mappings = &step.mappings(earlier.as_ref().map(|inputs| &inputs[..]))?;
        let tally =
            job.stages.run(Work::Mapper { mappings, combine: false }, &settings, &mut mapped)?;
        report(program, "Local", &tally);
        show(&format!("map ({} writes pairs, in input order)", job.mapper_name()), &mapped)?;

        let shuffled = sort_by_key(&mapped);
        show("shuffle (the pairs are sorted, so equal keys meet)", &shuffled)?;

        let (inputs, reducer) =
            (&[Input::bytes("the shuffle", &shuffled)], &step.reducer_matches()?);
        job.stages.run(
            Work::Reducer { inputs, reducer, mode: ReducerMode::default() },
            &settings,
            &mut reduced,
        )?;
        show(&format!("reduce ({} finishes each key)", job.reducer_name()), &reduced)?;
        earlier = Some([Input::bytes("the step before", &reduced)]);
    }
    Ok(())
}

/// Orders a mapper's lines as Hadoop does: by key alone.
pub fn sort_by_key(lines: &[u8]) -> Vec<u8> {
    let mut lines: Vec<_> = lines.lines_with_terminator().collect();
    lines.sort_by_key(|line| key_of(line));
    lines.concat()
}

pub fn key_of(line: &[u8]) -> &[u8] {
    line.split_once_str("\t").map_or(line, |(key, _)| key)
}
