//! `--check`: runs a Python job's plan in the ways that a cluster might.

use std::fs::File;
use std::rc::Rc;

use anyhow::{Context, Result};
use emulator::Outcome;
use emulator::check::{self, Subject};
use engine::destination::{Folder, Stream};
use engine::{Settings, spill_failure};
use runner::Shuffle;
use runner::executor::Local;

use crate::local::STDIN;
use crate::plan::PythonJob;

pub fn run(job: &Rc<PythonJob>) -> Result<()> {
    let (given, scratch, options) = (job.as_given(), &job.driver.scratch, &job.options.run);
    let mut first = job.plan(given)?;
    first.change_inputs(|input| input.into_file(scratch, STDIN))?;
    let run = |variant, answer: &Folder| {
        let mut plan = job.plan(variant)?;
        plan.steps[0].feeds[0].inputs.clone_from(&first.steps[0].feeds[0].inputs);
        let file = File::create(answer.part(0)).with_context(spill_failure)?;
        plan.execute(Local::new(&plan, &mut Stream::plain(file, spill_failure())?))?;
        Ok(Outcome::default())
    };
    let answer = scratch.output()?;
    let outcome = run(given, &answer)?;
    let subject = Subject {
        run: &run,
        given,
        scratch,
        settings: &Settings::for_machine(options.common.memory, options.common.threads),
        has_free_value_order: first.steps.iter().any(|step| step.shuffle == Shuffle::ByTwoFields),
        asks_for_one_reducer: options.writing.reducers == Some(1),
        objections: vec![],
        files_option: "--files",
        reducers_option: "--reducers",
    };
    check::run(&subject, &answer, &outcome)
}
