//! How a program ends: 0 for success, 1 for a failed job, 2 for a wrong command line.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Error, Result};

/// Whoever was reading our output has gone, which is no failure.
#[derive(Debug)]
pub struct Closed;

impl fmt::Display for Closed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the output was closed")
    }
}

impl std::error::Error for Closed {}

/// A failure with an exit status other than 1.
#[derive(Debug)]
struct Status(u8, Error);

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:#}", self.1)
    }
}

impl std::error::Error for Status {}

pub fn with_status(status: u8, error: Error) -> Error {
    Status(status, error).into()
}

/// Marks an error as the command line's fault.
pub fn usage(error: Error) -> Error {
    with_status(2, error)
}

/// Prints a message on stderr. Later lines are indented, so no text in it can pass for a report
/// to Hadoop.
pub fn say(program: &str, message: &str) {
    let message = message.replace('\r', "\\r").replace('\n', "\n  ");
    _ = io::stderr().write_all(format!("{program}: {message}\n").as_bytes());
}

/// Reports the outcome of `main`.
pub fn finish(program: &str, outcome: Result<()>) -> ExitCode {
    match outcome {
        Err(error) if !error.is::<Closed>() => {
            say(program, &format!("{error:#}"));
            error.downcast_ref::<Status>().map_or(1, |status| status.0).into()
        }
        _ => ExitCode::SUCCESS,
    }
}
