//! `--check`: reruns a job as a cluster might run it, and compares the answers.
//!
//! Each rerun differs from a run that is already trusted in one respect, so a changed answer has
//! one cause. That is why the combiner is left out while the rest is varied.

use anyhow::{Result, bail};
use engine::Scratch;
use engine::Settings;
use engine::destination::{Destination, Folder, Stream};
use records::excerpt;

use crate::counted;
use crate::difference::Difference;
use crate::run::{Outcome, Variant};
use crate::shuffle::ValueOrder;
use crate::splits::Division;

const DIVISIONS: [(Division, &str); 3] = [
    (Division::Into(2), "two mappers for each file"),
    (Division::AfterFirstLine, "each file's first line given to a mapper of its own"),
    (Division::Into(7), "up to seven mappers for each file"),
];

/// A job to check, which may have several steps.
pub struct Subject<'a> {
    /// Runs the job, and writes its answer into a folder as part files.
    pub run: &'a dyn Fn(Variant, &Folder) -> Result<Outcome>,
    pub given: Variant,
    pub scratch: &'a Scratch,
    pub settings: &'a Settings,
    pub has_free_value_order: bool,
    pub asks_for_one_reducer: bool,
    /// What is already known to fail on a cluster.
    pub objections: Vec<String>,
    /// The names of two options, for the advice.
    pub files_option: &'static str,
    pub reducers_option: &'static str,
}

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

    fn advice(self, subject: &Subject) -> String {
        let Subject { files_option, reducers_option, .. } = subject;
        match self {
            Self::Chance => {
                "Hadoop reruns tasks, so seed any randomness and leave out the time.".into()
            }
            Self::Folder => {
                format!("Name every script and data file in {files_option}, and use its base name.")
            }
            Self::Splits => {
                "A mapper may start at any line of a file, and may get no line at all.".into()
            }
            Self::ValueOrder => {
                "Hadoop sorts only keys; put what must be sorted in the key.".into()
            }
            Self::Reducers => format!(
                "Each sees only some keys; for a result over all of them, pass {reducers_option} 1."
            ),
            Self::Combiner => {
                "Hadoop runs it any number of times, on any share of a key's values.".into()
            }
        }
    }
}

/// `given` holds the answer of the job as it was given, and `outcome` is that run's.
pub fn run(subject: &Subject, given: &Folder, outcome: &Outcome) -> Result<()> {
    let mut check =
        Check { subject, outcome, tried: vec![], faults: vec![], notes: vec![], runs: 1 };
    let variant = Variant { shows_stderr: false, ..subject.given };
    check.vary(Cause::Chance, given, [(variant, "nothing changed".into())])?;
    if check.faults.is_empty() {
        check.vary_everything(variant, given)?;
    }
    let objections =
        subject.objections.iter().map(|it| format!("a cluster would fail this job\n{it}"));
    let faults: Vec<_> =
        objections.chain(check.faults.into_iter().map(|(_, fault)| fault)).collect();
    if !faults.is_empty() {
        bail!(faults.join("\n\n"));
    }
    let mut verdict =
        format!("The answer was the same in {} runs. It did not depend on:\n", check.runs);
    verdict.extend(check.tried.iter().map(|cause| format!("  {}\n", cause.name())));
    verdict.extend(check.notes.iter().map(|note| format!("Note: {note}\n")));
    Stream::stdout()?.write(0, verdict.as_bytes())
}

struct Check<'a> {
    subject: &'a Subject<'a>,
    /// That of the job as it was given.
    outcome: &'a Outcome,
    tried: Vec<Cause>,
    faults: Vec<(Cause, String)>,
    notes: Vec<&'static str>,
    runs: usize,
}

impl Check<'_> {
    fn vary_everything(&mut self, variant: Variant, given: &Folder) -> Result<()> {
        let shipped = Variant { has_only_shipped_files: true, ..variant };
        self.vary(Cause::Folder, given, [(shipped, "only the shipped files at hand".into())])?;
        if variant.combiner_passes == 0 {
            return self.vary_all_but_the_combiner(variant, given);
        }
        if let Some(disorder) = &self.outcome.disorder {
            self.blame(Cause::Combiner, "1 pass", disorder);
        }
        let bare = Variant { combiner_passes: 0, ..variant };
        // If the job cannot do without its combiner, no run can tell the other causes from that.
        let Some(answer) = self.rerun(Cause::Combiner, given, bare, "0 passes")? else {
            return Ok(());
        };
        self.vary_all_but_the_combiner(bare, &answer)?;
        // An average of averages is wrong only if a key's values are shared out unevenly.
        let divisions = if self.is_blamed(Cause::Splits) { &[][..] } else { &DIVISIONS };
        let shared = divisions.iter().flat_map(|&(division, how)| {
            [(1, "1 pass"), (2, "2 passes")].map(|(combiner_passes, passes)| {
                (Variant { division, combiner_passes, ..variant }, format!("{passes} and {how}"))
            })
        });
        let twice = (Variant { combiner_passes: 2, ..variant }, "2 passes".into());
        self.vary(Cause::Combiner, &answer, [twice].into_iter().chain(shared))
    }

    fn vary_all_but_the_combiner(&mut self, variant: Variant, trusted: &Folder) -> Result<()> {
        let divided =
            DIVISIONS.map(|(division, how)| (Variant { division, ..variant }, how.into()));
        self.vary(Cause::Splits, trusted, divided)?;
        if variant.reducers == 0 {
            return Ok(());
        }
        if self.subject.has_free_value_order {
            let orders = [
                (ValueOrder::Printed, "values as the mapper printed them"),
                (ValueOrder::Reversed, "values last to first"),
                (ValueOrder::Scrambled, "values scrambled"),
            ];
            let orders =
                orders.map(|(value_order, how)| (Variant { value_order, ..variant }, how.into()));
            self.vary(Cause::ValueOrder, trusted, orders)?;
        }
        let counts = [1, 2, 3, 7].into_iter().filter(|&count| count != variant.reducers);
        let counts =
            counts.map(|reducers| (Variant { reducers, ..variant }, counted(reducers, "reducer")));
        self.vary(Cause::Reducers, trusted, counts)
    }

    /// Tries variants until one shows that `cause` matters.
    fn vary(
        &mut self,
        cause: Cause,
        trusted: &Folder,
        variants: impl IntoIterator<Item = (Variant, String)>,
    ) -> Result<()> {
        self.tried.push(cause);
        for (variant, how) in variants {
            if !self.is_blamed(cause) {
                self.rerun(cause, trusted, variant, &how)?;
            }
        }
        Ok(())
    }

    /// Blames `cause` unless the variant gives the trusted answer. Returns its answer, if it has one.
    fn rerun(
        &mut self,
        cause: Cause,
        trusted: &Folder,
        variant: Variant,
        how: &str,
    ) -> Result<Option<Folder>> {
        self.runs += 1;
        let answer = self.subject.scratch.output()?;
        let outcome = match (self.subject.run)(variant, &answer) {
            Ok(outcome) => outcome,
            Err(error) => {
                self.blame(cause, how, &format!("{error:#}"));
                return Ok(None);
            }
        };
        let budget = self.subject.settings.table_budget();
        if let Some(mut difference) = Difference::between(trusted, &answer, budget)? {
            let lost_key = self.forgotten_key(&difference, variant, &outcome);
            if cause != Cause::Chance && difference.is_rounding() {
                self.note(
                    "some numbers differed in their last digits, by floating-point rounding.",
                );
            } else if let Some(key) = lost_key.filter(|_| cause == Cause::Reducers) {
                let fault = format!(
                    "the reducer loses its last key, such as {key}\nWith {how}, {}\n\
                     A reducer that prints when the key changes must also print after its loop.",
                    difference.describe()
                );
                self.faults.push((cause, fault));
            } else {
                self.blame(cause, how, &difference.describe());
            }
        }
        if let Some(disorder) = outcome.disorder.filter(|_| cause == Cause::Combiner) {
            self.blame(cause, how, &disorder);
        }
        Ok(Some(answer))
    }

    /// A key that is missing from the answer of the run with more reducers, where it came last.
    fn forgotten_key(
        &self,
        difference: &Difference,
        variant: Variant,
        outcome: &Outcome,
    ) -> Option<String> {
        let (keys, missing, instead) = match variant.reducers > self.subject.given.reducers {
            true => (&outcome.last_keys, &difference.lost, &difference.gained),
            false => (&self.outcome.last_keys, &difference.gained, &difference.lost),
        };
        let is_forgotten = |key: &&Vec<u8>| missing.mentions(key) && !instead.mentions(key);
        let forgotten: Vec<_> =
            keys.iter().filter(|key| !key.is_empty()).filter(is_forgotten).collect();
        // A total may happen to look like one key, but then other lines have taken its place.
        let is_certain = instead.is_empty() || forgotten.len() > 1;
        forgotten.into_iter().min().filter(|_| is_certain).map(|key| excerpt(key))
    }

    fn note(&mut self, note: &'static str) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn is_blamed(&self, cause: Cause) -> bool {
        self.faults.iter().any(|(blamed, _)| *blamed == cause)
    }

    fn blame(&mut self, cause: Cause, how: &str, what: &str) {
        if cause == Cause::Reducers && self.subject.asks_for_one_reducer {
            self.tried.retain(|&tried| tried != cause);
            self.note("the job needs the single reducer that it asks for.");
        } else if !self.is_blamed(cause) {
            let advice = cause.advice(self.subject);
            let fault =
                format!("the job depends on {}\nWith {how}, {what}\n{advice}", cause.name());
            self.faults.push((cause, fault));
        }
    }
}
