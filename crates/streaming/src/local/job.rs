//! What the jar's options and properties ask for, checked before anything runs.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use records::Span;

use super::arguments::JarOptions;
use super::inputs::{self, Subfolders};
use super::keys::{KeyFields, Partitioner};
use super::lines::Cutter;
use super::parts::PartFormat;
use super::program::Program;
use super::properties::Properties;
use super::reports::Rules;
use super::say;
use super::splits::InputFormat;
use super::workplace::Shipped;

const MOST_REDUCERS: usize = 99_999;

pub enum Reducer {
    Program(Program),
    Identity,
    Aggregate,
}

pub struct Job {
    /// Paths or globs.
    pub inputs: Vec<String>,
    pub subfolders: Subfolders,
    pub input_format: InputFormat,
    pub mapper: Program,
    pub map_output: Cutter,
    pub partitioner: Partitioner,
    pub comparator: Option<KeyFields>,
    pub combiner: Option<Program>,
    pub reducer: Reducer,
    /// Zero for a job that only maps.
    pub reducers: usize,
    /// A combiner reads and writes as the reducer does.
    pub reduce_input_separator: Vec<u8>,
    pub reduce_output: Cutter,
    pub part_format: PartFormat,
    pub output: Option<PathBuf>,
    pub shipped: Vec<Shipped>,
    pub properties: Properties,
    /// From `-cmdenv`.
    pub environment: Vec<(String, String)>,
    pub reporting: Rules,
    pub accepts_any_exit: bool,
}

impl Job {
    pub fn new(jar: &JarOptions) -> Result<Self> {
        let properties = properties(jar)?;
        let shipped = shipped(jar)?;
        let program = |option: &str, command: &str| {
            let program = Program::new(command, jar.all("file"));
            program.with_context(|| format!("-{option} {command:?}"))
        };
        let mapper = jar.first("mapper").context("-mapper is required; cat passes lines on")?;
        let reducer = match jar.first("reducer") {
            None | Some("NONE" | "org.apache.hadoop.mapred.lib.IdentityReducer") => {
                Reducer::Identity
            }
            Some("aggregate") => Reducer::Aggregate,
            Some(command) => Reducer::Program(program("reducer", command)?),
        };
        let reducers = properties.number("mapreduce.job.reduces")?.unwrap_or(1);
        ensure!(reducers <= MOST_REDUCERS, "there can be at most {MOST_REDUCERS} reducers");
        // The aggregate reducer brings its own combiner, which changes no answer.
        let combiner = jar
            .first("combiner")
            .filter(|_| reducers > 0 && !matches!(reducer, Reducer::Aggregate));
        let job = Self {
            inputs: inputs::patterns(jar.all("input"))?,
            subfolders: Subfolders::new(&properties),
            input_format: InputFormat::new(jar.first("inputformat"), &properties)?,
            mapper: program("mapper", mapper)?,
            map_output: Cutter::new("map", &properties)?,
            partitioner: Partitioner::new(&properties)?,
            comparator: KeyFields::comparator(&properties)?,
            combiner: combiner.map(|command| program("combiner", command)).transpose()?,
            reducer,
            reducers,
            reduce_input_separator: properties.separator("stream.reduce.input.field.separator"),
            reduce_output: Cutter::new("reduce", &properties)?,
            part_format: PartFormat::new(jar, &properties)?,
            output: jar.first("output").map(inputs::local_path).transpose()?.map(PathBuf::from),
            shipped,
            environment: environment(jar),
            reporting: Rules::new(&properties)?,
            accepts_any_exit: properties.flag("stream.non.zero.exit.is.failure") == Some(false),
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

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let reducer = match &self.reducer {
            Reducer::Program(program) if self.reducers > 0 => Some(program),
            _ => None,
        };
        [Some(&self.mapper), self.combiner.as_ref(), reducer].into_iter().flatten()
    }
}

/// Those of `-D`, overridden by the options that stand for one.
fn properties(jar: &JarOptions) -> Result<Properties> {
    let mut properties = Properties::default();
    for assignment in jar.all("D").chain(jar.all("jobconf")) {
        properties.assign(assignment)?;
    }
    for (option, name) in [
        ("fs", "fs.defaultFS"),
        ("dfs", "fs.defaultFS"),
        ("io", "stream.map.input"),
        ("numReduceTasks", "mapreduce.job.reduces"),
        ("partitioner", "mapred.partitioner.class"),
    ] {
        if let Some(value) = jar.first(option) {
            properties.set(name, value).with_context(|| format!("-{option} {value}"))?;
        }
    }
    if jar.first("reducer") == Some("NONE") {
        properties.set("mapreduce.job.reduces", "0")?;
    }
    Ok(properties)
}

fn shipped(jar: &JarOptions) -> Result<Vec<Shipped>> {
    if jar.all("files").count() > 1 {
        say("Hadoop ignores every -files but the first; put commas between the names instead");
    }
    let listed = jar.first("files").into_iter().flat_map(|list| list.split(','));
    let mut all: Vec<Shipped> = vec![];
    for entry in listed.chain(jar.all("file")).chain(jar.all("cacheFile")) {
        let file = Shipped::new(entry).with_context(|| format!("shipping {entry}"))?;
        match all.iter().find(|other| other.name == file.name) {
            Some(other) if other.source == file.source => (),
            Some(_) => bail!("two shipped files are named {:?}; give one a #ALIAS", file.name),
            None => all.push(file),
        }
    }
    Ok(all)
}

/// The jar joins all its `-cmdenv` values with spaces, and later cuts them apart at every space.
fn environment(jar: &JarOptions) -> Vec<(String, String)> {
    let mut variables = vec![];
    for given in jar.all("cmdenv") {
        for piece in given.split(' ').filter(|piece| !piece.is_empty()) {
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
