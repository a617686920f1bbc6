//! The host's side of `trace.cuh`.

use bytemuck::{Pod, Zeroable};

use super::context::Gpu;
use super::kernel::Value;
use super::memory::Memory;
use crate::code::constant::cuda_constant;
use crate::outcome::failure::Outcome;
use crate::outcome::trace::{FIRST_CHILD, MOST_SPANS, Trace, TraceEntry};

const COUNT_STRIDE: usize = cuda_constant!("include/basics/trace.cuh", "COUNT_STRIDE") as usize;
const PLACE_BITS: u32 = cuda_constant!("include/basics/trace.cuh", "PLACE_BITS") as u32;
const ENTRY_BYTES: u64 = size_of::<TraceEntry>() as u64;

/// `Trace` in `trace.cuh`. All zeros logs nothing.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct TraceArgument {
    pub entries: u64,
    pub counts: u64,
    pub queues: u32,
    pub queue_length: u32,
    pub launch: u32,
    padding: u32,
}

impl TraceArgument {
    /// For the call's `launch`-th launch.
    pub fn numbered(self, launch: u32) -> Value {
        bytemuck::cast(Self { launch, ..self })
    }
}

pub struct Tracer {
    entries: Memory,
    counts: Memory,
    queues: u32,
    queue_length: u32,
}

impl Tracer {
    pub fn new(gpu: Gpu, sms: u32) -> Outcome<Self> {
        let queues = sms.min(1 << (32 - PLACE_BITS));
        Ok(Self {
            entries: Memory::new(gpu, MOST_SPANS as u64 * ENTRY_BYTES)?,
            counts: Memory::new(gpu, u64::from(queues) * COUNT_STRIDE as u64 * 4)?,
            queues,
            queue_length: MOST_SPANS as u32 / queues,
        })
    }

    /// Empties the log, and returns the `Trace` argument of a call's first launch.
    pub fn start(&self) -> Outcome<TraceArgument> {
        let mut counts: Vec<u32> =
            (0..self.queues).flat_map(|queue| [queue << PLACE_BITS; COUNT_STRIDE]).collect();
        counts[1] = FIRST_CHILD;
        self.counts.0.write(0, &counts)?;
        self.entries.0.fill(&[0])?;
        let (entries, counts) = (self.entries.0.address, self.counts.0.address);
        Ok(TraceArgument {
            entries,
            counts,
            queues: self.queues,
            queue_length: self.queue_length,
            ..Default::default()
        })
    }

    pub fn collect(&self, span_limit: usize) -> Outcome<Trace> {
        let (mut entries, mut dropped) = (Vec::new(), 0);
        for (queue, &count) in self.counts.0.read::<u32>()?.iter().step_by(COUNT_STRIDE).enumerate() {
            let count = count.wrapping_sub((queue as u32) << PLACE_BITS);
            let kept = count.min(self.queue_length);
            dropped += u64::from(count - kept);
            let start = queue as u64 * u64::from(self.queue_length);
            entries.extend(
                self.entries
                    .0
                    .part(start * ENTRY_BYTES, u64::from(kept) * ENTRY_BYTES)
                    .read::<TraceEntry>()?,
            );
        }
        // A slot stays blank if its block never closed its span.
        entries.retain(|entry| *entry != TraceEntry::zeroed());
        Ok(Trace::from_log(&entries, dropped, span_limit))
    }
}
