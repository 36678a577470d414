//! Opens an input as text: unpacked, decoded, and with LF as the only line end.

use std::io;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use indicatif::ProgressBar;
use records::json::{Document, DocumentReader};
use records::rows::{Layout, Schema};
use records::text::{self, Encoding, Newlines, Reader};

use super::file::{FileCursor, WhileWaiting};
use super::stream::Stream;
use super::{Input, Origin, SplitFault};
use crate::Settings;

/// How stored bytes become text.
#[derive(Clone, Copy)]
pub enum Decoding {
    /// They are what another stage wrote, so only their line ends can have changed.
    Verbatim,
    /// They are in the encoding that a BOM names, or else this one. With neither they pass through.
    Text(Option<&'static Encoding>),
}

pub struct Text {
    pub stream: Stream,
    /// Where the text starts, if a file holds it with nothing to unpack or decode.
    pub plain_file: Option<FileCursor>,
}

impl Text {
    pub fn open(
        input: &Input,
        decoding: Decoding,
        progress: Option<&ProgressBar>,
        while_waiting: WhileWaiting,
    ) -> Result<Self> {
        let (mut bytes, mut plain_file) = input.open_stored(progress)?;
        if let Decoding::Text(label) = decoding
            && !matches!(input.origin, Origin::Temporary(_))
        {
            let mut stream = Stream::new(bytes);
            let start = stream.peek(text::SIGNATURE_BYTES, while_waiting)?;
            let (encoding, bom_len) = examine(input, start, label)?;
            stream.skip(bom_len);
            bytes = text::decode(stream.into_reader(), encoding);
            plain_file.take_if(|_| encoding.is_some());
            plain_file.iter_mut().for_each(|file| file.offset += bom_len as u64);
        }
        Ok(Self { stream: Stream::new(Box::new(Newlines::new(bytes))), plain_file })
    }

    pub fn empty() -> Self {
        Self { stream: Stream::new(Box::new(io::empty())), plain_file: None }
    }

    /// Makes the text fit to be read as rows. It loses the zeros at the start of a log, which may be
    /// longer than any record, and each record of a JSON document gets a line of its own.
    pub fn prepare_rows(
        &mut self,
        input: &Input,
        schema: &Schema,
        while_waiting: WhileWaiting,
    ) -> Result<()> {
        let name = input.typed_name();
        if Layout::skips_zeros(schema, name) {
            self.skip_zeros(while_waiting)?;
        }
        let start = self.stream.peek(Document::START_BYTES, while_waiting)?;
        let split = input.split.as_ref();
        let is_later_split = split.is_some_and(|split| split.start > 0);
        if is_later_split {
            // A whole object of several lines shows in any split but the shortest.
            let object = start.find("\n{\n").map(|at| &start[at..]);
            ensure!(
                object.and_then(|object| Layout::json_document(schema, name, object)).is_none(),
                SplitFault::IndentedJson
            );
        } else if let Some(document) = Layout::json_document(schema, name, start) {
            let text = std::mem::replace(self, Self::empty()).stream.into_reader();
            self.stream = Stream::new(Box::new(DocumentReader::new(text, document)));
            _ = input.is_json_document.set(());
        }
        Ok(())
    }

    fn skip_zeros(&mut self, while_waiting: WhileWaiting) -> Result<()> {
        loop {
            let start = self.stream.peek(Document::START_BYTES, while_waiting)?;
            let zeros @ 1.. = start.iter().take_while(|&&byte| byte == 0).count() else {
                return Ok(());
            };
            self.stream.skip(zeros);
            self.plain_file.iter_mut().for_each(|file| file.offset += zeros as u64);
        }
    }
}

/// All of an input's text, as a mapper would see it, but with no line break added at its end.
pub fn text_of(input: &Input, settings: &Settings) -> Result<Reader<'static>> {
    let text = Text::open(input, Decoding::Text(settings.encoding), None, &|| Ok(()));
    Ok(text.with_context(|| input.locate(None))?.stream.into_reader())
}

/// Refuses an input that is not text. Otherwise returns the encoding to decode it from, if any, and
/// the length of its BOM.
fn examine(
    input: &Input,
    start: &[u8],
    label: Option<&'static Encoding>,
) -> Result<(Option<&'static Encoding>, usize)> {
    let is_later_split = input.split.as_ref().is_some_and(|split| split.start > 0);
    if let Some(format) = text::disguise(start).filter(|_| !is_later_split) {
        bail!("this is {format}");
    }
    let (encoding, bom_len) = text::encoding_of(start, label);
    if input.split.is_none() {
        return Ok((encoding, bom_len));
    }
    let encoding = if is_later_split { label } else { encoding };
    ensure!(encoding.is_none_or(Encoding::is_ascii_compatible), SplitFault::WideEncoding);
    // The file's own BOM has been dropped, so any other is text.
    Ok((label, 0))
}
