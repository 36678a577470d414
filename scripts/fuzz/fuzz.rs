//! Every fuzzing target. `FUZZ_TARGET` picks one; it works in the current folder.
#![no_main]

#[path = "../../crates/records/tests/records/checks.rs"]
mod checks;
#[path = "../../crates/expressions/tests/language/checks.rs"]
mod language;
#[path = "../../crates/engine/tests/threads/survey.rs"]
mod survey;

use std::sync::LazyLock;

use clap::Parser;
use tabreduce_jobs::index_query::Query;
use tabreduce_records::rows;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").unwrap());
    match TARGET.as_str() {
        "text" => {
            [checks::words, checks::text, checks::patterns].iter().for_each(|check| check(data))
        }
        "numbers" => checks::numbers(data),
        "json" => checks::json(data),
        "rows" => [checks::rows, checks::logs].iter().for_each(|check| check(data)),
        "expressions" => _ = language::expressions(data),
        "jobs" => jobs(data),
        "shuffle" => shuffle(data),
        "streaming" => streaming(data),
        other => panic!("there is no target called {other}"),
    }
});

/// Any input may be refused, by a job, a reducer or a query, but none may panic.
fn jobs(data: &[u8]) {
    const COMMANDS: [&str; 20] = [
        "wc --json",
        "index",
        "tfidf --id a --text b",
        "group --by a --median b --collect b --rows --skip-bad",
        "group --by 1 --sum 2 --mean 2 --decimal-comma --json",
        "join --outer --on 1 --skip-bad in",
        "matmul",
        "top --json --skip-bad",
        "top --let c=each(b) --per c --by a --to jsonl --skip-bad",
        "group --where a>0 --max b --stddev a --percentile 90:a --having $1!='' --skip-bad",
        "wc-reducer --grouped",
        "stats-reducer",
        "length-reducer",
        "group-reducer",
        "join-reducer",
        "matrix-reducer",
        "matmul-reducer",
        "top-reducer --json",
        "tfidf-score-mapper",
        "tfidf-score-reducer",
    ];
    let Some((&choice, input)) = data.split_first() else { return };
    let command = COMMANDS.get(usize::from(choice) % (COMMANDS.len() + 2));
    // A reducer rightly prints a row as often as its line says.
    let is_large =
        |digits: &[u8]| digits.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'e' | b'E' | b'+'));
    if command.is_some_and(|it| it.contains("-reducer")) && input.windows(3).any(is_large) {
        return;
    }
    std::fs::write("in", input).unwrap();
    if let Some(command) = command {
        let words = command.split(' ').chain(["in", "--memory", "64K", "--threads", "2"]);
        _ = tabreduce_cli::program().run(words.map(Into::into).collect());
    } else {
        _ = Query::parse_from([
            "",
            "in",
            "a",
            "--not",
            "b",
            if choice % 2 == 0 { "--json" } else { "--any" },
        ])
        .run();
    }
}

/// Enough keys, made from the input's pieces, to be partitioned, spilled and reduced in slices.
fn shuffle(data: &[u8]) {
    let [rounds, period, budget, threads, text @ ..] = data else { return };
    let mut input = String::new();
    let pieces = text.split(|&byte| byte == b' ').cycle().take(1 << (rounds % 15));
    for (number, piece) in pieces.enumerate() {
        let letters: String = piece.iter().map(|byte| char::from(b'a' + byte % 26)).collect();
        let (key, rest) = letters.split_at(letters.len() / 3);
        let (sub_key, item) = rest.split_at(rest.len() / 4);
        let [key_end, item_end] = [period % 16, period / 16].map(|bits| number % (1 << bits));
        input += &format!("{key}{key_end} {sub_key} {item}{item_end}\n");
    }
    // Half of the runs have keys that fail, so that the other threads are cancelled.
    let failing = (threads & 0x80 != 0).then_some("g");
    let job = survey::Survey { failing, ..survey::Survey::default() };
    let outcome = survey::run(&job, &input, 1 + usize::from(threads % 6), 1 << (14 + budget % 12));
    let expected = survey::expected(&input);
    match expected.lines().find(|line| failing.is_some_and(|start| line.starts_with(start))) {
        Some(line) => {
            let key = line.split('\t').next().unwrap();
            assert_eq!(outcome.unwrap_err().to_string(), format!("{key} failed"));
        }
        None => assert!(outcome.unwrap() == expected),
    }
}

fn streaming(_data: &[u8]) {
    #[cfg(fuzzing)]
    {
        tabreduce_emulator::fuzz::parse(_data);
        tabreduce_hadoop::fuzz(_data);
    }
}
