//! The host's side of `trace.cuh`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use bytemuck::{Pod, Zeroable};

use super::context::Gpu;
use super::kernel::Value;
use super::memory::{Memory, Region};
use crate::code::constant::cuda_constant;
use crate::outcome::failure::Outcome;
use crate::outcome::trace::{FIRST_CHILD, MOST_SPANS, Trace, TraceEntry};

const COUNT_STRIDE: usize = cuda_constant!("include/basics/trace.cuh", "COUNT_STRIDE") as usize;
const PLACE_BITS: u32 = cuda_constant!("include/basics/trace.cuh", "PLACE_BITS") as u32;
const END_SLOTS: u32 = cuda_constant!("include/basics/trace.cuh", "END_SLOTS") as u32;
const END_SPREAD: u32 = cuda_constant!("include/basics/trace.cuh", "END_SPREAD") as u32;
const ENTRY_BYTES: u64 = size_of::<TraceEntry>() as u64;
/// End slots are fetched this many at a time, as most runs use few of them.
const PAGE_SLOTS: u32 = END_SLOTS / 128;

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
    /// The part that is `TraceLog`.
    pub fn log(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, launch)]
    }

    /// For the call's `launch`-th launch.
    pub fn numbered(self, launch: u32) -> Value {
        let [a, b, c, d] = bytemuck::cast(Self { launch, ..self });
        [a, b, c, d, 0]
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
        // Odd, since the SMs of part of a card are numbered at even steps.
        let queues = (sms | 1).min(1 << (32 - PLACE_BITS));
        Ok(Self {
            entries: Memory::new(gpu, MOST_SPANS as u64 * ENTRY_BYTES)?,
            counts: Memory::new(gpu, u64::from(queues) * COUNT_STRIDE as u64 * 4 + u64::from(END_SLOTS) * 8)?,
            queues,
            queue_length: MOST_SPANS as u32 / queues,
        })
    }

    /// Empties the log, and returns the `Trace` argument of a call's first launch.
    pub fn start(&self) -> Outcome<TraceArgument> {
        let mut counts: Vec<u32> =
            (0..self.queues).flat_map(|queue| [queue << PLACE_BITS; COUNT_STRIDE]).collect();
        counts[1] = FIRST_CHILD;
        self.counts.0.fill(&[0])?;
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

    /// How many device-side launches a rewritten copy asked for, whether or not it was let.
    pub fn launches_asked(&self) -> Outcome<u64> {
        Ok(self.counts.0.part(8, 4).read::<u32>()?[0].into())
    }

    pub fn collect(&self, span_limit: usize) -> Outcome<Trace> {
        let count_bytes = u64::from(self.queues) * COUNT_STRIDE as u64 * 4;
        let counts = self.counts.0.part(0, count_bytes).read::<u32>()?;
        let (mut entries, mut dropped) = (Vec::new(), 0);
        for (queue, &count) in counts.iter().step_by(COUNT_STRIDE).enumerate() {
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
        end_with_last_warps(&mut entries, self.counts.0.part(count_bytes, u64::from(END_SLOTS) * 8))?;
        Ok(Trace::from_log(&entries, dropped, span_limit))
    }
}

/// Lengthens each block's last bar to the time that `Trace::leave` kept, unless another grid took the slot.
fn end_with_last_warps(entries: &mut [TraceEntry], ends: Region) -> Outcome<()> {
    let mut last_bars: HashMap<(u32, u32), &mut TraceEntry> = HashMap::with_capacity(entries.len());
    for bar in entries.iter_mut().filter(|entry| entry.is_bar()) {
        // A WHILE node repeats a launch under one number, so a block's bars may be in several queues.
        let whose = (bar.launch, bar.block);
        if last_bars.get(&whose).is_none_or(|last| bar.start.wrapping_sub(last.start) as i32 >= 0) {
            last_bars.insert(whose, bar);
        }
    }
    let (mut pages, page_bytes) = (HashMap::new(), u64::from(PAGE_SLOTS) * 8);
    for ((launch, block), bar) in last_bars {
        let slot = launch.wrapping_mul(END_SPREAD).wrapping_add(block) % END_SLOTS;
        let page: &Vec<[u32; 2]> = match pages.entry(u64::from(slot / PAGE_SLOTS)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let fetched = ends.part(new.key() * page_bytes, page_bytes).read()?;
                new.insert(fetched)
            }
        };
        let [time, whose] = page[(slot % PAGE_SLOTS) as usize];
        if whose == launch.wrapping_mul(4096) + block / END_SLOTS
            && time != 0
            && time.wrapping_sub(bar.end) as i32 > 0
        {
            bar.end = time;
        }
    }
    Ok(())
}
