//! `--top` and `--chart`, for the jobs whose lines end in a number.

use tabreduce::{Plan, Result};

use crate::top::{self, Limit};

/// Adds a step that ranks the result by its last field.
pub fn rank(plan: &mut Plan, limit: Limit) {
    plan.then_rearrange(top::job()).feeds[0].option("-n", limit.to_string());
}

#[derive(clap::Args)]
pub struct Ranking {
    /// Show only the K lines with the largest last field, largest first; K may be "all"
    #[arg(long, value_name = "K")]
    top: Option<Limit>,
    #[command(flatten)]
    drawing: top::Drawing,
}

impl Ranking {
    pub fn plan(self, plan: &mut Plan) -> Result<()> {
        if let Some(limit) = self.top {
            rank(plan, limit);
        }
        self.drawing.plan(plan)
    }
}
