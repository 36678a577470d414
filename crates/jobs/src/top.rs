//! Ranks lines or rows by a number.
//!
//! The lines of one ranking share a key, so one reducer sees them all. The number and the line are
//! the sub-key, so that the shuffle puts them in order. The key is a [`Label`], followed by the
//! fields of `--per`.

mod label;
mod lines;
mod ranks;
mod rows;
mod shortlist;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use tabreduce::decimal::Point;
use tabreduce::expressions::{Clauses, Projection};
use tabreduce::rows::{ColumnNames, Format, FormatOptions, split_fields};
use tabreduce::{Block, ExplainedPair, Job, Mapper, Pairs, Plan, Result, Shape};

pub(crate) use label::Limit;
use label::{Label, NO_NUMBER};
use lines::LineMapper;
use ranks::Ranks;
use rows::RowMapper;

pub fn job() -> Job {
    Job::new("top", Candidates::new, |count: Count| Ok(Ranks::new(count.limit)))
        .about("Rank lines or rows by a numeric field, largest first")
        .examples(
            r"printf 'name,score\na,9\nb,100\n' | tabreduce top -n 1 --by score",
            r"printf 'a\t9\nb\t100\n' | top-mapper -n 1 | sort | top-reducer",
        )
        .explain(explain)
        .planned_options(&["column", "folder", "tagged"])
        .plan(RunOptions::plan)
}

/// Shows the ranking that a line is in, its number, and its fields.
fn explain(pair: &mut ExplainedPair) {
    let label = Label::parse(pair.key[0].as_bytes());
    let (Some(label), [number, line]) = (label, &pair.sub_key[..]) else { return };
    // The largest number must sort first, so it is sent with its sign turned.
    let number = match number.strip_prefix('-') {
        _ if number == NO_NUMBER => "no number".into(),
        _ if label.is_bottom || number == "0" => number.clone(),
        Some(positive) => positive.into(),
        None => format!("-{number}"),
    };
    let untagged = |field: &str| field.chars().skip(label.is_tagged.into()).collect();
    pair.items = vec![line.split('\t').map(untagged).collect()];
    pair.key[0] = if label.is_bottom { "bottom" } else { "top" }.into();
    pair.sub_key = vec![number];
    pair.value.clear();
}

#[derive(clap::Args)]
struct Count {
    /// How many lines to show, or "all" [default: 10]
    #[arg(short = 'n', value_name = "K")]
    limit: Option<Limit>,
}

/// What to rank, and by what.
#[derive(clap::Args)]
struct Choice {
    #[command(flatten)]
    count: Count,
    /// Show the K lines with the smallest numbers instead, smallest first; K may be "all"
    #[arg(long, value_name = "K", conflicts_with = "limit")]
    bottom: Option<Limit>,
    /// The field to rank by, by name or by number from 1 [default: the last]
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    /// Rank separately within each group of these fields
    #[arg(long, value_name = "FIELDS")]
    per: Vec<String>,
    #[command(flatten)]
    clauses: Clauses,
    #[command(flatten)]
    format: FormatOptions,
}

impl Choice {
    /// The indexes of `--by` and of `--per`, if nothing asks for more than tab-separated lines.
    fn line_fields(&self) -> Option<(Option<usize>, Vec<usize>)> {
        let index = |field: &String| field.parse::<NonZeroUsize>().ok().map(|it| it.get() - 1);
        let plain =
            FormatOptions { decimal_comma: self.format.decimal_comma, ..FormatOptions::default() };
        let by = self.by.as_ref().map_or(Some(None), |field| index(field).map(Some))?;
        let per = split_fields(&self.per).iter().map(index).collect::<Option<_>>()?;
        (self.clauses.0.is_empty() && self.format == plain).then_some((by, per))
    }
}

#[derive(clap::Args)]
struct MapperOptions {
    #[command(flatten)]
    choice: Choice,
    /// Each column, in the order to print them [default: as in the first file]
    #[arg(long = "column", id = "column", value_name = "NAME")]
    columns: Vec<String>,
    /// Each partition folder to print after those
    #[arg(long = "folder", id = "folder", value_name = "NAME", hide = true)]
    folders: Vec<String>,
    /// The lines are tagged ones, from the step before
    #[arg(long, hide = true)]
    tagged: bool,
}

enum Candidates {
    Lines(LineMapper),
    Rows(Box<RowMapper>),
}

impl Candidates {
    fn new(MapperOptions { choice, columns, folders, tagged }: MapperOptions) -> Result<Self> {
        let line_fields = choice.line_fields();
        let Choice { count, bottom, by, per, clauses, format } = choice;
        let label = Label {
            limit: bottom.or(count.limit),
            is_bottom: bottom.is_some(),
            is_tagged: tagged || line_fields.is_none(),
        };
        let point = if format.decimal_comma { Point::Comma } else { Point::Dot };
        Ok(match line_fields {
            Some((by, per)) => Self::Lines(LineMapper { label, by, per, point }),
            None => Self::Rows(
                RowMapper::new(label, by, &split_fields(&per), &clauses, format, columns, folders)?
                    .into(),
            ),
        })
    }
}

impl Mapper for Candidates {
    type Value = u64;

    fn needs_file_names(&self) -> bool {
        false
    }

    fn shape(&self) -> Shape<'_> {
        match self {
            Self::Lines(_) => Shape::Lines,
            Self::Rows(mapper) => Shape::Rows(&mapper.schema),
        }
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<u64>) -> Result<()> {
        match self {
            Self::Lines(mapper) => mapper.map(block, pairs),
            Self::Rows(mapper) => mapper.map(block, pairs),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Drawing {
    /// Draw each line's last field as a bar
    #[arg(long)]
    chart: bool,
}

impl Drawing {
    pub fn plan(self, plan: &mut Plan) -> Result<()> {
        if self.chart { plan.draw_chart() } else { Ok(()) }
    }
}

#[derive(clap::Args)]
struct RunOptions {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    drawing: Drawing,
}

impl RunOptions {
    fn plan(self, plan: &mut Plan) -> Result<()> {
        let Self { choice, drawing } = self;
        let shows_names = plan.shows_names();
        let feed = &mut plan.first().feeds[0];
        // A mapper with no limit must pass on every line, so it is always given one.
        if choice.count.limit.or(choice.bottom).is_none() {
            feed.option("-n", Limit::USUAL.to_string());
        }
        if choice.line_fields().is_some() {
            // Only rows have columns that can be named.
            match format_by_name(plan)?.or(shows_names.then_some(Format::Tsv)) {
                Some(format) => plan.first().feeds[0].option("--format", format.name()),
                None => return drawing.plan(plan),
            }
        }
        // Every task on a cluster must print the same columns, whichever file it reads.
        let ColumnNames { others: mut names, folders, .. } = plan.survey(0)?;
        let feed = &mut plan.first().feeds[0];
        names.iter().for_each(|name| feed.option("--column", name));
        // A chart draws the last field, which must stay the number.
        for folder in folders.into_iter().filter(|_| !drawing.chart) {
            if !rows::is_among(&names, &folder) {
                feed.option("--folder", &folder);
                names.push(folder);
            }
        }
        for name in Projection::new(&choice.clauses)?.added() {
            names.extend((!names.contains(&name)).then_some(name));
        }
        plan.name_columns(names);
        drawing.plan(plan)
    }
}

/// The format of inputs whose names all say that they are not lines of TSV.
fn format_by_name(plan: &mut Plan) -> Result<Option<Format>> {
    let feed = &mut plan.first().feeds[0];
    let of_path = |path: &PathBuf| lines::other_format(&path.to_string_lossy());
    let first = feed.paths.first().and_then(of_path);
    let format = first.filter(|_| feed.paths.iter().all(|path| of_path(path) == first));
    if format != Some(Format::Jsonl) {
        return Ok(format);
    }
    // A result of `--json` has tabs, and is often given such a name.
    feed.option("--format", Format::Jsonl.name());
    let is_tab_separated = plan.survey(0)?.is_tab_separated;
    plan.first().feeds[0].remove("--format");
    Ok(format.filter(|_| !is_tab_separated))
}
