//! `--top`, `--bottom` and `--chart`, for the jobs whose lines end in a number.

use tabreduce::{Plan, Result};

use crate::top::{self, Limit};

/// Adds a step that ranks the result by its last field, largest first.
pub fn rank(plan: &mut Plan, limit: Limit) {
    plan.then_rearrange(top::job(), false).feeds[0].option("-n", limit.to_string());
}

#[derive(clap::Args)]
pub struct Ranking {
    /// Show only the K lines with the largest last field, largest first; K may be "all"
    #[arg(long, value_name = "K")]
    top: Option<Limit>,
    /// The same for the smallest, smallest first
    #[arg(long, value_name = "K", conflicts_with = "top")]
    bottom: Option<Limit>,
    #[command(flatten)]
    drawing: top::Drawing,
}

impl Ranking {
    pub fn is_asked(&self) -> bool {
        self.top.or(self.bottom).is_some()
    }

    pub fn plan(self, plan: &mut Plan) -> Result<()> {
        self.plan_per(plan, &[])
    }

    /// Ranks separately within each group of some of the result's columns, given by their indexes.
    pub fn plan_per(self, plan: &mut Plan, per: &[usize]) -> Result<()> {
        if let Some(limit) = self.top.or(self.bottom) {
            // Groups whose keys are numbers must stay in numeric order.
            let step = plan.then_rearrange(top::job(), !per.is_empty());
            let flag = if self.top.is_some() { "-n" } else { "--bottom" };
            step.feeds[0].option(flag, limit.to_string());
            for column in per {
                step.feeds[0].option("--per", (column + 1).to_string());
            }
        }
        self.drawing.plan(plan)
    }
}
