//! Lets other threads help with a merge that cannot be divided by key: each reads and merges some
//! of the runs, and relays the result as one.

use std::sync::mpsc;
use std::thread::Scope;

use anyhow::Result;

use super::batch::{Batch, RunReader};
use super::merge::Merge;
use crate::{Value, workers};

/// Batches are large, since each may cost the waking of a thread.
const BATCH_BYTES: usize = 192 << 10;
/// A helper's batches take about this much memory.
const HELPER_BYTES: usize = 1 << 20;

/// Deals `sources` among up to `threads` helpers, as `memory` allows, and returns fewer sources.
pub fn share<'scope, V: Value>(
    scope: &'scope Scope<'scope, '_>,
    sources: Vec<RunReader<'scope, V>>,
    threads: usize,
    memory: usize,
) -> Vec<RunReader<'scope, V>> {
    // With this many helpers, they and the reducer have equally many runs to merge.
    let helpers = sources.len().isqrt().min(threads).min(memory / HELPER_BYTES).max(1);
    let mut shares: Vec<_> = (0..helpers).map(|_| vec![]).collect();
    for (number, source) in sources.into_iter().enumerate() {
        shares[number % helpers].push(source);
    }
    shares.into_iter().flat_map(|share| relay(scope, share)).collect()
}

fn relay<'scope, V: Value>(
    scope: &'scope Scope<'scope, '_>,
    sources: Vec<RunReader<'scope, V>>,
) -> Vec<RunReader<'scope, V>> {
    let (sender, receiver) = mpsc::sync_channel::<Result<Batch<V>>>(2);
    let helper = workers::hand_over(scope, sources, move |sources| {
        let send_all = || {
            let mut source = Merge::new(sources, 0)?.into_source(BATCH_BYTES);
            let mut batch = Batch::default();
            while batch.refill(&mut source)? && sender.send(Ok(batch)).is_ok() {
                batch = Batch::default();
            }
            Ok(())
        };
        _ = send_all().or_else(|error| sender.send(Err(error)));
    });
    let receive = move |batch: &mut Batch<V>| {
        receiver.recv().map_or(Ok(()), |next| next.map(|next| *batch = next))
    };
    helper.map_or_else(|sources| sources, |_| vec![Box::new(receive)])
}
