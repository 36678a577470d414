//! The `tabreduce` command: every built-in job, `run` and `stream`.

use clap::{Command, CommandFactory};
use jobs::{grep, group, index, join, length, matmul, matrix, stats, tfidf, top, wc};
use tabreduce::Program;

pub fn program() -> Program {
    Program {
        name: "tabreduce",
        about: "Run a MapReduce job on all cores, or on Hadoop",
        example: "echo a b a c | tabreduce wc",
        jobs: vec![
            wc::job(),
            stats::job(),
            stats::avg_job(),
            length::job(),
            index::job(),
            tfidf::job(),
            grep::job(),
            group::job(),
            top::job(),
            join::job(),
            matrix::job(),
            matmul::job(),
        ],
        later_steps: vec![tfidf::score_job()],
        tools: vec![python::RUN, emulator::STREAM],
    }
}

/// The description of `index-query`'s command line.
pub fn index_query_command() -> Command {
    let example = r#"echo '["doc1", "a b"]' | tabreduce index -o index.tsv && index-query index.tsv a --not c"#;
    runner::help::with_example(jobs::index_query::Query::command(), example)
}
