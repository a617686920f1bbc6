//! What a workload may ask of the card, which the worker provides.

use bytemuck::Pod;

use crate::knob::params::Params;
use crate::outcome::failure::Outcome;
use crate::outcome::figure::Figure;
use crate::outcome::picture::Picture;
use crate::outcome::verdict::Verdict;

/// Elements made and uploaded at a time, so that the host never holds a whole input.
pub const SLAB: u64 = 1 << 22;

pub trait Card {
    fn write_bytes(&mut self, buffer: &str, offset: u64, bytes: &[u8]) -> Outcome<()>;

    /// Says what is going on. An error once the run is no longer wanted.
    fn progress(&mut self, doing: String) -> Outcome<()>;
}

/// A call that has just ended.
pub trait Trial: Card {
    fn params(&self) -> &Params;

    fn length_in_bytes(&self, buffer: &str) -> u64;

    fn read_bytes(&self, buffer: &str, offset: u64, into: &mut [u8]) -> Outcome<()>;

    /// Whether any kernel has the buffer as a parameter.
    fn takes(&self, buffer: &str) -> bool;

    /// Calls again, with `probe` in the place of `input`.
    fn call_on(&mut self, input: &str, probe: &str) -> Outcome<()>;

    /// What the reference kernel wrote to a buffer, for a workload that has one.
    fn reference(&self, buffer: &str) -> &[u8];

    fn report(&mut self, figure: Figure, value: f64);

    fn show(&mut self, picture: Picture);
}

pub trait Judge {
    fn judge(&self, trial: &mut dyn Trial) -> Outcome<Verdict>;

    /// Microseconds for the CPU to do the same job, where that is a fair race.
    fn time_cpu(&self, _: &mut dyn Card) -> Outcome<Option<f64>> {
        Ok(None)
    }
}

impl<F: Fn(&mut dyn Trial) -> Outcome<Verdict>> Judge for F {
    fn judge(&self, trial: &mut dyn Trial) -> Outcome<Verdict> {
        self(trial)
    }
}

pub fn judge(judge: impl Fn(&mut dyn Trial) -> Outcome<Verdict> + 'static) -> Outcome<Box<dyn Judge>> {
    Ok(Box::new(judge))
}

impl dyn Card + '_ {
    /// Copies `values` in, from element `index` on.
    pub fn write<T: Pod>(&mut self, buffer: &str, index: u64, values: &[T]) -> Outcome<()> {
        self.write_bytes(buffer, index * size_of::<T>() as u64, bytemuck::cast_slice(values))
    }

    /// Calls `each` with the start of each slab of `n` elements, and room for it.
    pub fn in_slabs<T: Pod>(
        &mut self,
        doing: &str,
        n: u64,
        slab: u64,
        mut each: impl FnMut(&mut Self, u64, &mut [T]) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut values = bytemuck::zeroed_vec(n.min(slab) as usize);
        for start in (0..n).step_by(slab as usize) {
            self.progress(format!("{doing} {}%", 100 * start / n))?;
            each(self, start, &mut values[..(n - start).min(slab) as usize])?;
        }
        Ok(())
    }
}

impl dyn Trial + '_ {
    pub fn read_part<T: Pod>(&self, buffer: &str, first: u64, count: u64) -> Outcome<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(count as usize);
        self.read_bytes(buffer, first * size_of::<T>() as u64, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    pub fn read<T: Pod>(&self, buffer: &str) -> Outcome<Vec<T>> {
        self.read_part(buffer, 0, self.length_in_bytes(buffer) / size_of::<T>() as u64)
    }
}
