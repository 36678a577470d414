use std::cell::Cell;
use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};

use anyhow::{Context, Result};
use records::Span;

use crate::spill_failure;

/// A stash holds this many bytes in memory before it uses the disk.
const MEMORY_BYTES: usize = 512 << 10;

thread_local! {
    /// The memory of this thread's last stash. A reducer makes one for each of millions of keys.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(vec![]) };
}

/// A list of byte strings of any length, for a reducer that must go over some values again.
pub struct Stash {
    /// The earlier items. Here and in `recent`, each is a length and then its bytes.
    file: Option<File>,
    in_file: usize,
    recent: Vec<u8>,
}

impl Default for Stash {
    #[inline]
    fn default() -> Self {
        Self { file: None, in_file: 0, recent: SPARE.take() }
    }
}

impl Drop for Stash {
    #[inline]
    fn drop(&mut self) {
        self.recent.clear();
        _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.recent)));
    }
}

impl Stash {
    /// Adds the item that `write` appends to a buffer.
    #[inline]
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        if self.recent.len() > MEMORY_BYTES {
            self.spill().with_context(spill_failure)?;
        }
        let start = self.recent.len() + 4;
        self.recent.extend_from_slice(&[0; 4]);
        write(&mut self.recent);
        let len = (self.recent.len() - start) as u32;
        self.recent[start - 4..start].copy_from_slice(&len.to_le_bytes());
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.recent.is_empty()
    }

    /// Visits the items in the order they were added.
    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(Span) -> Result<()>) -> Result<()> {
        if self.file.is_some() {
            self.for_each_in_file(&mut visit)?;
        }
        let mut rest = Span::pad(&mut self.recent);
        let mut visited = Ok(());
        let end = rest.len();
        while let Some(len) = rest.first_chunk().filter(|_| visited.is_ok()) {
            let item_end = 4 + u32::from_le_bytes(*len) as usize;
            visited = visit(rest.slice(4..item_end));
            rest = rest.slice(item_end..rest.len());
        }
        self.recent.truncate(end);
        visited
    }

    fn spill(&mut self) -> std::io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(std::io::SeekFrom::End(0))?;
        file.write_all(&self.recent)?;
        self.in_file += self.recent.len();
        self.recent.clear();
        Ok(())
    }

    fn for_each_in_file(&mut self, visit: &mut dyn FnMut(Span) -> Result<()>) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.rewind()?;
        let mut reader = BufReader::with_capacity(64 << 10, file);
        let mut left = self.in_file;
        let mut len = [0; 4];
        let mut item = vec![];
        while left > 0 {
            reader.read_exact(&mut len)?;
            item.resize(u32::from_le_bytes(len) as usize, 0);
            reader.read_exact(&mut item)?;
            left -= 4 + item.len();
            visit(item[..].into())?;
        }
        Ok(())
    }
}
