//! `tabreduce stream`: the streaming jar's command line.

use std::ffi::OsString;

use anyhow::Result;
use engine::destination::{Destination, Folder, Stream};
use engine::exit::{Closed, usage};
use engine::input::{Input, for_each_block};
use engine::{Scratch, Settings};
use runner::explain::{self, Trace};

use crate::check::{self, Subject};
use crate::conf::{JobConf, Reducer};
use crate::run::{Runner, Variant};
use crate::{arguments, inputs, parts, portability, say, submit, trace};

/// Runs the job that `words`, the arguments after `stream`, describe.
pub fn run(words: Vec<OsString>) -> Result<()> {
    let (options, jar) = arguments::parse(words).map_err(usage)?;
    if options.hadoop {
        return submit::run(&options, &jar);
    }
    let mut job = JobConf::new(&jar).map_err(usage)?;
    // A trace lists the pairs in the order in which the tasks run.
    let threads = if options.explain { Some(1) } else { options.threads };
    let settings = Settings::for_machine(options.memory, threads);
    let scratch = Scratch::new()?;
    let output = match &job.output {
        Some(path) => Folder::create(path)?,
        None => scratch.output()?,
    };
    let files = match &job.inputs[..] {
        [] => vec![Input::stdin().into_file(&scratch, "stdin")?],
        patterns => inputs::list(patterns, job.subfolders)?,
    };
    job.shipped.iter_mut().try_for_each(|file| file.unpack(&scratch))?;

    let runner = Runner { job: &job, settings: &settings, scratch: &scratch };
    let run = |variant: Variant, output: &Folder, trace: Option<&Trace>| {
        let splits = job.input_format.splits(&files, variant.division, settings.threads)?;
        runner.run(variant, &splits, output, trace)
    };
    let given = Variant::as_given(&job);
    let outcome = if options.explain {
        explain::check_size(&files)?;
        explain::traced(|it| {
            trace::expect_phases(&job, it);
            let outcome = run(given, &output, Some(it))?;
            trace::add_result(&job, &output, it).map(|()| outcome)
        })?
    } else {
        run(given, &output, None)?
    };
    let printed = if options.check {
        let subject = Subject {
            run: &|variant, output| run(variant, output, None),
            given,
            scratch: &scratch,
            settings: &settings,
            // The aggregate reducer is ours, and relies on sorted values.
            has_free_value_order: !matches!(job.reducer, Reducer::Aggregate),
            asks_for_one_reducer: job.properties.number("mapreduce.job.reduces")? == Some(1),
            objections: portability::objections(&job, &jar),
            files_option: "-files",
            reducers_option: "-numReduceTasks",
        };
        check::run(&subject, &output, &outcome)
    } else if job.output.is_none() && !options.explain {
        print(&output)
    } else {
        Ok(())
    };
    // A reader of stdout that has seen enough does not cancel the result.
    printed.or_else(|error| if error.is::<Closed>() { Ok(()) } else { Err(error) })?;
    if let Some(disorder) = &outcome.disorder {
        say(disorder);
    }
    outcome.counters.print();
    if job.output.is_some() { output.commit() } else { Ok(()) }
}

fn print(output: &Folder) -> Result<()> {
    let mut stdout = Stream::stdout()?;
    parts::read_all(output, |_, part| for_each_block(part, |block| stdout.write(0, block)))
}
