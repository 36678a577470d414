//! The Python program that is embedded in this one.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Error, Result, anyhow, bail};
use bstr::ByteSlice;
use engine::{InputReport, Report, Scratch, exit, spill_failure};
use hadoop::properties::RENAMED;

macro_rules! embed {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../driver/", $path)))),*] };
}

const FILES: &[(&str, &str)] = &embed![
    "main.py",
    "mrjob/__init__.py",
    "mrjob/compat.py",
    "mrjob/job.py",
    "mrjob/options.py",
    "mrjob/protocol.py",
    "mrjob/step.py",
    "mrjob/util.py",
    "tabreduce_driver/__init__.py",
    "tabreduce_driver/batches.py",
    "tabreduce_driver/classes.py",
    "tabreduce_driver/commands.py",
    "tabreduce_driver/description.py",
    "tabreduce_driver/dispatch.py",
    "tabreduce_driver/failure.py",
    "tabreduce_driver/functions.py",
    "tabreduce_driver/keys.py",
    "tabreduce_driver/loading.py",
    "tabreduce_driver/output.py",
    "tabreduce_driver/phases.py",
    "tabreduce_driver/reports.py",
    "tabreduce_driver/settings.py",
    "tabreduce_driver/splits.py",
    "tabreduce_driver/table.py",
    "tabreduce_driver/trace.py",
    "tabreduce_driver/values.py",
];

/// The order of a set of strings would otherwise change from one process to the next.
pub const ENVIRONMENT: (&str, &str) = ("PYTHONHASHSEED", "0");

/// The exit status with which the driver refuses a command line or an unsupported feature.
const REFUSED: i32 = 2;

/// The start of the name of each file in which a mapper has left its report.
const REPORT: &str = "report-";

/// One of the driver's settings, which `settings.py` lists.
pub fn setting(name: &str, value: impl AsRef<OsStr>) -> OsString {
    [name.as_ref(), "=".as_ref(), value.as_ref()].into_iter().collect()
}

/// A copy of the driver in a temporary folder.
pub struct Driver {
    folder: PathBuf,
    /// This holds the folder, and whatever else a run needs for a while.
    pub scratch: Scratch,
}

impl Driver {
    pub fn unpack() -> Result<Self> {
        let scratch = Scratch::new()?;
        let folder = scratch.new_folder()?;
        let renamed: String = RENAMED.iter().map(|(old, new)| format!("{old} {new}\n")).collect();
        for (name, text) in FILES.iter().chain(&[("mrjob/renamed.txt", renamed.as_str())]) {
            let path = folder.join(name);
            let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
            parent.and_then(|()| fs::write(path, text)).with_context(spill_failure)?;
        }
        Ok(Self { folder, scratch })
    }

    /// Python's arguments. `words` are settings, then `--`, and then the job's own arguments.
    pub fn arguments(&self, words: &[OsString]) -> Vec<OsString> {
        let failure = setting("failure", self.failure_file());
        let reports = setting("reports", self.folder.join(REPORT));
        [&[self.folder.join("main.py").into(), failure, reports], words].concat()
    }

    pub fn command(&self, python: &Path, words: &[OsString]) -> Command {
        let mut command = Command::new(python);
        command.args(self.arguments(words)).envs([ENVIRONMENT]);
        command
    }

    /// The message that a failed process has left, if it could. Of several, one is kept.
    pub fn take_failure(&self) -> Option<Error> {
        let message = fs::read_to_string(self.failure_file()).ok()?;
        fs::remove_file(self.failure_file()).ok()?;
        Some(anyhow!(message))
    }

    /// The sum of the reports that mappers have left since the last call. `reports.py` writes them.
    pub fn take_report(&self) -> Result<Report> {
        let mut input = InputReport::default();
        let mut examples = vec![];
        for entry in self.folder.read_dir()? {
            let entry = entry?;
            if !entry.file_name().as_encoded_bytes().starts_with(REPORT.as_bytes()) {
                continue;
            }
            let text = fs::read(entry.path())?;
            fs::remove_file(entry.path())?;
            let fields: Vec<_> = text.splitn_str(4, "\0").collect();
            let [skipped, mapped, rank, example] = fields[..] else {
                bail!("a report is cut short")
            };
            input.skipped += skipped.to_str()?.parse::<u64>()?;
            input.has_good_record |= mapped != b"0";
            examples.extend(
                (skipped != b"0").then(|| (rank.to_vec(), example.to_str_lossy().into_owned())),
            );
        }
        let first_skipped = examples.into_iter().min().map(|(_, example)| anyhow!(example));
        Ok(Report { inputs: vec![input], first_skipped, ..Report::default() })
    }

    pub fn judge(&self, python: &Path, status: ExitStatus) -> Result<()> {
        if status.success() {
            return Ok(());
        }
        let error = self.take_failure();
        let error = error.unwrap_or_else(|| anyhow!("{} failed with {status}", python.display()));
        Err(if status.code() == Some(REFUSED) { exit::usage(error) } else { error })
    }

    fn failure_file(&self) -> PathBuf {
        self.folder.join("failure")
    }
}

pub fn start_failure(python: &Path) -> String {
    format!("starting {} (name Python 3.8 or later with --python)", python.display())
}
