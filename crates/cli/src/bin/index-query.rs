use std::process::ExitCode;

use clap::Parser;
use jobs::index_query::Query;
use tabreduce::exit;

fn main() -> ExitCode {
    match Query::parse().run() {
        Ok(found) => u8::from(!found).into(),
        Err(error) => exit::finish("index-query", Err(exit::with_status(2, error))),
    }
}
