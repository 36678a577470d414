//! Where a result goes. A file or folder appears complete or not at all.

mod draft;
mod folder;
mod stream;
mod target;

use std::io::Read;

use anyhow::Result;

pub use folder::{Folder, Parts};
pub use stream::Stream;

pub trait Destination: Send {
    /// How many part files the keys are divided among.
    fn parts(&self) -> usize {
        1
    }

    fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()>;

    /// Publishes the result. A destination that is dropped without this leaves nothing behind.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Writes all that `from` holds to one part.
pub fn copy(mut from: impl Read, part: usize, to: &mut dyn Destination) -> Result<()> {
    let mut buffer = vec![];
    while from.by_ref().take(128 << 10).read_to_end(&mut buffer)? > 0 {
        to.write(part, &buffer)?;
        buffer.clear();
    }
    Ok(())
}

impl Destination for Vec<u8> {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        self.extend_from_slice(bytes);
        Ok(())
    }
}
