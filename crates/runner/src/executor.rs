//! The one loop over a plan's steps, and the choice of what carries them out.

pub(crate) mod cluster;
mod local;
mod pipeline;

use anyhow::Result;
use engine::input::Input;
use engine::{Findings, Report};

use crate::review::review;
use crate::{Plan, explain, options};
use cluster::Cluster;
pub use local::Local;
use pipeline::Pipeline;

pub trait Executor {
    /// Carries out the step of this number, on the user's input or on the result of the step before.
    /// There is no report if the step is only printed, and then the printed commands review it.
    fn run(&mut self, step: usize) -> Result<Option<Report>>;

    /// Puts the last step's result in its place. Until then, a failure leaves nothing behind.
    fn finish(self) -> Result<()>;
}

impl Plan {
    /// Runs the plan where its options say.
    pub fn run(mut self) -> Result<()> {
        self.side_files().iter().try_for_each(|file| options::check_side_file(file))?;
        let (is_on_hadoop, is_printed) = (self.options.cluster.hadoop, self.options.dry_run);
        if is_on_hadoop || is_printed {
            self.check_options()?;
        }
        self.list_inputs()?;
        if is_on_hadoop {
            self.execute(Cluster::new(&self)?)
        } else if is_printed {
            self.execute(Pipeline::new(&self)?)
        } else if self.options.explain {
            self.change_inputs(Input::rereadable)?;
            explain::check_size(self.inputs())?;
            self.execute(Local::new(&self, &mut explain::Nowhere))
        } else {
            self.execute(Local::new(&self, &mut *self.destination()?))
        }
    }

    pub fn execute(&self, mut executor: impl Executor) -> Result<()> {
        for (number, step) in self.steps.iter().enumerate() {
            if let Some(report) = executor.run(number)? {
                review(step, &report, (!self.is_quiet).then_some(self.program))?;
            }
        }
        executor.finish()
    }

    /// Makes each mapper and reducer here, so that a wrong option shows before another process runs.
    fn check_options(&self) -> Result<()> {
        for step in &self.steps {
            step.feeds.iter().try_for_each(|feed| step.outline(feed).map(drop))?;
            step.note(&Findings::default())?;
        }
        Ok(())
    }
}
