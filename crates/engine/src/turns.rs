//! Lets threads work on numbered pieces in any order, and write them in the right one.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::Settings;
use crate::destination::Destination;
use crate::pending::Pending;

/// Waking a sleeping thread takes longer than reading or writing a block, so short waits spin.
const PATIENCE: Duration = Duration::from_micros(200);

fn spin<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    attempt().or_else(|| {
        let start = Instant::now();
        std::iter::from_fn(|| {
            (0..32).for_each(|_| std::hint::spin_loop());
            (start.elapsed() < PATIENCE).then(&mut attempt)
        })
        .flatten()
        .next()
    })
}

/// Takes a lock that is held only briefly.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let attempt = || match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    };
    spin(attempt).unwrap_or_else(|| mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

struct State<'a> {
    piece: usize,
    /// Pieces that were finished before their turn, and how many more bytes of those there may be.
    early: BTreeMap<usize, Pending>,
    room: usize,
    is_abandoned: bool,
    destination: &'a mut dyn Destination,
}

pub struct Turns<'a> {
    state: Mutex<State<'a>>,
    changed: Condvar,
}

const ABANDONED: &str = "another thread failed";

/// Whether a thread stopped only because of another's error, which is the one to report.
pub fn is_abandoned<T>(outcome: &Result<T>) -> bool {
    outcome.as_ref().is_err_and(|error| error.downcast_ref() == Some(&ABANDONED))
}

impl<'a> Turns<'a> {
    pub fn new(destination: &'a mut dyn Destination, settings: &Settings) -> Self {
        let (early, room) = (BTreeMap::new(), settings.output_budget().min(64 << 20));
        let state = State { piece: 0, early, room, is_abandoned: false, destination };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits until all earlier pieces are finished, then writes.
    pub fn write(&self, piece: usize, lines: &Pending) -> Result<()> {
        lines.write_to(self.wait(|state| state.piece == piece)?.destination)
    }

    /// Writes a piece's last lines or, if there is room, leaves them to be written in their turn.
    pub fn finish(&self, piece: usize, lines: &Pending) -> Result<()> {
        // An empty piece takes some room too.
        let size = |lines: &Pending| lines.size() + 256;
        let state = &mut *self.wait(|state| state.piece == piece || state.room >= size(lines))?;
        if state.piece != piece {
            state.room -= size(lines);
            state.early.insert(piece, lines.clone());
            return Ok(());
        }
        lines.write_to(state.destination)?;
        state.piece += 1;
        while let Some(next) = state.early.remove(&state.piece) {
            next.write_to(state.destination)?;
            (state.piece, state.room) = (state.piece + 1, state.room + size(&next));
        }
        self.changed.notify_all();
        Ok(())
    }

    fn wait(&self, is_ready: impl Fn(&State) -> bool) -> Result<MutexGuard<'_, State<'a>>> {
        let is_due = |state: &State| is_ready(state) || state.is_abandoned;
        let state = spin(|| self.state.try_lock().ok().filter(|state| is_due(state)))
            .unwrap_or_else(|| {
                self.changed
                    .wait_while(lock(&self.state), |state| !is_due(state))
                    .unwrap_or_else(PoisonError::into_inner)
            });
        ensure!(!state.is_abandoned, ABANDONED);
        Ok(state)
    }

    /// Runs one thread's work. If it fails or panics, no other waits for it.
    pub fn take_part<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        struct Witness<'t, 'a>(&'t Turns<'a>);
        impl Drop for Witness<'_, '_> {
            fn drop(&mut self) {
                lock(&self.0.state).is_abandoned = true;
                self.0.changed.notify_all();
            }
        }
        let witness = Witness(self);
        work().inspect(|_| std::mem::forget(witness))
    }
}
