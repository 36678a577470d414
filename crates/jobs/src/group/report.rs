//! Prints a group's figures.

use std::sync::OnceLock;

use anyhow::{Context, bail, ensure};
use smallvec::SmallVec;
use tabreduce::expressions::Filter;
use tabreduce::{Gathered, Key, Line, List, Output, Reducer, Result, Span, Values, exit};

use super::answer::Answer;
use super::figure::Figure;
use super::having::Having;
use super::query::{PlannedFigure, Query};
use super::summary::{Summary, Totals};

const FOREIGN: &str = "these lines are not from group-mapper";
const INCOMPLETE: &str = "some of a group's lines are missing; is the input sorted?";

pub struct Report {
    having: Having,
    recipe: OnceLock<Recipe>,
}

/// The query, arranged once so that each group takes few steps.
struct Recipe {
    query: Query,
    /// How many slots are read before the line is started.
    early_slots: usize,
    /// The figures that are worked out from a list, in the order of their slots.
    from_lists: Vec<PlannedFigure>,
    filter: Option<Filter>,
}

/// What is known of a group before its line is started.
#[derive(Default)]
struct Group {
    totals: SmallVec<[Totals; 2]>,
    /// An answer for each of [`Recipe::from_lists`].
    from_lists: SmallVec<[Answer; 2]>,
}

impl Report {
    pub fn new(having: Having) -> Self {
        Self { having, recipe: OnceLock::new() }
    }
}

impl Recipe {
    fn new(query: Query, filter: Option<Filter>) -> Self {
        let early = || query.figures.iter().copied().filter(|planned| !planned.figure.is_list());
        let early_slots = early().map(|it| it.slot.max(it.squares) + 1).max().unwrap_or(0);
        let mut from_lists: Vec<_> = early().filter(|it| it.figure.is_from_list()).collect();
        from_lists.sort_by_key(|planned| planned.slot);
        Self { query, early_slots, from_lists, filter }
    }

    #[inline(always)]
    fn read(&self, slots: &mut Values<Summary>, group: &mut Group) -> Result<()> {
        for slot in 0..self.early_slots {
            group.totals.push(next_slot(slot, slots)?.into_totals());
            while let Some(planned) =
                self.from_lists.get(group.from_lists.len()).filter(|planned| planned.slot == slot)
            {
                let items = slots.gathered();
                group.from_lists.push(if planned.figure == Figure::Distinct {
                    Answer::Count(items.count_distinct()?)
                } else {
                    ensure!(items.len() == group.totals[slot].numbers, INCOMPLETE);
                    Answer::percentile(items, planned.percent)?
                });
            }
        }
        Ok(())
    }

    /// Any figure but a list.
    #[inline(always)]
    fn answer(&self, planned: &PlannedFigure, group: &Group) -> Result<Answer> {
        let totals = &group.totals[planned.slot];
        Ok(match planned.figure {
            Figure::Count => Answer::Count(totals.rows),
            Figure::Median | Figure::Percentile | Figure::Distinct => {
                let index = self.from_lists.iter().position(|it| it == planned);
                group.from_lists[index.context(FOREIGN)?].clone()
            }
            _ if totals.numbers == 0 => Answer::Missing,
            Figure::Min => Answer::extreme(&totals.min, totals.are_times).context(FOREIGN)?,
            Figure::Max => Answer::extreme(&totals.max, totals.are_times).context(FOREIGN)?,
            Figure::Mean => Answer::mean(totals)?,
            Figure::Stddev => Answer::stddev(totals, &group.totals[planned.squares].sum)?,
            Figure::Sum => Answer::Exact(totals.sum.clone()),
            Figure::Collect | Figure::Rows => bail!(FOREIGN),
        })
    }

    /// Whether a group passes `--having`, which sees its fields as they would be printed.
    #[inline(never)]
    fn passes(&self, filter: &Filter, key: Key, group: &Group) -> Result<bool> {
        let mut texts = Vec::with_capacity(128);
        let mut fields: SmallVec<[_; 4]> = SmallVec::new();
        for &column in filter.columns() {
            let start = texts.len();
            let mut is_input = false;
            match column.checked_sub(self.query.keys) {
                None => {
                    let field = key.fields().nth(column).context(FOREIGN)?;
                    is_input = !field.is_number();
                    field.append_text(&mut texts);
                }
                Some(figure) => self.answer(&self.query.figures[figure], group)?.print(&mut texts),
            }
            fields.push((start..texts.len(), is_input));
        }
        let texts = Span::pad(&mut texts);
        let field = |index: usize| (texts.slice(fields[index].0.clone()), fields[index].1);
        filter.keeps(&field, &self.query.notation)
    }
}

impl Reducer for Report {
    type Value = Summary;

    fn has_lists(&self) -> bool {
        true
    }

    fn read_label(&self, label: &[u8]) -> Result<()> {
        let query = Query::parse(label).context(FOREIGN)?;
        let filter = self.having.filter(&query).map_err(exit::usage)?;
        self.recipe.get_or_init(|| Recipe::new(query, filter));
        Ok(())
    }

    fn reduce(&self, key: Key, slots: &mut Values<Summary>, out: &mut Output) -> Result<()> {
        let recipe @ Recipe { query, filter, .. } = self.recipe.get().context(FOREIGN)?;
        let mut group = Group::default();
        recipe.read(slots, &mut group)?;
        if let Some(filter) = filter
            && !recipe.passes(filter, key, &group)?
        {
            return Ok(());
        }
        let mut line = out.line(query.keys, query.figures.len());
        write_key(key, query.keys, &mut line)?;
        for planned in &query.figures {
            if planned.figure.is_list() {
                next_slot(planned.slot, slots)?;
                line.list(|list| write_items(planned.figure, slots.gathered(), list))?;
            } else {
                recipe.answer(planned, &group)?.write(&mut line);
            }
        }
        line.end()
    }
}

#[inline(always)]
fn next_slot(slot: usize, slots: &mut Values<Summary>) -> Result<Summary> {
    let (sub_key, summary) = slots.next()?.context(INCOMPLETE)?;
    let number = if sub_key.is_empty() { 0 } else { sub_key.integer()? };
    ensure!(number == slot as u64, INCOMPLETE);
    Ok(summary)
}

#[inline(always)]
fn write_key(key: Key, width: usize, line: &mut Line) -> Result<()> {
    let mut rest = Some(key).filter(|key| width > 0 || !key.is_empty());
    for _ in 0..width {
        let field;
        (field, rest) = rest.context(FOREIGN)?.split_first();
        line.key(field);
    }
    ensure!(rest.is_none(), FOREIGN);
    Ok(())
}

fn write_items(figure: Figure, items: &mut Gathered, list: &mut List) -> Result<()> {
    let mut write = |item: Key| {
        if figure == Figure::Collect {
            return list.key(item);
        }
        let (record, is_json) = item.pair()?;
        if is_json.integer()? == 1 {
            list.json(record.text().trim_ascii())
        } else {
            list.key(record)
        }
    };
    items.for_each(|item, times| (0..times).try_for_each(|_| write(item)))
}
