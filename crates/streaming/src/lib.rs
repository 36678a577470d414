//! Hadoop Streaming's command line: run it locally, check it, or submit it.

pub mod cluster;
pub mod explain;
pub mod local;
pub mod shell;
