//! A job's mapper and reducer with their types hidden, so that the runner can chain jobs of any types.

use std::rc::Rc;

use anyhow::Result;
use bstr::ByteSlice;
use clap::{ArgMatches, Args};
use engine::destination::{Destination, Stream};
use engine::input::Input;
use engine::run::{self, Assignment, ReducerMode};
use engine::{
    ExplainedPair, Findings, Mapper, OutputFormat, Reducer, Report, Shape, Value, exit, tagged,
};
use records::rows::Schema;
use runner::arguments::args_of;
use runner::explain::{Phase, Sample, Tap, Trace};
use runner::{Definition, ErasedJob, LocalForm, Outline, Role, Stage, Turn, Work};

pub fn definition<A: Args, B: Args, M, R>(
    name: &'static str,
    mapper: impl Fn(A) -> Result<M> + 'static,
    reducer: impl Fn(B) -> Result<R> + 'static,
) -> Definition
where
    M: Mapper + 'static,
    R: Reducer<Value = M::Value> + 'static,
{
    let makers = Rc::new(Makers::<M::Value> {
        mapper: Box::new(move |matches| Ok(Box::new(mapper(A::from_arg_matches(matches)?)?))),
        reducer: Box::new(move |matches| Ok(Box::new(reducer(B::from_arg_matches(matches)?)?))),
    });
    Definition {
        name,
        about: "",
        example: "",
        columns: vec!["key".into(), "value".into()],
        record_name: "record",
        is_native: true,
        mapper_args: args_of::<A>,
        reducer_args: args_of::<B>,
        reword: |_| (),
        job: makers.clone(),
        local: Some(makers),
    }
}

type Make<T> = Box<dyn Fn(&ArgMatches) -> Result<Box<T>>>;

struct Makers<V> {
    mapper: Make<dyn Mapper<Value = V>>,
    reducer: Make<dyn Reducer<Value = V>>,
}

struct AnyMapper<V>(Box<dyn Mapper<Value = V>>);

impl<V: Value> AnyMapper<V> {
    fn reading<'a>(&'a self, inputs: &'a [Input]) -> impl Iterator<Item = Assignment<'a, V>> {
        inputs.iter().map(|input| (&*self.0, input))
    }
}

impl<V: Value> Outline for AnyMapper<V> {
    fn schema(&self) -> Option<&Schema> {
        if let Shape::Rows(schema) = self.0.shape() { Some(schema) } else { None }
    }

    fn needs_file_names(&self) -> bool {
        self.0.needs_file_names()
    }
}

impl<V: Value> Makers<V> {
    fn mapper(&self, options: &ArgMatches) -> Result<AnyMapper<V>> {
        (self.mapper)(options).map(AnyMapper).map_err(exit::usage)
    }

    fn reducer(&self, options: &ArgMatches) -> Result<Box<dyn Reducer<Value = V>>> {
        (self.reducer)(options).map_err(exit::usage)
    }
}

impl<V: Value> ErasedJob for Makers<V> {
    fn run(&self, stage: &Stage, out: &mut dyn Destination) -> Result<Report> {
        let &Stage { work, options, inputs, settings } = stage;
        match work {
            Work::Map { combine } => {
                let mapper = self.mapper(options)?;
                run::mapper(&Vec::from_iter(mapper.reading(inputs)), combine, settings, out)
            }
            Work::Reduce(mode) => {
                run::reducer(inputs, &*self.reducer(options)?, mode, settings, out)
            }
        }
    }

    fn outline(&self, mapper: &ArgMatches) -> Result<Option<Box<dyn Outline>>> {
        Ok(Some(Box::new(self.mapper(mapper)?)))
    }

    fn note(&self, reducer: &ArgMatches, findings: &Findings) -> Result<Option<String>> {
        Ok(self.reducer(reducer)?.note(findings))
    }
}

impl<V: Value> LocalForm for Makers<V> {
    fn run(&self, turn: Turn, out: &mut dyn Destination) -> Result<Report> {
        let Turn { step, inputs, settings, links, trace } = &turn;
        let reducer = self.reducer(&step.reducer_matches()?)?;
        let mappers = step.feeds.iter().map(|feed| self.mapper(&step.mapper_matches(feed)?));
        let mappers = mappers.collect::<Result<Vec<_>>>()?;
        let work: Vec<_> = mappers.iter().zip(inputs).flat_map(|it| it.0.reading(it.1)).collect();
        let Some(trace) = trace else {
            return run::map_and_reduce(&work, &*reducer, settings, *links, out);
        };

        expect_phases(trace, &step.definition, settings.style.format);
        let (mut file, pairs) = Stream::temporary("the shuffle")?;
        let mut mapped = Tap { trace, phases: &[Phase::Map, Phase::Shuffle], out: &mut file };
        let report = run::mapper(&work, false, settings, &mut mapped)?;
        let mut reduced = Tap { trace, phases: &[Phase::Reduce], out };
        let mode = ReducerMode::default();
        let note = run::reducer(&[pairs], &*reducer, mode, settings, &mut reduced)?.note;
        Ok(Report { note, ..report })
    }
}

fn expect_phases(trace: &Trace, definition: &Definition, format: OutputFormat) {
    let reword = definition.reword;
    // A line that was cut short for the sample may no longer parse, and is then shown as it is.
    let in_words = move |line: &[u8]| {
        let mut pair = ExplainedPair::parse(line).ok()?;
        reword(&mut pair);
        Some(pair.to_string().into_bytes())
    };
    let untagged = move |line: &[u8]| {
        let fields = line.split_str("\t").map(|field| tagged::content(field.into()).bytes());
        (format == OutputFormat::Tagged).then(|| bstr::join("\t", fields))
    };
    let [mapper, reducer] = [Role::Mapper, Role::Reducer].map(|role| definition.stage_name(role));
    let heading = format!("map ({mapper} writes pairs, in input order)");
    trace.expect(Phase::Map, 0, heading, Sample::default().reworded(in_words));
    let heading = "shuffle (the pairs are sorted, so equal keys meet)".into();
    trace.expect(Phase::Shuffle, 0, heading, Sample::sorted().reworded(in_words));
    let heading = format!("reduce ({reducer} finishes each key)");
    trace.expect(Phase::Reduce, 0, heading, Sample::default().reworded(untagged));
}
