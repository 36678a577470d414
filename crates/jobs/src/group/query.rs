//! Which slot serves each figure, and how that is told to the reducer.

use std::fmt;

use tabreduce::decimal::Notation;

use super::figure::{Figure, Percent, Request};

/// What a slot sums. `F` names a field.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand<F> {
    Numbers(F),
    /// A standard deviation is worked out from the sum of the numbers and that of their squares.
    Squares(F),
}

/// What each row adds to a slot's list.
#[derive(Clone, Copy, PartialEq)]
pub enum Items<F> {
    /// The number that the slot sums.
    Numbers,
    /// The text of this field, unless it is empty.
    Texts(F),
    Records,
}

/// A summary of at most one numeric field, and at most one list.
#[derive(Default)]
pub struct Slot<'a> {
    pub operand: Option<Operand<&'a str>>,
    pub items: Option<Items<&'a str>>,
}

impl Slot<'_> {
    /// Takes on what a figure `needs`, unless the slot is given to something else.
    fn serve(&mut self, needs: &Self) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        let is_free = agree(self.operand, needs.operand) && agree(self.items, needs.items);
        if is_free {
            self.operand = self.operand.or(needs.operand);
            self.items = self.items.or(needs.items);
        }
        is_free
    }
}

/// A figure, and where the reducer finds what it is made from.
#[derive(Clone, Copy, PartialEq)]
pub struct PlannedFigure {
    pub figure: Figure,
    pub slot: usize,
    /// The slot of the squares for a standard deviation, and otherwise the same as `slot`.
    pub squares: usize,
    pub percent: Percent,
}

/// What a reducer must know to print a group. It is written as, for example, `1,N0,P0:95,V0:1`,
/// and then any unusual notation after a semicolon.
pub struct Query {
    /// How many fields the key has.
    pub keys: usize,
    /// The figures in the order asked.
    pub figures: Vec<PlannedFigure>,
    /// How the input writes numbers, which `--having` may meet in the key.
    pub notation: Notation,
}

impl Query {
    /// Shares out the figures among as few slots as will do.
    ///
    /// The lists that are printed may not fit in memory, so each has a slot of its own. Those come
    /// last, where a reducer meets them once it has all the other figures and is writing the line.
    pub fn new(keys: usize, requests: &[Request]) -> (Self, Vec<Slot<'_>>) {
        let mut slots: Vec<Slot> = vec![];
        let mut requests: Vec<_> = requests.iter().enumerate().collect();
        requests.sort_by_key(|(_, request)| request.figure.is_list());
        let mut figures = vec![];
        for (place, &Request { figure, ref field, percent }) in requests {
            let mut assign = |needs| {
                let shared = slots.iter_mut().position(|it| !figure.is_list() && it.serve(&needs));
                shared.unwrap_or_else(|| {
                    slots.push(needs);
                    slots.len() - 1
                })
            };
            let field = field.as_deref();
            let items = match figure {
                Figure::Median | Figure::Percentile => Some(Items::Numbers),
                Figure::Distinct | Figure::Collect => field.map(Items::Texts),
                Figure::Rows => Some(Items::Records),
                _ => None,
            };
            let operand = field.filter(|_| figure.is_numeric()).map(Operand::Numbers);
            let slot = assign(Slot { operand, items });
            let squares = match figure {
                Figure::Stddev => assign(Slot { operand: field.map(Operand::Squares), items }),
                _ => slot,
            };
            figures.push((place, PlannedFigure { figure, slot, squares, percent }));
        }
        if slots.is_empty() {
            slots.push(Slot::default());
        }
        figures.sort_by_key(|&(place, _)| place);
        let figures = figures.into_iter().map(|(_, served)| served).collect();
        (Self { keys, figures, notation: Notation::default() }, slots)
    }

    pub fn parse(label: &[u8]) -> Option<Self> {
        let text = str::from_utf8(label).ok()?;
        let (text, notation) = match text.split_once(';') {
            Some((text, notation)) => (text, Notation::decode(notation)?),
            None => (text, Notation::default()),
        };
        let mut parts = text.split(',');
        let keys = parts.next()?.parse().ok()?;
        let number = |text: &str| text.parse().ok().filter(|&slot| slot < label.len());
        let served = |part: &str| {
            let (start, detail) = part.split_once(':').unwrap_or((part, ""));
            let slot = number(start.get(1..)?)?;
            let figure = Figure::from_letter(start.as_bytes()[0])?;
            let squares = if figure == Figure::Stddev { number(detail)? } else { slot };
            let percent =
                if figure == Figure::Percentile { detail.parse().ok()? } else { Percent::MEDIAN };
            Some(PlannedFigure { figure, slot, squares, percent })
        };
        Some(Self { keys, figures: parts.map(served).collect::<Option<_>>()?, notation })
    }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.keys)?;
        for &PlannedFigure { figure, slot, squares, percent } in &self.figures {
            write!(formatter, ",{}{slot}", char::from(figure as u8))?;
            match figure {
                Figure::Stddev => write!(formatter, ":{squares}")?,
                Figure::Percentile => write!(formatter, ":{percent}")?,
                _ => (),
            }
        }
        if self.notation != Notation::default() {
            write!(formatter, ";{}", self.notation.encode())?;
        }
        Ok(())
    }
}
