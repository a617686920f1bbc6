//! Noticing that device memory has changed, without fetching it.

use std::rc::Rc;

use super::context::Gpu;
use super::kernel::{Kernel, Module, Shape, scalar};
use super::memory::{Memory, Region};
use crate::outcome::failure::Outcome;

const THREADS: u64 = 256;
const MOST_BLOCKS: u64 = 2048;

pub struct Checksum {
    kernel: Kernel,
    total: Memory,
}

impl Checksum {
    pub fn new(gpu: Gpu, harness: &Rc<Module>) -> Outcome<Self> {
        Ok(Self { kernel: harness.kernel("checksum")?, total: Memory::new(gpu, 8)? })
    }

    pub fn of(&self, region: Region) -> Outcome<u64> {
        let (total, words) = (self.total.0, region.bytes / 4);
        total.fill(&[0])?;
        let shape = Shape::line(words.div_ceil(THREADS).clamp(1, MOST_BLOCKS) as u32, THREADS as u32);
        self.kernel.launch(shape, &[region.address, words, total.address].map(scalar))?;
        Ok(total.read()?[0])
    }
}
