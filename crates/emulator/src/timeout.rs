//! `mapreduce.task.timeout`: notices a program that has stopped making progress.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, ensure};

/// The limit is counted in ticks, so that a machine's sleep does not use it up.
const TICKS: u32 = 10;

#[derive(Default)]
pub struct Activity {
    has_progressed: AtomicBool,
    /// How many of our threads are doing something that the program may be waiting for.
    working: AtomicUsize,
}

impl Activity {
    pub fn note(&self) {
        self.has_progressed.store(true, Relaxed);
    }

    /// The time that `work` takes is not held against the program.
    pub fn while_we_work<T>(&self, work: impl FnOnce() -> T) -> T {
        self.working.fetch_add(1, Relaxed);
        let outcome = work();
        self.note();
        self.working.fetch_sub(1, Relaxed);
        outcome
    }

    /// Interrupts [`Activity::while_we_work`] to wait for the program.
    pub fn while_we_wait<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.note();
        self.working.fetch_sub(1, Relaxed);
        let outcome = wait();
        self.working.fetch_add(1, Relaxed);
        outcome
    }

    /// Returns when the sender of `end` is dropped, or fails after a silence of `limit`.
    pub fn limit_silence(&self, limit: Duration, end: &Receiver<()>) -> Result<()> {
        let mut silent_ticks = 0;
        while end.recv_timeout(limit / TICKS) == Err(RecvTimeoutError::Timeout) {
            let is_active =
                self.has_progressed.swap(false, Relaxed) || self.working.load(Relaxed) > 0;
            silent_ticks = if is_active { 0 } else { silent_ticks + 1 };
            ensure!(
                silent_ticks < TICKS,
                "it timed out, having neither read, written nor reported for the {} ms of \
                 mapreduce.task.timeout",
                limit.as_millis()
            );
        }
        Ok(())
    }
}
