//! What the jar's options and properties ask for, checked before anything runs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hadoop::properties::Properties;
use records::Span;

use crate::arguments::JarOptions;
use crate::child::Allowances;
use crate::command::TaskCommand;
use crate::inputs::{self, Subfolders};
use crate::keys::{KeyFields, Partitioner};
use crate::lines::Cutter;
use crate::parts::PartFormat;
use crate::reports::Rules;
use crate::shipping::Shipped;
use crate::splits::InputFormat;
use crate::{check_supported, say};

const IDENTITY_MAPPER: &str = "org.apache.hadoop.mapred.lib.IdentityMapper";
const MOST_REDUCERS: usize = 99_999;

pub enum Reducer {
    Command(TaskCommand),
    Identity,
    Aggregate,
}

pub struct JobConf {
    /// Paths or globs. There are none if the job reads stdin.
    pub inputs: Vec<String>,
    pub subfolders: Subfolders,
    pub input_format: InputFormat,
    pub mapper: TaskCommand,
    pub map_output: Cutter,
    pub partitioner: Partitioner,
    pub comparator: Option<KeyFields>,
    pub combiner: Option<TaskCommand>,
    pub reducer: Reducer,
    /// Zero for a job that only maps.
    pub reducers: usize,
    /// A combiner reads and writes as the reducer does.
    pub reduce_input_separator: Vec<u8>,
    pub reducer_reads_only_keys: bool,
    pub reduce_output: Cutter,
    pub part_format: PartFormat,
    pub output: Option<PathBuf>,
    pub shipped: Vec<Shipped>,
    pub properties: Properties,
    /// From `-cmdenv`.
    pub environment: Vec<(String, OsString)>,
    pub reporting: Rules,
    pub allowances: Allowances,
}

impl JobConf {
    /// A job that is not described by a command line. Its input is given to the runner.
    pub fn of_commands(
        mapper: TaskCommand,
        reducer: Option<TaskCommand>,
        properties: &[String],
        shipped: Vec<Shipped>,
    ) -> Result<Self> {
        let properties = properties.iter().map(|assignment| ("D", assignment.as_str()));
        let commands =
            [("mapper", "cat"), ("reducer", if reducer.is_some() { "cat" } else { "NONE" })];
        let options = properties.chain(commands).map(|(name, value)| (name.into(), value.into()));
        let reducer = reducer.map_or(Reducer::Identity, Reducer::Command);
        Ok(Self { mapper, reducer, shipped, ..Self::new(&JarOptions(options.collect()))? })
    }

    pub fn new(jar: &JarOptions) -> Result<Self> {
        for option in ["conf", "additionalconfspec", "inputreader"] {
            ensure!(jar.first(option).is_none(), "-{option} is not supported here; pass --hadoop");
        }
        let properties = properties(jar)?;
        let shipped = shipped(jar)?;
        let program = |option: &str, command: &str| {
            let program = TaskCommand::parse(command, jar.all("file"));
            program.with_context(|| format!("-{option} {command:?}"))
        };
        let mapper = jar.first("mapper").context("-mapper is required; cat passes lines on")?;
        let reducer = match jar.first("reducer") {
            None | Some("NONE" | "org.apache.hadoop.mapred.lib.IdentityReducer") => {
                Reducer::Identity
            }
            Some(name) if name.eq_ignore_ascii_case("aggregate") => Reducer::Aggregate,
            Some(command) => Reducer::Command(program("reducer", command)?),
        };
        let reducers = properties.number("mapreduce.job.reduces")?.unwrap_or(1);
        ensure!(reducers <= MOST_REDUCERS, "there can be at most {MOST_REDUCERS} reducers");
        // The aggregate reducer brings its own combiner, which changes no answer.
        let combiner = jar
            .first("combiner")
            .filter(|_| reducers > 0 && !matches!(reducer, Reducer::Aggregate));
        let mut input_format = InputFormat::new(jar.first("inputformat"), &properties)?;
        let (mapper, map_output) = if mapper == IDENTITY_MAPPER {
            ensure!(
                reducers == 0 || !input_format.has_offsets_as_keys(),
                "IdentityMapper would make each line's offset its key; use -mapper cat, or \
                 -inputformat KeyValueTextInputFormat"
            );
            let cat = TaskCommand::of_words(
                "IdentityMapper",
                "/bin/sh".into(),
                vec!["-c".into(), "command -p cat".into()],
            );
            (cat, Cutter::at(&[input_format.send_pairs()]))
        } else {
            (program("mapper", mapper)?, Cutter::new("map", &properties)?)
        };
        let inputs: Vec<_> = jar.all("input").map(|list| properties.expand(list)).collect();
        let output = jar.first("output").map(|path| properties.expand(path));
        let timeout = properties.number("mapreduce.task.timeout")?.filter(|&limit| limit > 0);
        let job = Self {
            inputs: inputs::patterns(inputs.iter().map(String::as_str))?,
            subfolders: Subfolders::new(&properties),
            input_format,
            mapper,
            map_output,
            partitioner: Partitioner::new(&properties)?,
            comparator: KeyFields::comparator(&properties)?,
            combiner: combiner.map(|command| program("combiner", command)).transpose()?,
            reducer,
            reducers,
            reduce_input_separator: properties.separator("stream.reduce.input.field.separator"),
            reducer_reads_only_keys: properties.is_key_only("stream.reduce.input"),
            reduce_output: Cutter::new("reduce", &properties)?,
            part_format: PartFormat::new(jar, &properties)?,
            output: output.as_deref().map(inputs::local_path).transpose()?.map(PathBuf::from),
            shipped,
            environment: environment(jar, &properties),
            reporting: Rules::new(&properties)?,
            allowances: Allowances {
                any_exit_status: properties.flag("stream.non.zero.exit.is.failure") == Some(false),
                silence: timeout.map(Duration::from_millis),
                unread_after_lines: properties.number("stream.minRecWrittenToEnableSkip_")?,
            },
            properties,
        };
        ensure!(
            !job.map_output.is_key_only || reducers == 0,
            "stream.map.output=keyonlytext is supported only in a job with no reducers"
        );
        ensure!(
            !job.reduce_output.is_key_only || job.combiner.is_none(),
            "stream.reduce.output=keyonlytext makes a combiner fail on Hadoop; drop one of the two"
        );
        Ok(job)
    }

    /// Appends bytes whose order is the order in which a reducer gets keys.
    #[inline]
    pub fn write_sortable(&self, key: Span, out: &mut Vec<u8>) {
        match &self.comparator {
            Some(comparator) => comparator.write_sortable(&key, out),
            None => key.append_to(out),
        }
    }

    pub fn commands(&self) -> impl Iterator<Item = &TaskCommand> {
        let reducer = match &self.reducer {
            Reducer::Command(command) if self.reducers > 0 => Some(command),
            _ => None,
        };
        [Some(&self.mapper), self.combiner.as_ref(), reducer].into_iter().flatten()
    }
}

/// Those of `-D`, overridden by the options that stand for one.
fn properties(jar: &JarOptions) -> Result<Properties> {
    let mut properties = Properties::new(jar.all("D").chain(jar.all("jobconf")))?;
    check_supported(&properties)?;
    for (option, name) in [
        ("fs", "fs.defaultFS"),
        ("dfs", "fs.defaultFS"),
        ("io", "stream.map.input"),
        ("numReduceTasks", "mapreduce.job.reduces"),
        ("partitioner", "mapred.partitioner.class"),
    ] {
        if let Some(value) = jar.first(option) {
            properties.set(name, value);
            check_supported(&properties).with_context(|| format!("-{option} {value}"))?;
        }
    }
    if jar.first("reducer") == Some("NONE") {
        properties.set("mapreduce.job.reduces", "0");
    }
    Ok(properties.expanded())
}

fn shipped(jar: &JarOptions) -> Result<Vec<Shipped>> {
    let listed = |option| {
        if jar.all(option).count() > 1 {
            say(&format!(
                "Hadoop ignores every -{option} but the first; put commas between the names instead"
            ));
        }
        jar.first(option).into_iter().flat_map(|list| list.split(','))
    };
    let files = listed("files").chain(jar.all("file")).chain(jar.all("cacheFile"));
    let files = files.map(|entry| (entry, Shipped::file(entry)));
    let archives = listed("archives").chain(jar.all("cacheArchive"));
    let mut all = vec![];
    for (entry, file) in files.chain(archives.map(|entry| (entry, Shipped::archive(entry)))) {
        file.with_context(|| format!("shipping {entry}"))?.add_to(&mut all)?;
    }
    Ok(all)
}

/// The jar joins all its `-cmdenv` values with spaces, and later cuts them apart at every space.
fn environment(jar: &JarOptions, properties: &Properties) -> Vec<(String, OsString)> {
    let mut variables = vec![];
    for given in jar.all("cmdenv") {
        for piece in properties.expand(given).split(' ').filter(|piece| !piece.is_empty()) {
            match piece.split_once('=') {
                Some((name, value)) => variables.push((name.into(), value.into())),
                None => say(&format!(
                    "-cmdenv {given:?}: Hadoop drops {piece:?}, since a value ends at a space"
                )),
            }
        }
    }
    variables
}
