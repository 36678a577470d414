//! Which reducer gets a key, and in what order: KeyFieldBasedPartitioner and its comparator.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use hadoop::properties::Properties;

pub enum Partitioner {
    Hash,
    Fields(KeyFields),
}

impl Partitioner {
    pub fn new(properties: &Properties) -> Result<Self> {
        match properties.get("mapred.partitioner.class") {
            None | Some("org.apache.hadoop.mapred.lib.HashPartitioner") => Ok(Self::Hash),
            Some("org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner") => {
                let options = match properties.number::<usize>("num.key.fields.for.partition")? {
                    Some(0) => "",
                    Some(count) => &format!("-k1,{count}"),
                    None => properties
                        .get("mapreduce.partition.keypartitioner.options")
                        .unwrap_or_default(),
                };
                KeyFields::new(options, properties).map(Self::Fields)
            }
            Some(class) => bail!("-partitioner {class} is a Java class that is not supported"),
        }
    }

    #[inline]
    pub fn partition(&self, key: &[u8], reducers: usize) -> usize {
        match self {
            _ if reducers == 1 => 0,
            Self::Hash => engine::partition(key, reducers),
            Self::Fields(fields) => (fields.hash(key) & i32::MAX) as usize % reducers,
        }
    }
}

/// The parts of a key that `-k` options pick.
pub struct KeyFields {
    separator: Vec<u8>,
    specs: Vec<Spec>,
}

/// One `-kF.C,F.C`. A last field or byte of zero stands for the end of the key or of the field.
#[derive(Clone, Copy)]
struct Spec {
    first: (usize, usize),
    last: (usize, usize),
    is_numeric: bool,
    is_reversed: bool,
}

impl KeyFields {
    pub fn comparator(properties: &Properties) -> Result<Option<Self>> {
        match properties.get("mapreduce.job.output.key.comparator.class").map(str::trim) {
            None | Some("org.apache.hadoop.io.Text$Comparator") => Ok(None),
            Some(
                "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
                | "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator",
            ) => {
                let options = properties.get("mapreduce.partition.keycomparator.options");
                options.map(|options| Self::new(options, properties)).transpose()
            }
            Some(class) => bail!("the comparator {class} is a Java class that is not supported"),
        }
    }

    fn new(options: &str, properties: &Properties) -> Result<Self> {
        let mut words = options.split_ascii_whitespace();
        let mut specs = vec![];
        let mut default =
            Spec { first: (1, 1), last: (0, 0), is_numeric: false, is_reversed: false };
        while let Some(word) = words.next() {
            default.is_numeric |= matches!(word, "-n" | "-nr");
            default.is_reversed |= matches!(word, "-r" | "-nr");
            let spec = if word == "-k" { words.next() } else { word.strip_prefix("-k") };
            if let Some(spec) = spec {
                let wrong = || format!("-k{spec} is not of the form -kF[.C][nr][,F[.C][nr]]");
                specs.push(Spec::parse(spec).with_context(wrong)?);
            }
        }
        for spec in specs.iter_mut().filter(|spec| !spec.is_numeric && !spec.is_reversed) {
            *spec = Spec { first: spec.first, last: spec.last, ..default };
        }
        if specs.is_empty() && !options.is_empty() {
            specs.push(default);
        }
        let separator = properties.separator("mapreduce.map.output.key.field.separator");
        Ok(Self { separator, specs })
    }

    fn hash(&self, key: &[u8]) -> i32 {
        let step = |hash: i32, unit: i32| hash.wrapping_mul(31).wrapping_add(unit);
        let key = String::from_utf8_lossy(key);
        if self.specs.is_empty() {
            return key.encode_utf16().map(i32::from).fold(0, step);
        }
        let picked = self.specs.iter().filter_map(|spec| self.pick(spec, key.as_bytes()));
        picked.flatten().map(|&byte| i32::from(byte as i8)).fold(0, step)
    }

    /// Appends bytes whose order is the comparator's order of keys.
    pub fn write_sortable(&self, key: &[u8], out: &mut Vec<u8>) {
        for spec in &self.specs {
            let start = out.len();
            match self.pick(spec, key) {
                None => out.push(0),
                Some(number) if spec.is_numeric => write_number(number, out),
                Some(text) => write_text(text, out),
            }
            if spec.is_reversed {
                invert(&mut out[start..]);
            }
        }
    }

    fn pick<'a>(&self, spec: &Spec, key: &'a [u8]) -> Option<&'a [u8]> {
        let start = self.field(key, spec.first.0)?.start + spec.first.1 - 1;
        let last = Some(spec.last.0).filter(|&it| it > 0).and_then(|it| self.field(key, it));
        let end = match (last, spec.last.1) {
            (None, _) => key.len(),
            (Some(field), 0) => field.end,
            (Some(field), bytes) => field.start + bytes,
        };
        (start < key.len()).then(|| &key[start..end.clamp(start, key.len())])
    }

    /// Hadoop counts all but the first byte of a long separator twice. So must we, to send a key
    /// to the same reducer.
    fn field(&self, key: &[u8], number: usize) -> Option<Range<usize>> {
        let (mut rest, mut start) = (key, 0);
        for _ in 1..number {
            let len = rest.find(&self.separator)?;
            (rest, start) = (&rest[len + 1..], start + len + self.separator.len());
        }
        Some(start..start + rest.find(&self.separator).unwrap_or(rest.len()))
    }
}

impl Spec {
    fn parse(text: &str) -> Option<Self> {
        let position = |text: &str, usual_byte| {
            let numbers = text.trim_end_matches(['n', 'r']);
            let (field, byte) = numbers.split_once('.').unwrap_or((numbers, usual_byte));
            Some((field.parse::<u32>().ok()? as usize, byte.parse::<u32>().ok()? as usize))
        };
        let (first, last) = text.split_once(',').unwrap_or((text, "0"));
        Some(Self {
            first: position(first, "1").filter(|&(_, byte)| byte > 0)?,
            last: position(last, "0")?,
            is_numeric: text.contains('n'),
            is_reversed: text.contains('r'),
        })
    }
}

/// No text's bytes start another's, so whatever follows them only breaks ties.
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    out.push(1);
    for &byte in text {
        if byte < 2 { out.extend([1, byte]) } else { out.push(byte) }
    }
    out.push(0);
}

/// Reads a minus sign, digits and a point, as far as they go. Anything else ranks as zero.
/// Between integers of one value, Hadoop compares the next bytes, as signed numbers.
fn write_number(text: &[u8], out: &mut Vec<u8>) {
    fn digits(text: &[u8]) -> (&[u8], &[u8]) {
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
    }
    let (integer, rest) = digits(text.strip_prefix(b"-").unwrap_or(text));
    let integer = integer.trim_start_with(|digit| digit == '0');
    let fraction = digits(rest.strip_prefix(b".").unwrap_or_default()).0;
    let fraction = fraction.trim_end_with(|digit| digit == '0');
    let is_negative = text.starts_with(b"-") && integer.len() + fraction.len() > 0;
    out.push(if is_negative { 1 } else { 2 });
    let start = out.len();
    out.extend(
        std::iter::repeat_n(u8::MAX, integer.len() / 255).chain([(integer.len() % 255) as u8]),
    );
    out.extend(integer.iter().chain(fraction).chain(&[0]));
    let next = rest.first().filter(|&&byte| byte != b'.' && fraction.is_empty());
    out.push(next.or(integer.first()).unwrap_or(&b'0') ^ 0x80);
    if is_negative {
        invert(&mut out[start..]);
    }
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(options: &str) -> KeyFields {
        KeyFields::new(options, &Properties::default()).unwrap()
    }

    fn sortable(options: &str, key: &str) -> Vec<u8> {
        let mut out = vec![];
        fields(options).write_sortable(key.as_bytes(), &mut out);
        out
    }

    fn assert_ascending(options: &str, keys: &[&str]) {
        for pair in keys.windows(2) {
            assert!(sortable(options, pair[0]) < sortable(options, pair[1]), "{options} {pair:?}");
        }
    }

    #[test]
    fn numbers_sort_by_value() {
        let (long, longer) = ("9".repeat(254), "1".repeat(255));
        let mut keys =
            ["-10", "-9.5", "-9", "-.1", "abc", "0.01", ".1", "1e3", "02", "10", &long, &longer];
        assert_ascending("-n", &keys);
        keys.reverse();
        assert_ascending("-k1,1nr", &keys);
        assert_eq!(sortable("-n", "-0.0"), sortable("-n", "0"));
        assert_ascending("-n", &["-.1", "é", "+7", "0", "NA", "x", ".1", "7a", "7b"]);
        assert_eq!(sortable("-n", "1.50"), sortable("-n", "01.5"));
    }

    #[test]
    fn later_specs_only_break_ties() {
        assert_ascending("-k1,1 -k2,2", &["a", "a\tz", "a\0\ta", "a\x01\ta", "a\x02\ta", "ab\ta"]);
        assert_ascending("-r -k1,1 -k 2,2n", &["ab\t1", "a\0\t1", "a", "a\t9", "a\t10"]);
        assert_ascending("-k1.2,1.3", &["z", "zaaz", "aab"]);
    }

    #[test]
    fn partitions_are_hadoops() {
        let partitioner = Partitioner::Fields(fields("-k1,1"));
        let keys: [&[u8]; 5] = [b"", b"a\tb", b"Hello World", "日本語".as_bytes(), b"\xff"];
        assert_eq!(keys.map(|key| partitioner.partition(key, 7)), [0, 6, 4, 6, 0]);
    }
}
