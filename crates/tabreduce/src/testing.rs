//! A property test for any job: its result must not depend on how it is run.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::Read;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use engine::destination::Destination;
use engine::input::{self, Input, Split};
use engine::run::{Links, ReducerMode};
use engine::{Output, Report, Scratch, Settings, partition};
use fastrand::Rng;
use hadoop::division::FileSplit;
use hadoop::input::head_for_splits;
use runner::executor::Local;
use runner::explain::key_of;
use runner::{LocalForm, Outline, Stage, Turn, Work};

use crate::{Job, Step};

const TRIALS: u64 = 16;

/// Asserts that `job`, given `options` and `files` (names and contents), prints `expected`.
///
/// It is run in many seeded ways: in one go and as separate stages, with different splits, orders
/// of values, thread counts, block sizes, combiner passes, reducer counts and tiny memory budgets.
#[track_caller]
pub fn assert_job(job: &Job, options: &[&str], files: &[(&str, &[u8])], expected: &[u8]) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut words: Vec<OsString> = options.iter().map(Into::into).collect();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::write(&path, contents).expect("a temporary file");
        words.push(path.into());
    }
    for seed in 0..TRIALS {
        let actual = try_job(job, &words, Rng::with_seed(seed));
        let actual = actual.unwrap_or_else(|error| {
            panic!("{} {options:?}, trial {seed}: {error:#}", job.definition.name)
        });
        let same = actual.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
        let [got, wanted] =
            [&actual[..], expected].map(|text| text.lines().nth(same).map(<[u8]>::as_bstr));
        assert!(
            actual == expected,
            "{} {options:?}, trial {seed}, line {}: got {got:?}, not {wanted:?}",
            job.definition.name,
            same + 1
        );
    }
}

fn try_job(job: &Job, words: &[OsString], mut random: Rng) -> Result<Vec<u8>> {
    let mut plan = job.plan_for("test", &job.command().try_get_matches_from(words)?, false)?;
    plan.is_quiet = true;
    plan.list_inputs()?;
    let is_linked = random.u8(..3) == 0;
    for step in &mut plan.steps {
        let usual = step.definition.local.take().context("a job has a local form")?;
        let trial = RefCell::new(Trial(random.fork()));
        step.definition.local = Some(Rc::new(VariedForm { usual, is_linked, trial }));
    }
    let presentation = &plan.last_step().presentation;
    let mut result = vec![];
    if presentation.has_header() {
        result = Output::header(&presentation.style())?;
    }
    plan.execute(Local::new(&plan, &mut result))?;
    Ok(result)
}

/// Takes the place of a step's `usual` form.
struct VariedForm {
    usual: Rc<dyn LocalForm>,
    /// Pairs can pass from step to step only if every step maps and reduces in one go.
    is_linked: bool,
    trial: RefCell<Trial>,
}

impl LocalForm for VariedForm {
    fn run(&self, turn: Turn, out: &mut dyn Destination) -> Result<Report> {
        let trial = &mut *self.trial.borrow_mut();
        if self.is_linked || trial.0.u8(..6) == 0 {
            let links = if self.is_linked { turn.links } else { Links::default() };
            return self
                .usual
                .run(Turn { links, settings: trial.vary(&turn.settings), ..turn }, out);
        }
        let mapped = trial.map(&turn)?;
        out.write(0, &trial.reduce(turn.step, mapped, &turn.settings)?)?;
        Ok(Report::default())
    }
}

struct Trial(Rng);

impl Trial {
    fn vary(&mut self, settings: &Settings) -> Settings {
        Settings {
            threads: self.0.usize(1..=4),
            memory: 1 << self.0.u8(10..24),
            block_size: 1 << self.0.u8(0..16),
            ..settings.clone()
        }
    }

    fn stage(&mut self, step: &Step, stage: Stage) -> Result<Vec<u8>> {
        let mut out = vec![];
        step.definition
            .job
            .run(&Stage { settings: &self.vary(stage.settings), ..stage }, &mut out)?;
        Ok(out)
    }

    fn map(&mut self, Turn { step, inputs, settings, .. }: &Turn) -> Result<Vec<u8>> {
        // Mappers and combiners are never given the options that say how a result is written.
        let settings = &Settings { style: Default::default(), ..settings.clone() };
        let mut mapped = vec![];
        for (feed, inputs) in step.feeds.iter().zip(inputs) {
            let options = &step.mapper_matches(feed)?;
            for input in *inputs {
                let head = match step.outline(feed)?.as_deref().and_then(Outline::schema) {
                    Some(it) => {
                        head_for_splits(it, &input.name, &input::head(input, it, settings)?)?
                    }
                    None => Some(vec![]),
                };
                for piece in self.split(input, head)? {
                    let work = Work::Map { combine: self.0.bool() };
                    let mut lines =
                        self.stage(step, Stage { work, options, inputs: &[piece], settings })?;
                    for _ in 0..self.0.u8(..3) {
                        lines = self.combine(step, &lines, settings)?;
                    }
                    mapped.extend(lines);
                }
            }
        }
        Ok(mapped)
    }

    /// Divides a file as Hadoop might, unless it has no `head` and must stay undivided.
    fn split(&mut self, input: &Input, head: Option<Vec<u8>>) -> Result<Vec<Input>> {
        let scratch = Scratch::new()?;
        let file = input.clone().into_file(&scratch, "copy")?;
        let len = file.size().unwrap_or(0);
        // Allows for the CRs and the BOM that a head has lost.
        let least = head.as_ref().map_or(len, |head| 2 * head.len() as u64 + 3);
        let next = |&cut: &u64| (cut < len).then(|| self.0.u64(cut + 1..=len));
        let splits = FileSplit::all_of(&file, std::iter::successors(Some(least), next).skip(1));
        if splits.len() == 1 {
            return Ok(vec![input.clone()]);
        }
        let piece = |split: &FileSplit| {
            let mut lines = vec![];
            split.records(None)?.0.read_to_end(&mut lines)?;
            let mut piece = Input::bytes(&input.name, &lines);
            let (typed_name, start, head) = (input.name.clone(), split.start, head.clone());
            piece.id.clone_from(&input.id);
            piece.split =
                (start > 0).then_some(Split { typed_name, start, head, is_undivided: false });
            Ok(piece)
        };
        splits.iter().map(piece).collect()
    }

    fn combine(&mut self, step: &Step, lines: &[u8], settings: &Settings) -> Result<Vec<u8>> {
        let combined = self.reducer(step, lines, true, settings)?;
        ensure!(combined == sort_by_key(&combined), "a combiner's lines are out of order");
        Ok(combined)
    }

    fn reduce(&mut self, step: &Step, mapped: Vec<u8>, settings: &Settings) -> Result<Vec<u8>> {
        let keyed = Settings { style: settings.style.clone().keyed(true), ..settings.clone() };
        let reducers = self.0.usize(1..=3);
        let mut parts = vec![];
        for part in 0..reducers {
            let is_ours = |line: &&[u8]| partition(key_of(line), reducers) == part;
            let lines: Vec<_> = mapped.lines_with_terminator().filter(is_ours).collect();
            parts.extend(self.reducer(step, &lines.concat(), false, &keyed)?);
        }
        let merged = sort_by_key(&parts);
        Ok(merged
            .lines_with_terminator()
            .flat_map(|line| &line[key_of(line).len() + 1..])
            .copied()
            .collect())
    }

    /// Gives a reducer its lines in a random order, or under `--grouped` sorted by key alone.
    fn reducer(
        &mut self,
        step: &Step,
        lines: &[u8],
        combiner: bool,
        settings: &Settings,
    ) -> Result<Vec<u8>> {
        let mut lines: Vec<_> = lines.lines_with_terminator().collect();
        self.0.shuffle(&mut lines);
        let mode = ReducerMode { grouped: self.0.bool(), combiner };
        let lines = if mode.grouped { sort_by_key(&lines.concat()) } else { lines.concat() };
        let inputs = &[Input::bytes("the mapper's lines", &lines)];
        let options = &step.reducer_matches()?;
        self.stage(step, Stage { work: Work::Reduce(mode), options, inputs, settings })
    }
}

/// Orders a mapper's lines as Hadoop does: by key alone.
pub fn sort_by_key(lines: &[u8]) -> Vec<u8> {
    let mut lines: Vec<_> = lines.lines_with_terminator().collect();
    lines.sort_by_key(|line| key_of(line));
    lines.concat()
}
