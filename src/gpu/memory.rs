//! Device memory.

use bytemuck::Pod;

use super::context::Gpu;
use super::driver::{self, fetched};
use crate::outcome::failure::Outcome;

/// An allocation, freed on drop.
pub struct Memory(pub Region);

/// Part of an allocation. The driver checks addresses, so a stale one is an error, not a crash.
#[derive(Clone, Copy)]
pub struct Region {
    gpu: Gpu,
    pub address: u64,
    pub bytes: u64,
}

impl Memory {
    pub fn new(gpu: Gpu, bytes: u64) -> Outcome<Self> {
        // SAFETY: the context is current. Allocating nothing is an error, hence the minimum.
        let address = fetched(0, |out| unsafe { driver::cuMemAlloc_v2(out, bytes.max(16) as usize) })?;
        Ok(Self(Region { gpu, address, bytes }))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: allocated by `new`, and freed only here.
        unsafe { driver::cuMemFree_v2(self.0.address) };
    }
}

impl Region {
    pub(super) fn at(gpu: Gpu, address: u64, bytes: u64) -> Self {
        Self { gpu, address, bytes }
    }

    #[must_use]
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        assert!(offset + bytes <= self.bytes, "a part lies within its region");
        Self { address: self.address + offset, bytes, ..self }
    }

    /// Copies `values` in, from element `index` on, and waits.
    pub fn write<T: Pod>(self, index: u64, values: &[T]) -> Outcome<()> {
        let to = self.part(index * size_of::<T>() as u64, size_of_val(values) as u64);
        if to.bytes > 0 {
            // SAFETY: `values` is that long, and stays borrowed until the wait returns.
            unsafe {
                driver::cuMemcpyHtoDAsync_v2(
                    to.address,
                    values.as_ptr().cast(),
                    to.bytes as usize,
                    self.gpu.stream,
                )
            }
            .checked()?;
        }
        self.gpu.wait()
    }

    /// Waits for the stream, and copies out as much as fills `into`.
    pub fn read_into(self, offset: u64, into: &mut [u8]) -> Outcome<()> {
        let from = self.part(offset, into.len() as u64);
        if from.bytes > 0 {
            // SAFETY: `into` is that long, and stays borrowed until the wait returns.
            unsafe {
                driver::cuMemcpyDtoHAsync_v2(
                    into.as_mut_ptr().cast(),
                    from.address,
                    into.len(),
                    self.gpu.stream,
                )
            }
            .checked()?;
        }
        self.gpu.wait()
    }

    pub fn read<T: Pod>(self) -> Outcome<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(self.bytes as usize / size_of::<T>());
        self.read_into(0, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// Queues setting every byte.
    pub fn fill_bytes(self, byte: u8) -> Outcome<()> {
        if self.bytes == 0 {
            return Ok(());
        }
        // SAFETY: only device memory is touched.
        unsafe { driver::cuMemsetD8Async(self.address, byte, self.bytes as usize, self.gpu.stream) }.checked()
    }

    /// Queues setting every element to the one or two words of `pattern`.
    pub fn fill(self, pattern: &[u32]) -> Outcome<()> {
        let (words, stream) = (self.bytes as usize / 4, self.gpu.stream);
        // SAFETY: only device memory is touched.
        unsafe {
            match *pattern {
                _ if words == 0 => Ok(()),
                [low, high] if low != high => {
                    driver::cuMemsetD2D32Async(self.address, 8, low, 1, words / 2, stream).checked()?;
                    driver::cuMemsetD2D32Async(self.address + 4, 8, high, 1, words / 2, stream).checked()
                }
                _ => driver::cuMemsetD32Async(self.address, pattern[0], words, stream).checked(),
            }
        }
    }
}
