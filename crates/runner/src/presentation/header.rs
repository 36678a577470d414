//! Starts each part of a result with the names of its columns.

use anyhow::Result;
use engine::destination::Destination;

/// The header waits for a part's first line, so a job that fails before then prints nothing.
pub struct Header {
    line: Vec<u8>,
    is_written: Vec<bool>,
    destination: Box<dyn Destination>,
}

impl Header {
    pub fn new(line: Vec<u8>, destination: Box<dyn Destination>) -> Self {
        Self { line, is_written: vec![false; destination.parts()], destination }
    }

    fn start(&mut self, part: usize) -> Result<()> {
        if std::mem::replace(&mut self.is_written[part], true) {
            return Ok(());
        }
        self.destination.write(part, &self.line)
    }
}

impl Destination for Header {
    fn parts(&self) -> usize {
        self.destination.parts()
    }

    fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()> {
        self.start(part)?;
        self.destination.write(part, bytes)
    }

    fn commit(&mut self) -> Result<()> {
        (0..self.parts()).try_for_each(|part| self.start(part))?;
        self.destination.commit()
    }
}
