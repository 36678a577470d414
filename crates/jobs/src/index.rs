//! An inverted index. The key is a word, and each document that holds it is a sub-key.

use tabreduce::{Block, Job, Key, Mapper, Output, Pairs, Reducer, Result, Shape, Values};

use crate::documents::Documents;

pub fn job() -> Job {
    Job::new("index", |options| Documents::new(options).map(Occurrences), |()| Ok(Postings))
        .about("List the documents that hold each word")
        .examples(
            r#"echo '["doc1", "a b a"]' | tabreduce index"#,
            r#"echo '["doc1", "a b a"]' | index-mapper | sort | index-reducer"#,
        )
}

struct Occurrences(Documents);

impl Mapper for Occurrences {
    type Value = u64;

    fn shape(&self) -> Shape<'_> {
        self.0.shape()
    }

    fn map(&self, block: &mut Block, pairs: &mut Pairs<u64>) -> Result<()> {
        self.0.read(block, |id, text| self.0.words.split(text, |word| pairs.emit_with(word, id, 1)))
    }
}

struct Postings;

impl Reducer for Postings {
    type Value = u64;

    fn reduce(&self, word: Key, documents: &mut Values<u64>, out: &mut Output) -> Result<()> {
        anyhow::ensure!(documents.peek().is_some_and(|id| !id.is_empty()), word.misspelled());
        out.line(1, 1).text(word.bytes()).list(|list| list.sub_keys(documents))?.end()
    }
}
