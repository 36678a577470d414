//! What we know of a real Hadoop, and every call to one.
//!
//! The submitter's side lists the [`input`], describes a [`StreamingJob`], and runs or prints it in
//! a [`Session`], all through Hadoop's own commands. The other side is the [`task`], which learns
//! its split from its environment and sends back a [`report`] in counters.

mod client;
pub mod division;
mod encoding;
mod files;
pub mod glob;
pub mod input;
mod job;
mod options;
pub mod properties;
pub mod report;
mod submit;
pub mod substitution;
pub mod task;
mod uri;

pub use client::Hadoop;
pub use job::{StreamingJob, is_reserved};
pub use options::ClusterOptions;
pub use submit::{Counters, Order, Output, Session, Spool, script};
pub use uri::Uri;

/// Feeds arbitrary bytes to this crate's parsers.
#[cfg(fuzzing)]
pub fn fuzz(data: &[u8]) {
    let word: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(data);
    assert_eq!(encoding::decode_word(encoding::encode_word(word).as_ref()), word);
    files::parse_listing(data);
    submit::fuzz(data);
    task::fuzz(data);
}
