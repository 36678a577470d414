//! The reduce phase.
//!
//! The sorted keys are divided into slices. Threads reduce a slice each into a buffer, and take
//! turns to write, in order. A thread whose buffer fills early waits for its turn, then streams.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::Result;

use crate::destination::Destination;
use crate::map::join;
use crate::pending::Pending;
use crate::shuffle::Shuffle;
use crate::turns::{Turns, is_abandoned};
use crate::{Output, Reducer, Settings, Value};

/// A buffer that stays in the cache, for when there is no turn to wait for.
pub const BUFFER_BYTES: usize = 128 << 10;

/// Reduces every key and returns the number of lines written.
pub fn reduce<V: Value>(
    mut shuffle: Shuffle<V>,
    reducer: &dyn Reducer<Value = V>,
    settings: &Settings,
    destination: &mut dyn Destination,
) -> Result<u64> {
    shuffle.compact()?;
    let slices = shuffle.slices(settings.threads);
    let (threads, parts) = (settings.threads.min(slices.len()), destination.parts());
    let limit = match (threads, parts) {
        (1, 1) => BUFFER_BYTES,
        _ => (settings.output_budget() / threads).min(64 << 20),
    };
    let (turns, claimed) = (Turns::new(destination, settings), AtomicUsize::new(0));
    let work = || {
        let (slice, is_complete) = (Cell::new(0), Cell::new(false));
        let mut send = |pending: &Pending| match is_complete.take() {
            true => turns.finish(slice.get(), pending),
            false => turns.write(slice.get(), pending),
        };
        let mut out = Output::new(settings.style, parts, limit, &mut send);
        let claims = std::iter::repeat_with(|| claimed.fetch_add(1, Relaxed));
        for claim in claims.take_while(|&claim| claim < slices.len()) {
            slice.set(claim);
            shuffle.for_each_in(slices[claim], settings.threads, &mut |key, values| {
                out.start_key(key);
                reducer.reduce(key, values, &mut out)
            })?;
            is_complete.set(true);
            out.flush()?;
        }
        Ok(out.lines)
    };
    let mut outcomes: Vec<_> = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(|| turns.take_part(work))).collect();
        [turns.take_part(work)].into_iter().chain(helpers.into_iter().map(join)).collect()
    });
    outcomes.sort_by_key(is_abandoned);
    outcomes.into_iter().sum()
}
