//! The host's side of `kernels/trace.cuh`.

use super::context::Gpu;
use super::kernel::{Value, pair};
use super::memory::Memory;
use crate::outcome::failure::Outcome;
use crate::outcome::trace::{FIRST_CHILD, MOST_SPANS, Trace, TraceEntry};

const COUNT_STRIDE: usize = 32;
/// The rest of a count names its queue.
const PLACE_BITS: u32 = 24;
const ENTRY_BYTES: u64 = size_of::<TraceEntry>() as u64;

pub struct Tracer {
    entries: Memory,
    counts: Memory,
    queues: u32,
    queue_length: u32,
}

/// The `Trace` argument of a launch that logs nothing.
pub const UNTRACED: Value = [0; 4];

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
    pub fn start(&self) -> Outcome<Value> {
        let mut counts: Vec<u32> =
            (0..self.queues).flat_map(|queue| [queue << PLACE_BITS; COUNT_STRIDE]).collect();
        counts[1] = FIRST_CHILD;
        self.counts.0.write(0, &counts)?;
        self.entries.0.fill(&[0])?;
        Ok([self.entries.0.address, self.counts.0.address, pair(self.queues, self.queue_length), 0])
    }

    /// The argument for the call's `launch`-th launch.
    pub fn numbered(first: Value, launch: u32) -> Value {
        [first[0], first[1], first[2], launch.into()]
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
        entries.retain(|entry| *entry != [0; 6]);
        Ok(Trace::from_log(&entries, dropped, span_limit))
    }
}
