//! How a result looks: its format, the names of its columns, and what surrounds its lines.

mod chart;
mod header;
mod table;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use clap::ValueEnum;
use engine::destination::Destination;
use engine::{Output, OutputFormat, Style};

use crate::arguments::Argument;
use chart::Chart;
use header::Header;
use table::Table;

/// A format that `--to` can ask for.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum NamedFormat {
    Tsv,
    Csv,
    Jsonl,
    Table,
}

#[derive(Clone, Default)]
pub enum Presentation {
    /// Tab-separated fields with no header.
    #[default]
    Bare,
    Mrjob,
    /// For a step that rearranges the lines before they are presented.
    Tagged,
    Chart,
    Named(NamedFormat, Style),
}

impl Presentation {
    pub fn named(format: NamedFormat, columns: Vec<String>) -> Self {
        let lines = match format {
            NamedFormat::Tsv | NamedFormat::Table => OutputFormat::Tsv,
            NamedFormat::Csv => OutputFormat::Csv,
            NamedFormat::Jsonl => OutputFormat::JsonLines,
        };
        Self::Named(format, Style::named(lines, distinct(columns)))
    }

    /// How the reducer writes its lines.
    pub fn style(&self) -> Style {
        match self {
            Self::Bare | Self::Chart => Style::default(),
            Self::Mrjob => Style::unnamed(OutputFormat::Mrjob),
            Self::Tagged => Style::unnamed(OutputFormat::Tagged),
            Self::Named(_, style) => style.clone(),
        }
    }

    /// The options that ask a reducer in another process for the same.
    pub fn arguments(&self) -> Vec<Argument> {
        match self {
            Self::Bare | Self::Chart => vec![],
            Self::Mrjob => vec![Argument::flag("--json")],
            Self::Tagged => vec![Argument::flag("--write-tagged")],
            Self::Named(format, style) => {
                let format = format.to_possible_value();
                let format = format.map(|it| Argument::option("--to", it.get_name()));
                let names = style.names().iter();
                let names = names.map(|name| Argument::option("--column-name", name));
                format.into_iter().chain(names).collect()
            }
        }
    }

    pub fn has_header(&self) -> bool {
        matches!(self, Self::Named(format, _) if *format != NamedFormat::Jsonl)
    }

    /// Wraps a destination in whatever turns the reducer's lines into the finished result.
    pub fn around(&self, destination: Box<dyn Destination>) -> Result<Box<dyn Destination>> {
        let destination: Box<dyn Destination> = match self {
            Self::Chart => Box::new(Chart::new(destination)),
            Self::Named(NamedFormat::Table, _) => Box::new(Table::new(destination)),
            _ => destination,
        };
        if !self.has_header() {
            return Ok(destination);
        }
        Ok(Box::new(Header::new(Output::header(&self.style())?, destination)))
    }
}

/// A cell as a terminal may show it. Control characters could take the terminal over.
fn printable(cell: &[u8]) -> String {
    records::text::printable(&String::from_utf8_lossy(cell))
}

/// Adds `_2`, `_3` and so on to a name that came before. Letter case and padding do not tell names
/// apart, since they do not when the result is read again.
pub fn distinct(mut names: Vec<String>) -> Vec<String> {
    let folded = |name: &str| name.trim().to_lowercase();
    let mut taken: HashSet<_> = names.iter().map(|name| folded(name)).collect();
    let mut next_numbers = HashMap::new();
    for name in &mut names {
        let number = next_numbers.entry(folded(name)).or_insert(1);
        if *number > 1 {
            while !taken.insert(folded(&format!("{name}_{number}"))) {
                *number += 1;
            }
            *name = format!("{name}_{number}");
        }
        *number += 1;
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn clashing_names_get_a_number_that_is_free() {
        let names = ["a", "A", "a_2", "b", "a"].map(String::from).to_vec();
        assert_eq!(super::distinct(names), ["a", "A_3", "a_2", "b", "a_4"]);
    }
}
