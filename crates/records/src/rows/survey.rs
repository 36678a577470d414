//! Learns the names of an input's columns before the job starts.

use anyhow::Result;

use super::json_members::{self, MemberNames};
use super::layout::Layout;
use super::options::Format;
use super::schema::Schema;
use super::table_file::TableFile;
use crate::decimal::Decimal;
use crate::json::Scanner;

#[derive(Default)]
pub struct ColumnNames {
    /// The schema's [fields](Schema::field_names).
    pub fields: Vec<String>,
    /// Its [other columns](Schema::with_others).
    pub others: Vec<String>,
    /// Those of its fields that are [partition folders](Schema::folder_fields).
    pub folders: Vec<String>,
    /// The input is taken for JSON, but starts with a line of a bare result or of one from `--json`.
    pub is_tab_separated: bool,
}

/// Finds the [other columns](Schema::with_others) of an input: those of its first file that has
/// rows or, for JSON, those of its first 1,000 records.
pub struct Survey<'a> {
    schema: &'a Schema,
    json: Option<MemberNames>,
    is_tab_separated: bool,
}

impl<'a> Survey<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, json: None, is_tab_separated: false }
    }

    /// Looks at the head of the next file, and says whether that was enough.
    pub fn add(&mut self, path: &str, head: &[u8]) -> Result<bool> {
        let source = TableFile::new(self.schema, path);
        if source.format != Some(Format::Jsonl) {
            return Ok(self.json.is_some() || Layout::new(self.schema, path, head)?.is_some());
        }
        json_members::first_names(self.schema, head)?;
        let Some(first) = json_members::records(self.schema, head).next() else { return Ok(false) };
        self.schema.note_folders(&source);
        self.is_tab_separated |= self.json.is_none() && is_tab_separated(first);
        let names = self.json.get_or_insert_default();
        names.add(self.schema, head)?;
        Ok(names.is_complete())
    }

    pub fn names(&self) -> ColumnNames {
        let others = match self.json.as_ref().filter(|_| self.schema.others.is_some()) {
            Some(names) => names.others(self.schema),
            None => self.schema.others().unwrap_or_default().to_vec(),
        };
        ColumnNames {
            fields: self.schema.field_names(),
            others,
            folders: self.schema.folder_fields().to_vec(),
            is_tab_separated: self.is_tab_separated,
        }
    }
}

fn is_tab_separated(line: &[u8]) -> bool {
    let mut scanner = Scanner::new(line, 0);
    let is_record = scanner.members(|_, _| ()).and_then(|()| scanner.finish()).is_ok();
    !is_record && (line.contains(&b'\t') || Decimal::parse_result(line).is_ok())
}
