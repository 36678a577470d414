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
use tabreduce::{
    Block, Compound, Decimal, Job, Mapper, Pairs, Result, Row, Schema, Shape, Spell, Spelled,
};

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
#[derive(Default)]
struct Source {
    /// The sub-key.
    label: Spelled,
    number: Option<usize>,
    /// The places of the figures that are this number's median.
    medians: Vec<Spelled>,
}

impl Source {
    #[inline(always)]
    fn number(&self, row: &Row) -> Result<Option<Decimal>> {
        self.number.map_or(Ok(None), |field| row.number(field))
    }

    #[inline(always)]
    fn emit(&self, key: impl Spell, number: Option<Decimal>, pairs: &mut Pairs<Summary>) {
        if let Some(number) = &number {
            self.medians.iter().for_each(|place| pairs.count(&key, (place.key(), number)));
        }
        pairs.emit_with(&key, self.label.key(), Summary::of(number));
    }
}

struct Grouping {
    schema: Schema,
    keys: usize,
    sources: Vec<Source>,
    /// The figures that keep texts one by one: each one's place, and its field or else the whole row.
    kept: Vec<(Spelled, Option<usize>)>,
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
        let mut sources = vec![(blank.clone(), Source::default())];
        for (place, (figure, name)) in figures.into_iter().enumerate() {
            let field = name.map(|name| {
                fields.iter().position(|field| *field == name).unwrap_or_else(|| {
                    fields.push(name);
                    fields.len() - 1
                })
            });
            let serves = |source: &Source| {
                !figure.is_numeric() || source.number.is_none() || source.number == field
            };
            let at = sources.iter().position(|(_, source)| serves(source)).unwrap_or_else(|| {
                sources.push((blank.clone(), Source::default()));
                sources.len() - 1
            });
            let (letters, source) = &mut sources[at];
            letters[offset + place] = figure as u8;
            if figure.is_numeric() {
                source.number = field;
            }
            let place = Spelled::new(place as u64);
            match figure {
                Figure::Median => source.medians.push(place),
                Figure::Distinct | Figure::Collect | Figure::Rows => kept.push((place, field)),
                _ => (),
            }
        }
        let label = |(letters, source)| Source { label: Spelled::new(letters), ..source };
        let sources = sources.into_iter().map(label).collect();
        Ok(Self { schema: Schema::new(format, fields)?, keys, sources, kept })
    }

    #[inline(always)]
    fn emit(&self, key: impl Spell, row: &Row, pairs: &mut Pairs<Summary>) -> Result<()> {
        match &self.sources[..] {
            [only @ Source { number: None, .. }] if self.kept.is_empty() => {
                pairs.count(&key, only.label.key())
            }
            [only] => only.emit(&key, only.number(row)?, pairs),
            several => {
                // A bad row must give nothing, so every number is read before any is emitted.
                let numbers: SmallVec<[_; 4]> =
                    several.iter().map(|source| source.number(row)).collect::<Result<_>>()?;
                several
                    .iter()
                    .zip(numbers)
                    .for_each(|(source, number)| source.emit(&key, number, pairs));
            }
        }
        for (place, field) in &self.kept {
            match field.map(|field| row.text(field)) {
                Some(text) if text.is_empty() => (),
                Some(text) => pairs.count(&key, (place.key(), text)),
                None => pairs.count(&key, (place.key(), row.line(), u64::from(row.is_json()))),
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
