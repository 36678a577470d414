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
use crate::output::Pending;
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
        _ => (settings.memory / 16 / threads).min(64 << 20),
    };
    let (turns, claimed) = (Turns::new(destination), AtomicUsize::new(0));
    let work = || {
        let slice = Cell::new(0);
        let mut send =
            |pending: &Pending| turns.write(slice.get(), |destination| write(pending, destination));
        let mut out = Output::new(settings.style, parts, limit, &mut send);
        let claims = std::iter::repeat_with(|| claimed.fetch_add(1, Relaxed));
        for claim in claims.take_while(|&claim| claim < slices.len()) {
            slice.set(claim);
            shuffle.for_each_in(slices[claim], settings.threads, &mut |key, values| {
                out.start_key(key);
                reducer.reduce(key, values, &mut out)
            })?;
            out.flush()?;
            turns.pass();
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

/// Writes each part's share of `pending` in one call.
pub fn write(pending: &Pending, destination: &mut dyn Destination) -> Result<()> {
    let Pending { bytes, stretches } = pending;
    if destination.parts() == 1 {
        return destination.write(0, bytes);
    }
    let mut shares = vec![vec![]; destination.parts()];
    let ends = stretches.iter().skip(1).map(|&(_, start)| start).chain([bytes.len()]);
    for (&(part, start), end) in stretches.iter().zip(ends) {
        shares[part].extend_from_slice(&bytes[start..end]);
    }
    let mut shares = shares.iter().enumerate().filter(|(_, share)| !share.is_empty());
    shares.try_for_each(|(part, share)| destination.write(part, share))
}
