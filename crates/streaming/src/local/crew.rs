//! Makes sure that no task's process outlives the run.
//!
//! All of them, and whatever they start, share a process group, so one signal ends the lot. The
//! group's leader is a shell that waits on a pipe from us. If we are killed outright, the pipe
//! closes and the shell does the cleaning up.

use std::fmt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, PoisonError, RwLock};
use std::thread;

use anyhow::{Context, Result, ensure};
use engine::cleanup::Cleanup;
use engine::join;
use rustix::process::{Pid, Signal, kill_process_group};

const WATCHDOG: &str = r#"read -r _; rm -rf -- "$@"; kill -s KILL 0"#;

/// The error of a task that ended only because another failed.
#[derive(Debug)]
pub struct Stopped;

impl fmt::Display for Stopped {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the job was stopped")
    }
}

struct Group {
    leader: Pid,
    is_stopped: RwLock<bool>,
}

impl Group {
    fn stop(&self) -> bool {
        let mut is_stopped = self.is_stopped.write().unwrap_or_else(PoisonError::into_inner);
        _ = kill_process_group(self.leader, Signal::KILL);
        !std::mem::replace(&mut is_stopped, true)
    }
}

pub struct Crew {
    group: Arc<Group>,
    _cleanup: Cleanup,
}

impl Crew {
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
        let group =
            Arc::new(Group { leader: Pid::from_child(&watchdog), is_stopped: false.into() });
        let doomed = group.clone();
        let cleanup = Cleanup::new(move || {
            doomed.stop();
            _ = watchdog.wait();
        });
        Ok(Self { group, _cleanup: cleanup })
    }

    /// Kills every process, and returns whether this was the first call.
    pub fn stop(&self) -> bool {
        self.group.stop()
    }

    /// Makes something that a stop must not overlook.
    pub fn unless_stopped<T>(&self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_stopped = self.group.is_stopped.read().unwrap_or_else(PoisonError::into_inner);
        ensure!(!*is_stopped, Stopped);
        make()
    }

    pub fn spawn(&self, command: &mut Command) -> Result<Child> {
        let group = self.group.leader.as_raw_nonzero().get();
        self.unless_stopped(|| Ok(command.process_group(group).spawn()?))
    }

    /// Passes an outcome on, having stopped the job if it is a failure.
    pub fn watch<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|_| _ = self.stop())
    }

    /// Works on each item in a thread of its own. The first failure stops them all.
    pub fn in_parallel<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut outcomes: Vec<_> = thread::scope(|scope| {
            let start = |item| scope.spawn(|| self.watch(work(item)));
            items.into_iter().map(start).collect::<Vec<_>>().into_iter().map(join).collect()
        });
        outcomes.sort_by_key(|outcome| outcome.as_ref().is_err_and(|error| error.is::<Stopped>()));
        outcomes.into_iter().collect()
    }
}
