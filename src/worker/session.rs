//! The life of one run: build, plan, validate, time, trace, validate again.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::call::Call;
use super::checks::{call_once, judge};
use super::front_end::FrontEnd;
use super::inputs::{Answer, Inputs, for_dtype, time_cpu};
use super::measure::{Instruments, measure};
use super::printf::Printf;
use crate::data::Dataset;
use crate::gpu::card::Card;
use crate::gpu::context::Gpu;
use crate::gpu::kernel::{Kernel, Module};
use crate::gpu::stopwatch::Stopwatch;
use crate::gpu::tracer::Tracer;
use crate::knob::params::Dtype;
use crate::knob::{AUTO, Knob};
use crate::launch::device::Device;
use crate::launch::job::Job;
use crate::launch::plan::{self, Plan};
use crate::launch::variant::{Recipe, Workload};
use crate::lesson::files::harness;
use crate::outcome::failure::{Cause, Failure, Outcome};
use crate::outcome::verdict::Verdict;
use crate::protocol::Task;
use crate::run::facts;
use crate::run::{Build, Figure, Update};
use crate::text::quantity;
use crate::toolkit::builder::Builder;

const MOST_MODULES: usize = 48;
const LONGEST_LAUNCH_US: f64 = 1e6;

pub struct Session {
    gpu: Gpu,
    device: Device,
    builder: Arc<Builder>,
    front_end: Arc<FrontEnd>,
    printf: Printf,
    modules: HashMap<String, (Build, Rc<Module>)>,
    instruments: Option<Rc<Instruments>>,
    inputs: Option<Inputs>,
}

impl Session {
    pub fn open(
        card: &Card,
        builder: Arc<Builder>,
        front_end: Arc<FrontEnd>,
        printf: Printf,
    ) -> Outcome<Self> {
        let (gpu, device) = (Gpu::open(card)?, card.device.clone());
        Ok(Self {
            gpu,
            device,
            builder,
            front_end,
            printf,
            modules: HashMap::new(),
            instruments: None,
            inputs: None,
        })
    }

    pub fn run(&mut self, job: &Job, task: Task) -> Outcome<()> {
        self.front_end.report(Update::Device(self.device.clone()));
        plan::check_support(job, &self.device)?;
        job.arguments()?;
        let Some(module) = self.module(job)? else { return Ok(()) };
        let instruments = self.instruments()?;

        // Another job's inputs go first, so that their memory counts as free.
        self.inputs.take_if(|inputs| inputs.key != job.input_key());
        let (plan, kernels) = self.plan(job, &module, self.inputs.as_ref())?;
        self.front_end.report(Update::Planned(plan.launches.clone()));
        self.refuse_if_slow(job, &module, &instruments.stopwatch)?;
        let mut inputs = match self.inputs.take() {
            Some(inputs) => inputs,
            None => Inputs::new(self.gpu, &self.front_end, job)?,
        };
        let first = plan.launches[0].clone();
        let outcome = Call::new(self.gpu, job, plan, kernels, &inputs)
            .and_then(|mut call| self.perform(&mut call, &inputs, task, &instruments));
        let outcome = outcome.and_then(|()| self.report_cpu(job, task, &mut inputs));
        // An edited kernel may have written anywhere, its input included.
        self.inputs = Some(inputs).filter(|_| !job.edited);
        outcome.map_err(|failure| match job.variant.recipe {
            Recipe::Cooperative if failure.cause == Cause::Refused => {
                let (blocks, room) =
                    (quantity::commas(first.blocks.into()), first.capacity_arithmetic(&self.device));
                Failure { message: format!("{blocks} blocks, but room for {room}; {failure}"), ..failure }
            }
            _ => failure,
        })
    }

    /// None after a link that was meant to fail, which is then the run's verdict.
    fn module(&mut self, job: &Job) -> Outcome<Option<Rc<Module>>> {
        let key = job.unit().key();
        if !self.modules.contains_key(&key) {
            self.front_end.status("compiling");
            let image = self.builder.build(&job.unit())?;
            if let Some(error) = &image.build.link_error {
                let reason = error.lines().next().unwrap_or_default().to_string();
                self.front_end.report(Update::Built(image.build.clone()));
                self.front_end
                    .report(Update::Verdict(Verdict::new(false, 0.0, f64::NAN, reason).for_job(job)));
                return Ok(None);
            }
            if self.modules.len() >= MOST_MODULES {
                self.modules.clear();
            }
            self.modules.insert(key.clone(), (image.build, Module::load(self.gpu, &image.cubin)?));
        }
        let (build, module) = &self.modules[&key];
        self.front_end.report(Update::Built(build.clone()));
        Ok(Some(module.clone()))
    }

    fn instruments(&mut self) -> Outcome<Rc<Instruments>> {
        if let Some(instruments) = &self.instruments {
            return Ok(instruments.clone());
        }
        let module = Module::load(self.gpu, &self.builder.build(&harness())?.cubin)?;
        let stopwatch = Stopwatch::new(self.gpu, &self.device, &module)?;
        let instruments = Instruments { stopwatch, tracer: Tracer::new(self.gpu, self.device.sms)? };
        Ok(self.instruments.insert(Rc::new(instruments)).clone())
    }

    /// `inputs`, if given, are this job's and already on the card.
    fn plan(&self, job: &Job, module: &Rc<Module>, inputs: Option<&Inputs>) -> Outcome<(Plan, Vec<Kernel>)> {
        let (mut kernels, mut facts) = (Vec::new(), Vec::new());
        for launch in &job.variant.launches {
            let (kernel, (threads, shared)) =
                (module.kernel(&launch.kernel)?, plan::block_shape(launch, &job.params));
            facts.push(kernel.facts(threads, shared)?);
            kernels.push(kernel);
        }
        let offsets = job.params.given(Knob::Threshold).map(|_| Dataset::new(&job.params).offsets);
        let plan = Plan::new(job, &self.device, &facts, &offsets.unwrap_or_default())?;
        if inputs.is_none() {
            plan.check_memory(self.gpu.free_bytes()?)?;
        }
        Ok((plan, kernels))
    }

    /// Times two much smaller launches, and extrapolates from the slope between them.
    fn refuse_if_slow(&self, job: &Job, module: &Rc<Module>, stopwatch: &Stopwatch) -> Outcome<()> {
        let Some(knob) = job.variant.workload.size_knob() else { return Ok(()) };
        let (size, usual) = (job.params.get(knob), knob.default_value());
        let hobbled = job.variant.slow || job.params.get(Knob::Maxblocks) != AUTO;
        let heavy = [Knob::Work, Knob::Prologue].into_iter().any(|knob| job.params.get(knob) > 512);
        let risky = size > usual
            || (size > usual / 32 && (hobbled || heavy || job.variant.workload == Workload::Rounds));
        if !risky {
            return Ok(());
        }
        self.front_end.status("estimating");
        let pilot_us = |divisor: u64| {
            let mut job = job.with(knob, size / divisor);
            if let Some(threshold) = job.params.given(Knob::Threshold) {
                job.params.set(Knob::Threshold, threshold.div_ceil(divisor));
            }
            let (plan, kernels) = self.plan(&job, module, None)?;
            let inputs = Inputs::new(self.gpu, &self.front_end, &job)?;
            let mut call = Call::new(self.gpu, &job, plan, kernels, &inputs)?;
            let mut time = || {
                call.prepare()?;
                stopwatch.evict()?;
                self.front_end
                    .watched(|| stopwatch.wall_time(|| call.issue().and_then(|()| call.wait())))
                    .map(|(us, ())| f64::from(us))
            };
            Ok(time()?.min(time()?))
        };
        let (small, large) = match (pilot_us(256), pilot_us(64)) {
            // A pilot refused for a reason of its own says nothing; the real launch will.
            (Err(Failure { cause: Cause::Refused, .. }), _)
            | (_, Err(Failure { cause: Cause::Refused, .. })) => return Ok(()),
            (small, large) => (small?, large?),
        };
        // The remaining 63/64 is 84 times the step from 1/256 to 1/64.
        let estimate = large + (large - small) * 84.0;
        if estimate <= LONGEST_LAUNCH_US {
            return Ok(());
        }
        let (pilot, whole) = (quantity::time(large), quantity::time(estimate));
        Err(Cause::Refused.because(format!(
            "1/64 of the work took {pilot}, so all of it would take about {whole}; the limit is 1 s"
        )))
    }

    fn perform(
        &mut self,
        call: &mut Call,
        inputs: &Inputs,
        task: Task,
        instruments: &Instruments,
    ) -> Outcome<()> {
        let front_end = self.front_end.clone();
        if let (Answer::Reduction(reduction), Workload::Rows) = (&inputs.answer, call.job.variant.workload) {
            front_end.report(Update::Figure(Figure::LongestRow, reduction.dataset.longest_row() as f64));
        }
        let steals = call.job.source.headers.iter().any(|header| header.name == "steal.cuh");
        let path =
            if steals { format!("; ran on {}", facts::steal_path(self.device.arch)) } else { String::new() };
        let judged = |call: &mut Call| {
            let verdict = judge(call, inputs, &front_end)?.for_job(call.job);
            Ok(Verdict { reason: verdict.reason + &path, ..verdict })
        };
        front_end.status("validating");
        self.printf.take();
        let called = call_once(call, &front_end);
        let printed = self.printf.take();
        if !printed.is_empty() {
            front_end.report(Update::Printed(printed));
        }
        called?;
        let mut verdict = judged(call)?;
        front_end.report(Update::Verdict(verdict.clone()));

        let more_checks = match task {
            Task::Check { repeats } => repeats.saturating_sub(1),
            Task::Measure { sampling, spans, .. } => {
                measure(call, &front_end, instruments, sampling, spans)?;
                1
            }
        };
        // A bad reset shows only on later calls.
        for _ in 0..more_checks {
            if !verdict.passed {
                break;
            }
            call_once(call, &front_end)?;
            verdict = judged(call)?;
            if !verdict.passed {
                verdict.reason += " (the first call was right)";
                front_end.report(Update::Verdict(verdict.clone()));
            }
        }
        Ok(())
    }

    fn report_cpu(&self, job: &Job, task: Task, inputs: &mut Inputs) -> Outcome<()> {
        if let (Task::Measure { cpu: true, .. }, Answer::Reduction(reduction)) = (task, &mut inputs.answer) {
            let us = match reduction.cpu_us {
                Some(us) => us,
                None => for_dtype!(job.params.dtype(), time_cpu(&self.front_end, &reduction.dataset))?,
            };
            reduction.cpu_us = Some(us);
            self.front_end.report(Update::Figure(Figure::CpuUs, us));
            self.front_end.report(Update::Figure(Figure::CpuThreads, rayon::current_num_threads() as f64));
        }
        Ok(())
    }
}
