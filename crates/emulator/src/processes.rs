//! Makes sure that no task's process outlives the run.
//!
//! All of them, and whatever they start, share a process group, so one signal ends the lot. The
//! group's leader is a shell that waits on a pipe from us. If we are killed outright, the pipe
//! closes and the shell does the cleaning up.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::{Context, Result, ensure};
use engine::cleanup::Cleanup;
use engine::workers::Cancelled;
use rustix::process::{Pid, Signal, kill_process_group};

const WATCHDOG: &str = r#"read -r _; rm -rf -- "$@"; kill -s KILL 0"#;

struct Leader {
    id: Pid,
    is_stopped: RwLock<bool>,
}

impl Leader {
    fn stop(&self) -> bool {
        let mut is_stopped = self.is_stopped.write().unwrap_or_else(PoisonError::into_inner);
        _ = kill_process_group(self.id, Signal::KILL);
        !std::mem::replace(&mut is_stopped, true)
    }
}

pub struct ProcessGroup {
    leader: Arc<Leader>,
    _cleanup: Cleanup,
}

impl ProcessGroup {
    /// `leftovers` are the folders to remove if we are killed.
    pub fn new(leftovers: [&Path; 2]) -> Result<Self> {
        let mut watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "tabreduce-watchdog"])
            .args(leftovers)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("starting /bin/sh")?;
        let leader = Arc::new(Leader { id: Pid::from_child(&watchdog), is_stopped: false.into() });
        let doomed = leader.clone();
        let cleanup = Cleanup::new(move || {
            doomed.stop();
            _ = watchdog.wait();
        });
        Ok(Self { leader, _cleanup: cleanup })
    }

    /// Kills every process, and returns whether this was the first call.
    pub fn stop(&self) -> bool {
        self.leader.stop()
    }

    /// Makes something that a stop must not overlook.
    pub fn unless_stopped<T>(&self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_stopped = self.leader.is_stopped.read().unwrap_or_else(PoisonError::into_inner);
        ensure!(!*is_stopped, Cancelled);
        make()
    }

    pub fn spawn(&self, command: &mut Command) -> Result<Child> {
        let group = self.leader.id.as_raw_nonzero().get();
        self.unless_stopped(|| Ok(command.process_group(group).spawn()?))
    }

    /// Passes an outcome on, having stopped the job if it is a failure.
    pub fn watch<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|_| _ = self.stop())
    }
}
