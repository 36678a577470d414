//! Compiles a Python job to a plan.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use emulator::{Division, Shipped, ValueOrder, Variant, check_supported};
use hadoop::Order;
use hadoop::properties::{Properties, current_name};
use runner::arguments::Argument;
use runner::presentation::Presentation;
use runner::{Definition, Feed, Plan, Shuffle, Step};

use crate::description::{Description, StepDescription};
use crate::driver::{Driver, setting};
use crate::local::Emulated;
use crate::options::Options;
use crate::task;

/// A mapper's table gains little from more, and this fits a default YARN container.
const MOST_TABLE_BYTES: usize = 128 << 20;

/// The properties by which a job takes charge of the shuffle.
const SHUFFLE_PROPERTIES: [&str; 8] = [
    "mapred.partitioner.class",
    "mapreduce.job.output.key.comparator.class",
    "mapreduce.map.output.key.field.separator",
    "mapreduce.partition.keycomparator.options",
    "mapreduce.partition.keypartitioner.options",
    "num.key.fields.for.partition",
    "stream.map.output.field.separator",
    "stream.num.map.output.key.fields",
];

pub struct PythonJob {
    pub options: Options,
    pub description: Description,
    pub driver: Driver,
    /// The files that the job asks for in its tasks' folder.
    data_files: Vec<Shipped>,
    /// The settings that every task's driver gets.
    settings: Vec<OsString>,
}

impl PythonJob {
    pub fn new(options: Options, mut description: Description, driver: Driver) -> Result<Self> {
        let writing = &options.run.writing;
        ensure!(
            writing.to.is_none() && writing.column_names.is_empty(),
            "a Python job's columns have no names, so it takes neither --to nor --column-name"
        );
        let mut settings = Vec::from_iter(writing.json.then(|| "json".into()));
        if description.steps.is_empty() {
            let has_combiner = choose_functions(&options, &description.functions, &mut settings)?;
            description.steps.push(StepDescription {
                has_combiner,
                has_reducer: true,
                ..Default::default()
            });
        } else if options.mapper.is_some()
            || options.combiner.is_some()
            || options.reducer.is_some()
        {
            bail!(
                "--mapper, --combiner and --reducer choose plain functions, but this job is a class"
            );
        }
        let has_reducers =
            options.run.cluster.hadoop || description.steps.iter().any(|it| it.has_reducer);
        writing.refuse_unused(&Presentation::Bare, has_reducers)?;
        let data_files = data_files(&options, &description, &mut settings)?;
        Ok(Self { options, description, driver, data_files, settings })
    }

    /// The choices that are made for a run on this machine, unless `--check` varies them.
    pub fn as_given(&self) -> Variant {
        Variant {
            division: Division::BySize,
            value_order: ValueOrder::Sorted,
            reducers: self.options.run.writing.reducers.unwrap_or(1),
            combiner_passes: self.description.steps.iter().any(|step| step.has_combiner).into(),
            has_only_shipped_files: self.options.run.cluster.hadoop,
            shows_stderr: !self.options.quiet,
        }
    }

    pub fn plan(self: &Rc<Self>, variant: Variant) -> Result<Plan> {
        let mut steps = vec![];
        for number in 0..self.description.steps.len() {
            let local = Rc::new(Emulated { job: self.clone(), number, variant });
            let definition = Definition { local: Some(local), ..task::definition() };
            let mut step = self.step(number, definition).map_err(engine::exit::usage)?;
            step.reducer_arguments =
                self.arguments(number, &step, variant.has_only_shipped_files)?;
            let paths = if number == 0 { self.options.run.common.inputs.clone() } else { vec![] };
            step.feeds = vec![Feed::new(paths, step.reducer_arguments.clone())];
            steps.push(step);
        }
        Ok(Plan {
            job_files: self.code().cloned().collect(),
            is_quiet: !variant.shows_stderr,
            ..Plan::new("tabreduce", self.options.run.clone(), steps)
        })
    }

    /// A step with its shuffle, but with no arguments yet.
    fn step(&self, number: usize, definition: Definition) -> Result<Step> {
        let (job, run) = (&self.description, &self.options.run);
        let StepDescription { has_reducer, sees_all_keys, properties, .. } = &job.steps[number];
        // As under mrjob, the command line overrides the job, and a step overrides both.
        let mut properties = [&job.properties[..], &run.cluster.properties, properties].concat();
        let known = Properties::new(&properties)?;
        check_supported(&known)?;
        for (name, value) in known.iter() {
            let is_allowed = match current_name(name) {
                "mapreduce.job.reduces" if !has_reducer => true,
                name if SHUFFLE_PROPERTIES.contains(&name) => job.functions.is_empty(),
                name => !hadoop::is_reserved(&format!("{name}={value}")),
            };
            ensure!(is_allowed, "the property {name}={value} would change the result");
        }
        let shuffle = match SHUFFLE_PROPERTIES.iter().any(|name| known.get(name).is_some()) {
            _ if !has_reducer => Shuffle::None,
            true => Shuffle::Custom,
            false if job.sorts_values => Shuffle::ByLine,
            // The second field of the driver's batches keeps a key's values in input order.
            false => Shuffle::ByTwoFields,
        };
        if shuffle == Shuffle::Custom && job.sorts_values {
            properties.splice(0..0, Shuffle::ByTwoFields.properties());
        }
        let sees_all_keys = *has_reducer && (*sees_all_keys || shuffle == Shuffle::Custom);
        let asked = known.number("mapreduce.job.reduces")?.or(run.writing.reducers);
        Ok(Step {
            title: self.shipped_name().display().to_string(),
            shuffle,
            reducers: asked.or(sees_all_keys.then_some(1)),
            order: if sees_all_keys { Order::ByPart } else { Order::ByKey },
            properties,
            ..Step::new(definition)
        })
    }

    /// The [arguments](task::Options) of a step's mapper, which are also those of its reducer.
    fn arguments(&self, number: usize, step: &Step, ships_code: bool) -> Result<Vec<Argument>> {
        let mut files = self.data_files.clone();
        for path in self.code().filter(|_| ships_code) {
            let name = path.file_name().unwrap_or_default();
            if self.data_files.iter().all(|file| file.name != name) {
                let file = Shipped::named(path, name.into());
                files.push(file.with_context(|| format!("shipping {}", path.display()))?);
            }
        }
        let path = if ships_code { self.shipped_name() } else { &self.options.job };
        let mut settings = vec![setting("job", path), self.table_setting(1)];
        let sorts_values = self.description.sorts_values;
        settings.extend((step.shuffle == Shuffle::None).then(|| "map-only".into()));
        settings.extend(
            (sorts_values || step.shuffle == Shuffle::Custom).then(|| "shuffles-lines".into()),
        );
        settings.extend((step.order == Order::ByPart).then(|| "always-reduces".into()));

        let mut arguments = vec![Argument::option("--python", &self.options.python)];
        arguments.extend((number > 0).then(|| Argument::option("--step", number.to_string())));
        for file in files {
            arguments.extend([
                Argument::file("--file", &file.source),
                Argument::option("--as", file.name),
            ]);
        }
        arguments
            .extend(settings.iter().chain(&self.settings).map(|it| Argument::option("--set", it)));
        arguments
            .extend(self.description.arguments.iter().map(|it| Argument::option("--pass", it)));
        Ok(arguments)
    }

    /// The job's file and the modules beside it, which a cluster's nodes lack.
    fn code(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.options.job].into_iter().chain(&self.description.modules)
    }

    /// The job's file, as a task finds it when it has been shipped.
    pub fn shipped_name(&self) -> &Path {
        self.options.job.file_name().unwrap_or_default().as_ref()
    }

    /// The setting that sizes a mapper's table, if `tasks` mappers share the budget.
    pub fn table_setting(&self, tasks: usize) -> OsString {
        let share = self.options.run.common.memory.map_or(usize::MAX, |memory| memory / tasks / 4);
        setting("table-bytes", share.clamp(64 << 10, MOST_TABLE_BYTES).to_string())
    }
}

/// Adds the functions' names to `settings`, and returns whether there is a combiner.
fn choose_functions(
    options: &Options,
    defined: &[String],
    settings: &mut Vec<OsString>,
) -> Result<bool> {
    let is_defined = |name: &str| defined.iter().any(|function| function == name);
    // A combiner that was written for one mapper and reducer may be wrong for others.
    let is_usual = options.mapper.as_deref().is_none_or(|name| name == "mapper")
        && options.reducer.as_deref().is_none_or(|name| name == "reducer");
    let usual_combiner = (is_usual && is_defined("combiner")).then_some("combiner");
    let combiner = options.combiner.as_deref().or(usual_combiner);
    for (role, name) in [
        ("mapper", options.mapper.as_deref().or(Some("mapper"))),
        ("reducer", options.reducer.as_deref().or(Some("reducer"))),
        ("combiner", combiner),
    ] {
        let Some(name) = name else { continue };
        ensure!(
            is_defined(name),
            "{} has no function {name} and no MRJob class; define one, or name another with --{role}",
            options.job.display()
        );
        settings.push(setting(role, name));
    }
    Ok(combiner.is_some())
}

/// Adds to `settings` the name that each file argument is shipped under.
fn data_files(
    options: &Options,
    job: &Description,
    settings: &mut Vec<OsString>,
) -> Result<Vec<Shipped>> {
    let find = |entry: &String| Shipped::file(entry).with_context(|| format!("shipping {entry}"));
    let mut files = vec![];
    for entry in job.files.iter().chain(&options.files) {
        find(entry)?.add_to(&mut files)?;
    }
    for entry in &job.file_arguments {
        let mut file = find(entry)?;
        // The job is told the name, so a file argument can give way to another file.
        while files.iter().any(|other| other.name == file.name && other.source != file.source) {
            file.name = ["_".as_ref(), file.name.as_os_str()].into_iter().collect();
        }
        settings.extend([setting("file-argument", entry), setting("shipped-as", &file.name)]);
        file.add_to(&mut files)?;
    }
    Ok(files)
}
