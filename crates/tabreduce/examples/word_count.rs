use tabreduce::*;

struct WordCount(Words);

impl Mapper for WordCount {
    type Value = u64;
    fn map(&self, block: &mut Block, pairs: &mut Pairs<u64>) -> Result<()> {
        self.0.split(block.text(), |word| pairs.emit(word, 1));
        Ok(())
    }
}

impl Reducer for WordCount {
    type Value = u64;
    fn reduce(&self, word: Key, counts: &mut Values<u64>, out: &mut Output) -> Result<()> {
        out.line(1, 1).key(word).integer(counts.total()?).end()
    }
}

fn main() -> std::process::ExitCode {
    let job = |()| Ok(WordCount(Words::default()));
    Job::new("word_count", job, job).main()
}
