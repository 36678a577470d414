//! A run on Hadoop: uploads, streaming jobs and the fetching of a result. Each is carried out at
//! once, or else added to a [`script`] for a shell.

mod diagnosis;
mod follow;
mod jar;
mod log;
mod merge;
mod output;
pub mod script;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use engine::cleanup::Cleanup;
use engine::destination::{self, Destination};
use engine::exit;
use engine::input::Input;

use crate::client::{self, output_of};
use crate::encoding::local_uri;
use crate::files::Cat;
use crate::input::RemoteInput;
use crate::{ClusterOptions, Hadoop, StreamingJob};
use follow::Submitter;
pub use log::Counters;
pub use merge::Spool;
use output::{COMMIT_AT_THE_END, OutputFolder};
use script::Script;

/// How a result's part files become one stream.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// One part follows another.
    ByPart,
    /// Each line starts with a key and a tab, and each part is in the byte order of its keys.
    /// The lines are merged in that order, and lose the keys.
    ByKey,
}

/// Where a job's part files go.
#[derive(Clone, Copy)]
pub enum Output<'a> {
    /// A folder that the user has named, and that does not exist yet.
    Folder(&'a str),
    /// A staged folder, from which the next job reads them.
    Staged,
    /// A staged folder, from which they are fetched at the end.
    Fetched(Order),
}

/// Unless this is [finished](Session::finish), it leaves nothing on Hadoop.
pub struct Session {
    submitter: Submitter,
    tag: String,
    script: Option<Script>,
    /// How many staged folders there are.
    staged: usize,
    /// How many links there are in the local folder.
    links: usize,
    /// The paths, the inputs and the folder of each upload that is still to be done.
    uploads: Vec<(Vec<PathBuf>, Vec<Input>, String)>,
    last_output: String,
    fetched: Option<Order>,
    /// This takes back the result in a folder of the user's.
    withdrawal: Option<Cleanup>,
    removals: Vec<Cleanup>,
}

impl Session {
    /// `program` starts each message, and the tasks' own errors are known by it. With a `script`,
    /// nothing is changed here or on Hadoop.
    pub fn new(program: &str, options: &ClusterOptions, script: Option<Script>) -> Result<Self> {
        let submitter = Submitter {
            hadoop: Hadoop::find(&options.properties)?,
            jar: jar::find(options.jar.as_deref())?,
            program: program.into(),
            is_verbose: options.verbose,
        };
        Ok(Self {
            submitter,
            tag: format!("{:012x}", fastrand::u64(..1 << 48)),
            script,
            staged: 0,
            links: 0,
            uploads: vec![],
            last_output: String::new(),
            fetched: None,
            withdrawal: None,
            removals: vec![],
        })
    }

    pub fn hadoop(&self) -> &Hadoop {
        &self.submitter.hadoop
    }

    /// Has `job` ship a file, and returns its name in a task's folder. In local mode the tasks work
    /// in the caller's folder, where the plain `name` could be taken.
    pub fn ship(&self, path: &Path, name: &str, job: &mut StreamingJob) -> String {
        if let Some((_, name)) = job.files.iter().find(|(shipped, _)| shipped == path) {
            return name.clone();
        }
        job.files.push((path.into(), self.unique_name(name)));
        self.unique_name(name)
    }

    /// Refuses a folder that exists, which Hadoop would do only after all the earlier work.
    pub fn check_free(&self, folder: &str) -> Result<()> {
        let is_taken = self.script.is_none() && self.hadoop().exists(folder);
        ensure!(!is_taken, "{folder} already exists on Hadoop");
        Ok(())
    }

    /// Has local `inputs`, which are what `paths` stand for, copied to a staged folder, each under its
    /// id. That waits for the next job, so that a mistake in it shows first.
    pub fn upload(&mut self, paths: &[PathBuf], inputs: &[Input]) -> Result<RemoteInput> {
        let mut folder = self.stage("input")?;
        // Folders such as dt=2025-01-01 are fields, also where they lie above the ids.
        if let Some(input) = inputs.first() {
            let above = input.name.strip_suffix(&*String::from_utf8_lossy(&input.id));
            let fields = above.unwrap_or_default().split('/').filter(|name| name.contains('='));
            fields.for_each(|name| folder += &format!("/{name}"));
        }
        let uploaded = RemoteInput::uploaded(&folder, inputs);
        self.uploads.push((paths.into(), inputs.into(), folder));
        uploaded
    }

    /// Runs a job and returns its counters. A script instead hands the job's log to a command that
    /// reviews them, and gives that the words in `review`.
    pub fn submit(
        &mut self,
        mut job: StreamingJob,
        output: Output,
        review: &[String],
    ) -> Result<Option<Counters>> {
        for (paths, inputs, folder) in std::mem::take(&mut self.uploads) {
            match &mut self.script {
                Some(script) => script.upload(&self.submitter.hadoop, &paths, &folder)?,
                None => self.hadoop().upload(&inputs, &folder)?,
            }
        }
        self.last_output = match output {
            Output::Folder(folder) => folder.into(),
            Output::Staged | Output::Fetched(_) => self.stage("step")?,
        };
        self.prepare(&mut job, output)?;
        let folder = OutputFolder {
            hadoop: self.hadoop().clone(),
            path: self.last_output.clone(),
            is_staged: !matches!(output, Output::Folder(_)),
            program: self.submitter.program.clone(),
        };
        if let Some(script) = &mut self.script {
            script.submit(self.submitter.words(&job, &folder)?, &folder, review)?;
            return Ok(None);
        }
        let counters = self.submitter.run(&job, &folder)?;
        self.withdrawal = (!folder.is_staged).then(|| Cleanup::new(move || folder.remove_result()));
        Ok(Some(counters))
    }

    /// What the last job has written, as the input of the next.
    pub fn last_output(&self) -> RemoteInput {
        RemoteInput::staged(&self.last_output)
    }

    /// Accepts the last job's result. One that is fetched goes to `destination`, which is committed.
    pub fn finish(mut self, destination: Option<&mut dyn Destination>) -> Result<()> {
        self.withdrawal.take().into_iter().for_each(Cleanup::cancel);
        let Some((order, destination)) = self.fetched.zip(destination) else { return Ok(()) };
        let parts =
            Cat::start(self.hadoop().cat_parts_command(&self.last_output), client::command)?;
        match order {
            Order::ByPart => destination::copy(parts, 0, destination)?,
            Order::ByKey => Spool::read([Ok(parts)])?.merge(destination)?,
        }
        destination.commit()
    }

    /// The script's text. `publish` is given the pipeline that prints a fetched result, and adds to it.
    pub fn into_script(self, publish: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let mut script = self.script.context("the commands have been run")?;
        if let Some(order) = self.fetched {
            let cat = self.submitter.hadoop.cat_parts_command(&self.last_output);
            script.fetch(cat, order, publish)?;
        }
        script.text()
    }

    fn prepare(&mut self, job: &mut StreamingJob, output: Output) -> Result<()> {
        match output {
            Output::Folder(_) => job.defaults.push(COMMIT_AT_THE_END.into()),
            Output::Staged => (),
            Output::Fetched(order) => {
                self.fetched = Some(order);
                job.requirements.push("mapreduce.output.fileoutputformat.compress=false".into());
            }
        }
        // Hadoop cannot ship a file whose path needs escaping in a URI, so that goes by a link.
        for (file, _) in &mut job.files {
            if local_uri(file)?.contains('%') {
                *file = self.link(&std::path::absolute(&*file)?)?;
            }
        }
        job.unpacked.as_deref_mut().map_or(Ok(()), |unpacked| self.prepare(unpacked, output))
    }

    fn unique_name(&self, name: &str) -> String {
        format!("{name}-{}", self.tag)
    }

    /// A new path in a hidden folder of the user's home on Hadoop, which is removed at the end.
    fn stage(&mut self, name: &str) -> Result<String> {
        let folder = self.unique_name(".tabreduce");
        self.staged += 1;
        if self.staged == 1 {
            self.at_exit(self.hadoop().remove_command(&folder))?;
        }
        Ok(format!("{folder}/{name}-{}", self.staged))
    }

    /// A new link to `target`. It is not in `TMPDIR`, whose own path might need escaping.
    fn link(&mut self, target: &Path) -> Result<PathBuf> {
        let folder = Path::new("/tmp").join(self.unique_name("tabreduce"));
        self.links += 1;
        if self.links == 1 {
            self.run(vec!["mkdir".into(), "-m700".into(), folder.clone().into()])?;
            self.at_exit(vec!["rm".into(), "-rf".into(), folder.clone().into()])?;
        }
        let link = folder.join(self.links.to_string());
        self.run(vec!["ln".into(), "-s".into(), target.into(), link.clone().into()]).map(|()| link)
    }

    fn run(&mut self, words: Vec<OsString>) -> Result<()> {
        match &mut self.script {
            Some(script) => script.add(words),
            None => output_of(&words).map(drop),
        }
    }

    fn at_exit(&mut self, words: Vec<OsString>) -> Result<()> {
        if let Some(script) = &mut self.script {
            return script.at_exit(words);
        }
        let program = self.submitter.program.clone();
        let say = move |error: Error| exit::say(&program, &error.to_string());
        self.removals.push(Cleanup::new(move || output_of(&words).map_or_else(say, drop)));
        Ok(())
    }
}

#[cfg(fuzzing)]
pub fn fuzz(data: &[u8]) {
    let mut diagnosis = diagnosis::Diagnosis::new("tabreduce", true);
    let mut log = log::Log::default();
    for line in String::from_utf8_lossy(data).lines() {
        diagnosis.read(line);
        log.read(line);
    }
    crate::report::receive(&log.counters, 2);
    if let Ok(spool) = Spool::read([Ok(data)]) {
        let mut merged = vec![];
        spool.merge(&mut merged).unwrap();
        assert!(merged.len() <= data.len());
    }
}
