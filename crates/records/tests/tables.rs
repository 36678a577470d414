//! Tables and JSON are written from seeded random records, and must read back as those records.

use std::io::Read;

use bstr::{BString, ByteSlice};
use fastrand::Rng;
use serde_json::{Value, json};
use tabreduce_records::json::{Document, DocumentReader};
use tabreduce_records::rows::{Delimiter, Format, FormatOptions, Found, Layout, Numbers, Schema};

/// A record's fields, or `None` if it is bad.
type Record = Option<Vec<BString>>;

fn seeds() -> impl Iterator<Item = Rng> {
    (0..300).map(Rng::with_seed)
}

/// Reads a file as the engine does: its layout first, then blocks that are cut at random.
fn read(schema: &Schema, text: &[u8], rng: &mut Rng) -> Vec<Record> {
    let layout = Layout::new(schema, "", text).unwrap().expect("there are rows");
    let mut rest = &text[layout.preamble()..];
    let mut records = vec![];
    while !rest.is_empty() {
        let end = layout.cut(&rest[..rng.usize(..=rest.len())]).map_or(rest.len(), |cut| cut.end);
        let mut take = |found: Found| {
            match found {
                Found::Rows(rows) => records.extend(rows.iter().map(|row| {
                    let texts = (0..row.width()).map(|field| row.text(field));
                    assert!(texts.clone().all(|it| it.len() > 32 || it.padded::<32>().is_some()));
                    Some(texts.map(|text| text.bytes().into()).collect())
                })),
                Found::Fault(..) => records.push(None),
            }
            Ok(())
        };
        layout.read(&rest[..end], &mut take).unwrap();
        rest = &rest[end..];
    }
    records
}

fn random_text(rng: &mut Rng, pieces: &[&str]) -> String {
    (0..rng.usize(..5)).map(|_| *rng.choice(pieces).unwrap()).collect()
}

#[test]
fn every_record_is_read_or_counted_as_bad() {
    for mut rng in seeds() {
        let delimiter = rng.choice([",", ";", "¦", "::"]).unwrap();
        let has_header = rng.bool();
        let has_escapes = rng.u8(..4) == 0;
        let separator = format!("{delimiter}{}", if has_header && rng.bool() { " " } else { "" });
        let odd_pieces = ["a", "é", "a longer piece of text", "\"", "\n", "\\", delimiter];
        let pieces = &odd_pieces[..rng.usize(3..=odd_pieces.len())];
        // Without a header, the width is that of most rows, so all the bad ones have bad quotes.
        let bad_share = rng.choice([0.0, 0.05, 1.0]).unwrap();
        let mut text = if has_header { ["x", "y", "z\n"].join(&separator) } else { String::new() };
        let mut written: Vec<Record> = vec![];
        for number in 0..rng.usize(1..600) {
            let cells =
                [random_text(&mut rng, pieces), number.to_string(), random_text(&mut rng, pieces)];
            let mut spell = |cell: &String| match cell.contains(['"', '\n', '\\'])
                || cell.contains(delimiter)
                || rng.u8(..8) == 0
            {
                true if has_escapes => {
                    format!("\"{}\"", cell.replace('\\', "\\\\").replace('"', "\\\""))
                }
                true => format!("\"{}\"", cell.replace('"', "\"\"")),
                false => cell.clone(),
            };
            let mut row: Vec<_> = cells.iter().map(&mut spell).collect();
            let is_bad = rng.f64() < bad_share;
            match rng.u8(..if has_header { 8 } else { 1 }) {
                1 if is_bad => _ = row.pop(),
                2 if is_bad => row.push("more".into()),
                _ if is_bad => row = ["\"a\" b", "1", "c"].map(String::from).into(),
                1 => row.push(String::new()),
                2 => text += "\n",
                _ => (),
            }
            text += &(row.join(&separator) + "\n");
            written.push((!is_bad).then(|| [2, 0].map(|at| cells[at].as_str().into()).into()));
        }
        let options = FormatOptions {
            format: Some(Format::Csv),
            delimiter: Some(Delimiter::parse(delimiter).unwrap()),
            header: has_header,
            escape: has_escapes.then_some(b'\\'),
            ..FormatOptions::default()
        };
        let schema = Schema::new(options, vec!["3".into(), "1".into()]).unwrap();
        assert_eq!(read(&schema, text.as_bytes(), &mut rng), written, "{text}");
    }
}

fn random_json(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => [Value::Null, json!(true), json!(false)][rng.usize(..3)].clone(),
        1 => [json!(7), json!(-12.5), json!(1e300)][rng.usize(..3)].clone(),
        2 | 3 => json!(random_text(
            rng,
            &["a", "\"", "\\", "],", "\u{1}", "more than half a word of bits"]
        )),
        4 => (0..rng.u8(..3)).map(|_| random_json(rng, depth - 1)).collect(),
        _ => random_object(rng, depth - 1),
    }
}

fn random_object(rng: &mut Rng, depth: u32) -> Value {
    let names = ["a", "b", "a.b", "a name that is longer than one vector"];
    let names: Vec<_> =
        names.into_iter().zip([2, 2, 9, 9]).filter(|it| rng.u8(..it.1) == 0).collect();
    names.into_iter().map(|(name, _)| (name, random_json(rng, depth))).collect()
}

#[test]
fn json_paths_find_what_serde_json_does() {
    for mut rng in seeds() {
        let records: Vec<_> = (0..200).map(|_| random_object(&mut rng, 2)).collect();
        let fields: Vec<_> = (0..rng.u8(1..4))
            .map(|_| rng.choice(["a", "b", "a.b", "b.a", "b.b.a"]).unwrap())
            .collect();
        let shown = |record: &Value, field: &str| {
            let path = format!("/{}", field.replace('.', "/"));
            match record.get(field).or(record.pointer(&path)) {
                None | Some(Value::Null) => BString::from(""),
                Some(Value::String(text)) => text.as_str().into(),
                Some(other) => other.to_string().into(),
            }
        };
        let wanted: Vec<Record> = records
            .iter()
            .map(|it| Some(fields.iter().map(|field| shown(it, field)).collect()))
            .collect();
        let text: String = records.iter().map(|record| format!("{record}\n")).collect();
        let options = FormatOptions { format: Some(Format::Jsonl), ..FormatOptions::default() };
        let schema =
            Schema::new(options, fields.iter().map(|it| it.to_string()).collect()).unwrap();
        assert_eq!(read(&schema, text.as_bytes(), &mut rng), wanted, "{fields:?} of {text}");
    }
}

#[test]
fn an_array_gives_its_records_as_lines() {
    for mut rng in seeds() {
        let records: Vec<_> = (0..rng.u8(..20)).map(|_| random_json(&mut rng, 3)).collect();
        let text = if rng.bool() {
            serde_json::to_vec(&records)
        } else {
            serde_json::to_vec_pretty(&records)
        }
        .unwrap();
        let (first, second) = text.split_at(rng.usize(..text.len()));
        let mut lines = vec![];
        DocumentReader::new(first.chain(second), Document::Array).read_to_end(&mut lines).unwrap();
        let read: Vec<Value> =
            lines.lines().map(|line| serde_json::from_slice(line).unwrap()).collect();
        assert_eq!(read, records);
        let cut_short = DocumentReader::new(first, Document::Array).read_to_end(&mut lines);
        assert!(cut_short.is_err());
    }
}

#[test]
fn indented_objects_give_a_line_each() {
    for mut rng in seeds() {
        let record = |_| serde_json::json!({ "a": random_json(&mut rng, 3) });
        let records: Vec<_> = (0..5).map(record).collect();
        let text: String = records.iter().map(|record| format!("{record:#}\n")).collect();
        assert!(Document::of(text.as_bytes(), None) == Some(Document::Objects));
        let mut lines = vec![];
        DocumentReader::new(text.as_bytes(), Document::Objects).read_to_end(&mut lines).unwrap();
        let read: Vec<Value> =
            lines.lines().map(|line| serde_json::from_slice(line).unwrap()).collect();
        assert_eq!(read, records);
    }
}

#[test]
fn a_column_of_numbers_is_its_cells_one_by_one() {
    let pieces = ["0", "7", "42", "123456", "999999999", "-", ".", ".", "e", " ", "NA", "/", ":"];
    for mut rng in seeds() {
        let text: String =
            (0..400).map(|_| format!("k\t{}\n", random_text(&mut rng, &pieces))).collect();
        let schema = Schema::new(FormatOptions::default(), vec!["2".into()]).unwrap();
        let layout = Layout::new(&schema, "", text.as_bytes()).unwrap().unwrap();
        let mut numbers = Numbers::default();
        let mut unreported = 0;
        let mut check = |found: Found| {
            let Found::Rows(rows) = found else {
                unreported -= 1;
                return Ok(());
            };
            let wanted: Vec<_> = rows.iter().map(|row| row.number(0).unwrap_or(None)).collect();
            unreported += rows.iter().filter(|row| row.number(0).is_err()).count();
            rows.parse_numbers(0, &mut numbers);
            assert_eq!((0..rows.len()).map(|row| numbers.get(row)).collect::<Vec<_>>(), wanted);
            Ok(())
        };
        layout.read(text.as_bytes(), &mut check).unwrap();
        assert_eq!(unreported, 0);
    }
}
