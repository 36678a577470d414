//! The one review of a step's report, wherever the step has run.

use anyhow::{Result, bail, ensure};
use engine::{Report, exit};

use crate::{Outline, Step};

/// Passes the judgements that need all of a step's input. Unless there is no `program` to speak for,
/// it also says what the user should know of a step that has succeeded.
pub fn review(step: &Step, report: &Report, program: Option<&str>) -> Result<()> {
    let say = |message: Option<String>| program.zip(message).inspect(|it| exit::say(it.0, &it.1));
    say(skips(step, report));
    for (feed, input) in step.feeds.iter().zip(&report.inputs) {
        if input.sightings.values().any(|was_seen| !was_seen)
            && let Some(schema) = step.outline(feed)?.as_deref().and_then(Outline::schema)
        {
            schema.check_sightings(&input.sightings)?;
        }
        let columns = || input.numbered_columns.iter().map(|(index, _)| index + 1);
        if let Some((number, _)) = columns().zip(columns().skip(1)).find(|(a, b)| a == b) {
            bail!("field {number} has different names in different files; give the field by name");
        }
    }
    let record = step.definition.record_name;
    let which = if step.feeds.len() > 1 { " in one of the inputs" } else { "" };
    ensure!(
        report.inputs.iter().all(|input| input.skipped == 0 || input.has_good_record),
        "every {record} was bad{which}, so there is no result"
    );
    say(report.note.clone());
    say(guarded_cells(report));
    Ok(())
}

pub fn skips(step: &Step, report: &Report) -> Option<String> {
    let count @ 1.. = report.skipped() else { return None };
    let first = match &report.first_skipped {
        Some(first) => format!("the first: {first:#}"),
        None => "each task's log shows its first".into(),
    };
    Some(format!("skipped {count} bad {}{}; {first}", step.definition.record_name, plural(count)))
}

pub fn guarded_cells(report: &Report) -> Option<String> {
    let count @ 1.. = report.guarded_cells else { return None };
    let deed = format!("put an apostrophe before {count} cell{}", plural(count));
    Some(format!("{deed} that a spreadsheet would run as a formula"))
}

fn plural(count: u64) -> &'static str {
    if count == 1 { "" } else { "s" }
}
