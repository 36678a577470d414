//! A task's [`Report`] as counters, which Hadoop adds up over the tasks that succeed.
//!
//! Hadoop cuts a counter's name short and cannot carry every character in it. So the names that a
//! submitter reads are made of fixed words and numbers, and a user's text is never part of one.

use std::collections::BTreeMap;

use engine::{InputReport, Report};

use crate::{Counters, task};

/// The two groups of our counters.
pub(crate) const FOR_PEOPLE: &str = "tabreduce";
pub(crate) const FOR_SUBMITTER: &str = "tabreduce report";

/// An example takes a counter for every eight bytes, and Hadoop allows a job 120 counters. So only
/// the first few tasks send theirs, and only so much of each.
const MOST_EXAMPLE_TASKS: usize = 4;
const MOST_EXAMPLE_BYTES: usize = 40;

/// Adds to a counter that people read.
pub fn count(name: &str, amount: u64) {
    // A comma or a line break would spoil the line.
    let name = name.replace(|it: char| it == ',' || it.is_control(), "_");
    task::tell(&format!("counter:{FOR_PEOPLE},{name},{amount}"));
}

/// Counts what people want to know of a task in this `role`, such as `Mapper`.
pub fn show(role: &str, report: &Report) {
    let amounts = [
        (&*format!("{role} records read"), report.lines_read),
        (&*format!("{role} records written"), report.lines_written),
        ("Bad records skipped", report.skipped()),
        ("CSV cells given an apostrophe", report.guarded_cells),
    ];
    amounts.into_iter().filter(|(_, amount)| *amount > 0).for_each(|it| count(it.0, it.1));
}

/// Sends a report to the submitter. A mapper's is about the job's input of this `number`.
pub fn send(report: &Report, number: Option<usize>) {
    for (name, amount) in encode(report, number, task::partition().unwrap_or(0)) {
        task::tell(&format!("counter:{FOR_SUBMITTER},{name},{amount}"));
    }
}

/// The sum of what the tasks of a job with this many `inputs` have sent.
pub fn receive(counters: &Counters, inputs: usize) -> Report {
    decode(counters.of_group(FOR_SUBMITTER), inputs)
}

fn encode(report: &Report, number: Option<usize>, task: usize) -> Vec<(String, i64)> {
    let mut counters = vec![("guarded".to_owned(), report.guarded_cells as i64)];
    for (place, &count) in report.findings.counts.iter().enumerate() {
        counters.push((format!("count {place}"), count as i64));
    }
    let input = number.zip(report.inputs.first());
    if let Some((number, input)) = input {
        counters.push((format!("skipped {number}"), input.skipped as i64));
        counters.push((format!("good {number}"), input.has_good_record.into()));
        let columns = input.numbered_columns.iter();
        counters
            .extend(columns.map(|(index, hash)| (format!("column {number} {index} {hash}"), 1)));
    }
    for (place, example) in report.findings.examples.iter().enumerate() {
        let example = example.as_ref().filter(|_| task < MOST_EXAMPLE_TASKS);
        let example = example.map_or(&[][..], String::as_bytes);
        for (index, bytes) in example.chunks(8).take(MOST_EXAMPLE_BYTES / 8).enumerate() {
            let word = bytes.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte));
            counters.push((format!("example {place} {task} {index}"), word));
        }
    }
    counters.retain(|(_, amount)| *amount != 0);
    // A counter that stays at zero shows a name that was sought and never seen.
    if let Some((number, input)) = input {
        let sightings = input.sightings.iter();
        counters
            .extend(sightings.map(|(name, &seen)| (format!("seen {number} {name}"), seen.into())));
    }
    counters
}

fn decode<'a>(counters: impl Iterator<Item = (&'a str, i64)>, inputs: usize) -> Report {
    let mut report = Report { inputs: vec![InputReport::default(); inputs], ..Report::default() };
    let mut examples = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (name, amount) in counters {
        let mut words = name.split(' ');
        let kind = words.next().unwrap_or_default();
        let numbers: Vec<usize> = words.filter_map(|word| word.parse().ok()).collect();
        let first = numbers.first().copied().unwrap_or(0);
        let (input, count) = (report.inputs.get_mut(first), report.findings.counts.get_mut(first));
        match (kind, &numbers[..], input, count) {
            ("guarded", ..) => report.guarded_cells = amount as u64,
            ("count", _, _, Some(count)) => *count = amount as u64,
            ("skipped", _, Some(input), _) => input.skipped = amount as u64,
            ("good", _, Some(input), _) => input.has_good_record = amount > 0,
            ("seen", &[_, name], Some(input), _) => _ = input.sightings.insert(name, amount > 0),
            ("column", &[_, index, hash], Some(input), _) => {
                input.numbered_columns.insert((index, hash as u32));
            }
            ("example", &[place, task, index], ..) => {
                examples.entry((place, task)).or_default().insert(index, amount.to_le_bytes());
            }
            _ => (),
        }
    }
    for (place, example) in report.findings.examples.iter_mut().enumerate() {
        let texts = examples.range((place, 0)..(place + 1, 0)).map(|(_, words)| {
            let bytes: Vec<_> = words.values().flatten().copied().collect();
            String::from_utf8_lossy(&bytes)
                .trim_end_matches(['\0', char::REPLACEMENT_CHARACTER])
                .to_owned()
        });
        *example = texts.min();
    }
    report
}

#[cfg(test)]
mod tests {
    use engine::Findings;

    use super::*;

    #[test]
    fn the_reports_of_tasks_add_up() {
        let mapper = |skipped, sightings: &[(usize, bool)]| {
            let sightings = sightings.iter().copied().collect();
            let numbered_columns = [(2, u32::MAX)].into();
            InputReport { skipped, has_good_record: skipped == 0, sightings, numbered_columns }
        };
        let reducer = |count, example: &str| Findings {
            counts: [0, count, 0, 0],
            examples: [None, Some(example.into())],
        };
        let of_input = |input| Report { inputs: vec![input], ..Report::default() };
        let of_findings = |findings| Report { findings, guarded_cells: 1, ..Report::default() };
        let mut sums = BTreeMap::<String, i64>::new();
        for (name, amount) in [
            encode(&of_input(mapper(0, &[(0, false), (1, true)])), Some(1), 0),
            encode(&of_input(mapper(3, &[(0, false), (1, false)])), Some(1), 1),
            encode(&of_findings(reducer(2, "\"z\"")), None, 0),
            encode(&of_findings(reducer(5, "\"a, b = 日本語\"")), None, 1),
        ]
        .concat()
        {
            *sums.entry(name).or_default() += amount;
        }
        let sum = decode(sums.iter().map(|(name, amount)| (name.as_str(), *amount)), 2);
        let both = InputReport { has_good_record: true, ..mapper(3, &[(0, false), (1, true)]) };
        assert_eq!(sum.inputs, [InputReport::default(), both]);
        assert_eq!((sum.findings, sum.guarded_cells), (reducer(7, "\"a, b = 日本語\""), 2));
    }
}
