//! A job as its author describes it, and how a command line turns it into a plan.

use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Result;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use engine::{ExplainedPair, Mapper, Reducer, exit};
use runner::arguments::{self, args_of};
use runner::options::{self, RunOptions};
use runner::{Definition, Role};

use crate::{Feed, Plan, erased};

type Planner = Rc<dyn Fn(&ArgMatches, &mut Plan) -> Result<()>>;

/// A mapper and a reducer, with their command-line options.
#[derive(Clone)]
pub struct Job {
    pub(crate) definition: Definition,
    /// The example in the help of a full run.
    example: &'static str,
    prefers_table: bool,
    plan_args: fn() -> Vec<Arg>,
    planned_options: &'static [&'static str],
    planner: Option<Planner>,
    /// The jobs that [`Job::then`] has added, which a program must be able to run as stages.
    pub(crate) later_steps: Vec<Job>,
}

impl Job {
    /// Each half is made from its own options: a type that derives [`clap::Args`], or `()`.
    /// An option that both halves have is given once to a full run, and goes to both.
    pub fn new<A: Args, B: Args, M, R>(
        name: &'static str,
        mapper: impl Fn(A) -> Result<M> + 'static,
        reducer: impl Fn(B) -> Result<R> + 'static,
    ) -> Self
    where
        M: Mapper + 'static,
        R: Reducer<Value = M::Value> + 'static,
    {
        Self {
            definition: erased::definition(name, mapper, reducer),
            example: "",
            prefers_table: false,
            plan_args: Vec::new,
            planned_options: &[],
            planner: None,
            later_steps: vec![],
        }
    }

    /// The first line of `--help`.
    pub fn about(mut self, about: &'static str) -> Self {
        self.definition.about = about;
        self
    }

    /// The examples that `--help` starts with: for a full run, and for the mapper and reducer.
    pub fn examples(mut self, full_run: &'static str, pipeline: &'static str) -> Self {
        self.definition.example = pipeline;
        Self { example: full_run, ..self }
    }

    /// Names the fields of the reducer's lines, for `--to`. They are `key` and `value` otherwise.
    /// Names that depend on the options are given by [`Plan::name_columns`].
    pub fn columns(mut self, names: &[&str]) -> Self {
        self.definition.columns = names.iter().map(|&name| name.into()).collect();
        self
    }

    /// Shows the result as an aligned table when it goes to a terminal.
    pub fn table_on_terminal(self) -> Self {
        Self { prefers_table: true, ..self }
    }

    /// Lets `reword` put each of the mapper's pairs in plainer words before `--explain` shows it.
    pub fn explain(mut self, reword: fn(&mut ExplainedPair)) -> Self {
        self.definition.reword = reword;
        self
    }

    /// Lets a full run take options of its own, and add steps or inputs.
    pub fn plan<P: Args>(self, planner: impl Fn(P, &mut Plan) -> Result<()> + 'static) -> Self {
        let planner: Planner =
            Rc::new(move |matches, plan| planner(P::from_arg_matches(matches)?, plan));
        Self { plan_args: args_of::<P>, planner: Some(planner), ..self }
    }

    /// Adds a step whose mapper reads this job's lines, and which writes the result. The two jobs
    /// need different names, and the later one takes no options. Call it after [`Job::plan`].
    pub fn then(mut self, next: Self) -> Self {
        let steps = [vec![next.clone()], next.later_steps].concat();
        self.later_steps.extend(steps.clone());
        let earlier = self.planner.take();
        let planner: Planner = Rc::new(move |matches, plan| {
            earlier.as_ref().map_or(Ok(()), |earlier| earlier(matches, plan))?;
            steps.iter().for_each(|step| _ = plan.then(step.clone()));
            Ok(())
        });
        Self { planner: Some(planner), ..self }
    }

    /// Names the options of the mapper or reducer that the plan supplies, and a full run lacks.
    pub fn planned_options(self, ids: &'static [&'static str]) -> Self {
        Self { planned_options: ids, ..self }
    }

    /// The `main` of a program that is only the mapper.
    pub fn mapper_main(self) -> ExitCode {
        self.stage_main(Role::Mapper)
    }

    /// The `main` of a program that is only the reducer.
    pub fn reducer_main(self) -> ExitCode {
        self.stage_main(Role::Reducer)
    }

    fn stage_main(self, role: Role) -> ExitCode {
        let words = std::env::args_os().skip(1).collect();
        exit::main(&self.definition.stage_name(role), || {
            runner::task::run(&self.definition, role, words)
        })
    }

    /// The command line of a full run, which has the options of the mapper, reducer and plan.
    pub(crate) fn command(&self) -> Command {
        let Definition { name, about, mapper_args, reducer_args, .. } = self.definition;
        let mut own: Vec<Arg> = vec![];
        for arg in [mapper_args, reducer_args, self.plan_args].into_iter().flat_map(|args| args()) {
            let is_planned = self.planned_options.contains(&arg.get_id().as_str());
            if !is_planned && own.iter().all(|other| other.get_id() != arg.get_id()) {
                own.push(arg);
            }
        }
        options::command::<RunOptions>(name.into(), about.into(), own, self.example)
    }

    /// The plan that `matches` of [`Job::command`] ask for.
    pub(crate) fn plan_for(
        &self,
        program: &'static str,
        matches: &ArgMatches,
        stdout_is_terminal: bool,
    ) -> Result<runner::Plan> {
        let options = RunOptions::from_arg_matches(matches)?;
        let given = |role| arguments::given(&self.definition.args(role), matches);
        let feed = Feed::new(options.common.inputs.clone(), given(Role::Mapper));
        let mut plan = Plan::new(program, options, self.prefers_table && stdout_is_terminal)?;
        let first = plan.then(self.clone());
        first.feeds = vec![feed];
        first.reducer_arguments = given(Role::Reducer);
        if let Some(planner) = &self.planner {
            planner(matches, &mut plan)?;
        }
        plan.finish()
    }
}
