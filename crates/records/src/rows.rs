//! Rows of fields: CSV and other delimited text, JSON, web server logs, words, or a regex's groups.
//!
//! A [`Schema`] is what the user asked for. With the start of a file it gives that file's
//! [`Layout`], which turns blocks of the file into batches of [`Rows`].

mod announced_header;
mod batch;
mod bitmap;
mod cell;
mod columns;
mod delimited;
mod field;
mod folders;
mod header;
mod json_lines;
mod json_members;
mod layout;
mod log;
mod numbers;
mod options;
mod reader;
mod row;
mod schema;
mod separators;
mod survey;
mod table;
mod table_file;

pub use announced_header::OtherHeader;
pub use batch::{BATCH_ROWS, Rows};
pub use delimited::UnclosedQuote;
pub use field::{field_name, fold, split_fields};
pub use layout::Layout;
pub use numbers::Numbers;
pub use options::{Delimiter, Format, FormatOptions, unescape};
pub use reader::Found;
pub use row::{Column, Row};
pub use schema::{FolderFilter, Schema};
pub use survey::{ColumnNames, Survey};
