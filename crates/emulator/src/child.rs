//! Runs one program to its end.
//!
//! Its stdin, stdout and stderr have a thread each, so it may read and write them in any order
//! and any amount. Stdout's is the caller's own: a sort that was filled from one new thread after
//! another would leave freed memory in each one's heap.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use engine::input::for_each_block;
use engine::workers::{Cancelled, join};
use records::text;

use crate::processes::ProcessGroup;
use crate::reports::Log;
use crate::timeout::Activity;

/// Hadoop does not notice that a program has left its input unread if it all fits in this buffer.
const UNNOTICED_BYTES: usize = 128 << 10;

/// What a program may do without failing the job.
#[derive(Clone, Copy)]
pub struct Allowances {
    pub any_exit_status: bool,
    /// How long it may go without reading, writing or reporting.
    pub silence: Option<Duration>,
    /// It may stop reading once it has been given this many lines.
    pub unread_after_lines: Option<usize>,
}

pub fn run(
    processes: &ProcessGroup,
    mut command: Command,
    allowances: Allowances,
    feed: impl FnOnce(&mut dyn Write) -> Result<()> + Send,
    collect: impl FnMut(&[u8]) -> Result<()>,
    log: &mut Log,
) -> Result<()> {
    let (their_stdin, stdin) = io::pipe()?;
    let (stdout, their_stdout) = io::pipe()?;
    let (stderr, their_stderr) = io::pipe()?;
    command.stdin(their_stdin).stdout(their_stdout).stderr(their_stderr);
    let mut child = processes.spawn(&mut command).context("it cannot be started")?;
    // Our copies of the program's ends would keep the pipes open.
    drop(command);
    let activity = &Activity::default();
    thread::scope(|scope| {
        let feeder = start(scope, processes, || {
            let mut stdin = Stdin { pipe: stdin, activity, bytes: 0, lines: 0, is_closed: false };
            let fed = activity.while_we_work(|| feed(&mut stdin));
            let is_excused = allowances.unread_after_lines.is_some_and(|it| stdin.lines >= it);
            if stdin.is_unread() { Ok(is_excused) } else { fed.map(|()| true) }
        })?;
        let listener = start(scope, processes, || log.read(&stderr, || activity.note()))?;
        let waiter = start(scope, processes, || {
            let status = child.wait().context("waiting for it")?;
            if status.success() || allowances.any_exit_status {
                return Ok(());
            }
            // Stopping also ends any process of its own that still holds a pipe.
            ensure!(processes.stop(), Cancelled);
            bail!(describe(status))
        })?;
        let (has_ended, end) = mpsc::channel::<()>();
        let timer = allowances
            .silence
            .map(|limit| start(scope, processes, move || activity.limit_silence(limit, &end)));
        let timer = timer.transpose()?;

        let mut collect = collect;
        let stdout = Stdout { pipe: &stdout, short_reads: 0 };
        let collected = for_each_block(stdout, |block| activity.while_we_work(|| collect(block)));
        let collected = processes.watch(collected);
        let outcomes = [join(waiter), collected, join(listener)];
        let has_read_enough = join(feeder);
        drop(has_ended);
        let outcomes = timer.map(join).into_iter().chain(outcomes);
        let is_cancelled = |it: &Result<()>| it.as_ref().is_err_and(|it| it.is::<Cancelled>());
        outcomes.filter(|outcome| !is_cancelled(outcome)).collect::<Result<()>>()?;
        let has_read_enough = has_read_enough?;
        processes.unless_stopped(|| {
            ensure!(
                has_read_enough,
                "it exited without reading all its input, which on Hadoop is a broken pipe; \
                 read to the end, as with cat >/dev/null"
            );
            Ok(())
        })
    })
}

/// Starts a thread whose failure stops the job, as does a failure to start it.
fn start<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    processes: &'scope ProcessGroup,
    work: impl FnOnce() -> Result<T> + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, Result<T>>> {
    let started = thread::Builder::new().spawn_scoped(scope, || processes.watch(work()));
    processes.watch(started.context("starting a thread (see ulimit -u and -v)"))
}

fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (None, Some(signal)) => format!("killed by signal {signal} (exit status {})", 128 + signal),
        (code, _) => format!("exit status {}", code.unwrap_or_default()),
    }
}

struct Stdin<'a> {
    pipe: PipeWriter,
    activity: &'a Activity,
    /// What has been offered so far.
    bytes: usize,
    lines: usize,
    is_closed: bool,
}

impl Stdin<'_> {
    fn is_unread(&self) -> bool {
        self.is_closed && self.bytes > UNNOTICED_BYTES
    }
}

impl Write for Stdin<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len();
        self.lines += text::count_lines(bytes);
        match self.activity.while_we_wait(|| self.pipe.write_all(bytes)) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.is_closed = true;
                if self.is_unread() { Err(error) } else { Ok(bytes.len()) }
            }
            written => written.map(|()| bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A program that flushes every line, as `python -u` does, would spend most of its time waking
/// us. So while its output comes in drops, they are left to gather.
struct Stdout<'a> {
    pipe: &'a PipeReader,
    short_reads: usize,
}

impl Read for Stdout<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.short_reads > 1 {
            thread::sleep(Duration::from_micros(500));
        }
        let count = self.pipe.read(buffer)?;
        self.short_reads = if count < buffer.len().min(4096) { self.short_reads + 1 } else { 0 };
        Ok(count)
    }
}
