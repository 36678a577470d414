//! Matches a schema's fields with one file's columns.

use std::collections::{HashMap, VecDeque};

use anyhow::{Result, anyhow, bail, ensure};

use super::field::{Field, fold, listing};
use super::table_file::TableFile;

/// A job that reads every column, as a join does, takes at most this many.
pub(super) const MOST_COLUMNS: usize = 50_000;

/// Lists a file's column names, as often as needed. They are not kept, as there may be millions.
pub(super) type Names<'a> = dyn Fn() -> Box<dyn Iterator<Item = String> + 'a> + 'a;

/// The columns that have one field's name.
#[derive(Clone, Copy, Default)]
struct Namesakes {
    count: usize,
    first: usize,
}

impl Namesakes {
    fn add(&mut self, index: usize) {
        self.first = if self.count == 0 { index } else { self.first };
        self.count += 1;
    }
}

/// For each field, the index of its column, or `None` if it is a partition folder. A number below
/// `width` is a position. Of names, an exact one beats one in another letter case. Without `names`,
/// the columns have only numbers.
pub(super) fn pick(
    source: &TableFile,
    names: Option<&Names>,
    width: usize,
) -> Result<Vec<Option<usize>>> {
    let fields = &source.schema.fields;
    let mut wanted = HashMap::<_, Vec<_>>::new();
    for (number, field) in fields.iter().enumerate() {
        wanted.entry(fold(&field.name)).or_default().push(number);
    }
    let mut similar = vec![Namesakes::default(); fields.len()];
    let mut exact = similar.clone();
    for (index, name) in names.into_iter().flat_map(|names| names()).enumerate() {
        for &number in wanted.get(&*fold(&name)).into_iter().flatten() {
            similar[number].add(index);
            if name == fields[number].name {
                exact[number].add(index);
            }
        }
    }
    let pick = |(number, field): (usize, &Field)| {
        let name = &field.name;
        let found = if exact[number].count > 0 { exact[number] } else { similar[number] };
        match (field.position.filter(|&index| index < width), found.count) {
            (Some(index), 1..) if found.count > 1 || found.first != index => bail!(
                "{name} is one column's name and another's number; write '\"{name}\"' for the name or +{name} for the number"
            ),
            (Some(index), _) => Ok(Some(index)),
            (None, 0) if source.folders[number].is_some() => Ok(None),
            (None, 0) => Err(no_column(field, names, width)),
            (None, 1) => Ok(Some(found.first)),
            (None, count) => {
                bail!("{count} columns are called {name:?}; pass --header and give its number")
            }
        }
    };
    fields.iter().enumerate().map(pick).collect()
}

/// The header's name for each of the picked columns.
pub(super) fn names_of(picks: &[Option<usize>], names: &Names) -> Vec<Option<String>> {
    let mut found: HashMap<_, _> = picks.iter().flatten().map(|&index| (index, None)).collect();
    for (index, name) in names().enumerate() {
        found.entry(index).and_modify(|slot| *slot = Some(name));
    }
    picks.iter().map(|pick| found[&(*pick)?].clone()).collect()
}

fn no_column(field: &Field, names: Option<&Names>, width: usize) -> anyhow::Error {
    let columns = match names {
        Some(names) => format!("the columns are {}", listing(names())),
        None if field.position.is_none() => {
            "there is no header, so name the fields with --columns".into()
        }
        None => format!("the columns are {}", listing(numbers(width))),
    };
    anyhow!("no column {:?}; {columns}{}", field.label(), field.hint())
}

fn numbers(count: usize) -> impl Iterator<Item = String> {
    (1..=count).map(|number| number.to_string())
}

/// Adds the columns that no field names, lined up with those of the other files.
pub(super) fn pick_others(
    source: &TableFile,
    names: Option<&Names>,
    width: usize,
    picks: &mut Vec<Option<usize>>,
) -> Result<()> {
    let Some(others) = &source.schema.others else { return Ok(()) };
    check_width(width)?;
    let mut is_other = vec![true; width];
    for &index in picks.iter().flatten().filter(|_| !source.schema.others_are_all) {
        is_other[index] = false;
    }
    let names = names.map_or_else(|| Box::new(numbers(width)) as _, |names| names());
    let here: Vec<_> =
        names.take(width).enumerate().filter(|(index, _)| is_other[*index]).collect();
    let others = others.get_or_init(|| here.iter().map(|(_, name)| name.clone()).collect());
    let differ = || {
        let here = listing(here.iter().map(|(_, name)| name));
        anyhow!("its other columns ({here}) are not the first file's ({})", listing(others))
    };
    ensure!(here.len() == others.len(), differ());
    let mut unused = HashMap::<_, VecDeque<_>>::new();
    for (index, name) in &here {
        unused.entry(fold(name)).or_default().push_back((*index, name));
    }
    for name in others {
        let namesakes = unused.get_mut(&*fold(name)).ok_or_else(differ)?;
        let exact = namesakes.iter().position(|(_, it)| *it == name);
        picks.push(Some(namesakes.remove(exact.unwrap_or(0)).ok_or_else(differ)?.0));
    }
    Ok(())
}

pub(super) fn check_width(width: usize) -> Result<()> {
    ensure!(
        width <= MOST_COLUMNS,
        "a job that keeps every column has a limit of {MOST_COLUMNS} columns"
    );
    Ok(())
}
