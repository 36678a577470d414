//! Submits one streaming job and follows it to its end.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use engine::cleanup::Cleanup;
use rustix::process::{Pid, Signal, kill_process_group};

use super::diagnosis::Diagnosis;
use super::encoding::local_uri;
use super::{Hadoop, command, output_of};

/// The figures in a finished job's report, by name.
pub type Counters = BTreeMap<String, u64>;

pub struct StreamingJob {
    /// The name that starts each of our programs' messages.
    pub program: String,
    /// `NAME=VALUE` settings, which the user's own override.
    pub defaults: Vec<String>,
    /// Settings without which the result would be wrong.
    pub requirements: Vec<String>,
    /// Local files, and the names that they get in a task's folder.
    pub files: Vec<(PathBuf, String)>,
    pub inputs: Vec<String>,
    pub output: String,
    pub mapper: String,
    pub reducer: String,
}

impl StreamingJob {
    /// Hadoop cannot ship a file whose path needs escaping in a URI, so such a file goes by way
    /// of a link. These are the files, and where their links must be while the job runs.
    pub fn links(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let mut links = vec![];
        for (path, name) in &self.files {
            if local_uri(path)?.contains('%') {
                links.push((std::path::absolute(path)?, Path::new("/tmp").join(name)));
            }
        }
        Ok(links)
    }
}

impl Hadoop {
    pub fn job_command(&self, jar: &Path, job: &StreamingJob) -> Result<Vec<OsString>> {
        let properties = [&job.defaults[..], &self.properties, &job.requirements].concat();
        let mut words =
            Self { properties, ..self.clone() }.words("hadoop", &["jar".into(), jar.into()]);
        let links = job.links()?;
        let files = job.files.iter().map(|(path, name)| {
            let link = links.iter().map(|(_, link)| link).find(|link| link.ends_with(name));
            Ok(format!("{}#{name}", local_uri(link.unwrap_or(path))?))
        });
        let files = files.collect::<Result<Vec<_>>>()?.join(",");
        let inputs = job.inputs.iter().map(|input| ("-input", input));
        let rest = [("-output", &job.output), ("-mapper", &job.mapper), ("-reducer", &job.reducer)];
        for (option, value) in [("-files", &files)].into_iter().chain(inputs).chain(rest) {
            words.extend([option.into(), value.into()]);
        }
        Ok(words)
    }

    /// Runs the job, showing Hadoop's own progress. One that fails or is interrupted is killed
    /// and leaves no output folder.
    pub fn run(&self, jar: &Path, job: &StreamingJob) -> Result<Counters> {
        let mut unlinks = vec![];
        for (path, link) in job.links()? {
            std::os::unix::fs::symlink(path, &link).with_context(|| link.display().to_string())?;
            unlinks.push(Cleanup::new(move || _ = std::fs::remove_file(link)));
        }
        let (log, writer) = io::pipe()?;
        // Its own process group keeps Ctrl-C from ending the client before we know the job's id.
        let mut client = command(&self.job_command(jar, job)?);
        let spawned = client.stdout(writer.try_clone()?).stderr(writer).process_group(0).spawn();
        drop(client);
        let mut client = spawned.context("starting hadoop")?;
        let id = Arc::new(OnceLock::new());
        let abandon = self.abandonment(Pid::from_child(&client), id.clone(), job);

        let (mut counters, mut diagnosis) = (Counters::new(), Diagnosis::new(&job.program));
        for line in BufReader::new(log).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            _ = writeln!(io::stderr(), "{line}");
            // Hadoop names a job only once it has found that the output folder is free.
            if let Some(found) = job_id(&line) {
                _ = id.set(found.to_owned());
            } else if let Some((name, count)) =
                line.strip_prefix("\t\t").and_then(|it| it.rsplit_once('='))
            {
                counters.extend(count.parse().ok().map(|count| (name.into(), count)));
            }
            diagnosis.read(&line);
        }
        if client.wait()?.success() {
            abandon.cancel();
            return Ok(counters);
        }
        drop(abandon);
        Err(diagnosis.conclude(self, id.get().and_then(|id| application(id))))
    }

    fn abandonment(&self, client: Pid, id: Arc<OnceLock<String>>, job: &StreamingJob) -> Cleanup {
        let (hadoop, removal) = (self.clone(), self.remove_command(&job.output));
        let links: Vec<_> = job.files.iter().map(|(_, name)| PathBuf::from(name)).collect();
        Cleanup::new(move || {
            _ = kill_process_group(client, Signal::KILL);
            let Some(id) = id.get() else { return };
            if let Some(application) = application(id) {
                _ = output_of(
                    &[
                        hadoop.words("yarn", &["application".into()]),
                        vec!["-kill".into(), application.into()],
                    ]
                    .concat(),
                );
            }
            // Local mode links the shipped files into the caller's folder.
            links
                .iter()
                .filter(|link| link.is_symlink())
                .for_each(|link| _ = std::fs::remove_file(link));
            _ = output_of(&removal);
        })
    }
}

/// The id in a line that announces a job. Users' paths are in the log too, so this is strict.
fn job_id(line: &str) -> Option<&str> {
    let announcements = ["JobSubmitter: Submitting tokens for job: ", "Job: Running job: "];
    let (_, id) = announcements.iter().find_map(|words| line.split_once(words))?;
    let numbers = id.strip_prefix("job_")?.trim_start_matches("local");
    numbers.bytes().all(|byte| byte == b'_' || byte.is_ascii_digit()).then_some(id)
}

/// YARN's name for a job; `None` in local mode.
fn application(job_id: &str) -> Option<String> {
    job_id
        .strip_prefix("job_")
        .filter(|rest| !rest.starts_with("local"))
        .map(|rest| format!("application_{rest}"))
}
