//! Feeds arbitrary bytes to this module's parsers. Nothing is run, and nothing may panic.

use bstr::ByteSlice;
use hadoop::glob;

use crate::MapInput;
use crate::aggregate::Aggregate;
use crate::arguments;
use crate::conf::JobConf;
use crate::reports::{Counters, Log};
use crate::shuffle::Render;
use crate::splits::Division;

/// The first line is key-field options, a command and a glob; later ones are words and pairs.
pub fn parse(data: &[u8]) {
    let text = data.to_str_lossy();
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let class = "org.apache.hadoop.mapred.lib.KeyFieldBased";
    let mut words = vec![
        format!("-Dmapreduce.job.output.key.comparator.class={class}Comparator"),
        format!("-Dmapred.partitioner.class={class}Partitioner"),
        format!("-Dmapreduce.partition.keycomparator.options={first}"),
        format!("-Dmapreduce.partition.keypartitioner.options={first}"),
    ];
    // clap would end the process for its own options.
    let is_claps =
        |word: &str| word.starts_with("--") || ["-h", "-help", "-info", "-V"].contains(&word);
    words.extend(
        rest.lines()
            .take_while(|word| !word.contains('\t'))
            .filter(|word| !is_claps(word))
            .map(String::from),
    );
    words.extend(
        ["-input", "in", "-output", "out", "-mapper", &format!("cat {first}")].map(String::from),
    );
    glob::fuzz(first);
    _ = engine::parse_size(first);

    let Ok((_, jar)) = arguments::parse(words.into_iter().map(Into::into).collect()) else {
        return;
    };
    let Ok(job) = JobConf::new(&jar) else { return };
    let mut aggregate = Aggregate::new(b"\t");
    let mut out = vec![];
    job.map_output.for_each(&[data, b"\n"].concat(), |key, value| {
        job.partitioner.partition(&key, 7);
        job.comparator.iter().for_each(|fields| fields.write_sortable(&key, &mut out));
        _ = aggregate.pair(0, key, value, &mut out);
    });
    aggregate.finish(&mut out);
    _ = Log::new("task", &job.reporting, Some(&Counters::default()), None).read(data, || ());

    std::fs::write("in", data).unwrap();
    let files = [engine::input::Input::file("in".into())];
    for split in job.input_format.splits(&files, Division::Into(3), 1).unwrap() {
        split.feed(&mut std::io::sink()).unwrap();
    }
}
