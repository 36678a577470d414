//! Picks fields out of JSON Lines records.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::row::{Cell, Kind};
use super::schema::{Schema, position};
use crate::json::{self, Scanner, Token};
use crate::text;

/// The names of the members of the first record; numbers, for those of an array.
pub(super) fn member_names(head: &[u8]) -> Result<Vec<String>> {
    let mut lines =
        text::lines(head).map(|line| head[line].trim_ascii()).filter(|line| !line.is_empty());
    let Some(first) = lines.next() else { return Ok(vec![]) };
    let goes_on = matches!(first, [b'[' | b'{'] | [b'[', b'{'] | [b'[', b'[' | b'{', .., b',']);
    if goes_on && lines.next().is_some() {
        bail!(
            "this is one JSON document, not JSON Lines (a record on each line); jq -c '.[]' converts it"
        );
    }
    let (mut names, mut scratch) = (vec![], vec![]);
    // A broken first record is reported when its turn comes, like any other.
    _ = Scanner::new(first, 0).members(|name, _| {
        names.push(name.map_or((names.len() + 1).to_string(), |name| {
            name.text(first, &mut scratch).to_str_lossy().into_owned()
        }));
    });
    Ok(names)
}

pub(super) struct Picker<'a> {
    schema: &'a Schema,
    /// The wanted members: their names, and their places if the record is an array.
    wanted: Vec<(&'a [u8], Option<usize>)>,
    has_names: bool,
    name_scratch: Vec<u8>,
}

impl<'a> Picker<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let names = schema.fields.iter().chain(schema.others().unwrap_or_default());
        let wanted = names.map(|name| (name.as_bytes(), position(name))).collect();
        Self { schema, wanted, has_names: schema.names().next().is_some(), name_scratch: vec![] }
    }

    /// Fills `cells` from the record at `start`, and returns where its line ends.
    #[inline(always)]
    pub fn pick(
        &mut self,
        text: &[u8],
        start: usize,
        cells: &mut [Cell],
        scratch: &mut Vec<u8>,
    ) -> Result<usize> {
        let mut scanner = Scanner::new(text, start);
        if self.has_names && scanner.peek() == b'[' {
            bail!("an array has no named fields; JSON Lines has one object on each line");
        }
        if self.schema.fixed_shape && scanner.peek() == b'{' {
            bail!("expected an array of {} values, not an object", cells.len());
        }
        cells.fill(Cell::default());
        let (mut place, mut unwanted) = (0, None);
        scanner.members(
            #[inline(always)]
            |name, value| {
                let mut is_wanted = false;
                let name_text = name.as_ref().map(|name| name.text(text, &mut self.name_scratch));
                for (cell, &(wanted_name, wanted_place)) in cells.iter_mut().zip(&self.wanted) {
                    let fits = match name_text {
                        Some(name) => names_match(name, wanted_name, || {
                            cell.kind == Kind::Absent && self.wanted.iter().all(|it| it.0 != name)
                        }),
                        None => wanted_place == Some(place),
                    };
                    if fits {
                        (*cell, is_wanted) = (to_cell(text, &value, scratch), true);
                    }
                }
                if !is_wanted {
                    unwanted = Some(name.unwrap_or(value).range);
                }
                place += 1;
            },
        )?;
        let end = scanner.finish()?;
        if self.schema.fixed_shape && place != cells.len() {
            bail!("expected {} fields, found {place}", cells.len());
        }
        if let (Some(range), Some(_)) = (unwanted, &self.schema.others) {
            let member = crate::excerpt(&text[range]);
            bail!(
                "{member} is a field that the first record lacks; give that record every field, if only as null"
            );
        }
        for (seen, cell) in self.schema.seen.iter().zip(cells) {
            if !seen.load(Relaxed) && cell.kind != Kind::Absent {
                seen.store(true, Relaxed);
            }
        }
        Ok(end)
    }
}

/// A name in another letter case will do until the exact one turns up, unless it is wanted itself.
#[inline(always)]
fn names_match(name: &[u8], wanted: &[u8], any_case: impl Fn() -> bool) -> bool {
    name.len() == wanted.len()
        && (name.iter().zip(wanted).all(|(a, b)| a == b)
            || name.eq_ignore_ascii_case(wanted) && any_case())
}

#[inline(always)]
fn to_cell(text: &[u8], value: &Token, scratch: &mut Vec<u8>) -> Cell {
    let range = value.range.clone();
    match value.kind {
        json::Kind::Plain => Cell::new(Kind::Verbatim, range),
        json::Kind::Scalar => Cell::new(Kind::Scalar, range),
        json::Kind::Nested => Cell::new(Kind::Nested, range),
        json::Kind::Null => Cell::new(Kind::Null, 0..0),
        json::Kind::Escaped => {
            let start = scratch.len();
            json::unescape(&text[range], scratch);
            Cell::new(Kind::Unescaped, start..scratch.len())
        }
    }
}
