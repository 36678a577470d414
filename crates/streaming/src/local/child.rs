//! Runs one program to its end.
//!
//! Its stdin, stdout and stderr have a thread each, so it may read and write them in any order
//! and any amount. The caller's thread waits for it to exit.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::thread;

use anyhow::{Context, Result, bail};

use super::crew::{Crew, join};
use super::lines::for_each_block;
use super::reports::Log;

/// Hadoop does not notice that a program has left its input unread if it all fits in this buffer.
const UNNOTICED_BYTES: usize = 128 << 10;

pub fn run(
    crew: &Crew,
    mut command: Command,
    accepts_any_exit: bool,
    feed: impl FnOnce(&mut dyn Write) -> Result<()> + Send,
    collect: impl FnMut(&[u8]) -> Result<()> + Send,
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
        let collector = scope.spawn(|| crew.watch(for_each_block(&stdout, collect)));
        let listener = scope.spawn(|| crew.watch(log.read(&stderr)));
        let status = crew.watch(child.wait().context("waiting for it"))?;
        // Stopping also ends any process of its own that still holds a pipe.
        if !status.success() && !accepts_any_exit && crew.stop() {
            bail!(describe(status));
        }
        let has_read_all = join(collector).and(join(listener)).and(join(feeder))?;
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
