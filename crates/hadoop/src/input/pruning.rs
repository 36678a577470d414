//! Keeps from Hadoop the files that a job's filter rules out by their partition folders.

use engine::Settings;
use records::rows::{Layout, Schema};

use super::{RemoteFile, RemoteInput};
use crate::Hadoop;
use crate::encoding::literal;

/// A column in a file's header would win over a folder, and each look costs the start of a JVM.
const MOST_HEADS: usize = 8;
/// The files that remain are named one by one, on a command line of limited length.
const MOST_PATH_BYTES: usize = 500 << 10;

impl RemoteInput {
    /// Drops the files that it can. The tasks apply the filter anyway, so this only saves work.
    pub fn prune(&mut self, schema: &Schema, hadoop: &Hadoop, settings: &Settings) {
        let needs_head = |file: &&RemoteFile| {
            let mut is_asked = false;
            Layout::is_ruled_out(schema, &file.path, || {
                is_asked = true;
                None
            });
            is_asked
        };
        let may_fetch = self.files.iter().filter(needs_head).count() <= MOST_HEADS;
        let is_ruled_out = |file: &&RemoteFile| {
            let head = || Some(file.head(hadoop, schema, settings).ok()?.lines);
            (may_fetch || !needs_head(file)) && Layout::is_ruled_out(schema, &file.path, head)
        };
        let (dropped, mut kept): (Vec<_>, Vec<_>) = self.files.iter().partition(is_ruled_out);
        // Hadoop takes no job without input.
        if kept.is_empty() {
            kept.extend(dropped.iter().min_by_key(|file| file.size));
        }
        let path_bytes: usize = kept.iter().map(|file| file.path.len()).sum();
        if !dropped.is_empty() && path_bytes <= MOST_PATH_BYTES {
            self.patterns = kept.iter().map(|file| literal(&file.path)).collect();
            self.files = kept.into_iter().cloned().collect();
        }
    }
}
