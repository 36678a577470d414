//! The reduce phase.
//!
//! The sorted keys are divided into slices. Threads reduce a slice each into a buffer, and take
//! turns to write, in order. A thread whose buffer fills early waits for its turn, then streams.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

use anyhow::Result;

use crate::destination::Destination;
use crate::map::join;
use crate::output::Pending;
use crate::shuffle::Shuffle;
use crate::{Output, Reducer, Settings, Value};

/// A buffer that stays in the cache, for when there is no turn to wait for.
pub const BUFFER_BYTES: usize = 128 << 10;

struct Turn<'a> {
    slice: usize,
    destination: &'a mut dyn Destination,
    /// Once set, no thread writes or waits.
    failure: Option<anyhow::Error>,
}

struct Turns<'a> {
    turn: Mutex<Turn<'a>>,
    changed: Condvar,
}

impl<'a> Turns<'a> {
    fn wait_for(&self, slice: usize) -> Result<MutexGuard<'_, Turn<'a>>> {
        let is_early = |turn: &mut Turn| turn.slice != slice && turn.failure.is_none();
        let turn = self.changed.wait_while(self.lock(), is_early).expect("no writer panics");
        anyhow::ensure!(turn.failure.is_none(), "another thread failed");
        Ok(turn)
    }

    fn lock(&self) -> MutexGuard<'_, Turn<'a>> {
        self.turn.lock().expect("no writer panics")
    }
}

/// Ends the others' waiting if a reducer panics.
struct Witness<'t, 'a>(&'t Turns<'a>);

impl Drop for Witness<'_, '_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.lock().failure = Some(anyhow::anyhow!("a reducer panicked"));
        }
        self.0.changed.notify_all();
    }
}

/// Reduces every key and returns the number of lines written.
pub fn reduce<V: Value>(
    mut shuffle: Shuffle<V>,
    reducer: &dyn Reducer<Value = V>,
    settings: &Settings,
    destination: &mut dyn Destination,
) -> Result<u64> {
    shuffle.compact()?;
    let slices = if settings.threads > 1 { shuffle.slices() } else { 1 };
    let (threads, parts) = (settings.threads.min(slices), destination.parts());
    let limit = match (threads, parts) {
        (1, 1) => BUFFER_BYTES,
        _ => (settings.memory / 16 / threads).min(64 << 20),
    };
    let turns = Turns {
        turn: Mutex::new(Turn { slice: 0, destination, failure: None }),
        changed: Condvar::new(),
    };
    let claimed = AtomicUsize::new(0);
    let work = || {
        let (_witness, slice) = (Witness(&turns), Cell::new(0));
        let mut send = |pending: &Pending| write(pending, turns.wait_for(slice.get())?.destination);
        let mut out = Output::new(settings.style, parts, limit, &mut send);
        let claims = std::iter::repeat_with(|| claimed.fetch_add(1, Relaxed));
        let outcome = claims.take_while(|&claim| claim < slices).try_for_each(|claim| {
            slice.set(claim);
            shuffle.for_each_in_slice(claim, slices, &mut |key, values| {
                out.start_key(key);
                reducer.reduce(key, values, &mut out)
            })?;
            out.flush()?;
            turns.lock().slice += 1;
            turns.changed.notify_all();
            Ok(())
        });
        if let Err(error) = outcome {
            turns.lock().failure.get_or_insert(error);
        }
        out.lines
    };
    let lines = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        work() + helpers.into_iter().map(join).sum::<u64>()
    });
    turns.lock().failure.take().map_or(Ok(lines), Err)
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
