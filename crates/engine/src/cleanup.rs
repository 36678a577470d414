//! Undoes unfinished work, whether a run fails or is interrupted.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::system;

type Actions = BTreeMap<usize, Box<dyn FnOnce() + Send>>;

fn pending() -> MutexGuard<'static, Actions> {
    static PENDING: Mutex<Actions> = Mutex::new(BTreeMap::new());
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An action that runs when this is dropped, or on SIGINT, SIGTERM or SIGHUP, unless cancelled.
#[must_use]
pub struct Cleanup(usize);

impl Cleanup {
    /// The action must not make or drop another `Cleanup`.
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        static WATCH: Once = Once::new();
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        WATCH.call_once(watch_signals);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        pending().insert(id, Box::new(action));
        Self(id)
    }

    pub fn cancel(self) {
        pending().remove(&self.0);
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        let mut pending = pending();
        if let Some(action) = pending.remove(&self.0) {
            action();
        }
    }
}

fn watch_signals() {
    let watched =
        [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !system::is_ignored(signal));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(watched) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // The lock is held to the end, so the main thread cannot exit halfway through.
            let mut pending = pending();
            while let Some((_, action)) = pending.pop_last() {
                action();
            }
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}
