//! A progress bar, which is drawn only if stderr is a terminal.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for the map phase, which reads `length` bytes.
pub fn bar(length: u64, is_shown: bool) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:6} {wide_bar} {percent}%, {eta} left");
    let bar = if is_shown { ProgressBar::new(length) } else { ProgressBar::hidden() };
    bar.with_style(style.expect("the template is valid"))
        .with_message("map")
        .with_finish(ProgressFinish::AndClear)
}

pub fn start_reduce(bar: &ProgressBar, length: u64) {
    bar.reset();
    bar.set_length(length);
    bar.set_message("reduce");
}

/// Advances a bar by the bytes that pass, up to a task's share. Unpacked input has more.
pub struct Metered<'a> {
    pub inner: &'a mut dyn Write,
    pub bar: &'a ProgressBar,
    pub share: u64,
}

impl Write for Metered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(bytes)?;
        let advance = self.share.min(count as u64);
        self.share -= advance;
        self.bar.inc(advance);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
