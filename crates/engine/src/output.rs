//! Where a reducer writes its final lines.

mod csv;
mod line;
mod style;
pub mod tagged;

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use records::Span;

use crate::pending::Pending;
use crate::{Findings, Key, NextStep};
pub use line::{Line, List};
pub use style::{OutputFormat, Style};

/// The reducer that Hadoop's default partitioner picks for a key.
pub fn partition(key: &[u8], reducers: usize) -> usize {
    let hash = key
        .iter()
        .fold(1i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add((byte as i8).into()));
    (hash & i32::MAX) as usize % reducers
}

/// Where a reducer writes.
pub struct Output<'a> {
    pending: Pending,
    /// The pending bytes at which `send` is called.
    limit: usize,
    send: &'a mut dyn FnMut(&Pending) -> Result<()>,
    style: Style,
    /// Whether the style is TSV with no names, in which a line needs no check and no ending.
    is_bare: bool,
    parts: usize,
    line_start: Vec<u8>,
    /// Holds an item of a list until it is quoted for CSV.
    scratch: Vec<u8>,
    /// The CSV cells guarded since the last flush.
    guarded_cells: u64,
    pub(crate) lines: u64,
    /// What the reducer has noticed on this thread.
    pub findings: Findings,
    pub(crate) next_step: Option<NextStep<'a>>,
}

impl<'a> Output<'a> {
    pub(crate) fn new(
        style: &Style,
        parts: usize,
        limit: usize,
        send: &'a mut dyn FnMut(&Pending) -> Result<()>,
    ) -> Self {
        Self {
            pending: Pending::default(),
            limit,
            send,
            style: style.clone(),
            is_bare: style.format == OutputFormat::Tsv && style.columns.is_none(),
            parts,
            line_start: vec![],
            scratch: vec![],
            guarded_cells: 0,
            lines: 0,
            findings: Findings::default(),
            next_step: None,
        }
    }

    /// The line that holds the names of a style's columns.
    pub fn header(style: &Style) -> Result<Vec<u8>> {
        let mut header = vec![];
        let mut send = |pending: &Pending| pending.write_to(&mut header);
        let mut out = Output::new(style, 1, 0, &mut send);
        let mut line = out.line(0, style.names().len());
        for name in style.names() {
            line.text(name.as_str());
        }
        line.end()?;
        Ok(header)
    }

    /// Directs what follows to the part file of `key`.
    #[inline]
    pub(crate) fn start_key(&mut self, key: Key) {
        if self.parts > 1 || self.style.keyed {
            self.route(key);
        }
    }

    /// Hadoop partitions and orders a key as it stands on a mapper's line.
    #[inline(never)]
    fn route(&mut self, key: Key) {
        self.line_start.clear();
        key.append_printable(&mut self.line_start);
        if self.parts > 1 {
            self.pending.switch_to(partition(&self.line_start, self.parts));
        }
        if self.style.keyed { self.line_start.push(b'\t') } else { self.line_start.clear() }
    }

    /// The way into the next step's tables, if the reducer [hands on](crate::Reducer::hands_on)
    /// and that step runs in this process. Otherwise the reducer must write lines for its mapper.
    #[inline]
    pub fn next_step(&mut self) -> Option<&mut NextStep<'a>> {
        self.next_step.as_mut()
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        if let Some(columns) = &self.style.columns {
            columns.guarded_cells.fetch_add(std::mem::take(&mut self.guarded_cells), Relaxed);
        }
        (self.send)(&self.pending)?;
        self.pending.clear();
        Ok(())
    }

    #[inline]
    fn flush_if_full(&mut self) -> Result<()> {
        if self.pending.size() >= self.limit { self.flush() } else { Ok(()) }
    }

    /// Whether lines are written as `--json` asks.
    pub fn is_json(&self) -> bool {
        self.style.format == OutputFormat::Mrjob
    }

    /// Writes a line of tab-separated fields as it is, even under `--json`. Only a format that
    /// `--to` asks for takes the fields apart. The line must hold no line break.
    #[inline]
    pub fn verbatim(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        if !self.is_bare && !self.is_json() {
            let mut line = vec![];
            write(&mut line);
            return self.fields_of(Span::pad(&mut line));
        }
        self.start_line();
        write(&mut self.pending.bytes);
        self.end_line()
    }

    /// Writes a line of TSV field by field. The last field is taken for the value.
    fn fields_of(&mut self, line: Span) -> Result<()> {
        let fields = line.split_at_most(usize::MAX, b'\t');
        let keys = fields.clone().count() - 1;
        let mut line = self.line(keys, 1);
        for (index, field) in fields.enumerate() {
            if index < keys {
                line.text(field)
            } else {
                line.text_or_number(&field)
            };
        }
        line.end()
    }

    #[inline]
    fn start_line(&mut self) {
        if self.style.keyed {
            self.pending.bytes.extend_from_slice(&self.line_start);
        }
    }

    #[inline]
    fn end_line(&mut self) -> Result<()> {
        self.pending.bytes.push(b'\n');
        self.lines += 1;
        self.flush_if_full()
    }
}
