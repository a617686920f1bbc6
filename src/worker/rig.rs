//! The card, with what is loaded on it: kernels, and the instruments that time and trace them.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::front_end::FrontEnd;
use crate::gpu::card::Card;
use crate::gpu::checksum::Checksum;
use crate::gpu::context::Gpu;
use crate::gpu::kernel::{Kernel, Module};
use crate::gpu::stopwatch::Stopwatch;
use crate::gpu::tracer::Tracer;
use crate::gpu::watcher::Watcher;
use crate::launch::device::Device;
use crate::launch::job::{Job, Unit};
use crate::launch::plan::Plan;
use crate::launch::variant::Launch;
use crate::lesson::files::harness;
use crate::outcome::failure::{Cause, Outcome};
use crate::toolkit::builder::Builder;
use crate::toolkit::image::Image;

const MOST_MODULES: usize = 64;

pub struct Rig {
    pub gpu: Gpu,
    pub device: Device,
    pub front_end: Arc<FrontEnd>,
    builder: Arc<Builder>,
    modules: RefCell<HashMap<Unit, Rc<Loaded>>>,
    instruments: OnceCell<Instruments>,
}

pub struct Instruments {
    pub stopwatch: Stopwatch,
    pub tracer: Tracer,
    pub checksum: Checksum,
    pub watcher: Watcher,
}

pub struct Loaded {
    /// Without its cubin.
    pub image: Image,
    /// None after a link that was meant to fail.
    pub module: Option<Rc<Module>>,
}

impl Rig {
    pub fn open(card: &Card, builder: Arc<Builder>, front_end: Arc<FrontEnd>) -> Outcome<Self> {
        let (gpu, device) = (Gpu::open(card)?, card.device.clone());
        Ok(Self {
            gpu,
            device,
            front_end,
            builder,
            modules: RefCell::default(),
            instruments: OnceCell::new(),
        })
    }

    pub fn load(&self, unit: &Unit) -> Outcome<Rc<Loaded>> {
        let mut modules = self.modules.borrow_mut();
        if let Some(loaded) = modules.get(unit) {
            return Ok(loaded.clone());
        }
        self.front_end.status("compiling");
        let mut image = self.builder.build(unit)?;
        let cubin = std::mem::take(&mut image.cubin);
        let module = image.build.link_error.is_none().then(|| Module::load(self.gpu, &cubin)).transpose()?;
        if modules.len() >= MOST_MODULES {
            modules.clear();
        }
        Ok(modules.entry(unit.clone()).or_insert(Rc::new(Loaded { image, module })).clone())
    }

    pub fn expect_edits(&self, unit: Unit) {
        let builder = self.builder.clone();
        std::thread::spawn(move || builder.expect_edits(&unit));
    }

    /// The kernel of each of the job's launches, from one of its units.
    pub fn kernels(&self, job: &Job, unit: &Unit) -> Outcome<Vec<Kernel>> {
        let Loaded { image, module } = &*self.load(unit)?;
        let module = module.as_ref().ok_or_else(|| Cause::Source.because("the kernel does not link"))?;
        let symbol = |launch: &Launch, instance: String| {
            let chosen = unit.instances.iter().zip(&image.symbols).find(|(name, _)| **name == instance);
            chosen.map_or(launch.kernel.clone(), |(_, symbol)| symbol.clone())
        };
        let launches = job.variant.launches.iter().zip(job.instances());
        launches.map(|(launch, (_, instance))| module.kernel(&symbol(launch, instance))).collect()
    }

    pub fn plan(&self, job: &Job) -> Outcome<Plan> {
        let kernels = self.kernels(job, &job.unit())?;
        let facts = job.variant.launches.iter().zip(&kernels).map(|(launch, kernel)| {
            let (threads, shared) = launch.block(&job.params);
            kernel.facts(threads, shared)
        });
        Plan::new(job, &self.device, &facts.collect::<Outcome<Vec<_>>>()?)
    }

    pub fn instruments(&self) -> Outcome<&Instruments> {
        if let Some(instruments) = self.instruments.get() {
            return Ok(instruments);
        }
        let module = Module::load(self.gpu, &self.builder.build(&harness())?.cubin)?;
        let instruments = Instruments {
            stopwatch: Stopwatch::new(self.gpu, &self.device, &module)?,
            tracer: Tracer::new(self.gpu, self.device.sms)?,
            checksum: Checksum::new(self.gpu, &module)?,
            watcher: Watcher::new(self.gpu)?,
        };
        Ok(self.instruments.get_or_init(|| instruments))
    }
}
