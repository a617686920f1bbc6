//! A buffer on the card, between marked bytes that catch small overruns which do not fault.

use crate::data::buffer::{Buffer, Role};
use crate::gpu::context::Gpu;
use crate::gpu::memory::{Memory, Region};
use crate::knob::params::Params;
use crate::outcome::failure::{Cause, Outcome};

const GUARD: u64 = 512;
/// A buffer's place decides how its lines share the L2's slices, and so how fast atomics on it are.
const MOST_ALIGNMENT: u64 = 1 << 16;
const GUARD_BYTE: u8 = 0xa7;

pub struct Guarded {
    pub buffer: Buffer,
    pub region: Region,
    /// With its guards.
    whole: Region,
    _memory: Memory,
    guard_byte: u8,
}

impl Guarded {
    /// Cleared, unless the workload is going to fill it.
    pub fn new(gpu: Gpu, buffer: &Buffer, bytes: u64, params: &Params) -> Outcome<Self> {
        let alignment = bytes.clamp(GUARD, MOST_ALIGNMENT).next_power_of_two();
        let memory = Memory::new(gpu, bytes + GUARD + alignment + GUARD)?;
        let start = (memory.0.address + GUARD).next_multiple_of(alignment) - memory.0.address;
        let whole = memory.0.part(start - GUARD, bytes + 2 * GUARD);
        // Around an input it is poison, so that reading too far spoils the answer.
        let is_input = matches!(buffer.role, Role::Input | Role::Probe);
        let guard_byte = if is_input { buffer.poison(params.dtype()) } else { GUARD_BYTE };
        let guarded = Self {
            buffer: buffer.clone(),
            region: whole.part(GUARD, bytes),
            whole,
            _memory: memory,
            guard_byte,
        };
        guarded.guards().into_iter().try_for_each(|(_, guard)| guard.fill_bytes(guard_byte))?;
        if buffer.given().is_none() {
            guarded.region.fill(&buffer.cleared(params))?;
        }
        Ok(guarded)
    }

    fn guards(&self) -> [(&str, Region); 2] {
        let whole = self.whole;
        [("before the start", whole.part(0, GUARD)), ("past the end", whole.part(whole.bytes - GUARD, GUARD))]
    }

    /// The part that the workload filled.
    pub fn given(&self, params: &Params) -> Region {
        let elements = self.buffer.given().and_then(|given| given.at(params)).unwrap_or(0);
        self.region.part(0, elements * self.buffer.element.bytes(params.dtype()))
    }

    /// The input with its guards, or only the input where the rest is output.
    pub fn unchanging(&self, params: &Params) -> Option<Region> {
        match self.buffer.role {
            Role::Input | Role::Probe => Some(self.whole),
            Role::InputThenOutput(_) => Some(self.given(params)),
            Role::Output | Role::Updated | Role::Count | Role::Scratch | Role::Intermediate => None,
        }
    }

    pub fn check_guards(&self) -> Outcome<()> {
        for (side, guard) in self.guards() {
            if guard.read::<u8>()?.iter().any(|&byte| byte != self.guard_byte) {
                return Err(
                    Cause::Fault.because(format!("the kernel wrote {side} of `{}`", self.buffer.name))
                );
            }
        }
        Ok(())
    }
}
