use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;

/// The options of every command that can submit to Hadoop.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "On a cluster")]
pub struct ClusterOptions {
    /// Run through Hadoop's streaming jar; inputs and --parts are then Hadoop's paths
    #[arg(long)]
    pub hadoop: bool,
    /// The inputs are local: copy them to a staging folder first
    #[arg(long, requires = "hadoop", hide_short_help = true)]
    pub upload: bool,
    /// Set a Hadoop property
    #[arg(short = 'D', value_name = "NAME=VALUE", requires = "hadoop", hide_short_help = true, value_parser = parse_property)]
    pub properties: Vec<String>,
    /// Give each file to a mapper of its own, as CSV with line breaks inside quotes needs
    #[arg(long, requires = "hadoop", hide_short_help = true)]
    pub whole_files: bool,
    /// The streaming jar [default: $STREAM, else that of the installed Hadoop]
    #[arg(long, value_name = "FILE", requires = "hadoop", hide_short_help = true)]
    pub jar: Option<PathBuf>,
    /// Ship the program from this folder, built for the cluster's nodes, instead of this one
    #[arg(long, value_name = "DIR", requires = "hadoop", hide_short_help = true, value_hint = ValueHint::DirPath)]
    pub bin_dir: Option<PathBuf>,
    /// Show all of Hadoop's own log
    #[arg(long, requires = "hadoop", hide_short_help = true)]
    pub verbose: bool,
}

impl ClusterOptions {
    /// The build of this program that the nodes are to run.
    pub fn executable(&self) -> Result<PathBuf> {
        let ourselves = std::env::current_exe()?;
        let Some(folder) = &self.bin_dir else { return Ok(ourselves) };
        let path = folder.join(ourselves.file_name().unwrap_or_default());
        ensure!(path.is_file(), "--bin-dir: there is no {}", path.display());
        Ok(path)
    }
}

fn parse_property(text: &str) -> Result<String> {
    text.contains('=').then(|| text.into()).context("expected NAME=VALUE")
}
