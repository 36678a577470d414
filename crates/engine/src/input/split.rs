//! A part of a file, whose other parts are read by other processes.

use std::fmt;

/// Whoever divided the file has unpacked it, cut it at line ends and dropped its byte order mark.
#[derive(Clone, Debug, Default)]
pub struct Split {
    /// The file's path, less any folders above the one that the user named.
    pub typed_name: String,
    pub start: u64,
    /// The start of the file, if this split lacks it and it is known.
    pub head: Option<Vec<u8>>,
    /// No file has been divided, so this split is all of its own.
    pub is_undivided: bool,
}

/// Why a split cannot be read by itself. Whoever divided the file knows the remedy.
#[derive(Debug)]
pub enum SplitFault {
    NoHeader,
    /// This holds the reader's complaint about a quote that is never closed.
    CutField(String),
    IndentedJson,
    WideEncoding,
}

impl fmt::Display for SplitFault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoHeader => "only a file's first split has the header",
            Self::CutField(complaint) => return write!(formatter, "{complaint} within this split"),
            Self::IndentedJson => "a file of indented JSON cannot be divided",
            Self::WideEncoding => {
                "cutting lines at single bytes corrupts UTF-16 and other encodings that do not extend ASCII"
            }
        })
    }
}

impl std::error::Error for SplitFault {}
