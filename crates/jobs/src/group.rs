//! Figures for each group of rows.
//!
//! Each row gives a [`Summary`] for each numeric field. Its sub-key has a capital for each figure
//! that it serves and a dot for any other, so the lines tell a bare reducer what to print. Values
//! that must be kept one by one follow, under the sub-key (figure's number, value).

mod figure;
mod report;
mod summary;

use anyhow::ensure;
use smallvec::SmallVec;
use tabreduce::rows::FormatOptions;
use tabreduce::{Block, Compound, Job, Mapper, Pairs, Result, Row, Schema, Shape, Spell, Spelled};

use crate::ranking::Ranking;
use figure::{Figure, Figures};
use summary::Summary;

/// In a summary's sub-key: a figure that another summary serves.
const ELSEWHERE: u8 = b'.';
/// Starts a summary's sub-key if there is no key at all, as opposed to an empty one.
const NO_KEY: u8 = b'*';

pub fn job() -> Job {
    Job::new("group", Grouping::new, |()| Ok(report::Report))
        .about("Count, sum or collect the rows of each group, from CSV, TSV, JSON Lines or logs")
        .examples(
            r"printf 'city,temp\nOslo,1\nOslo,2\n' | tabreduce group --by city --count --mean temp",
            r"printf 'city,temp\nOslo,1\nOslo,2\n' | group-mapper --by city --sum temp | sort | group-reducer",
        )
        .plan(Ranking::plan)
}

#[derive(clap::Args)]
struct Options {
    /// The fields to group by, by name or by number from 1 [default: none, so one group]
    #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
    by: Vec<String>,
    #[command(flatten)]
    figures: Figures,
    #[command(flatten)]
    format: FormatOptions,
}

/// One summary that each row gives.
struct Source {
    /// The sub-key.
    label: Spelled,
    number: Option<usize>,
}

struct Grouping {
    schema: Schema,
    keys: usize,

    sources: Vec<Source>,
    /// The figures that keep values one by one: each one's number, kind and field.
    kept: Vec<(Spelled, Figure, usize)>,
}

impl Grouping {
    fn new(Options { by, figures: Figures(figures), format }: Options) -> Result<Self> {
        ensure!(
            !by.is_empty() || !figures.is_empty(),
            "name the fields to group --by, or a figure such as --count"
        );
        let (keys, offset) = (by.len(), usize::from(by.is_empty()));
        let blank = [vec![NO_KEY; offset], vec![ELSEWHERE; figures.len()]].concat();
        let (mut fields, mut kept) = (by, vec![]);
        let mut sources = vec![(blank.clone(), None)];
        for (place, (figure, name)) in figures.into_iter().enumerate() {
            let field = name.map_or(0, |name| {
                fields.iter().position(|field| *field == name).unwrap_or_else(|| {
                    fields.push(name);
                    fields.len() - 1
                })
            });
            let serves = |(_, number): &(_, Option<usize>)| {
                !figure.is_numeric() || number.is_none_or(|it| it == field)
            };
            let source = sources.iter().position(serves).unwrap_or_else(|| {
                sources.push((blank.clone(), None));
                sources.len() - 1
            });
            let (label, number) = &mut sources[source];
            label[offset + place] = figure as u8;
            if figure.is_numeric() {
                *number = Some(field);
            }
            if figure.keeps_values() {
                kept.push((Spelled::new(place as u64), figure, field));
            }
        }
        let sources = sources
            .iter()
            .map(|&(ref label, number)| Source { label: Spelled::new(label), number })
            .collect();
        Ok(Self { schema: Schema::new(format, fields)?, keys, sources, kept })
    }

    #[inline(always)]
    fn emit(&self, key: impl Spell, row: &Row, pairs: &mut Pairs<Summary>) -> Result<()> {
        let summary = |source: &Source| {
            source.number.map_or(Ok(None), |field| row.number(field)).map(Summary::of)
        };

        if let ([only @ Source { number: None, .. }], []) = (&self.sources[..], &self.kept[..]) {
            pairs.count(&key, only.label.key());
        } else if let [only] = &self.sources[..] {
            pairs.emit_with(&key, only.label.key(), summary(only)?);
        } else {
            // A bad row must give nothing, so every number is read before any is emitted.
            let summaries =
                self.sources.iter().map(summary).collect::<Result<SmallVec<[_; 4]>>>()?;
            for (source, summary) in self.sources.iter().zip(summaries) {
                pairs.emit_with(&key, source.label.key(), summary);
            }
        }
        if self.kept.is_empty() { Ok(()) } else { self.keep_values(&key, row, pairs) }
    }

    #[inline(never)]
    fn keep_values(&self, key: impl Spell, row: &Row, pairs: &mut Pairs<Summary>) -> Result<()> {
        for (place, figure, field) in &self.kept {
            let place = place.key();
            match figure {
                Figure::Rows => pairs.count(&key, (place, row.line(), u64::from(row.is_json()))),
                Figure::Median => {
                    if let Some(number) = row.number(*field)? {
                        pairs.count(&key, (place, number));
                    }
                }
                _ if row.text(*field).is_empty() => (),
                _ => pairs.count(&key, (place, row.text(*field))),
            }
        }
        Ok(())
    }
}

impl Mapper for Grouping {
    type Value = Summary;

    fn shape(&self) -> Shape<'_> {
        Shape::Rows(&self.schema)
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<Summary>) -> Result<()> {
        block.rows(
            #[inline(always)]
            |row| match self.keys {
                1 => self.emit(row.text(0), row, pairs),
                keys => self.emit(Compound((0..keys).map(|field| row.text(field))), row, pairs),
            },
        )
    }
}
