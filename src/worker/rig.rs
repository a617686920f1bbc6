//! The card, with what is loaded on it: kernels, and the instruments that time and trace them.

use std::cell::{OnceCell, RefCell};
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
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
use crate::knob::AUTO;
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
    /// The part of the card in use.
    pub gpu: Gpu,
    pub device: Device,
    card: Card,
    /// What `auto` stands for.
    usual_sms: u32,
    /// Every part used so far, by the SMs asked for.
    parts: HashMap<u32, (Gpu, Device)>,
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
    pub fn open(
        card: &Card,
        sms: Option<u32>,
        builder: Arc<Builder>,
        front_end: Arc<FrontEnd>,
    ) -> Outcome<Self> {
        let (gpu, device) = (Gpu::open(card)?, card.device.clone());
        Ok(Self {
            gpu,
            usual_sms: sms.unwrap_or(device.sms),
            parts: HashMap::from([(device.sms, (gpu, device.clone()))]),
            device,
            card: card.clone(),
            front_end,
            builder,
            modules: RefCell::default(),
            instruments: OnceCell::new(),
        })
    }

    /// Moves to as many SMs as the knob says. Nothing made on one part is used on another, so `leave` must drop it.
    pub fn move_to(&mut self, knob: u64, leave: impl FnOnce()) -> Outcome<()> {
        let asked = if knob == AUTO { self.usual_sms } else { knob as u32 };
        if asked == self.device.part.map_or(self.device.sms, |part| part.asked) {
            return Ok(());
        }
        leave();
        self.modules.take();
        self.instruments.take();
        (self.gpu, self.device) = match self.parts.entry(asked) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(self.card.part(asked)?).clone(),
        };
        self.gpu.make_current()
    }

    /// A part's SMs have scattered numbers, and an idle one's is unknown, so those in a log are counted from 0.
    pub fn renumber<'a>(&self, sms: impl Iterator<Item = &'a mut u32>) {
        if self.device.part.is_some() {
            let sms = Vec::from_iter(sms);
            let used = Vec::from_iter(BTreeSet::from_iter(sms.iter().map(|sm| **sm)));
            sms.into_iter().for_each(|sm| *sm = used.partition_point(|other| other < sm) as u32);
        }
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

    pub fn expect(&self, mut units: Vec<Unit>) {
        units.retain(|unit| !self.modules.borrow().contains_key(unit));
        self.front_end.compile_next(units);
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
            let (threads, shared) = launch.block(&job.params)?;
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
