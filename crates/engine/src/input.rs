//! The one place where input enters.

mod block;
mod blocks;
mod file;
mod head;
mod listing;
mod position;
mod reader;
mod split;
mod stream;
mod text;
mod visibility;

use std::fs::{File, Metadata};
use std::io::{self, Cursor};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use records::text::{Reader, decompress, is_compressed, likely_text_size, printable};

use crate::{Scratch, spill_failure};
pub use block::Block;
pub(crate) use block::Skips;
pub(crate) use blocks::Buffer;
pub use blocks::{MOST_RECORD_BYTES, for_each_block};
pub use file::{FileCursor, ReadAt};
use file::{read_file, read_inherited};
pub use head::{Head, head};
pub use listing::{absolute, list};
pub(crate) use reader::BlockReader;
pub use split::{Split, SplitFault};
pub use text::text_of;
pub use visibility::{TransactionCheck, is_being_copied, is_hidden, is_hidden_folder};

/// A file, stdin, or text in memory.
#[derive(Clone)]
pub struct Input {
    /// For messages. Its extension also tells the format.
    pub name: String,
    /// The path below the folder that holds all the input.
    pub id: Vec<u8>,
    /// Set if this is only a part of the file that `name` and `id` stand for.
    pub split: Option<Split>,
    origin: Origin,
    /// The stored bytes are compressed, as the name says.
    is_packed: bool,
    /// Set once the text turns out to be a JSON document, whose records are then read as its lines.
    is_json_document: OnceLock<()>,
}

#[derive(Clone)]
enum Origin {
    Stdin,
    Path(PathBuf),
    Bytes(Arc<[u8]>),
    /// What a pipe held, kept in an unnamed file.
    Copy(Arc<File>),
    /// An unnamed file that this program wrote.
    Temporary(Arc<File>),
    Opener(Arc<dyn Fn() -> io::Result<Reader<'static>> + Send + Sync>),
}

impl Input {
    fn new(name: &str, origin: Origin) -> Self {
        Self {
            name: name.into(),
            id: name.into(),
            split: None,
            origin,
            is_packed: false,
            is_json_document: OnceLock::new(),
        }
    }

    pub fn stdin() -> Self {
        Self { id: b"-".into(), ..Self::new("stdin", Origin::Stdin) }
    }

    pub fn file(path: PathBuf) -> Self {
        let name = path.display().to_string();
        Self { is_packed: is_compressed(&name), ..Self::new(&name, Origin::Path(path)) }
    }

    pub fn bytes(name: &str, bytes: &[u8]) -> Self {
        Self::new(name, Origin::Bytes(bytes.into()))
    }

    /// A file that this program wrote, which is read from its start and never decoded.
    pub fn temporary(name: &str, file: Arc<File>) -> Self {
        Self::new(name, Origin::Temporary(file))
    }

    /// Bytes from any reader. Like those of stdin, they are decoded but not unpacked.
    pub fn from_opener(
        name: &str,
        open: impl Fn() -> io::Result<Reader<'static>> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Origin::Opener(Arc::new(open)))
    }

    /// This input, as the lines of a split of the file that has this name and id.
    pub fn of_split(self, name: &str, id: &[u8], split: Split) -> Self {
        Self { name: name.into(), id: id.into(), split: Some(split), ..self }
    }

    /// The path as the user typed it, and any part below that. Its folders can be fields.
    pub fn typed_name(&self) -> &str {
        self.split.as_ref().map_or(&self.name, |split| &split.typed_name)
    }

    pub fn path(&self) -> Option<&PathBuf> {
        if let Origin::Path(path) = &self.origin { Some(path) } else { None }
    }

    /// The stored size, if it can be known in advance.
    pub fn size(&self) -> Option<u64> {
        match &self.origin {
            Origin::Bytes(bytes) => Some(bytes.len() as u64),
            _ => self.metadata().filter(Metadata::is_file).map(|metadata| metadata.len()),
        }
    }

    pub(crate) fn metadata(&self) -> Option<Metadata> {
        match &self.origin {
            Origin::Stdin => standard(io::stdin()).ok()?.metadata().ok(),
            Origin::Path(path) => path.metadata().ok(),
            Origin::Copy(file) | Origin::Temporary(file) => file.metadata().ok(),
            Origin::Bytes(_) | Origin::Opener(_) => None,
        }
    }

    /// This input, in a form that can be read more than once.
    pub fn rereadable(self) -> Result<Self> {
        if !matches!(self.origin, Origin::Stdin) && self.size().is_some() {
            return Ok(self);
        }
        let copy = self.save(crate::temporary_file()?)?;
        Ok(Self { origin: Origin::Copy(Arc::new(copy)), ..self })
    }

    /// This input as a regular file with a [path](Input::path), which other programs can open. If
    /// that takes a copy, it is called `name`.
    pub fn into_file(self, scratch: &Scratch, name: &str) -> Result<Self> {
        if self.path().is_some() && self.size().is_some() {
            return Ok(self);
        }
        let path = scratch.new_folder()?.join(name);
        self.save(File::create(&path).with_context(spill_failure)?)?;
        Ok(Self { origin: Origin::Path(path), ..self })
    }

    fn save(&self, mut file: File) -> Result<File> {
        let (mut bytes, _) = self.open_packed().with_context(|| self.locate(None))?;
        let copied = io::copy(&mut bytes, &mut file);
        copied.with_context(|| format!("saving {}: {}", self.locate(None), spill_failure()))?;
        Ok(file)
    }

    /// About how many bytes of text it holds, for sharing out work.
    pub fn text_size(&self) -> u64 {
        likely_text_size(&self.name, self.size().unwrap_or(0))
    }

    /// The bytes, unpacked but not decoded.
    pub fn open(&self, progress: Option<&ProgressBar>) -> Result<Reader<'static>> {
        Ok(self.open_stored(progress)?.0)
    }

    /// Also returns where those bytes start, if a regular file holds them as they are.
    fn open_stored(
        &self,
        progress: Option<&ProgressBar>,
    ) -> Result<(Reader<'static>, Option<FileCursor>)> {
        let (mut bytes, file) = self.open_packed()?;
        if let Some(progress) = progress {
            bytes = Box::new(progress.wrap_read(bytes));
        }
        Ok(if self.is_packed { (decompress(&self.name, bytes)?, None) } else { (bytes, file) })
    }

    fn open_packed(&self) -> io::Result<(Reader<'static>, Option<FileCursor>)> {
        Ok(match &self.origin {
            Origin::Stdin => read_inherited(standard(io::stdin())?)?,
            Origin::Path(path) => read_file(File::open(path)?)?,
            Origin::Bytes(bytes) => (Box::new(Cursor::new(bytes.clone())), None),
            Origin::Opener(open) => (open()?, None),
            Origin::Copy(file) | Origin::Temporary(file) => {
                let cursor = FileCursor::new(file.clone(), 0)?;
                (Box::new(cursor.clone()), Some(cursor))
            }
        })
    }

    /// Names the input, or a line of it, in a message.
    pub(crate) fn locate(&self, line: Option<u64>) -> String {
        let split = self.split.as_ref().filter(|split| split.start > 0);
        let split = split.map(|split| format!(" (the split from byte {})", split.start));
        let unit = if self.is_json_document.get().is_some() { "record" } else { "line" };
        let line = line.map(|line| format!(", {unit} {line}"));
        format!(
            "{}{}{}",
            printable(&self.name),
            split.unwrap_or_default(),
            line.unwrap_or_default()
        )
    }
}

/// A standard stream without the standard library's buffering.
pub(crate) fn standard(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}
