//! Runs the steps on this machine's cores.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use engine::destination::{Destination, Stream};
use engine::input::Input;
use engine::run::{Handoff, Links};
use engine::{Report, Settings};

use super::Executor;
use crate::{Plan, Turn, explain};

pub struct Local<'a> {
    plan: &'a Plan,
    destination: &'a mut dyn Destination,
    /// What the step before has written, and the pairs that it has handed on instead of lines.
    earlier_lines: Option<[Input; 1]>,
    earlier_pairs: Handoff,
}

impl<'a> Local<'a> {
    /// The plan's inputs must have been listed.
    pub fn new(plan: &'a Plan, destination: &'a mut dyn Destination) -> Self {
        Self { plan, destination, earlier_lines: None, earlier_pairs: Handoff::default() }
    }
}

impl Executor for Local<'_> {
    fn run(&mut self, number: usize) -> Result<Option<Report>> {
        let (plan, step) = (self.plan, &self.plan.steps[number]);
        let form = step.definition.local.as_ref().context("this step runs only as its commands")?;
        let mut next = match plan.is_last(number) {
            true => None,
            false => Some(Stream::temporary(&format!("the result of step {}", number + 1))?),
        };
        let pairs = Handoff::default();
        let links =
            Links { before: Some(&self.earlier_pairs), after: next.is_some().then_some(&pairs) };
        let earlier = self.earlier_lines.as_ref().map(|lines| &lines[..]);
        let inputs = step.feeds.iter().map(|feed| earlier.unwrap_or(feed.inputs())).collect();
        let out: &mut dyn Destination = match &mut next {
            Some((file, _)) => file,
            None => self.destination,
        };

        let settings = plan.settings(number);
        let mut report = if plan.options.explain {
            // A trace lists the pairs in the order in which the threads run.
            let settings = Settings { threads: 1, ..settings };
            explain::traced(|it| {
                form.run(Turn { step, inputs, settings, links, trace: Some(it) }, out)
            })
        } else {
            let is_typing =
                || plan.inputs().any(|it| it.path().is_none()) && io::stdin().is_terminal();
            let settings =
                Settings { progress: io::stderr().is_terminal() && !is_typing(), ..settings };
            form.run(Turn { step, inputs, settings, links, trace: None }, out)
        }?;
        report.guarded_cells = step.presentation.style().guarded_cells();
        self.earlier_lines = next.map(|(_, lines)| [lines]);
        self.earlier_pairs = pairs;
        Ok(Some(report))
    }

    fn finish(self) -> Result<()> {
        self.destination.commit()
    }
}
