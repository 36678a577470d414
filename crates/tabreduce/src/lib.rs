//! Write a MapReduce job once, and get its mapper, its reducer, a run on all cores and a run on
//! Hadoop, all with the same result.
//!
//! The quickest start is [`Job::map`], which takes closures over ordinary types. To read
//! blocks, rows or options, implement [`Mapper`] and [`Reducer`] and use [`Job::new`].
//!
//! ```no_run
#![doc = include_str!("../examples/word_count.rs")]
//! ```

mod erased;
mod functions;
mod job;
mod plan;
mod program;
pub mod testing;
pub mod typed;

pub use anyhow::{self, Result};
pub use clap;
pub use engine::{
    Block, Compound, Descending, ExplainedPair, Findings, Gathered, Key, Line, List, Mapper, Max,
    Min, NextStep, Output, Pairs, Reducer, Scaled, Shape, Spell, Spelled, Stash, Value, Values,
    Whole, exit, tagged,
};
pub use expressions;
pub use functions::{Emitter, Texts};
pub use job::Job;
pub use plan::Plan;
pub use program::Program;
pub use records::decimal::{self, Decimal};
pub use records::rows::{self, Column, Numbers, Row, Rows, Schema};
pub use records::words::{self, Words};
pub use records::{FileFormat, Span, excerpt, json, pattern, scan, text, time, varint};
pub use runner::{Feed, Step, Tool};
