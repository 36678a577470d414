//! Runs one program to its end.
//!
//! Its stdin, stdout and stderr have a thread each, so it may read and write them in any order
//! and any amount. Stdout's is the caller's own: a sort that was filled from one new thread after
//! another would leave freed memory in each one's heap.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use engine::join;

use super::crew::Crew;
use super::lines::for_each_block;
use super::reports::Log;

/// Hadoop does not notice that a program has left its input unread if it all fits in this buffer.
const UNNOTICED_BYTES: usize = 128 << 10;

pub fn run(
    crew: &Crew,
    mut command: Command,
    accepts_any_exit: bool,
    feed: impl FnOnce(&mut dyn Write) -> Result<()> + Send,
    collect: impl FnMut(&[u8]) -> Result<()>,
    log: &mut Log,
) -> Result<()> {
    let ((input, stdin), (stdout, output), (stderr, errors)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    command.stdin(input).stdout(output).stderr(errors);
    let mut child = crew.spawn(&mut command).context("it cannot be started")?;
    // Our copies of the program's ends would keep the pipes open.
    drop(command);
    thread::scope(|scope| {
        let feeder = scope.spawn(|| {
            let mut stdin = Stdin { pipe: stdin, offered: 0, is_closed: false };
            let fed = feed(&mut stdin);
            if stdin.is_unread() { Ok(false) } else { crew.watch(fed.map(|()| true)) }
        });
        let listener = scope.spawn(|| crew.watch(log.read(&stderr)));
        let waiter = scope.spawn(|| {
            let status = crew.watch(child.wait().context("waiting for it"))?;
            // Stopping also ends any process of its own that still holds a pipe.
            let is_at_fault = !status.success() && !accepts_any_exit && crew.stop();
            if is_at_fault { bail!(describe(status)) } else { Ok(()) }
        });
        let collected =
            crew.watch(for_each_block(Stdout { pipe: &stdout, short_reads: 0 }, collect));
        let has_read_all = join(waiter).and(collected).and(join(listener)).and(join(feeder))?;
        crew.unless_stopped(|| match has_read_all {
            true => Ok(()),
            false => bail!(
                "it exited without reading all its input, which on Hadoop is a broken pipe; \
                 read to the end, as with cat >/dev/null"
            ),
        })
    })
}

fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (None, Some(signal)) => format!("killed by signal {signal} (exit status {})", 128 + signal),
        (code, _) => format!("exit status {}", code.unwrap_or_default()),
    }
}

struct Stdin {
    pipe: PipeWriter,
    offered: usize,
    is_closed: bool,
}

impl Stdin {
    fn is_unread(&self) -> bool {
        self.is_closed && self.offered > UNNOTICED_BYTES
    }
}

impl Write for Stdin {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.offered += bytes.len();
        match self.pipe.write_all(bytes) {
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
