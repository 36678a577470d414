//! What the options and a file's name say about it, before any of it is read.

use super::field::Field;
use super::folders;
use super::options::Format;
use super::schema::Schema;
use crate::FileFormat;

/// A schema as it applies to one file.
pub(super) struct TableFile<'a> {
    pub schema: &'a Schema,
    /// The format, if an option, the file's extension or the job gives one.
    pub format: Option<Format>,
    /// For each field, its value if it is one of the file's partition folders.
    pub folders: Vec<Option<Vec<u8>>>,
}

impl<'a> TableFile<'a> {
    pub fn new(schema: &'a Schema, path: &str) -> Self {
        let by_extension = FileFormat::of_file(path).and_then(FileFormat::rows);
        let implied = match schema.options.delimiter {
            Some(it) if it.means_csv() || by_extension == Some(Format::Csv) => Some(Format::Csv),
            Some(_) => Some(Format::Tsv),
            None => by_extension.or(schema.usual_format),
        };
        let folder =
            |field: &Field| folders::value(path, &field.name).filter(|_| field.position.is_none());
        Self {
            schema,
            format: schema.options.format.or(implied).filter(|_| schema.pattern.is_none()),
            folders: schema.fields.iter().map(folder).collect(),
        }
    }

    /// The named fields that only the file itself can supply.
    pub fn named_fields(&self) -> impl Iterator<Item = &'a Field> {
        let fields = self.schema.fields.iter().zip(&self.folders);
        fields.filter(|(field, folder)| field.position.is_none() && folder.is_none()).map(|it| it.0)
    }

    /// The named fields that a partition folder supplies, unless the file has such a column.
    pub fn folder_fields(&self) -> impl Iterator<Item = &'a Field> {
        self.schema.fields.iter().zip(&self.folders).filter(|it| it.1.is_some()).map(|it| it.0)
    }

    /// Whether the file starts with a header, or `None` if nothing says.
    pub fn has_header(&self) -> Option<bool> {
        let options = &self.schema.options;
        let never_has_one = matches!(self.format, Some(Format::Jsonl | Format::Apache));
        if never_has_one || options.no_header || !self.schema.columns.is_empty() {
            Some(false)
        } else if options.header || options.header_line.is_some() {
            Some(true)
        } else if self.schema.pattern.is_some() || self.format == Some(Format::Hive) {
            Some(false)
        } else {
            self.named_fields().next().map(|_| true)
        }
    }

    /// The names of the columns, if they do not depend on the file's text.
    pub fn given_columns(&self) -> Option<Vec<String>> {
        match (&self.schema.pattern, &self.schema.log) {
            _ if !self.schema.columns.is_empty() => Some(self.schema.columns.clone()),
            (Some(pattern), _) => Some(pattern.group_names()),
            (_, Some(log)) => Some(log.names()),
            _ => None,
        }
    }

    /// Whether a line is a comment by the `--comment` option.
    pub fn is_comment(&self, line: &[u8]) -> bool {
        self.schema.options.comment.is_some_and(|mark| line.first() == Some(&mark))
    }
}
