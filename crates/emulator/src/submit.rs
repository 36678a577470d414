//! `stream --hadoop`: hands the same command line to the real streaming jar.

use anyhow::Result;
use engine::destination::Stream;
use engine::input::Input;
use hadoop::{ClusterOptions, Order, Output, Session, StreamingJob};

use crate::arguments::{JarOptions, Options};

pub fn run(options: &Options, jar: &JarOptions) -> Result<()> {
    // The commands that stage stdin and fetch the result must reach the job's own file system.
    let file_system = jar.first("fs").map(|uri| format!("fs.defaultFS={uri}"));
    let cluster = ClusterOptions {
        properties: jar.all("D").map(String::from).chain(file_system).collect(),
        jar: options.jar.clone(),
        verbose: jar.first("verbose").is_some(),
        ..ClusterOptions::default()
    };
    let mut session = Session::new("tabreduce", &cluster, None)?;
    let mut job = StreamingJob::default();
    for (name, value) in jar.0.iter().filter(|(name, _)| name != "D" && name != "output") {
        job.options.push(format!("-{name}").into());
        job.options.extend(JarOptions::takes_value(name).then(|| value.into()));
    }
    if jar.first("input").is_none() {
        jar.first("output").map_or(Ok(()), |folder| session.check_free(folder))?;
        job.inputs = session.upload(&[], &[Input::stdin()])?.patterns;
    }
    let output = jar.first("output").map_or(Output::Fetched(Order::ByPart), Output::Folder);
    session.submit(job, output, &[])?;
    session.finish(Some(&mut Stream::stdout()?))
}
