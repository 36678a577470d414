//! Runs a streaming job on this machine as Hadoop would, with no JVM.
//!
//! [`STREAM`] is the command that takes the jar's options. The [`Runner`] under it also carries out
//! the steps of a Python job.

mod aggregate;
mod arguments;
pub mod check;
mod child;
mod command;
mod conf;
mod difference;
#[cfg(fuzzing)]
pub mod fuzz;
mod inputs;
mod keys;
mod lines;
mod parts;
mod portability;
mod processes;
mod progress;
mod reports;
mod run;
mod shipping;
mod shuffle;
mod splits;
mod stream;
mod submit;
mod tab_watch;
mod task_folder;
mod timeout;
mod trace;
mod unsupported;
mod variables;

pub use command::TaskCommand;
pub use conf::JobConf;
pub use run::{MapInput, Outcome, Runner, Variant};
pub use shipping::Shipped;
pub use shuffle::ValueOrder;
pub use splits::Division;
pub use task_folder::folder_with;
pub use unsupported::check_supported;

pub const STREAM: runner::Tool =
    runner::Tool { name: "stream", command: arguments::command, run: stream::run, job: None };

fn say(message: &str) {
    engine::exit::say("tabreduce", message);
}

/// `1 line`, `2 lines`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
