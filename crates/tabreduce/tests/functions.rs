//! A job of two plain functions keeps the promises that the built-in jobs do.

use tabreduce::testing::assert_job;
use tabreduce::{Emitter, Job, Result, Texts};

fn map(line: &str, out: &mut Emitter) -> Result<()> {
    let (key, value) = line.split_once('=').ok_or_else(|| tabreduce::anyhow::anyhow!("no ="))?;
    out.emit(key, value);
    Ok(())
}

fn reduce(key: &str, values: &mut Texts, out: &mut Emitter) -> Result<()> {
    out.emit(key, values.collect::<Vec<_>>().join("+"));
    Ok(())
}

const INPUT: &[(&str, &[u8])] = &[("in", b"b=2\na\tb=x\ty\nb=\nb=10\nb=2\n=7\nbad\n")];

#[test]
fn any_text_is_a_key_or_a_value() {
    let job = Job::from_functions("gather", map, reduce);
    assert_job(&job, &["--skip-bad"], INPUT, b"\t7\na\\tb\tx\\ty\nb\t+10+2+2\n");
    assert_job(
        &job,
        &["--skip-bad", "--json"],
        INPUT,
        b"\"\"\t7\n\"a\\tb\"\t\"x\\ty\"\n\"b\"\t\"+10+2+2\"\n",
    );
}

#[test]
#[should_panic(expected = "trial")]
fn the_kit_catches_a_mapper_that_depends_on_its_blocks() {
    struct Blocks;
    impl tabreduce::Mapper for Blocks {
        type Value = u64;
        fn map(&self, _: &mut tabreduce::Block, pairs: &mut tabreduce::Pairs<u64>) -> Result<()> {
            pairs.emit("blocks", 1);
            Ok(())
        }
    }
    impl tabreduce::Reducer for Blocks {
        type Value = u64;
        fn reduce(
            &self,
            _: tabreduce::Key,
            counts: &mut tabreduce::Values<u64>,
            out: &mut tabreduce::Output,
        ) -> Result<()> {
            out.line(0, 1).integer(counts.total()?).end()
        }
    }
    assert_job(&Job::new("blocks", |()| Ok(Blocks), |()| Ok(Blocks)), &[], INPUT, b"1\n");
}
