//! Runs a job, whatever language it is written in.
//!
//! A job's command line is compiled to a [`Plan`]: a list of [`Step`]s, each of which is the command
//! lines of its mappers and its reducer. One loop gives the steps in turn to an [executor], and has
//! each step's report reviewed. Where a mapper or a reducer is a process of its own, it starts in
//! [`task`].

pub mod arguments;
mod definition;
pub mod executor;
pub mod explain;
pub mod help;
pub mod options;
mod plan;
pub mod presentation;
mod publish;
mod review;
mod step;
pub mod subcommands;
pub mod task;

pub use definition::{Definition, ErasedJob, LocalForm, Outline, Role, Stage, Turn, Work};
pub use plan::Plan;
pub use step::{Feed, Shuffle, Step};
pub use subcommands::Tool;
