//! Runs a variant's program on the card.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::rc::Rc;

use super::guarded::Guarded;
use super::inputs::Inputs;
use super::rig::Rig;
use crate::data::argument::Argument;
use crate::data::buffer::{Launches, Role};
use crate::data::size::Size;
use crate::gpu::graph::Graph;
use crate::gpu::kernel::{Kernel, Mode, Shape, Value, record, scalar};
use crate::gpu::memory::{Memory, Region};
use crate::gpu::tracer::TraceArgument;
use crate::knob::Knob;
use crate::launch::job::{Job, Logging, Unit};
use crate::launch::plan::{PENDING_LAUNCH_LIMIT, Plan};
use crate::launch::program::{Kind, Operation};
use crate::launch::recipe::Way;
use crate::outcome::failure::{Cause, Outcome};
use crate::text::quantity::commas;
use crate::watch::log::Extent;

pub struct Call<'a> {
    pub rig: &'a Rig,
    pub job: &'a Job,
    pub plan: Rc<Plan>,
    pub inputs: &'a Inputs,
    kernels: Vec<Kernel>,
    trace: TraceArgument,
    is_watched: bool,
    own: Vec<Guarded>,
    /// Where each name points now.
    regions: BTreeMap<String, Region>,
    /// Recorded with the present kernels and pointers.
    graph: Option<Graph>,
    /// The handle of its WHILE node.
    again: u64,
    /// Within a call: the round or row, that row's length, and the launches so far.
    counter: u64,
    row_length: Option<u64>,
    launched: u32,
    /// In words, so that offsets are aligned.
    fetched: (Vec<u64>, usize),
    /// The result of a call that the CPU finished.
    host_result: Option<f64>,
}

impl<'a> Call<'a> {
    pub fn new(rig: &'a Rig, job: &'a Job, plan: Plan, inputs: &'a Inputs) -> Outcome<Self> {
        let own = plan.buffers().filter(|(buffer, _)| buffer.given().is_none());
        let own = own
            .map(|(buffer, bytes)| Guarded::new(rig.gpu, buffer, bytes, &job.params))
            .collect::<Outcome<Vec<_>>>()?;
        let regions: BTreeMap<_, _> =
            own.iter().chain(&inputs.buffers).map(|one| (one.buffer.name.clone(), one.region)).collect();
        if let Some(launches) = regions.get("launches") {
            let limit = rig.gpu.pending_launch_limit()?.min(PENDING_LAUNCH_LIMIT) as u32;
            launches.write(0, &[Launches { limit, asked: 0, refused: 0 }])?;
        }
        let mut call = Self {
            rig,
            job,
            plan: Rc::new(plan),
            inputs,
            kernels: rig.kernels(job, &job.unit())?,
            trace: TraceArgument::default(),
            is_watched: false,
            own,
            regions,
            graph: None,
            again: 0,
            counter: 0,
            row_length: None,
            launched: 0,
            fetched: (Vec::new(), 0),
            host_result: None,
        };
        if job.variant.recipe.has(Way::DeviceLaunch) && (job.edited || !job.variant.built_in) {
            call.count_launches()?;
        }
        Ok(call)
    }

    /// Only our own kernels are known to keep within the limit. Others first run in a copy that enforces it.
    fn count_launches(&mut self) -> Outcome<()> {
        self.traced(&self.job.unit().with(Logging::Blocks), Self::once)?;
        let limit = commas(PENDING_LAUNCH_LIMIT);
        match self.rig.instruments()?.tracer.launches_asked()? {
            ..=PENDING_LAUNCH_LIMIT => Ok(()),
            _ => Err(Cause::Refused.because(format!(
                "it launches over {limit} grids, and only {limit} launches may be pending"
            ))),
        }
    }

    pub fn find(&self, buffer: &str) -> Option<Region> {
        self.regions.get(buffer).copied()
    }

    /// A buffer of the job's workload or recipe, which the plan always holds.
    pub fn region(&self, buffer: &str) -> Region {
        self.regions[buffer]
    }

    pub fn swap(&mut self, first: &str, second: &str) {
        let (one, other) = (self.region(first), self.region(second));
        self.point(first, other);
        self.point(second, one);
    }

    fn point(&mut self, buffer: &str, at: Region) {
        *self.regions.get_mut(buffer).expect("the plan holds it") = at;
        self.graph = None;
    }

    /// Where each buffer that a kernel can name lies.
    pub fn extents(&self) -> Vec<Extent> {
        let named = self.plan.program.buffers.iter().map(|buffer| (&buffer.name, self.region(&buffer.name)));
        named
            .map(|(name, region)| Extent { name: name.clone(), address: region.address, bytes: region.bytes })
            .collect()
    }

    /// Does `work` with the copy that draws a timeline, into an empty log.
    pub fn traced<R>(&mut self, unit: &Unit, work: impl FnOnce(&mut Self) -> Outcome<R>) -> Outcome<R> {
        let trace = self.rig.instruments()?.tracer.start()?;
        match unit.logging {
            Logging::Spans => self.with_copy(unit, self.rig.kernels(self.job, unit)?, trace, work),
            _ => self.rewritten(unit, trace.log(), work),
        }
    }

    /// Does `work` with a rewritten copy, which finds its log through `log`.
    pub fn rewritten<R>(
        &mut self,
        unit: &Unit,
        log: &[u8],
        work: impl FnOnce(&mut Self) -> Outcome<R>,
    ) -> Outcome<R> {
        self.rig.load(unit)?.module.iter().try_for_each(|module| module.set_probe_log(log))?;
        let kernels = self.rig.kernels(self.job, unit)?;
        // The copy has shared memory of its own, on top of the kernel's.
        for (kernel, planned) in kernels.iter().zip(&self.plan.launches) {
            kernel.allow_shared(planned.dynamic_shared).map_err(|_| {
                Cause::Unsupported.because("it leaves this card no shared memory for watching it")
            })?;
        }
        self.with_copy(unit, kernels, TraceArgument::default(), work)
    }

    fn with_copy<R>(
        &mut self,
        unit: &Unit,
        kernels: Vec<Kernel>,
        trace: TraceArgument,
        work: impl FnOnce(&mut Self) -> Outcome<R>,
    ) -> Outcome<R> {
        let plain = std::mem::replace(&mut self.kernels, kernels);
        (self.trace, self.graph, self.is_watched) = (trace, None, unit.logging == Logging::Threads);
        let result = work(self);
        (self.kernels, self.trace, self.graph, self.is_watched) =
            (plain, TraceArgument::default(), None, false);
        result
    }

    /// All that comes before the clock starts.
    pub fn prepare(&mut self) -> Outcome<()> {
        let plan = self.plan.clone();
        self.perform(&plan.program.untimed)?;
        plan.program.call.iter().try_for_each(|operation| match operation {
            Operation::Graph(body) => self.record(body),
            Operation::GraphWhile(body, _) if !self.is_watched => self.record_loop(body),
            _ => Ok(()),
        })
    }

    /// Everything that one call does. Returns once it is queued, unless the host has a step.
    pub fn issue(&mut self) -> Outcome<()> {
        (self.counter, self.row_length, self.launched) = (0, None, 0);
        self.perform(&self.plan.clone().program.call)
    }

    /// A call to be judged: whatever it should overwrite is spoiled first.
    pub fn once(&mut self) -> Outcome<()> {
        let (params, rig) = (&self.job.params, self.rig);
        for one in self.own.iter().chain(&self.inputs.buffers) {
            let (region, poison) = (self.region(&one.buffer.name), one.buffer.poison(params.dtype()));
            match one.buffer.role {
                Role::Output | Role::Intermediate => region.fill_bytes(poison)?,
                Role::InputThenOutput(_) => {
                    let given = one.given(params).bytes;
                    region.part(given, region.bytes - given).fill_bytes(poison)?;
                }
                Role::Updated => region.write(0, &self.inputs.pristine[&one.buffer.name])?,
                Role::Count => region.fill(&[0])?,
                // What the last call left in scratch is under test.
                Role::Input | Role::Probe | Role::Scratch => {}
            }
        }
        self.prepare()?;
        rig.front_end.watched(|| self.issue().and_then(|()| rig.gpu.wait()))
    }

    fn value(&self, name: &str) -> Option<u64> {
        match name {
            "round" | "row" => Some(self.counter),
            "length" => self.row_length,
            _ => self.plan.values.get(name).copied(),
        }
    }

    fn size(&self, size: &Size) -> Outcome<u64> {
        size.value(&|name| self.value(name))
            .ok_or_else(|| Cause::Refused.because(format!("`{size}` cannot be worked out")))
    }

    fn record(&mut self, body: &[Operation]) -> Outcome<()> {
        if self.graph.is_none() {
            self.launched = 0;
            self.graph = Some(self.rig.gpu.capture(|| self.perform(body))?);
        }
        Ok(())
    }

    fn record_loop(&mut self, body: &[Operation]) -> Outcome<()> {
        if self.graph.is_none() {
            self.launched = 1;
            self.graph = Some(self.rig.gpu.capture_loop(|again| {
                self.again = again;
                self.perform(body)
            })?);
        }
        Ok(())
    }

    fn perform(&mut self, operations: &[Operation]) -> Outcome<()> {
        let (params, gpu) = (&self.job.params, self.rig.gpu);
        for operation in operations {
            match operation {
                Operation::Clear(buffer) => self.region(&buffer.name).fill(&buffer.cleared(params))?,
                Operation::RestartCount => {
                    self.region("launches").part(offset_of!(Launches, asked) as u64, 4).fill(&[0])?
                }
                Operation::Swap(first, second) => self.swap(first, second),
                Operation::Launch(index, kind) => self.launch(*index, kind)?,
                Operation::EachRound(body) => {
                    for round in 0..params.get(Knob::Rounds) {
                        self.counter = round;
                        self.perform(body)?;
                    }
                }
                Operation::GraphWhile(body, _) if !self.is_watched => {
                    self.record_loop(body)?;
                    self.graph.iter().try_for_each(|graph| gpu.launch_graph(graph))?;
                }
                // The watcher orders launches by their numbers, which a WHILE node would repeat.
                Operation::UntilSettled(body, below) | Operation::GraphWhile(body, below) => {
                    for round in 0..params.get(Knob::Rounds) {
                        self.counter = round;
                        self.perform(body)?;
                        if self.region("residuals").part(4 * round, 4).read::<f32>()?[0] < *below {
                            break;
                        }
                    }
                }
                Operation::ReadBack(buffer, length) => {
                    let bytes = (self.size(length)? * buffer.element.bytes(params.dtype())) as usize;
                    self.fetched = (vec![0; bytes.div_ceil(8)], bytes);
                    self.region(&buffer.name)
                        .read_into(0, &mut bytemuck::cast_slice_mut(&mut self.fetched.0)[..bytes])?;
                }
                Operation::EachLongRow(body) => {
                    let (offsets, threshold) =
                        (std::mem::take(&mut self.fetched.0), params.get(Knob::Threshold));
                    let lengths = (0..).zip(offsets.windows(2).map(|row| row[1].saturating_sub(row[0])));
                    for (row, length) in lengths.filter(|&(_, length)| length > threshold) {
                        (self.counter, self.row_length) = (row, Some(length));
                        self.perform(body)?;
                    }
                }
                Operation::FinishOnCpu => {
                    let (words, bytes) = &self.fetched;
                    self.host_result =
                        Some(params.dtype().fold(params.op(), &bytemuck::cast_slice(words)[..*bytes]));
                }
                Operation::Graph(body) => {
                    self.record(body)?;
                    self.graph.iter().try_for_each(|graph| gpu.launch_graph(graph))?;
                }
                // The watcher knows only the buffers that outlast the call.
                Operation::Allocate(_, body) if self.is_watched => self.perform(body)?,
                Operation::Allocate(buffer, body) => {
                    let fresh =
                        Memory::new(gpu, self.size(&buffer.length)? * buffer.element.bytes(params.dtype()))?;
                    let planned = self.region(&buffer.name);
                    self.point(&buffer.name, fresh.0);
                    let ran = self.perform(body).and_then(|()| gpu.wait());
                    self.point(&buffer.name, planned);
                    ran?;
                }
            }
        }
        Ok(())
    }

    fn launch(&mut self, index: usize, kind: &Kind) -> Outcome<()> {
        let (program, planned) = (&self.plan.program, &self.plan.launches[index]);
        let mode = match kind {
            Kind::Cooperative => Mode::Cooperative,
            Kind::Clustered => Mode::Cluster(self.job.params.get(Knob::Cluster) as u32),
            Kind::Dependent(early) if self.size(early)? != 0 => Mode::Dependent,
            Kind::Plain | Kind::Dependent(_) => Mode::Ordinary,
        };
        let for_this_row =
            program.sizes.iter().find(|derived| derived.launch == Some(index) && self.row_length.is_some());
        let blocks = match for_this_row {
            Some(derived) => self.size(&derived.rules[0].formula)? as u32,
            None => planned.blocks,
        };
        let (blocks_across, threads_across) = planned.across.unwrap_or((blocks, planned.threads));
        let shape = Shape {
            blocks: (blocks_across, blocks / blocks_across),
            threads: (threads_across, planned.threads / threads_across),
            shared: planned.dynamic_shared,
            mode,
        };
        // A rewritten copy takes the launch's number last; the driver passes others no more than they take.
        let values = program.arguments[index].iter().map(|argument| self.argument(argument));
        let values: Vec<Value> = values.chain([scalar(self.launched.into())]).collect();
        self.kernels[index].launch(shape, &values)?;
        self.launched += 1;
        Ok(())
    }

    fn argument(&self, argument: &Argument) -> Value {
        match argument {
            Argument::Buffer(buffer) => scalar(self.region(&buffer.name).address),
            Argument::Knob(knob) => scalar(self.plan.values[<&str>::from(knob)]),
            Argument::Blocks => scalar(self.plan.launches[0].blocks.into()),
            Argument::Counter(_) => scalar(self.counter),
            Argument::Condition => scalar(self.again),
            Argument::Trace => self.trace.numbered(self.launched),
            Argument::Struct { fields, .. } => record(fields.iter().map(|field| {
                let bytes = field.number_type().map_or(8, |number| number.bytes(self.job.params.dtype()));
                (self.argument(field)[0], bytes as usize)
            })),
        }
    }

    /// Waits for the call, and fetches the workload's single result, if it has one.
    pub fn result(&self) -> Outcome<Option<f64>> {
        let (params, dtype) = (&self.job.params, self.job.params.dtype());
        let Some(buffer) = self.job.variant.workload.single_result else {
            return self.rig.gpu.wait().map(|()| None);
        };
        if self.job.variant.recipe.has(Way::PerBlock) {
            let blocks = self.plan.launches.last().map_or(0, |launch| u64::from(launch.blocks));
            return Ok(Some(
                dtype.fold(params.op(), &self.region("partials").part(0, blocks * dtype.bytes()).read()?),
            ));
        }
        match self.host_result {
            Some(result) => Ok(Some(result)),
            None => Ok(Some(dtype.decode(&self.region(buffer).read()?)[0])),
        }
    }

    /// An error if a kernel wrote just outside a buffer.
    pub fn check_memory(&self) -> Outcome<()> {
        self.own.iter().chain(&self.inputs.buffers).try_for_each(Guarded::check_guards)
    }
}
