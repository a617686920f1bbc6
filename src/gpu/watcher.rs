//! The host's side of `watch.cu`.

use bytemuck::{Pod, Zeroable};

use super::context::Gpu;
use super::memory::Memory;
use crate::outcome::failure::Outcome;
use crate::watch::log::{Event, Extent, MOST_BUFFERS};

const MOST_EVENTS: u32 = 1 << 20;
/// A few logged accesses' worth.
const STAGGER_NS: u64 = 5000;

/// `WatchLog` in `watch.cu`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct WatchLog {
    pub events: u64,
    pub counts: u64,
    pub capacity: u32,
    pub buffer_count: u32,
    pub stagger_ns: u64,
    pub buffers: [[u64; 2]; MOST_BUFFERS],
}

pub struct Watcher {
    events: Memory,
    counts: Memory,
}

impl Watcher {
    pub fn new(gpu: Gpu) -> Outcome<Self> {
        Ok(Self {
            events: Memory::new(gpu, u64::from(MOST_EVENTS) * size_of::<Event>() as u64)?,
            counts: Memory::new(gpu, 24)?,
        })
    }

    /// Empties the log. Kernels will be let touch only these buffers and their own variables.
    pub fn start(&self, buffers: &[Extent], staggered: bool) -> Outcome<WatchLog> {
        self.counts.0.fill(&[0])?;
        let (events, counts) = (self.events.0.address, self.counts.0.address);
        let bounds =
            std::array::from_fn(|at| buffers.get(at).map_or([0; 2], |buffer| [buffer.address, buffer.bytes]));
        Ok(WatchLog {
            events,
            counts,
            capacity: MOST_EVENTS,
            buffer_count: buffers.len().min(MOST_BUFFERS) as u32,
            stagger_ns: if staggered { STAGGER_NS } else { 0 },
            buffers: bounds,
        })
    }

    /// The events so far, and whether there were more.
    pub fn collect(&self) -> Outcome<(Vec<Event>, bool)> {
        let count = self.counts.0.read::<u32>()?[0];
        let kept = self.events.0.part(0, u64::from(count.min(MOST_EVENTS)) * size_of::<Event>() as u64);
        Ok((kept.read()?, count > MOST_EVENTS))
    }
}
