//! `--check`: reruns a job as a cluster might run it, and compares the answers.
//!
//! Each rerun differs from a run that is already trusted in one respect, so a changed answer has
//! one cause. That is why the combiner is left out while the rest is varied.

use anyhow::{Result, bail};
use engine::destination::{Destination, Folder, Stream};
use engine::shuffle::Store;
use engine::{Key, Pairs};
use records::{Span, excerpt, text};

use super::job::Reducer;
use super::lines::for_each_block;
use super::run::{Outcome, Plan, Runner};
use super::shuffle::ValueOrder;
use super::splits::Division;
use super::{counted, parts};

/// Of the lines that an answer lost, and again of those it gained.
const MOST_LINES_SHOWN: usize = 4;

const DIVISIONS: [(Division, &str); 3] = [
    (Division::Into(2), "two mappers for each file"),
    (Division::AfterFirstLine, "each file's first line given to a mapper of its own"),
    (Division::Into(7), "up to seven mappers for each file"),
];

/// Something that the answer must not depend on.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Chance,
    Folder,
    Splits,
    ValueOrder,
    Reducers,
    Combiner,
}

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Self::Chance => "chance",
            Self::Folder => "what is not shipped",
            Self::Splits => "how the input is split",
            Self::ValueOrder => "the order of a key's values",
            Self::Reducers => "the number of reducers",
            Self::Combiner => "how often the combiner runs",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Chance => "Hadoop reruns tasks, so seed any randomness and leave out the time.",
            Self::Folder => "Name every script and data file in -files, and use its base name.",
            Self::Splits => "A mapper may start at any line of a file, and may get no line at all.",
            Self::ValueOrder => "Hadoop sorts only keys; put what must be sorted in the key.",
            Self::Reducers => "Each sees only some keys; a result over all of them needs just one.",
            Self::Combiner => "Hadoop runs it any number of times, on any share of a key's values.",
        }
    }
}

/// `given` holds the answer of the job as it was given, and `outcome` is that run's.
pub fn run(runner: &Runner, given: &Folder, outcome: &Outcome) -> Result<()> {
    let mut check = Check { runner, tried: vec![], faults: vec![], runs: 1 };
    let plan = Plan { shows_stderr: false, ..Plan::as_given(runner.job) };
    check.vary(Cause::Chance, given, [(plan, "nothing changed".into())])?;
    if check.faults.is_empty() {
        check.vary_everything(plan, given, outcome)?;
    }
    if !check.faults.is_empty() {
        bail!(Vec::from_iter(check.faults.into_iter().map(|(_, fault)| fault)).join("\n\n"));
    }
    let causes = check.tried.iter().map(|cause| format!("  {}\n", cause.name()));
    let verdict = format!("The answer was the same in {} runs. It did not depend on:", check.runs);
    Stream::stdout()?.write(0, format!("{verdict}\n{}", String::from_iter(causes)).as_bytes())
}

struct Check<'a> {
    runner: &'a Runner<'a>,
    tried: Vec<Cause>,
    faults: Vec<(Cause, String)>,
    runs: usize,
}

impl Check<'_> {
    fn vary_everything(&mut self, plan: Plan, given: &Folder, outcome: &Outcome) -> Result<()> {
        let shipped = Plan { has_only_shipped_files: true, ..plan };
        self.vary(Cause::Folder, given, [(shipped, "only the shipped files at hand".into())])?;
        if plan.combiner_passes == 0 {
            return self.vary_all_but_the_combiner(plan, given);
        }
        if let Some(disorder) = &outcome.disorder {
            self.blame(Cause::Combiner, "1 pass", disorder);
        }
        let bare = Plan { combiner_passes: 0, ..plan };
        // If the job cannot do without its combiner, no run can tell the other causes from that.
        let Some(answer) = self.rerun(Cause::Combiner, given, bare, "0 passes")? else {
            return Ok(());
        };
        self.vary_all_but_the_combiner(bare, &answer)?;
        // An average of averages is wrong only if a key's values are shared out unevenly.
        let divisions = if self.is_blamed(Cause::Splits) { &[][..] } else { &DIVISIONS };
        let shared = divisions.iter().flat_map(|&(division, how)| {
            [(1, "1 pass"), (2, "2 passes")].map(|(combiner_passes, passes)| {
                (Plan { division, combiner_passes, ..plan }, format!("{passes} and {how}"))
            })
        });
        let twice = (Plan { combiner_passes: 2, ..plan }, "2 passes".into());
        self.vary(Cause::Combiner, &answer, [twice].into_iter().chain(shared))
    }

    fn vary_all_but_the_combiner(&mut self, plan: Plan, trusted: &Folder) -> Result<()> {
        let divided = DIVISIONS.map(|(division, how)| (Plan { division, ..plan }, how.into()));
        self.vary(Cause::Splits, trusted, divided)?;
        if plan.reducers == 0 {
            return Ok(());
        }
        // The aggregate reducer is ours, and relies on sorted values.
        if !matches!(self.runner.job.reducer, Reducer::Aggregate) {
            let orders = [
                (ValueOrder::Printed, "values as the mapper printed them"),
                (ValueOrder::Reversed, "values last to first"),
                (ValueOrder::Scrambled, "values scrambled"),
            ];
            let orders =
                orders.map(|(value_order, how)| (Plan { value_order, ..plan }, how.into()));
            self.vary(Cause::ValueOrder, trusted, orders)?;
        }
        let counts = [1, 2, 3, 7].into_iter().filter(|&count| count != plan.reducers);
        let counts =
            counts.map(|reducers| (Plan { reducers, ..plan }, counted(reducers, "reducer")));
        self.vary(Cause::Reducers, trusted, counts)
    }

    /// Tries plans until one shows that `cause` matters.
    fn vary(
        &mut self,
        cause: Cause,
        trusted: &Folder,
        plans: impl IntoIterator<Item = (Plan, String)>,
    ) -> Result<()> {
        self.tried.push(cause);
        for (plan, how) in plans {
            if !self.is_blamed(cause) {
                self.rerun(cause, trusted, plan, &how)?;
            }
        }
        Ok(())
    }

    /// Blames `cause` unless the plan gives the trusted answer. Returns its answer, if it has one.
    fn rerun(
        &mut self,
        cause: Cause,
        trusted: &Folder,
        plan: Plan,
        how: &str,
    ) -> Result<Option<Folder>> {
        self.runs += 1;
        let answer = self.runner.scratch.output()?;
        let outcome = match self.runner.run(plan, &answer, None) {
            Ok(outcome) => outcome,
            Err(error) => {
                self.blame(cause, how, &format!("{error:#}"));
                return Ok(None);
            }
        };
        let budget = self.runner.settings.table_budget();
        let disorder = outcome.disorder.filter(|_| cause == Cause::Combiner);
        if let Some(fault) = difference(trusted, &answer, budget)?.or(disorder) {
            self.blame(cause, how, &fault);
        }
        Ok(Some(answer))
    }

    fn is_blamed(&self, cause: Cause) -> bool {
        self.faults.iter().any(|(blamed, _)| *blamed == cause)
    }

    fn blame(&mut self, cause: Cause, how: &str, what: &str) {
        if !self.is_blamed(cause) {
            let (name, advice) = (cause.name(), cause.advice());
            self.faults
                .push((cause, format!("the job depends on {name}\nWith {how}, {what}\n{advice}")));
        }
    }
}

/// Describes how two answers differ as sorted lines, if they do.
fn difference(before: &Folder, after: &Folder, budget: usize) -> Result<Option<String>> {
    // Each line counts its appearances on the two sides.
    let mut store = Store::<(u64, u64)>::new(budget);
    let mut pairs = Pairs::new(&mut store);
    for (answer, side) in [(before, (1, 0)), (after, (0, 1))] {
        parts::read_all(answer, |_, part| {
            for_each_block(part, |block| {
                for line in text::lines(block) {
                    pairs.emit(Key::verbatim(Span::within(block, line)), side);
                }
                pairs.flush()
            })
        })?;
    }
    let (mut lost, mut gained, mut shown) = (0, 0, vec![]);
    store.finish()?.for_each(&mut |line, sides| {
        let (before, after) = sides.total()?;
        let (sign, total) = if before > after { ('-', &mut lost) } else { ('+', &mut gained) };
        let times = before.abs_diff(after) as usize;
        let room = MOST_LINES_SHOWN.saturating_sub(*total);
        let describe = || format!("\n  {sign} {}", excerpt(&line.bytes()));
        shown.extend(std::iter::repeat_with(describe).take(times.min(room)));
        *total += times;
        Ok(())
    })?;
    let (lost, shown) = (counted(lost, "line"), shown.concat());
    Ok((!shown.is_empty()).then(|| format!("the answer lost {lost} and gained {gained}:{shown}")))
}
