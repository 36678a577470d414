//! Submits one streaming job and follows it to its end.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use engine::cleanup::Cleanup;
use engine::exit;
use engine::workers::lock;
use rustix::process::{Pid, Signal, kill_process_group};

use super::diagnosis::Diagnosis;
use super::log::{Counters, Event, Log, application};
use super::output::OutputFolder;
use crate::StreamingJob;
use crate::client::{Hadoop, command, definitions, output_of};
use crate::encoding::local_uri;
use crate::task::FAILED_IN_PACKED_FILE;

/// Hadoop exports every property to a task, and Linux starts no program with a variable of more
/// than 128 KiB. The limit counts characters, each of which takes up to three bytes.
const MOST_VARIABLE_CHARACTERS: usize = 40_000;

/// Submits jobs, and tells the user how they do.
pub struct Submitter {
    pub hadoop: Hadoop,
    pub jar: PathBuf,
    /// The name that starts our own messages, and those of the tasks.
    pub program: String,
    pub is_verbose: bool,
}

impl Submitter {
    pub fn words(&self, job: &StreamingJob, output: &OutputFolder) -> Result<Vec<OsString>> {
        let mut words = vec![self.hadoop.tool("hadoop"), "jar".into(), self.jar.clone().into()];
        // Hadoop writes each input in full, which can add the length of a long home folder.
        let most_characters: usize = job.inputs.iter().map(|input| input.len() + 256).sum();
        let truncation = (most_characters > MOST_VARIABLE_CHARACTERS)
            .then(|| format!("stream.jobconf.truncate.limit={MOST_VARIABLE_CHARACTERS}"));
        let properties = [&job.defaults, &self.hadoop.properties, &job.requirements];
        words.extend(properties.into_iter().flat_map(|it| definitions(it)));
        words.extend(definitions(truncation.as_slice()));
        if !job.files.is_empty() {
            let uri = |(path, name): &(PathBuf, String)| Ok(format!("{}#{name}", local_uri(path)?));
            let files = job.files.iter().map(uri).collect::<Result<Vec<_>>>()?;
            words.extend(["-files".into(), files.join(",").into()]);
        }
        words.extend(job.options.iter().cloned());
        words.extend(job.inputs.iter().flat_map(|input| ["-input".into(), input.into()]));
        words.extend(["-output".into(), output.path.clone().into()]);
        Ok(words)
    }

    /// Runs the job. One that fails or is interrupted is killed, and what it wrote is removed.
    pub fn run(&self, job: &StreamingJob, output: &OutputFolder) -> Result<Counters> {
        let mut copy = tempfile::Builder::new();
        let (mut copy, path) = copy.prefix("tabreduce-").suffix(".log").tempfile()?.keep()?;
        let doomed = path.clone();
        let removal = Cleanup::new(move || _ = fs::remove_file(doomed));
        let diagnosis = match self.follow(job, output, &mut copy)? {
            Ok(counters) => return Ok(counters),
            Err(diagnosis) => diagnosis,
        };
        if let (Some(unpacked), Some(FAILED_IN_PACKED_FILE)) = (&job.unpacked, diagnosis.status) {
            self.say("a task failed on one of several packed files; running again to name it");
            return self.run(unpacked, output);
        }
        let cause = diagnosis.conclude(&self.hadoop);
        removal.cancel();
        self.say(&format!("Hadoop's whole log is in {}", path.display()));
        Err(anyhow!("the Hadoop job failed: {cause}"))
    }

    /// Returns the job's counters, or what its log shows of its failure.
    fn follow(
        &self,
        job: &StreamingJob,
        output: &OutputFolder,
        copy: &mut fs::File,
    ) -> Result<Result<Counters, Diagnosis>> {
        let start = Instant::now();
        let _unlinking = unlinking(job);
        let (lines, writer) = io::pipe()?;
        // Its own process group keeps Ctrl-C from ending the client before we know the job's id.
        let mut client = command(&self.words(job, output)?);
        let spawned = client.stdout(writer.try_clone()?).stderr(writer).process_group(0).spawn();
        drop(client);
        let mut client = spawned.context("starting hadoop")?;
        let log = Arc::new(Mutex::new(Log::default()));
        let abandonment = self.abandonment(Pid::from_child(&client), log.clone(), output.clone());

        let mut diagnosis = Diagnosis::new(&self.program, job.is_compiled);
        let is_live = !self.is_verbose && io::stderr().is_terminal();
        for line in BufReader::new(lines).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned() + "\n";
            // A full disk should cost the copy of the log, and not the job.
            _ = copy.write_all(line.as_bytes());
            diagnosis.read(line.trim_end_matches('\n'));
            let event = lock(&log).read(line.trim_end_matches('\n'));
            match event {
                _ if self.is_verbose => _ = io::stderr().write_all(line.as_bytes()),
                Some(Event::Started(text)) => self.say(&text),
                Some(Event::Progress(text)) if is_live => show_progress(&text),
                _ => (),
            }
        }
        if is_live {
            show_progress("");
        }
        if client.wait()?.success() {
            abandonment.cancel();
            let log = std::mem::take(&mut *lock(&log));
            if !self.is_verbose {
                self.say(&log.summary(start.elapsed().as_secs()));
            }
            return Ok(Ok(log.counters));
        }
        lock(&log).note_exit();
        drop(abandonment);
        diagnosis.application = lock(&log).id.as_deref().and_then(application);
        Ok(Err(diagnosis))
    }

    /// Ends the client and its job, and removes what the job wrote.
    fn abandonment(&self, client: Pid, log: Arc<Mutex<Log>>, output: OutputFolder) -> Cleanup {
        let (hadoop, program) = (self.hadoop.clone(), self.program.clone());
        Cleanup::new(move || {
            _ = kill_process_group(client, Signal::KILL);
            let log = lock(&log);
            let Some(id) = &log.id else { return };
            // Unlike `yarn application`, this takes properties in Hadoop 2 as well.
            let kill = || output_of(&hadoop.words("mapred", "job", &["-kill", id]));
            match (!log.has_ended && application(id).is_some()).then(kill) {
                Some(Err(cause)) => {
                    exit::say(&program, &format!("{id} may still be running: {cause:#}"));
                }
                _ => output.remove_attempts(id),
            }
        })
    }

    fn say(&self, message: &str) {
        exit::say(&self.program, message);
    }
}

/// Replaces the terminal's last line.
fn show_progress(text: &str) {
    _ = write!(io::stderr(), "\r\x1b[K{text}");
}

/// Local mode links the shipped files into the caller's folder, and leaves them if it is killed.
fn unlinking(job: &StreamingJob) -> Cleanup {
    let mut links: Vec<_> = job.files.iter().map(|(_, name)| Path::new(name).to_owned()).collect();
    links.retain(|link| link.symlink_metadata().is_err());
    Cleanup::new(move || {
        links.iter().filter(|link| link.is_symlink()).for_each(|link| _ = fs::remove_file(link));
    })
}
