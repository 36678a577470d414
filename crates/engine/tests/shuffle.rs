//! The shuffle against a plain sorted map.

use std::collections::BTreeMap;

use fastrand::Rng;
use records::Span;
use tabreduce_engine::shuffle::{Shuffle, Store};
use tabreduce_engine::{Key, Max, Min, Pairs, Value, partition};

/// Texts that share long prefixes, and whose lengths cluster around every edge in the engine.
fn random_text(rng: &mut Rng) -> Vec<u8> {
    let shared = rng.choice([0, 0, 0, 7, 10, 14, 20, 31, 400]).unwrap();
    let tail = (0..rng.u8(..4)).map(|_| rng.choice([0, 1, b'\t', b'a', 0xff]).unwrap());
    std::iter::repeat_n(b'a', shared).chain(tail).collect()
}

#[test]
fn any_bytes_come_out_merged_and_in_order() {
    for seed in 0..std::env::var("ROUNDS").map_or(40, |rounds| rounds.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let (mut wanted, mut stores) = (BTreeMap::new(), vec![]);
        for _ in 0..rng.u8(1..5) {
            let mut store = Store::new(1 << rng.u8(8..24));
            let mut pairs = Pairs::new(&mut store);
            for _ in 0..rng.usize(..4000) {
                let (key, sub_key, count) = (
                    random_text(&mut rng),
                    random_text(&mut rng),
                    rng.choice([0, 1, 1, 7, 1000]).unwrap(),
                );
                // What follows a key in its buffer must not matter.
                let buffer = [&key[..], &sub_key, &vec![rng.u8(..); rng.usize(..40)]].concat();
                let spans = [0..key.len(), key.len()..key.len() + sub_key.len()]
                    .map(|it| Span::within(&buffer, it));
                let [key_span, sub_key_span] = spans.map(Key::verbatim);
                match count {
                    1 => pairs.count(key_span, sub_key_span),
                    _ => pairs.emit_with(key_span, sub_key_span, count),
                }
                *wanted.entry((key, sub_key)).or_insert(0) += count;
            }
            pairs.flush().unwrap();
            stores.push(store.finish().unwrap());
        }
        let mut found = vec![];
        let merged = stores.into_iter().collect::<Shuffle<u64>>().for_each(&mut |key, values| {
            while let Some((sub_key, count)) = values.next()? {
                found.push(((key.bytes().to_vec(), sub_key.bytes().to_vec()), count));
            }
            Ok(())
        });
        merged.unwrap();
        assert!(found == Vec::from_iter(wanted), "seed {seed}");
    }
}

#[test]
fn keys_go_to_the_reducers_that_hadoop_picks() {
    let picks = |key: &[u8]| (partition(key, 3), partition(key, 7));
    assert_eq!(picks(b""), (1, 1));
    assert_eq!(picks(b"hadoop"), (1, 4));
    assert_eq!(picks("日本語".as_bytes()), (2, 0));
    assert_eq!(picks(b"\xff"), (0, 2));
}

#[test]
fn extremes_merge_and_survive_a_mappers_line() {
    let (mut range, mut line) = ((Min(5u64), Max(5u64)), vec![]);
    for number in [7, 2, 3] {
        range.merge(&(Min(number), Max(number))).unwrap();
    }
    range.write(&mut line);
    assert_eq!(line, b"2 7");
    assert_eq!(<(Min<u64>, Max<u64>)>::parse((&line).into()).unwrap(), range);
}
