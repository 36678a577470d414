//! `tabreduce run`: a job written in Python, as plain functions or as an mrjob class.
//!
//! The driver is a small Python program that calls the job's functions. It first describes the job,
//! which is then compiled to a [`runner::Plan`] like any other.

mod check;
mod description;
mod driver;
mod local;
mod options;
mod plan;
mod splits;
mod task;

use std::ffi::OsString;
use std::rc::Rc;

use anyhow::Result;
use engine::exit::usage;
use runner::Tool;

use description::Description;
use driver::Driver;
use options::Options;
use plan::PythonJob;

pub const RUN: Tool =
    Tool { name: "run", command: options::command, run, job: Some(task::definition) };

fn run(words: Vec<OsString>) -> Result<()> {
    // The job may have options of its own, so its file is needed before the rest can be parsed.
    let request = options::find_job(words)?;
    let driver = Driver::unpack()?;
    let description = Description::ask(&driver, &request)?;
    let options = match Options::parse(&request, &description) {
        Ok(options) => options,
        Err(complaint_or_help) => {
            drop(driver);
            complaint_or_help.exit()
        }
    };
    options.run.common.check_output_name()?;
    let job = Rc::new(PythonJob::new(options, description, driver).map_err(usage)?);
    if job.options.check { check::run(&job) } else { job.plan(job.as_given())?.run() }
}
