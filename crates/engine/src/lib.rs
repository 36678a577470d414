//! Every job is a sorted map from (key, sub-key) to a small mergeable value.
//!
//! A job says how input becomes pairs ([`Mapper`]), how two values merge ([`Value`]) and how a
//! finished key is shown ([`Reducer`]). From those, [`run`] makes a mapper, a combiner, a reducer
//! and a threaded local run.

mod budget;
pub mod cleanup;
pub mod destination;
pub mod exit;
mod gathered;
mod grouped;
mod handoff;
pub mod input;
mod job;
mod key;
mod map;
mod ordered;
mod output;
mod pairs;
mod pending;
mod printer;
mod reduce;
mod report;
pub mod run;
mod scratch;
mod settings;
pub mod shell;
pub mod shuffle;
mod stash;
mod system;
mod temporary;
mod value;
mod values;
mod wire;
pub mod workers;

pub use gathered::Gathered;
pub use handoff::NextStep;
pub use input::Block;
pub use job::{Mapper, Reducer, Shape};
pub use key::{Compound, Descending, Key, SEPARATOR, Scaled, Spell, Spelled, Whole};
pub use output::{Line, List, Output, OutputFormat, Style, partition, tagged};
pub use pairs::{Pairs, Sink};
pub use report::{Findings, InputReport, Report};
pub use scratch::Scratch;
pub use settings::{Settings, parse_size};
pub use stash::Stash;
pub use temporary::{spill_failure, temporary_file};
use value::identity;
pub use value::{Max, Min, Value};
pub use values::Values;
pub use wire::ExplainedPair;
