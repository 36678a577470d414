use engine::{Tally, exit, task};

pub const SKIPPED: &str = "Bad records skipped";

/// Tells the user, and Hadoop, what a stage did.
pub fn report(program: &str, role: &str, tally: &Tally) {
    task::count(&format!("{role} records read"), tally.lines_read);
    task::count(&format!("{role} records written"), tally.lines_written);
    task::count(SKIPPED, tally.skipped);
    if let Some(first) = &tally.first_skipped {
        let plural = if tally.skipped == 1 { "" } else { "s" };
        exit::say(
            program,
            &format!("skipped {} bad record{plural}; the first: {first:#}", tally.skipped),
        );
    }
}
