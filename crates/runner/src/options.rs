//! The options that every job has.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::builder::RangedU64ValueParser;
use clap::{Args, Command, ValueHint};
use engine::destination::{Destination, Folder, Parts, Stream};
use engine::input::{self, Input};
use engine::{Settings, exit, parse_size};
use hadoop::{ClusterOptions, Uri};
use records::rows::Format;
use records::text::Encoding;
use records::{FileFormat, extension};

use crate::arguments::Argument;
use crate::help;
use crate::presentation::{NamedFormat, Presentation};

const INPUT: &str = "Input";
const RESULT: &str = "Result";
const RUNNING: &str = "Running";

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

/// Refuses a URI where a path on this machine is wanted.
fn check_local(path: &Path, advice: &str) -> Result<()> {
    let text = path.to_string_lossy();
    let scheme = Uri::new(&text).scheme();
    if scheme.is_empty() || !text[scheme.len()..].starts_with(":/") || path.exists() {
        return Ok(());
    }
    let advice = match scheme {
        "file" => "leave out file:",
        "http" | "https" | "ftp" => {
            "tabreduce reads and writes only files, so use a program such as curl"
        }
        _ => advice,
    };
    Err(exit::usage(anyhow!("{text} is not a path on this machine; {advice}")))
}

/// The local files that `paths` stand for.
pub fn list_inputs(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let advice =
        "run the job there with --hadoop and no --upload, or pipe it in from hadoop fs -cat";
    paths.iter().try_for_each(|path| check_local(path, advice))?;
    input::list(paths)
}

pub(crate) fn check_side_file(path: &Path) -> Result<()> {
    check_local(path, "a file that an option names is read here, so fetch it with hadoop fs -get")
}

#[derive(Args, Clone)]
#[command(next_help_heading = RUNNING)]
pub struct Common {
    /// Files or folders, which may be .gz, .bz2, .deflate or .zst [default: stdin]
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath, help_heading = None)]
    pub inputs: Vec<PathBuf>,
    /// Count and skip bad records instead of stopping
    #[arg(long, help_heading = INPUT)]
    pub skip_bad: bool,
    /// Write to a file, in the form that its name says
    #[arg(short, long, value_name = "FILE", help_heading = RESULT)]
    pub output: Option<PathBuf>,
    /// Spill to TMPDIR beyond this much memory
    ///
    /// The default is 128M for a mapper or reducer, and otherwise half the machine's memory.
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<usize>,
    /// How many threads work
    ///
    /// The default is all the cores, but a mapper or reducer takes at most one for each 64M of --memory.
    #[arg(long, value_name = "N", value_parser = up_to(1024))]
    pub threads: Option<usize>,
}

impl Common {
    pub fn stage_settings(&self) -> Settings {
        let budget = Settings::for_stage(self.memory, self.threads);
        Settings { skip_bad: self.skip_bad, counts_lines: hadoop::task::is_inside(), ..budget }
    }

    /// The budget, as an argument for a stage that runs in another process.
    pub fn budget(&self, is_in_container: bool) -> Vec<Argument> {
        let size = |bytes: usize| match bytes % (1 << 20) {
            0 => format!("{}M", bytes >> 20),
            _ => bytes.to_string(),
        };
        let memory = self.memory.map(|bytes| Argument::option("--memory", size(bytes)));
        // A container has one core, whatever the node has.
        let threads = self
            .threads
            .or(is_in_container.then_some(1))
            .map(|count| Argument::option("--threads", count.to_string()));
        memory.into_iter().chain(threads).collect()
    }

    pub fn output_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// The format that the name of the output file promises.
    pub fn output_format(&self) -> Option<FileFormat> {
        FileFormat::of_file(&self.output_file()?.to_string_lossy())
    }

    /// Refuses an output file whose name promises a format that we cannot write.
    pub fn check_output_name(&self) -> Result<()> {
        match (self.output_file(), self.output_format()) {
            (Some(file), Some(FileFormat::BinaryTable(_) | FileFormat::Document)) => {
                let extension = extension(&file.to_string_lossy());
                Err(exit::usage(anyhow!(
                    "{}: .{extension} files are not written; use a name such as .csv, .jsonl or .tsv",
                    file.display()
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn stream<'a>(&self, inputs: impl IntoIterator<Item = &'a Input>) -> Result<Stream> {
        self.local_output_file()?.map_or_else(Stream::stdout, |path| Stream::file(path, inputs))
    }

    fn local_output_file(&self) -> Result<Option<&Path>> {
        let advice = "-o writes a file here, so pass --hadoop --parts DIR for a result on Hadoop";
        self.output_file().map(|file| check_local(file, advice).map(|()| file)).transpose()
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = INPUT)]
pub struct Reading {
    /// The input's encoding, such as latin1 or gbk
    ///
    /// The default is UTF-8, or UTF-16 if the input has a BOM.
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding)]
    pub encoding: Option<&'static Encoding>,
}

fn parse_encoding(label: &str) -> Result<&'static Encoding> {
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    // Python spells it latin-1.
    let encoding = known(label).or_else(|| known(&label.replace(['-', '_'], "")));
    encoding.context("not a WHATWG encoding label, such as latin1, windows-1251, gbk or shift_jis")
}

#[derive(Args, Clone)]
#[command(next_help_heading = RESULT)]
pub struct Writing {
    /// Write the result with its columns' names
    #[arg(long, value_name = "FORMAT", conflicts_with = "json")]
    pub to: Option<NamedFormat>,
    /// Name the next column of such a result, in place of the job's own name for it
    #[arg(long = "column-name", value_name = "NAME", hide_short_help = true)]
    pub column_names: Vec<String>,
    /// Write a JSON key, a tab and a JSON value, as mrjob does
    #[arg(long)]
    pub json: bool,
    /// Write a new folder of part files, as Hadoop does
    #[arg(long, value_name = "DIR", conflicts_with = "output", value_hint = ValueHint::DirPath)]
    pub parts: Option<PathBuf>,
    /// How many reducers, and so part files, there are [default: 1]
    #[arg(long, value_name = "N", value_parser = up_to(99_999), hide_short_help = true)]
    pub reducers: Option<usize>,
}

impl Writing {
    /// The format that `--to` or the name of the output file asks for.
    pub fn named_format(&self, common: &Common) -> Result<Option<NamedFormat>> {
        if self.to.is_some() || self.json {
            return Ok(self.to);
        }
        common.check_output_name()?;
        Ok(match common.output_format().and_then(FileFormat::rows) {
            Some(Format::Csv) => Some(NamedFormat::Csv),
            Some(Format::Jsonl) => Some(NamedFormat::Jsonl),
            _ => None,
        })
    }

    /// How a result looks in `format`, if the job calls its columns `columns`.
    pub fn presentation(&self, format: Option<NamedFormat>, columns: &[String]) -> Presentation {
        let columns = if self.column_names.is_empty() { columns } else { &self.column_names };
        match format {
            Some(format) => Presentation::named(format, columns.to_vec()),
            None if self.json => Presentation::Mrjob,
            None => Presentation::Bare,
        }
    }

    /// Refuses what [`Writing::destination`] would, without opening anything.
    pub fn check_destination<'a>(
        &self,
        common: &Common,
        inputs: impl IntoIterator<Item = &'a Input>,
    ) -> Result<()> {
        match (self.local_parts()?, common.local_output_file()?) {
            (Some(folder), _) => Folder::check(folder),
            (None, Some(file)) => Stream::check(file, inputs),
            (None, None) => Ok(()),
        }
    }

    pub fn destination<'a>(
        &self,
        common: &Common,
        inputs: impl IntoIterator<Item = &'a Input>,
    ) -> Result<Box<dyn Destination>> {
        Ok(match self.local_parts()? {
            Some(folder) => Box::new(Parts::create(folder, self.reducers.unwrap_or(1))?),
            None => Box::new(common.stream(inputs)?),
        })
    }

    fn local_parts(&self) -> Result<Option<&Path>> {
        let check = |folder| check_local(folder, "pass --hadoop for a result on Hadoop");
        self.parts.as_deref().map(|folder| check(folder).map(|()| folder)).transpose()
    }

    /// Refuses an option that would change nothing. Without `--parts`, `--reducers` is such an
    /// option unless the run `has_reducers` as processes of their own.
    pub fn refuse_unused(&self, presentation: &Presentation, has_reducers: bool) -> Result<()> {
        let reason = if !self.column_names.is_empty()
            && !matches!(presentation, Presentation::Named(..))
        {
            "--column-name needs a result that shows names; add --to, or give -o a name such as out.csv"
        } else if self.reducers.is_some() && self.parts.is_none() && !has_reducers {
            "--reducers would change nothing here; add --parts or --hadoop, or use --threads"
        } else {
            return Ok(());
        };
        Err(exit::usage(anyhow!(reason)))
    }
}

#[derive(Args)]
pub struct MapperOptions {
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub reading: Reading,
    /// Merge pairs in bounded memory before writing them
    #[arg(long, help_heading = RUNNING)]
    pub combine: bool,
    /// In a step with no reducer, start each line with the key by which part files are merged
    #[arg(long, hide = true, conflicts_with = "combine")]
    pub keyed: bool,
    /// The inputs are all that the job gives this mapper, so fail if every record is bad
    #[arg(long, hide = true)]
    pub whole_input: bool,
}

#[derive(Args)]
pub struct ReducerOptions {
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub writing: Writing,
    /// Reduce each run of equal keys as it arrives; the input must be sorted
    #[arg(long, help_heading = RUNNING)]
    pub grouped: bool,
    /// Write a mapper's lines again, as a combiner must
    #[arg(long, conflicts_with = "to", help_heading = RUNNING)]
    pub combiner: bool,
    /// Start with a blank line, so that the next job cannot take a first key for a BOM
    #[arg(long, conflicts_with_all = ["parts", "to"], hide_short_help = true)]
    pub chained: bool,
    /// Start each line with its spelled key, by which part files can be merged; implies --headless
    #[arg(long, hide = true)]
    pub keyed: bool,
    /// Leave the header, and the alignment of a table, to a later command
    #[arg(long, hide = true)]
    pub headless: bool,
    /// Write tagged lines, for a step that rearranges them
    #[arg(long, hide = true)]
    pub write_tagged: bool,
}

#[derive(Args, Clone)]
pub struct RunOptions {
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub writing: Writing,
    /// Show the map, shuffle and reduce of a small input
    #[arg(long, conflicts_with_all = ["hadoop", "dry_run", "output", "parts"], help_heading = RUNNING)]
    pub explain: bool,
    /// Only print the commands that would run the job
    #[arg(long, help_heading = RUNNING)]
    pub dry_run: bool,
    #[command(flatten)]
    pub cluster: ClusterOptions,
}

impl RunOptions {
    /// Whether this run itself prints the result on stdout, in no format of the user's choosing.
    pub fn prints_plain_result(&self) -> bool {
        let is_stored = self.common.output_file().is_some() || self.writing.parts.is_some();
        !(is_stored || self.writing.json || self.dry_run || self.explain)
    }

    /// The options of whichever mapper reads the user's own files.
    pub fn reading_arguments(&self) -> Vec<Argument> {
        let encoding =
            self.reading.encoding.map(|encoding| Argument::option("--encoding", encoding.name()));
        encoding
            .into_iter()
            .chain(self.common.skip_bad.then(|| Argument::flag("--skip-bad")))
            .collect()
    }
}

/// A command with a job's own options first, and then the common ones.
pub fn command<O: Args>(
    name: String,
    about: String,
    own: Vec<clap::Arg>,
    example: &str,
) -> Command {
    let command = O::augment_args(Command::new(name).args(own)).about(about).long_about(None);
    let command = command.no_binary_name(true).version(env!("CARGO_PKG_VERSION"));
    help::with_example(command, example)
}
