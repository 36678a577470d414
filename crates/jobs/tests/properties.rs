//! Each job against a naive reference, however it is split, ordered, threaded and combined.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use fastrand::Rng;
use tabreduce::Job;
use tabreduce::testing::assert_job;
use tabreduce_jobs::{grep, group, index, join, length, matmul, matrix, stats, tfidf, top, wc};

/// Includes a byte below the tab, keys too long for a table's entry, and prefixes of others.
const WORDS: [&str; 12] = [
    "a",
    "a\x01",
    "ab",
    "B",
    "é",
    "词频",
    "\\",
    "\"q",
    "10",
    "9",
    "a-word-too-long-for-an-entry",
    "a-word-too-long-for-an-entry!",
];
const CELLS: [&str; 9] =
    ["", "a", "a b", "a\tb", "a\nb", "a,b", "a\"", "é", "a cell too long to fit in an entry"];

fn check(job: Job, options: &str, files: &[(&str, &str)], lines: impl IntoIterator<Item: Display>) {
    let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
    let expected: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
    assert!(!expected.is_empty());
    assert_job(&job, &options.split_whitespace().collect::<Vec<_>>(), &files, expected.as_bytes());
}

fn gather<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

fn counts<K: Ord>(keys: impl IntoIterator<Item = K>) -> Vec<(K, usize)> {
    gather(keys.into_iter().map(|key| (key, ())))
        .into_iter()
        .map(|(key, each)| (key, each.len()))
        .collect()
}

fn tabbed<A: Display, B: Display>((a, b): (A, B)) -> String {
    format!("{a}\t{b}")
}

fn shown(cell: &str) -> String {
    cell.replace('\t', "\\t").replace('\n', "\\n")
}

fn json(text: &str) -> String {
    format!(
        "\"{}\"",
        shown(&text.replace('\\', "\\\\").replace('"', "\\\"").replace('\x01', "\\u0001"))
    )
}

fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    format!(
        "[{}]",
        items.into_iter().map(|item| json(item.as_ref())).collect::<Vec<_>>().join(", ")
    )
}

fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let quote = |cell: &String| format!("\"{}\"", cell.replace('"', "\"\""));
    rows.into_iter().map(|row| row.iter().map(quote).collect::<Vec<_>>().join(",") + "\n").collect()
}

fn prose(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut word = || {
        let suffix = if rng.bool() { rng.u16(..300).to_string() } else { String::new() };
        [
            rng.choice(WORDS).unwrap(),
            &suffix,
            rng.choice([" ", " ", " ", "\u{a0}", "\n", "\r\n\n"]).unwrap(),
        ]
        .concat()
    };
    (0..1500).map(|_| word()).collect()
}

#[test]
fn word_count() {
    let (first, second) = (prose(1), prose(2));
    let (files, text) = ([("1", &*first), ("2", &second)], format!("{first}\n{second}"));
    let mut words = counts(text.split_whitespace());
    check(wc::job(), "", &files, words.iter().copied().map(tabbed));
    check(
        wc::job(),
        "--min-count 2",
        &files,
        words.iter().copied().filter(|word| word.1 >= 2).map(tabbed),
    );
    words.sort_by_key(|&word| (Reverse(word.1), tabbed(word)));
    check(wc::job(), "--top 40", &files, words.into_iter().take(40).map(tabbed));

    let lines: Vec<Vec<_>> =
        text.lines().map(|line| line.split_whitespace().map(str::to_lowercase).collect()).collect();
    let pairs = lines.iter().flat_map(|words| words.windows(2).map(|pair| pair.join(" ")));
    check(wc::job(), "--ngram 2 --lowercase", &files, counts(pairs).into_iter().map(tabbed));
}

#[test]
fn many_keys_are_reduced_in_slices() {
    let text: String = (0..40_000).map(|number| format!("{number} ")).collect();
    check(wc::job(), "", &[("in", &text)], counts(text.split_whitespace()).into_iter().map(tabbed));
}

#[test]
fn text_figures() {
    let text = prose(3);
    let (files, words, lines) =
        ([("in", &*text)], text.split_whitespace().count(), text.lines().count());
    let chars = text.lines().map(|line| line.chars().count()).sum::<usize>() + lines - 1;
    check(
        stats::job(),
        "",
        &files,
        [("chars", chars), ("lines", lines), ("words", words)].map(tabbed),
    );
    check(stats::avg_job(), "", &files, [tabbed(("avg", words as f64 / lines as f64))]);

    let by_length = gather(text.split_whitespace().map(|word| (word.chars().count(), word)));
    check(
        length::job(),
        "",
        &files,
        by_length.iter().map(|(length, words)| tabbed((length, words.len()))),
    );
    let total = by_length.iter().map(|(length, words)| length * words.len()).sum::<usize>();
    check(length::job(), "--total", &files, [tabbed(("total", total))]);
    let lists =
        by_length.iter().map(|(length, words)| tabbed((length, list(BTreeSet::from_iter(words)))));
    check(length::job(), "--list", &files, lists);
}

#[test]
fn matches() {
    let text = prose(4);
    let mut found =
        counts(text.split(|it: char| !it.is_ascii_digit()).filter(|digits| !digits.is_empty()));
    found.sort_by_key(|&(digits, count)| (Reverse(count), digits));
    check(grep::job(), "[0-9]+", &[("in", &text)], found.into_iter().map(tabbed));
}

#[test]
fn documents() {
    let text = prose(5);
    let records: Vec<_> = (0..)
        .zip(text.lines())
        .map(|(n, line)| (format!("{}{}", CELLS[n % 9], n % 50), line))
        .collect();
    let input: String = records.iter().map(|(id, line)| list([&**id, line]) + "\n").collect();
    let occurrences = || {
        records.iter().flat_map(|(id, line)| line.split_whitespace().map(move |word| (word, id)))
    };
    let holders = gather(occurrences());
    let lines = holders.iter().map(|(word, ids)| tabbed((word, list(BTreeSet::from_iter(ids)))));
    check(index::job(), "", &[("in", &input)], lines);

    let sizes = BTreeMap::from_iter(counts(occurrences().map(|(_, id)| id)));
    let documents = counts(records.iter().map(|(id, _)| id)).len() as f64;
    let scores = counts(occurrences()).into_iter().map(|((word, id), count)| {
        let rarity = libm::log(documents / counts(&holders[word]).len() as f64);
        format!("{word}\t{}\t{}", shown(id), count as f64 / sizes[id] as f64 * rarity)
    });
    check(tfidf::job(), "", &[("in", &input)], scores);

    let other = prose(6);
    let files = [("x.txt", &*text), ("y.txt", &other)];
    let holders = gather(
        files.iter().flat_map(|(name, text)| text.split_whitespace().map(move |word| (word, name))),
    );
    check(
        index::job(),
        "--files",
        &files,
        holders.iter().map(|(word, ids)| tabbed((word, list(BTreeSet::from_iter(ids))))),
    );
}

/// Quarters are exact as doubles too, so doubles can check the decimal arithmetic.
fn quarters(rng: &mut Rng) -> f64 {
    f64::from(rng.i8(-20..20)) / 4.0
}

fn sum<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> f64 {
    numbers.into_iter().sum::<f64>() + 0.0
}

#[test]
fn matrices() {
    let mut rng = Rng::with_seed(7);
    let cells: Vec<_> = (0..300)
        .map(|n| (["a", "b"][n % 2], rng.u8(..13), rng.u8(..13), quarters(&mut rng)))
        .collect();
    let input: String = cells
        .iter()
        .map(|(name, i, j, value)| format!("[\"{name}\", {i}, {j}, {value}]\n"))
        .collect();
    let lines = |cells: BTreeMap<(u8, u8), Vec<f64>>| {
        cells.into_iter().map(|((i, j), values)| format!("{i}\t{j}\t{}", sum(&values)))
    };
    check(
        matrix::job(),
        "",
        &[("in", &input)],
        lines(gather(cells.iter().map(|&(_, i, j, value)| ((i, j), value)))),
    );

    let [a, b] = ["a", "b"].map(|name| {
        gather(cells.iter().filter(|cell| cell.0 == name).map(|&(_, i, j, value)| ((i, j), value)))
    });
    let pairs = a
        .iter()
        .flat_map(|left| b.iter().map(move |right| (left, right)))
        .filter(|((a, _), (b, _))| a.1 == b.0);
    let products = pairs
        .map(|((a, x), (b, y))| ((a.0, b.1), sum(x) * sum(y)))
        .filter(|(_, product)| *product != 0.0);
    check(matmul::job(), "", &[("in", &input)], lines(gather(products)));
}

#[test]
fn ranking() {
    let mut rng = Rng::with_seed(8);
    let mut rows: Vec<_> =
        (0..600).map(|_| (rng.choice(WORDS).unwrap(), quarters(&mut rng))).collect();
    let input: String = rows.iter().map(|&row| tabbed(row) + "\n").collect();
    rows.sort_by(|a, b| b.1.total_cmp(&a.1).then(tabbed(*a).cmp(&tabbed(*b))));
    for (options, limit) in [("", 10), ("-n 1", 1), ("-n 77 --by 2", 77), ("-n all", 600)] {
        check(top::job(), options, &[("in", &input)], rows.iter().copied().take(limit).map(tabbed));
    }
}

#[test]
fn groups() {
    // With line breaks in quotes a file stays whole, so it is also tried without.
    for line_break in ["\n", "~"] {
        let mut rng = Rng::with_seed(9);
        let mut cell = || rng.choice(CELLS).unwrap().replace('\n', line_break);
        let texts: Vec<_> =
            (0..500).map(|_| [cell(), format!("k{}", cell().len() % 2), cell()]).collect();
        let rows: Vec<_> =
            texts.into_iter().map(|texts| (texts, quarters(&mut rng), rng.u8(..9))).collect();
        let body = csv(rows
            .iter()
            .map(|(texts, x, y)| [&texts[..], &[x.to_string(), y.to_string()]].concat()));
        let groups = gather(rows.iter().map(|([a, b, text], x, y)| ((a, b), (text, *x, *y))));
        let lines = groups.into_iter().map(|((a, b), rows)| {
            let mut xs: Vec<_> = rows.iter().map(|row| row.1).collect();
            let mut texts: Vec<_> =
                rows.iter().map(|row| row.0).filter(|text| !text.is_empty()).collect();
            xs.sort_by(f64::total_cmp);
            texts.sort();
            let (count, most) = (xs.len(), rows.iter().map(|row| row.2).max().unwrap());
            let (mean, median) =
                (sum(&xs) / count as f64, sum([&xs[(count - 1) / 2], &xs[count / 2]]) / 2.0);
            let figures = format!(
                "{most}\t{count}\t{}\t{}\t{median}\t{mean}\t{}",
                sum(&xs),
                list(&texts),
                xs[0]
            );
            format!("{}\t{b}\t{figures}\t{}", shown(a), counts(texts).len())
        });
        let options =
            "--by a,b --max y --count --sum x --collect t --median x --mean x --min x --distinct t";
        check(group::job(), options, &[("in.csv", &format!("Title\nA,b,t,x,y\n{body}"))], lines);
    }
}

#[test]
fn joins() {
    let mut rng = Rng::with_seed(10);
    let mut side = |keys: &[&str]| -> Vec<Vec<String>> {
        (0..60)
            .map(|_| {
                vec![
                    rng.choice(keys).unwrap().to_string(),
                    format!("v{}", rng.choice(&CELLS[..4]).unwrap()),
                ]
            })
            .collect()
    };
    let (left, right) = (side(&CELLS[..7]), side(&["", "a", "a\tb", "é"]));
    let files = [("l.csv", &*csv(left.clone())), ("r.csv", &csv(right.clone()))];
    let matches = |a: &Vec<String>, b: &Vec<String>| a[0] == b[0] && !a[0].is_empty();
    let mut rows: Vec<[&str; 3]> = vec![];
    for kind in ["", "--left", "--outer"] {
        let alone = |row: &&Vec<String>, others: &[Vec<String>]| {
            !others.iter().any(|other| matches(row, other))
        };
        match kind {
            "" => rows.extend(left.iter().flat_map(|l| {
                right.iter().filter(|r| matches(l, r)).map(|r| [&*l[0], &l[1], &r[1]])
            })),
            "--left" => {
                rows.extend(left.iter().filter(|l| alone(l, &right)).map(|l| [&*l[0], &l[1], ""]))
            }
            _ => rows.extend(right.iter().filter(|r| alone(r, &left)).map(|r| [&*r[0], "", &r[1]])),
        }
        rows.sort();
        check(
            join::job(),
            &format!("--no-header --on 1 {kind}"),
            &files,
            rows.iter().map(|row| row.map(shown).join("\t")),
        );
    }
}

/// A size, some tags, a day in January and a number.
type Sale = (u8, Vec<&'static str>, u8, f64);

/// Some sales, and their CSV.
fn sales() -> (Vec<Sale>, String) {
    let mut rng = Rng::with_seed(13);
    let mut row = || {
        let tags = (0..rng.usize(1..4)).map(|_| rng.choice(WORDS).unwrap()).collect();
        (rng.u8(..130), tags, rng.u8(1..=31), quarters(&mut rng))
    };
    let rows: Vec<Sale> = (0..500).map(|_| row()).collect();
    let body = csv(rows.iter().map(|(size, tags, day, x)| {
        vec![size.to_string(), tags.join("|"), format!("2024-01-{day:02}"), x.to_string()]
    }));
    (rows, format!("size,tags,day,x\n{body}"))
}

#[test]
fn filters_derived_fields_and_their_figures() {
    let (rows, input) = sales();
    let pieces = rows.iter().filter(|row| row.3 != 1.0).flat_map(|(size, tags, day, x)| {
        tags.iter().map(move |tag| ((size / 50 * 50, tag), (*day, x * 2.0)))
    });
    let groups = gather(pieces).into_iter().filter(|(_, rows)| rows.len() > 20);
    let lines = groups.map(|((bucket, tag), rows)| {
        let mut ys: Vec<_> = rows.iter().map(|row| row.1).collect();
        ys.sort_by(f64::total_cmp);
        let rank = (ys.len() - 1) as f64 * 0.75;
        let [below, above] = [rank.floor(), rank.ceil()].map(|rank| ys[rank as usize]);
        let quartile = below + (above - below) * rank.fract() + 0.0;
        let last = rows.iter().map(|row| row.0).max().unwrap();
        format!("{bucket}\t{tag}\t{}\t{quartile}\t2024-01-{last:02}", ys.len())
    });
    let options = "--where x!=1 --let b=bucket(size,50) --let tag=split(tags,'|') --let y=x*2 \
                   --by b,tag --count --percentile 75:y --max day --having count>20";
    check(group::job(), options, &[("in.csv", &input)], lines);

    // Each group is n, n + d and n + 2d, whose standard deviation is d.
    let input: String = (0..300u64)
        .map(|at| tabbed((at % 100, (1 << 60) + at / 100 * (at % 100))) + "\n")
        .collect();
    let lines = (0..100).map(|spread| tabbed((spread, spread)));
    check(group::job(), "--let k=number($1) --by k --stddev 2", &[("in", &input)], lines);
}

#[test]
fn rankings_within_groups() {
    let (rows, input) = sales();
    let files = [("in.csv", &*input)];
    let lines = gather(rows.iter().map(|row| (row.0 / 50 * 50, row.2))).into_iter().flat_map(
        |(bucket, days)| {
            let mut days = counts(days);
            days.sort_by_key(|&(day, count)| (count, day));
            days.into_iter()
                .take(3)
                .map(move |(day, count)| format!("{bucket}\t2024-01-{day:02}\t{count}"))
        },
    );
    check(
        group::job(),
        "--let b=bucket(size,50) --by b,day --count --bottom 3 --per b",
        &files,
        lines,
    );

    let candidates = rows.iter().filter(|row| row.0 > 9).map(|(size, tags, day, x)| {
        let y = 1.0 - x;
        (
            day,
            (
                Reverse((y * 4.0) as i8),
                format!("{size}\t{}\t2024-01-{day:02}\t{x}\t{y}", tags.join("|")),
            ),
        )
    });
    let lines = gather(candidates).into_values().flat_map(|mut lines| {
        lines.sort();
        lines.into_iter().take(2).map(|(_, line)| line)
    });
    check(top::job(), "-n 2 --per day --where size>9 --let y=1-x", &files, lines);
}

#[test]
fn rows_with_no_partner() {
    let (rows, input) = sales();
    let partners: String = (0..130).step_by(3).map(|size| format!("{size},x\n")).collect();
    let mut lines: Vec<_> = rows
        .iter()
        .filter(|row| row.0 % 3 != 0)
        .map(|(size, tags, day, x)| {
            [size.to_string(), tags.join("|"), format!("2024-01-{day:02}"), x.to_string()]
        })
        .collect();
    lines.sort();
    let files = [("left.csv", &*input), ("right.csv", &format!("size,y\n{partners}"))];
    check(join::job(), "--anti --on size", &files, lines.iter().map(|fields| fields.join("\t")));
}

#[test]
fn a_ranking_that_needs_types_may_have_a_step_after_it() {
    let job = wc::stages().plan(|(), plan| {
        plan.then_rearrange(top::job(), true).feeds[0].option("-n", "2");
        plan.then(wc::stages());
        Ok(())
    });
    check(job, "", &[("in", "a b a c a b\n")], ["2\t1", "3\t1", "a\t1", "b\t1"]);
}
