//! A run's plan, as a job's author shapes it.

use anyhow::{Result, anyhow};
use engine::exit;
use records::FileFormat;
use records::rows::ColumnNames;
use runner::arguments::Argument;
use runner::options::RunOptions;
use runner::presentation::{self, NamedFormat, Presentation};

use crate::{Feed, Job, Step};

/// The steps of a run. It starts as one step of the job, and [`Job::plan`] can change it.
pub struct Plan {
    plan: runner::Plan,
    chart: bool,
    /// The format of the result, if it is to have names.
    format: Option<NamedFormat>,
    columns: Vec<String>,
}

impl Plan {
    /// `suits_table` tells that a result which is simply printed should be a table.
    pub(crate) fn new(
        program: &'static str,
        options: RunOptions,
        suits_table: bool,
    ) -> Result<Self> {
        let table = (suits_table && options.prints_plain_result()).then_some(NamedFormat::Table);
        let format = options.writing.named_format(&options.common)?.or(table);
        let plan = runner::Plan::new(program, options, vec![]);
        Ok(Self { plan, chart: false, format, columns: vec![] })
    }

    /// The last step presents the result. Lines that are only rearranged on their way to it must
    /// keep their fields' types, unless the result is bare.
    pub(crate) fn finish(mut self) -> Result<runner::Plan> {
        let runner::Plan { options, steps, .. } = &mut self.plan;
        let presentation = match self.chart {
            true => Presentation::Chart,
            false => options.writing.presentation(self.format, &self.columns),
        };
        options.writing.refuse_unused(&presentation, options.cluster.hadoop)?;
        let is_bare = matches!(presentation, Presentation::Bare | Presentation::Chart);
        let last = steps.len() - 1;
        steps[last].presentation = presentation;
        let mut shows_types = !is_bare;
        for index in (0..last).rev() {
            shows_types &= steps[index].next_step_rearranges;
            if shows_types || matches!(steps[index].presentation, Presentation::Tagged) {
                steps[index].presentation = Presentation::Tagged;
                steps[index + 1].feeds[0].arguments.push(Argument::flag("--tagged"));
            }
        }
        Ok(self.plan)
    }

    /// Adds a step that reads the lines of the one before, and writes the result.
    pub fn then(&mut self, job: Job) -> &mut Step {
        self.name_columns(job.definition.columns.clone());
        self.push(job)
    }

    /// Adds a step that only picks or orders finished lines, and keeps the columns' names. It must
    /// pass over blank lines. If the result is not bare TSV, or if the step `needs_types`, the lines
    /// are [tagged](crate::tagged) and its mapper is given `--tagged`.
    pub fn then_rearrange(&mut self, job: Job, needs_types: bool) -> &mut Step {
        if let Some(last) = self.plan.steps.last_mut() {
            last.next_step_rearranges = true;
            last.presentation = if needs_types { Presentation::Tagged } else { Presentation::Bare };
        }
        self.push(job)
    }

    fn push(&mut self, job: Job) -> &mut Step {
        let runner::Plan { program, options, steps, .. } = &mut self.plan;
        let title = format!("{program}-{}", job.definition.name);
        let index = steps.len();
        steps.push(Step { title, reducers: options.writing.reducers, ..Step::new(job.definition) });
        &mut steps[index]
    }

    /// The names of the columns of one of the first step's feeds, from the start of its input.
    pub fn survey(&mut self, feed: usize) -> Result<ColumnNames> {
        self.plan.survey(feed)
    }

    /// Names the columns of the result, for `--to`. A name that came before gets a number.
    pub fn name_columns(&mut self, names: Vec<String>) {
        self.columns = presentation::distinct(names);
    }

    /// The names of the columns that the steps so far give.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Whether the result will show its columns' names, so that they are worth finding out.
    pub fn shows_names(&self) -> bool {
        self.format.is_some()
    }

    pub fn first(&mut self) -> &mut Step {
        &mut self.plan.steps[0]
    }

    /// Draws the result, whose lines end in a number, as bars.
    pub fn draw_chart(&mut self) -> Result<()> {
        let writing = &self.plan.options.writing;
        if writing.json || writing.to.is_some() || writing.parts.is_some() {
            return Err(exit::usage(anyhow!(
                "--chart goes with neither --json nor --parts nor --to"
            )));
        }
        if self.plan.options.common.output_format().and_then(FileFormat::rows).is_some() {
            return Err(exit::usage(anyhow!(
                "a chart is not a table, so give -o a name such as chart.txt"
            )));
        }
        self.chart = true;
        Ok(())
    }

    /// Gives each input path a feed of its own, so that each can have its own mapper options.
    pub fn separate_inputs(&mut self) -> &mut [Feed] {
        let feeds = &mut self.first().feeds;
        let alone = |feed: &Feed| {
            Vec::from_iter(
                feed.paths.iter().map(|it| Feed::new(vec![it.clone()], feed.arguments.clone())),
            )
        };
        *feeds = feeds.iter().flat_map(alone).collect();
        feeds
    }
}
