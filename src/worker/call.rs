//! The launch recipes: one call of a variant, with its buffers.

use std::collections::BTreeMap;

use super::inputs::{Inputs, for_dtype};
use crate::data::Element;
use crate::gpu::context::{Gpu, Graph};
use crate::gpu::kernel::{Kernel, Mode, Shape, Value, pair, scalar};
use crate::gpu::memory::{Memory, Region};
use crate::gpu::tracer::{Tracer, UNTRACED};
use crate::knob::Knob;
use crate::knob::params::{Dtype, Op};
use crate::launch::argument::{Argument, Buffer};
use crate::launch::job::Job;
use crate::launch::plan::{self, PENDING_LAUNCH_LIMIT, Plan};
use crate::launch::variant::Recipe;
use crate::outcome::failure::{Cause, Outcome};
use crate::outcome::verdict::{INTEGER_POISON, POISON};

/// Marked bytes on both sides of each output, to catch small overruns that do not fault.
const GUARD: u64 = 512;
const GUARD_BYTE: u8 = 0xa7;

pub struct Call<'a> {
    pub job: &'a Job,
    pub plan: Plan,
    gpu: Gpu,
    kernels: Vec<Kernel>,
    arguments: Vec<Vec<Argument>>,
    regions: BTreeMap<Buffer, Region>,
    guarded: Vec<(Buffer, Memory)>,
    identity: Vec<u32>,
    trace: Value,
    graph: Option<Graph>,
    /// The result of a call that the CPU finished.
    host_result: Option<f64>,
}

fn identity_words<T: Element>(op: Op) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(&[T::from_f64(op.identity())])
}

fn read_numbers<T: Element>(region: Region) -> Outcome<Vec<f64>> {
    Ok(region.read::<T>()?.into_iter().map(T::into).collect())
}

fn finish_on_cpu<T: Element>(partials: Region, op: Op) -> Outcome<f64> {
    Ok(op.fold(&partials.read::<T>()?, |partial| partial).into())
}

impl<'a> Call<'a> {
    pub fn new(gpu: Gpu, job: &'a Job, plan: Plan, kernels: Vec<Kernel>, inputs: &Inputs) -> Outcome<Self> {
        let mut regions: BTreeMap<_, _> =
            inputs.buffers.iter().map(|(&buffer, memory)| (buffer, memory.0)).collect();
        let mut guarded = Vec::new();
        for (&buffer, &bytes) in
            plan.buffers.iter().filter(|(buffer, _)| !inputs.buffers.contains_key(buffer))
        {
            let memory = Memory::new(gpu, bytes + 2 * GUARD)?;
            let region = memory.0.part(GUARD, bytes);
            memory.0.fill_bytes(GUARD_BYTE)?;
            region.fill(&[0])?;
            regions.insert(buffer, region);
            guarded.push((buffer, memory));
        }
        let identity = for_dtype!(job.params.dtype(), identity_words(job.params.op()));
        let arguments = job.arguments()?;
        let mut call = Self {
            job,
            plan,
            gpu,
            kernels,
            arguments,
            regions,
            guarded,
            identity,
            trace: UNTRACED,
            graph: None,
            host_result: None,
        };
        if job.variant.recipe == Recipe::Alternating {
            call.region(Buffer::NextOut).fill(&call.identity)?;
        }
        if let Some(launches) = call.find(Buffer::Launches) {
            launches.write(0, &[gpu.pending_launch_limit()?.min(PENDING_LAUNCH_LIMIT) as u32])?;
        }
        call.set_trace(UNTRACED)?;
        Ok(call)
    }

    pub fn find(&self, buffer: Buffer) -> Option<Region> {
        self.regions.get(&buffer).copied()
    }

    /// A buffer of the job's workload or recipe, which the plan always holds.
    pub fn region(&self, buffer: Buffer) -> Region {
        self.regions[&buffer]
    }

    pub fn takes(&self, buffer: Buffer) -> bool {
        self.arguments.iter().flatten().any(|argument| *argument == Argument::Buffer(buffer))
    }

    /// Points `in` somewhere else, and returns where it pointed.
    pub fn replace_input(&mut self, input: Region) -> Region {
        self.regions.insert(Buffer::In, input).unwrap_or(input)
    }

    pub fn set_trace(&mut self, trace: Value) -> Outcome<()> {
        self.trace = trace;
        if self.job.variant.recipe == Recipe::Graph {
            self.graph = Some(self.gpu.capture(|| self.launch_all())?);
        }
        Ok(())
    }

    /// Zeroes the count of device-side launches. It guards the card and is no part
    /// of the algorithm, so it comes before the clock starts.
    pub fn prepare(&self) -> Outcome<()> {
        self.find(Buffer::Launches).map_or(Ok(()), |launches| launches.part(4, 4).fill(&[0]))
    }

    /// Spoils whatever the next call should overwrite.
    pub fn poison(&self) -> Outcome<()> {
        for (&buffer, region) in &self.regions {
            let holds_integers = buffer.element() == "T" && self.job.params.dtype() == Dtype::I32;
            match buffer {
                // About to become `out`, and the last call's clearing of it is under test.
                Buffer::NextOut => {}
                Buffer::Out
                | Buffer::Partials
                | Buffer::Total
                | Buffer::Image
                | Buffer::Results
                | Buffer::Bins => {
                    region.fill_bytes(if holds_integers { INTEGER_POISON } else { POISON })?;
                }
                Buffer::Cells => region.part(region.bytes / 3, region.bytes / 3 * 2).fill_bytes(POISON)?,
                Buffer::Done => region.fill(&[0])?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Everything that one call does. Returns once it is queued, unless the host has a step.
    pub fn issue(&mut self) -> Outcome<()> {
        let (recipe, params) = (self.job.variant.recipe, &self.job.params);
        if recipe == Recipe::Alternating {
            let (out, next) = (self.region(Buffer::Out), self.region(Buffer::NextOut));
            self.regions.extend([(Buffer::Out, next), (Buffer::NextOut, out)]);
        }
        for &buffer in &self.job.variant.clear {
            if let Some(region) = self.find(buffer) {
                region.fill(if buffer.element() == "T" { &self.identity } else { &[0] })?;
            }
        }
        match (recipe, &self.graph) {
            (_, Some(graph)) => self.gpu.launch_graph(graph),
            (Recipe::CpuFinish, _) => {
                self.launch_all()?;
                let partials = self
                    .region(Buffer::Partials)
                    .part(0, u64::from(self.plan.launches[0].blocks) * params.dtype().bytes());
                self.host_result = Some(for_dtype!(params.dtype(), finish_on_cpu(partials, params.op()))?);
                Ok(())
            }
            (Recipe::Allocating, _) => {
                let planned = self.region(Buffer::Partials);
                // The size of the input, as code that does not know its grid yet tends to ask for.
                let fresh = Memory::new(self.gpu, self.region(Buffer::In).bytes.max(planned.bytes))?;
                self.regions.insert(Buffer::Partials, fresh.0);
                let ran = self.launch_all().and_then(|()| self.gpu.wait());
                self.regions.insert(Buffer::Partials, planned);
                ran
            }
            (Recipe::HostSized, _) => {
                self.launch(0, None, 0, 0)?;
                let long_rows = plan::long_rows(params, &self.region(Buffer::Offsets).read()?);
                (1..)
                    .zip(long_rows)
                    .try_for_each(|(number, (row, blocks))| self.launch(1, Some(blocks), row, number))
            }
            _ => self.launch_all(),
        }
    }

    fn launch_all(&self) -> Outcome<()> {
        let count = self.kernels.len() as u32;
        let numbers = 0..self.plan.launches[0].times * count;
        numbers
            .into_iter()
            .try_for_each(|number| self.launch((number % count) as usize, None, number / count, number))
    }

    /// `repeat` is the round or row; `number` counts the call's launches.
    fn launch(&self, index: usize, blocks: Option<u32>, repeat: u32, number: u32) -> Outcome<()> {
        let (planned, params) = (&self.plan.launches[index], &self.plan.params);
        let mode = match (self.job.variant.recipe, params.get(Knob::Cluster) as u32) {
            (Recipe::Cooperative, _) => Mode::Cooperative,
            // The first round must wait for whatever came before the call.
            (Recipe::DependentLaunch, _) if number > 0 => Mode::Dependent,
            (Recipe::Clustered, size) if size > 1 => Mode::Cluster(size),
            _ => Mode::Ordinary,
        };
        let address = |buffer| self.region(buffer).address;
        let values = self.arguments[index].iter().map(|argument| match *argument {
            Argument::Buffer(buffer) => scalar(address(buffer)),
            Argument::Knob(knob) => scalar(params.get(knob)),
            Argument::Blocks => scalar(self.plan.launches[0].blocks.into()),
            Argument::Repeat(_) => scalar(repeat.into()),
            Argument::Trace => Tracer::numbered(self.trace, number),
            Argument::Tiles => {
                let counts = pair(params.get(Knob::Tiles) as u32, params.get(Knob::Prologue) as u32);
                [address(Buffer::Steps), address(Buffer::Results), address(Buffer::Done), counts]
            }
        });
        let shape = Shape {
            blocks: blocks.unwrap_or(planned.blocks),
            threads: planned.threads,
            shared: planned.dynamic_shared,
            mode,
        };
        self.kernels[index].launch(shape, &values.collect::<Vec<_>>())
    }

    /// Waits for the call, and fetches `out`.
    pub fn results(&self) -> Outcome<Vec<f64>> {
        match self.host_result {
            Some(result) => Ok(vec![result]),
            None => for_dtype!(self.job.params.dtype(), read_numbers(self.region(Buffer::Out))),
        }
    }

    pub fn wait(&self) -> Outcome<()> {
        self.gpu.wait()
    }

    pub fn check_guards(&self) -> Outcome<()> {
        for (buffer, Memory(whole)) in &self.guarded {
            for (side, offset) in [("before the start", 0), ("past the end", whole.bytes - GUARD)] {
                if whole.part(offset, GUARD).read::<u8>()?.iter().any(|&byte| byte != GUARD_BYTE) {
                    return Err(Cause::Fault.because(format!("the kernel wrote {side} of `{buffer}`")));
                }
            }
        }
        Ok(())
    }
}
