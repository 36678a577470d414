//! Tf-idf, in two steps.
//!
//! The first gathers each document, which may come in parts, and tells its size. The second
//! gathers each word. Its key is only the word's first byte, so that the number of documents,
//! which every reducer needs, can be sent to every key there is.

use anyhow::{Context, ensure};
use bstr::ByteSlice;
use tabreduce::decimal::whole_number;
use tabreduce::{
    Block, Job, Key, Mapper, Max, Output, Pairs, Reducer, Result, Shape, Span, Stash, Value, Values,
};

use crate::documents::{DocumentOptions, Documents};

const PIPELINE: &str = r#"echo '["doc1", "a b a"]' | tfidf-mapper | sort | tfidf-reducer |
    tfidf-score-mapper | sort | tfidf-score-reducer"#;
const PASSAGE_BYTES: usize = 32 << 10;
/// Stands for the spaces inside an n-gram. No word holds it, and it sorts as a space does.
const JOINER: u8 = 0x1f;

pub fn job() -> Job {
    Job::new("tfidf", Passages::new, |()| Ok(Sizes))
        .about("Score each word of each document by tf-idf")
        .examples(r#"printf '["1", "a b"]\n["2", "a"]\n' | tabreduce tfidf"#, PIPELINE)
        .plan(|(), plan| {
            plan.then(score_job());
            Ok(())
        })
}

pub fn score_job() -> Job {
    Job::new("tfidf-score", |()| Ok(Occurrences), |()| Ok(Scores))
        .about("The second step of tfidf")
        .examples("", PIPELINE)
}

/// Emits a document's size under no sub-key, and its words as passages.
struct Passages {
    documents: Documents,
    has_ngrams: bool,
}

impl Passages {
    fn new(options: DocumentOptions) -> Result<Self> {
        Ok(Self { has_ngrams: options.words.ngram.is_some(), documents: Documents::new(options)? })
    }
}

impl Mapper for Passages {
    type Value = u64;

    fn shape(&self) -> Shape<'_> {
        self.documents.shape()
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<u64>) -> Result<()> {
        let mut passage = vec![];
        self.documents.read(block, |id, text| {
            let mut size = 0;
            self.documents.words.split(text, |word| {
                if passage.len() > PASSAGE_BYTES {
                    pairs.emit_with(id, &passage, 1);
                    passage.clear();
                }
                match self.has_ngrams {
                    true => passage
                        .extend(word.iter().map(|&byte| if byte == b' ' { JOINER } else { byte })),
                    false => word.span().append_to(&mut passage),
                }
                passage.push(b' ');
                size += 1;
            });
            if !passage.is_empty() {
                pairs.emit_with(id, &passage, 1);
                passage.clear();
            }
            pairs.emit(id, size);
        })
    }

    fn map_empty(&self, file: &[u8], pairs: &mut Pairs<u64>) {
        if self.documents.are_files() {
            pairs.emit(file, 0);
        }
    }
}

/// Writes a line with a document's size and id, then the same with each passage after a tab.
struct Sizes;

impl Reducer for Sizes {
    type Value = u64;

    fn reduce(&self, id: Key, parts: &mut Values<u64>, out: &mut Output) -> Result<()> {
        let (_, size) = parts
            .next()?
            .filter(|(sub_key, _)| sub_key.is_empty())
            .ok_or_else(|| id.misspelled())?;
        let mut label = vec![];
        size.write(&mut label);
        label.push(b'\t');
        label.extend_from_slice(&id.bytes());
        out.verbatim(|line| line.extend_from_slice(&label))?;
        label.push(b'\t');
        while let Some((passage, times)) = parts.next()? {
            for _ in 0..times {
                out.verbatim(|line| {
                    [&label[..], &passage.bytes()]
                        .iter()
                        .for_each(|part| line.extend_from_slice(part))
                })?;
            }
        }
        Ok(())
    }
}

/// How often a word is in a document, and that document's size.
type Frequency = (u64, Max<u64>);

struct Occurrences;

impl Mapper for Occurrences {
    type Value = Frequency;

    fn shape(&self) -> Shape<'_> {
        Shape::Verbatim
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<Frequency>) -> Result<()> {
        let mut documents = 0;
        block.lines(|line| {
            let tab = line.find_byte(b'\t').context("expected a line from tfidf-reducer")?;
            let size = whole_number(&line[..tab])?;
            let Some(id_end) = line[tab + 1..].find_byte(b'\t').map(|len| tab + 1 + len) else {
                documents += 1;
                return Ok(());
            };
            let id = Key::verbatim(line.slice(tab + 1..id_end));
            let passage = line.slice(id_end + 1..line.len());
            let unescaped = passage.has_control().then(|| Key::verbatim(passage).text());
            let words =
                unescaped.as_deref().map_or(passage, Span::from).split_at_most(usize::MAX, b' ');
            for word in words.filter(|word| !word.is_empty()) {
                pairs.emit_with(word.slice(0..1), (word.slice(1..word.len()), id), (1, Max(size)));
            }
            Ok(())
        })?;
        for first_byte in (0..=u8::MAX).filter(|_| documents > 0) {
            pairs.emit(&[first_byte][..], (documents, Max(0)));
        }
        Ok(())
    }
}

struct Scores;

impl Reducer for Scores {
    type Value = Frequency;

    fn reduce(
        &self,
        first_byte: Key,
        entries: &mut Values<Frequency>,
        out: &mut Output,
    ) -> Result<()> {
        let (sub_key, (documents, _)) = entries.next()?.ok_or_else(|| first_byte.misspelled())?;
        ensure!(sub_key.is_empty(), "the number of documents is missing; is the input sorted?");
        let (mut rest, mut word, mut holders) = (vec![], vec![], Stash::default());
        while let Some(next) = entries.peek() {
            let (next_rest, _) = next.pair()?;
            next_rest.bytes().bytes().clone_into(&mut rest);
            let rest = Span::pad(&mut rest);
            word.clear();
            first_byte.append_text(&mut word);
            next_rest.append_text(&mut word);
            word.iter_mut().filter(|byte| **byte == JOINER).for_each(|byte| *byte = b' ');

            let word = Span::pad(&mut word);

            // The score needs the number of holders, so they are read twice.
            let mut holder_count = 0u64;
            holders.clear();
            while let Some((id, (count, Max(size)))) = entries.next_under(Key::verbatim(rest))? {
                holders.push(|item| {
                    item.extend_from_slice(&(count as f64 / size as f64).to_le_bytes());
                    id.bytes().append_to(item);
                })?;
                holder_count += 1;
            }
            // libm gives the same last digit on every machine; the system's logarithm need not.
            let rarity = libm::log(documents as f64 / holder_count as f64);
            holders.for_each(
                #[inline(always)]
                |item| {
                    let (share, id) =
                        (f64::from_le_bytes(item[..8].try_into()?), item.slice(8..item.len()));
                    out.line(2, 1).text(word).key(Key::verbatim(id)).float(share * rarity).end()
                },
            )?;
        }
        Ok(())
    }
}
