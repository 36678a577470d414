//! The command line: the jar's options, which have one dash, and ours, which clap reads.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::builder::RangedU64ValueParser;
use clap::{Args, Command, FromArgMatches};
use engine::parse_size;

const JAR_HELP: &str = "\
The jar's generic options, which come before its others:
  -D NAME=VALUE         Set a property, which tasks see as a variable
  -files A,B#ALIAS      Put files in the tasks' folder
  -archives A,B#ALIAS   Unpack .zip, .jar, .tar, .tar.gz or .tgz files there

The jar's streaming options:
  -input PATH...        Files, archives, folders or globs [default: stdin]
  -output DIR           A new folder for the part files [default: stdout]
  -mapper COMMAND       A program and its arguments; no shell reads them
  -combiner COMMAND     Run on each mapper's sorted output
  -reducer COMMAND      Or NONE, or aggregate [default: write the sorted pairs]
  -numReduceTasks N     How many reducers and part files [default: 1]
  -file FILE...         The older form of -files
  -cmdenv NAME=VALUE    Set a variable for the tasks
  -partitioner CLASS    org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner
  -inputformat CLASS    TextInputFormat, or the KeyValue or NLine one
  -lazyOutput           Write no empty part files";

const EXAMPLE: &str = r"printf 'b\na\nb\n' | tabreduce stream -mapper cat -reducer 'uniq -c'";

#[derive(Args)]
pub struct Options {
    /// Rerun the job in the ways that a cluster may, and fail if the answer changes
    #[arg(long)]
    pub check: bool,
    /// For a small input, show what the map, the shuffle and the reduce each produce
    #[arg(long, conflicts_with = "check")]
    pub explain: bool,
    /// Submit the job to Hadoop's own streaming jar
    #[arg(long, conflicts_with_all = ["check", "explain", "memory", "threads"])]
    pub hadoop: bool,
    /// The streaming jar [default: $STREAM, else that of the installed Hadoop]
    #[arg(long, value_name = "FILE", requires = "hadoop")]
    pub jar: Option<PathBuf>,
    /// Spill to TMPDIR beyond this; the tasks' own memory is extra [default: half the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<usize>,
    /// How many tasks run at once [default: all cores]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub threads: Option<usize>,
}

/// The description of `tabreduce stream`, for help and completion.
pub fn command() -> Command {
    runner::help::with_example(Options::augment_args(Command::new("stream")), EXAMPLE)
        .about("Run any Hadoop Streaming job on all cores, with no JVM")
        .override_usage("tabreduce stream [OPTIONS] -mapper COMMAND [JAR_OPTIONS]")
        .after_help(JAR_HELP)
        .version(env!("CARGO_PKG_VERSION"))
        .no_binary_name(true)
}

/// The jar's options in the order given, each with one value.
pub struct JarOptions(pub Vec<(String, String)>);

impl JarOptions {
    pub fn takes_value(name: &str) -> bool {
        syntax_of(name) != Some(Syntax::Flag)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    /// Of an option that is given twice, the jar heeds the first.
    pub fn first(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }
}

#[derive(PartialEq)]
enum Syntax {
    /// Has one value, and must precede the other kinds.
    Generic,
    Single,
    Several,
    Flag,
}

fn syntax_of(name: &str) -> Option<Syntax> {
    Some(match name {
        "D" | "conf" | "files" | "archives" | "fs" | "jt" | "libjars" | "tokenCacheFile" => {
            Syntax::Generic
        }
        "output" | "mapper" | "combiner" | "reducer" | "numReduceTasks" | "cmdenv" | "jobconf"
        | "partitioner" | "inputformat" | "outputformat" | "io" | "cacheFile" | "cacheArchive"
        | "dfs" | "additionalconfspec" | "inputreader" | "mapdebug" | "reducedebug" => {
            Syntax::Single
        }
        "input" | "file" => Syntax::Several,
        "lazyOutput" | "verbose" | "debug" | "background" => Syntax::Flag,
        _ => return None,
    })
}

pub fn parse(words: Vec<OsString>) -> Result<(Options, JarOptions)> {
    let text = |word: OsString| word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8"));
    let mut words = words.into_iter().map(text).collect::<Result<Vec<_>>>()?.into_iter().peekable();
    let mut ours = vec![];
    let mut jar = vec![];
    let mut is_late = false;
    while let Some(word) = words.next() {
        ensure!(
            word.starts_with('-'),
            "{word:?} belongs to no option; quote a command that has arguments: -mapper 'cut -f 1'"
        );
        let (name, attached) = match word.strip_prefix("-D") {
            Some(property) if !property.is_empty() => ("D", Some(property.to_owned())),
            _ => (word.trim_start_matches('-'), None),
        };
        let mut operand = || words.next_if(|word| !word.starts_with('-'));
        let Some(syntax) = syntax_of(name) else {
            match word.as_str() {
                "-h" | "-help" | "-info" => ours.push("--help".into()),
                "-V" => ours.push(word),
                _ if word.starts_with("--") => ours.extend([word].into_iter().chain(operand())),
                _ => bail!("{word} is not an option of the streaming jar; try --help"),
            }
            continue;
        };
        ensure!(
            syntax != Syntax::Generic || !is_late,
            "-{name} must come before -input, -mapper and the like, or Hadoop rejects it"
        );
        is_late |= syntax != Syntax::Generic;
        let value = match syntax {
            Syntax::Flag => String::new(),
            _ => attached.or_else(&mut operand).with_context(|| format!("{word} needs a value"))?,
        };
        jar.push((name.to_owned(), unquoted(value)));
        if syntax == Syntax::Several {
            jar.extend(std::iter::from_fn(operand).map(|value| (name.to_owned(), unquoted(value))));
        }
    }
    let options = Options::from_arg_matches(&command().get_matches_from(ours))?;
    Ok((options, JarOptions(jar)))
}

/// The jar's parser drops double quotes that enclose a value, unless it holds another.
fn unquoted(value: String) -> String {
    let inside = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|inside| !inside.contains('"')).map(String::from).unwrap_or(value)
}
