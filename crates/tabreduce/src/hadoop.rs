//! Runs a plan through the streaming jar, or prints the commands that would.
//!
//! Only this program is shipped: as [`task`] it is every step's mapper and reducer.

mod commands;
mod merge;
mod splits;
mod task;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use engine::destination::{Destination, Stream};
use engine::exit;
use engine::task::SIGHTINGS;
use streaming::cluster::{Counters, Hadoop, StreamingJob};
use streaming::shell;

use crate::arguments::{self, Argument};
use crate::report::SKIPPED;
use crate::{Feed, Plan, pipeline, program};
pub use commands::subcommand;
use commands::{MERGE, UPLOAD};
pub use splits::{find_head, head_for_splits};
use task::{Branch, MapTask};

/// Properties that change how pairs are cut, partitioned or sorted, and so would spoil the result.
const RESERVED: [&str; 7] = [
    "stream.map.",
    "stream.reduce.",
    "stream.num.",
    "mapreduce.job.output.key.comparator.class",
    "mapred.output.key.comparator.class",
    "mapreduce.job.reduces=0",
    "mapred.reduce.tasks=0",
];

pub fn run(plan: &Plan, program: &str) -> Result<()> {
    let cluster = &plan.options.cluster;
    if !cluster.upload && plan.steps[0].feeds.iter().any(|feed| feed.paths.is_empty()) {
        return Err(exit::usage(anyhow!(
            "name the input on Hadoop, or pass --upload for local input"
        )));
    }
    if let Some(property) =
        cluster.properties.iter().find(|it| RESERVED.iter().any(|name| it.starts_with(name)))
    {
        return Err(exit::usage(anyhow!("-D {property} would change the result")));
    }
    let hadoop = Hadoop::find(&cluster.properties)?;
    let jar = hadoop.streaming_jar(cluster.jar.as_deref())?;
    let tag = format!("{:012x}", fastrand::u64(..1 << 48));
    let submission =
        Submission { plan, program, hadoop, jar, staging: format!(".tabreduce-{tag}"), tag };
    let jobs =
        (0..plan.steps.len()).map(|step| submission.job(step)).collect::<Result<Vec<_>>>()?;
    if plan.options.dry_run { submission.print(&jobs) } else { submission.run(&jobs) }
}

struct Submission<'a> {
    plan: &'a Plan,
    program: &'a str,
    hadoop: Hadoop,
    jar: PathBuf,
    /// A hidden folder of our own, in the user's home on Hadoop.
    staging: String,
    /// Keeps the names of shipped files apart from the caller's own, which local mode mixes in.
    tag: String,
}

impl Submission<'_> {
    fn run(&self, jobs: &[StreamingJob]) -> Result<()> {
        let parts = self.plan.options.writing.parts.as_deref();
        let mut destination =
            parts.is_none().then(|| program::destination(self.plan)).transpose()?;
        if let Some(parts) = parts.filter(|_| self.is_staged()) {
            ensure!(
                !self.hadoop.exists(text_of(parts)?),
                "{} already exists on Hadoop",
                parts.display()
            );
        }
        let _removal = self.is_staged().then(|| self.hadoop.removal(&self.staging));
        for (folder, feed) in self.uploads() {
            self.hadoop.upload(feed.inputs(), &folder)?;
        }
        for job in jobs {
            let counters = self.hadoop.run(&self.jar, job)?;
            self.review(&counters).inspect_err(|_| drop(self.hadoop.removal(&job.output)))?;
        }
        let Some(destination) = &mut destination else { return Ok(()) };
        self.hadoop
            .read_parts(&self.output_of(jobs.len() - 1)?, merge::Spool::read)?
            .merge(&mut **destination)
    }

    fn review(&self, counters: &Counters) -> Result<()> {
        for (name, &count) in counters {
            if let (Some(field), 0) = (name.strip_prefix(SIGHTINGS), count) {
                bail!("no record has a field {field:?}");
            } else if name == SKIPPED && count > 0 {
                exit::say(
                    self.program,
                    &format!("skipped {count} bad records; each task's log shows its first"),
                );
            }
        }
        Ok(())
    }

    fn print(&self, jobs: &[StreamingJob]) -> Result<()> {
        let ourselves =
            |words: Vec<OsString>| shell::join([pipeline::ourselves()?, words].concat());
        let mut commands = vec![];
        for (folder, feed) in self.uploads() {
            let paths = feed.paths.iter().map(Into::into);
            commands.push(ourselves(
                [UPLOAD.into(), folder.into()].into_iter().chain(paths).collect(),
            )?);
        }
        for job in jobs {
            let links = job.links()?;
            for (path, link) in &links {
                commands.push(shell::join([Path::new("ln"), "-s".as_ref(), path, link])?);
            }
            commands.push(
                [shell::join(self.hadoop.job_command(&self.jar, job)?)?, b" >&2".into()].concat(),
            );
            for (_, link) in &links {
                commands.push(shell::join([Path::new("rm"), link])?);
            }
        }
        if self.plan.options.writing.parts.is_none() {
            let cat = shell::join(self.hadoop.cat_parts_command(&self.output_of(jobs.len() - 1)?))?;
            let chart = self.plan.chart.then(|| "--chart".into());
            let file = self
                .plan
                .options
                .common
                .output
                .iter()
                .filter(|path| path.as_os_str() != "-")
                .map(Into::into);
            let merge = ourselves([MERGE.into()].into_iter().chain(chart).chain(file).collect())?;
            commands.push([cat, merge].join(&b" | "[..]));
        }
        if self.is_staged() {
            commands.push(
                [shell::join(self.hadoop.remove_command(&self.staging))?, b" >&2".into()].concat(),
            );
        }
        Stream::stdout()?.write(0, &[commands.join(&b" &&\n"[..]), b"\n".into()].concat())
    }

    fn is_staged(&self) -> bool {
        self.plan.options.cluster.upload
            || self.plan.steps.len() > 1
            || self.plan.options.writing.parts.is_none()
    }

    /// The feeds that are uploaded, each with its folder on Hadoop.
    fn uploads(&self) -> impl Iterator<Item = (String, &Feed)> {
        let feeds =
            (1..).zip(&self.plan.steps[0].feeds).filter(|_| self.plan.options.cluster.upload);
        feeds.map(|(number, feed)| (format!("{}/input-{number}", self.staging), feed))
    }

    fn output_of(&self, step: usize) -> Result<String> {
        match &self.plan.options.writing.parts {
            Some(parts) if step + 1 == self.plan.steps.len() => text_of(parts).map(String::from),
            _ => Ok(format!("{}/step-{}", self.staging, step + 1)),
        }
    }

    /// The Hadoop paths that each of a step's feeds reads.
    fn paths_of(&self, step: usize) -> Result<Vec<Vec<String>>> {
        let feeds = &self.plan.steps[step].feeds;
        if step > 0 {
            return Ok(vec![vec![self.output_of(step - 1)?]]);
        } else if self.plan.options.cluster.upload {
            return Ok(self.uploads().map(|(folder, _)| vec![folder]).collect());
        }
        // With several feeds, a task must tell by its file's name which one it serves.
        let expand = |path: &PathBuf| match feeds.len() {
            1 => Ok(vec![text_of(path)?.to_owned()]),
            _ => self.hadoop.expand(text_of(path)?),
        };
        feeds
            .iter()
            .map(|feed| Ok(feed.paths.iter().map(expand).collect::<Result<Vec<_>>>()?.concat()))
            .collect()
    }

    fn job(&self, index: usize) -> Result<StreamingJob> {
        let (plan, step) = (self.plan, &self.plan.steps[index]);
        let is_last = index + 1 == plan.steps.len();
        let is_fetched = is_last && plan.options.writing.parts.is_none();
        let mut files = vec![(self.executable()?, format!("{}-{}", self.program, self.tag))];
        let mut ship = |mut arguments: Vec<Argument>| {
            for path in
                arguments.iter_mut().filter(|it| it.is_file).filter_map(|it| it.value.as_mut())
            {
                let name = format!("file{}-{}", files.len(), self.tag);
                files.push((std::mem::replace(path, name.clone().into()).into(), name));
            }
            arguments::words(&arguments)
        };

        let paths = self.paths_of(index)?;
        let (mut inputs, mut branches) = (vec![], vec![]);
        for (feed, own) in step.feeds.iter().zip(&paths) {
            // The two sides of a join may be one input, which is then read once for both.
            let earlier = inputs.clone();
            inputs.extend(own.iter().filter(|path| !earlier.contains(*path)).cloned());
            let numbers =
                own.iter().filter_map(|path| inputs.iter().position(|input| input == path));
            let words =
                [vec![step.job.mapper_name().into()], ship(plan.mapper_arguments(index, feed))]
                    .concat();
            branches.push(Branch { inputs: numbers.filter(|_| paths.len() > 1).collect(), words });
        }
        let splits = splits::plan(plan, index, &paths, &self.hadoop)?;
        let mapper =
            MapTask { branches, heads: splits.heads, is_whole: splits.least == splits::WHOLE };

        let flags =
            ["--grouped"].into_iter().chain(is_fetched.then_some("--keyed")).map(Argument::flag);
        let reducer = ship(flags.chain(plan.reducer_arguments(index)).collect());
        let reducer =
            task::reduce_command([vec![step.job.reducer_name().into()], reducer].concat());

        let mut requirements = vec![
            "stream.reduce.output=keyonlytext".into(),
            format!("{}=true", streaming::RECURSIVE),
        ];
        requirements
            .extend(is_fetched.then(|| "mapreduce.output.fileoutputformat.compress=false".into()));
        requirements.extend(splits::requirement(splits.least, &plan.options.cluster.properties));
        let reducers = plan.options.writing.reducers.unwrap_or(1);
        Ok(StreamingJob {
            program: self.program.into(),
            defaults: vec![
                format!("mapreduce.job.name={}-{}", self.program, step.job.name),
                format!("mapreduce.job.reduces={reducers}"),
            ],
            requirements,
            mapper: format!("{} {}", files[0].1, mapper.command()),
            reducer: format!("{} {reducer}", files[0].1),
            files,
            inputs,
            output: self.output_of(index)?,
        })
    }

    fn executable(&self) -> Result<PathBuf> {
        let ourselves = std::env::current_exe()?;
        let Some(folder) = &self.plan.options.cluster.bin_dir else { return Ok(ourselves) };
        let path = folder.join(ourselves.file_name().unwrap_or_default());
        ensure!(path.is_file(), "--bin-dir: there is no {}", path.display());
        Ok(path)
    }
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{}: Hadoop's paths must be UTF-8", path.display()))
}

/// Feeds arbitrary bytes to this module's parsers.
#[cfg(fuzzing)]
pub fn fuzz(data: &[u8]) {
    let words = |text: &[u8]| -> Vec<std::ffi::OsString> {
        let word = |word: &[u8]| std::os::unix::ffi::OsStringExt::from_vec(word.into());
        text.split(|&byte| byte == b' ').skip(1).map(word).collect()
    };
    if let Ok(command) = task::MapTask::parse(&words(data)).map(|task| task.command()) {
        assert_eq!(task::MapTask::parse(&words(command.as_bytes())).unwrap().command(), command);
    }
    if let Ok(spool) = merge::Spool::read(data) {
        let mut merged = vec![];
        spool.merge(&mut merged).unwrap();
        assert!(merged.len() <= data.len());
    }
}
