//! A variant as the host's side of it: some sizes to work out, and a short list of operations.

use std::collections::BTreeMap;

use super::binding::Binding;
use super::device::Device;
use super::grid::{self, Rule};
use super::job::Job;
use super::plan::KernelFacts;
use super::recipe::Way;
use crate::data::argument::Argument;
use crate::data::buffer::Buffer;
use crate::data::size::{Size, knob_value, size};
use crate::knob::{AUTO, Knob};
use crate::outcome::failure::{Cause, Outcome};

pub struct Program {
    /// Each after those that it uses.
    pub sizes: Vec<Derived>,
    /// What guards the card but is no part of the algorithm, and so comes before the clock starts.
    pub untimed: Vec<Operation>,
    pub call: Vec<Operation>,
    /// The workload's own, and the scratch that the kernels take.
    pub buffers: Vec<Buffer>,
    /// For each launch.
    pub bindings: Vec<Binding>,
    pub arguments: Vec<Vec<Argument>>,
}

/// A size that follows from the knobs and the card.
pub struct Derived {
    pub name: String,
    /// The launch whose grid it is.
    pub launch: Option<usize>,
    pub rules: Vec<Rule>,
}

pub enum Operation {
    Clear(Buffer),
    /// Zeroes the count of device-side launches.
    RestartCount,
    Swap(&'static str, &'static str),
    Launch(usize, Kind),
    /// Once for each `round`.
    EachRound(Vec<Operation>),
    /// The same, but after each the host reads its residual, and stops if that is below this.
    UntilSettled(Vec<Operation>, f32),
    /// A graph that repeats them while `again` is set. To be watched, they run as `UntilSettled`.
    GraphWhile(Vec<Operation>, f32),
    /// Copies so many elements to the host, and waits for them.
    ReadBack(Buffer, Size),
    /// Once for each `row` whose `length`, in the offsets just read back, is over the threshold.
    EachLongRow(Vec<Operation>),
    /// Combines what was just read back into the result.
    FinishOnCpu,
    /// Recorded on the first call, and replayed on every call.
    Graph(Vec<Operation>),
    /// The buffer exists, at its length here, only around these.
    Allocate(Buffer, Vec<Operation>),
}

pub enum Kind {
    Plain,
    Cooperative,
    Clustered,
    /// It may start early whenever this is not 0.
    Dependent(Size),
}

/// The values of named sizes.
pub type Values = BTreeMap<String, u64>;

impl Derived {
    /// The value after each rule, with all that was known just before it.
    pub fn steps(&self, mut known: Values) -> Option<Vec<(u64, Values)>> {
        let step = |rule: &Rule| {
            let (value, before) = (rule.formula.value(&|name| known.get(name).copied())?, known.clone());
            known.insert(rule.name.into(), value);
            Some((value, before))
        };
        self.rules.iter().map(step).collect()
    }

    /// Its formula, if that is all there is to it and the card has no say.
    pub fn inline(&self) -> Option<&Size> {
        let [rule] = &self.rules[..] else { return None };
        rule.formula
            .names()
            .all(|name| name == "length" || name.starts_with("blocks"))
            .then_some(&rule.formula)
    }
}

impl Program {
    pub fn new(job: &Job) -> Outcome<Self> {
        let (variant, bindings) = (&job.variant, job.bindings()?.to_vec());
        variant.check_workable().map_err(|error| Cause::Source.because(format!("{error:#}")))?;
        let taken = variant.arguments();
        let all = variant.workload.buffers.iter().cloned().chain(Buffer::common_scratch());
        let buffers = all.filter(|buffer| {
            !buffer.is_optional() || taken.iter().any(|argument| argument.buffer() == Some(buffer))
        });

        let piece = (job.params.given(Knob::Piece) == Some(AUTO)).then(|| Derived {
            name: "piece".into(),
            launch: None,
            rules: grid::piece_rules(),
        });
        // Backwards, because a grid may copy the one after it.
        let grids = (0..bindings.len()).rev().map(|index| Derived {
            name: grid::name(index),
            launch: Some(index),
            rules: grid::rules(job, index),
        });
        let mut program = Self {
            sizes: piece.into_iter().chain(grids).collect(),
            untimed: Vec::from_iter(variant.takes("launches").then_some(Operation::RestartCount)),
            call: Vec::new(),
            buffers: buffers.collect(),
            arguments: bindings.iter().map(|binding| binding.arguments(&variant.workload)).collect(),
            bindings,
        };
        program.call = program.lowered(job);
        Ok(program)
    }

    pub fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.name == name)
    }

    fn lowered(&self, job: &Job) -> Vec<Operation> {
        let has = |way| job.variant.recipe.has(way);
        let buffer = |name| self.buffer(name).expect("a workable recipe has its buffers").clone();
        let per_round = has(Way::LaunchPerRound)
            || ((has(Way::Graph) || has(Way::DependentLaunch))
                && job.variant.takes("round")
                && !job.variant.recipe.repeats_until_settled());
        let kind = |index: usize| match () {
            () if has(Way::Cooperative) => Kind::Cooperative,
            () if job.params.get(Knob::Cluster) > 1 => Kind::Clustered,
            // The call's first launch must wait for whatever came before the call.
            () if has(Way::DependentLaunch) && (index > 0 || per_round) => {
                Kind::Dependent(size(if index > 0 { "1" } else { "round > 0" }))
            }
            () => Kind::Plain,
        };
        let mut launches: Vec<_> =
            (0..self.bindings.len()).map(|index| Operation::Launch(index, kind(index))).collect();
        if per_round {
            launches = vec![Operation::EachRound(launches)];
        }
        if let Some(below) =
            job.variant.workload.settles_below.filter(|_| job.variant.recipe.repeats_until_settled())
        {
            let repeat = if has(Way::GraphWhile) { Operation::GraphWhile } else { Operation::UntilSettled };
            let round = launches.split_off(1);
            launches.push(repeat(round, below));
        }
        if has(Way::HostSized) {
            let (for_a_row, offsets) = (launches.split_off(1), buffer("offsets"));
            launches.extend([
                Operation::ReadBack(offsets.clone(), offsets.length),
                Operation::EachLongRow(for_a_row),
            ]);
        }

        let clears =
            job.variant.clear.iter().filter_map(|name| self.buffer(name)).cloned().map(Operation::Clear);
        let mut call: Vec<_> = clears.chain(launches).collect();
        if has(Way::Graph) {
            call = vec![Operation::Graph(call)];
        }
        if has(Way::CpuFinish) {
            call.extend([Operation::ReadBack(buffer("partials"), size("blocks")), Operation::FinishOnCpu]);
        }
        if has(Way::Allocating) {
            // The size of the input, as code that does not know its grid yet tends to ask for.
            let length = size(format!("max(n, {} + 3)", self.largest_grid()));
            call = vec![Operation::Allocate(Buffer { length, ..buffer("partials") }, call)];
        }
        if has(Way::Alternating) {
            call.insert(0, Operation::Swap("out", "next_out"));
        }
        call
    }

    /// The size of the largest grid that is the same in every call.
    pub fn largest_grid(&self) -> Size {
        let grids = self.sizes.iter().filter(|derived| derived.launch.is_some());
        let terms = grids.filter_map(|derived| match derived.inline() {
            None => Some(derived.name.clone()),
            Some(formula) => formula.constant().filter(|&blocks| blocks > 1).map(|blocks| blocks.to_string()),
        });
        size(terms.reduce(|most, term| format!("max({most}, {term})")).unwrap_or("1".into()))
    }

    /// What the rules of each size start from, and then every size. `longest` is the longest row.
    pub fn work_out(
        &self,
        job: &Job,
        device: &Device,
        facts: &[KernelFacts],
        longest: u64,
    ) -> Outcome<(Vec<Values>, Values)> {
        let names = job.params.iter().map(|(knob, _)| knob.to_string()).chain(["T".into()]);
        let mut known: Values =
            names.filter_map(|name| Some((name.clone(), knob_value(&job.params, &name)?))).collect();
        let card = [
            ("sms", device.sms.into()),
            ("threads_per_sm", device.threads_per_sm.into()),
            ("length", longest),
        ];
        known.extend(card.map(|(name, value)| (name.into(), value)));
        let mut starts = Vec::new();
        for derived in &self.sizes {
            known.extend(
                derived
                    .launch
                    .and_then(|index| facts.get(index))
                    .map(|facts| ("per_sm".into(), facts.blocks_per_sm.into())),
            );
            let value = derived.steps(known.clone()).and_then(|mut steps| steps.pop());
            let (value, _) = value.ok_or_else(|| {
                Cause::Refused
                    .because(format!("`{}` does not come to a whole number at this setting", derived.name))
            })?;
            starts.push(known.clone());
            known.insert(derived.name.clone(), value);
        }
        Ok((starts, known))
    }
}
