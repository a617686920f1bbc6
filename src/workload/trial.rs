//! What a workload may ask of the card, which the worker provides.

use bytemuck::Pod;

use crate::knob::params::Params;
use crate::outcome::failure::Outcome;
use crate::outcome::figure::Figure;
use crate::outcome::picture::Picture;
use crate::outcome::ranking::Ranking;
use crate::outcome::verdict::Verdict;

/// Elements made and uploaded at a time, so that the host never holds a whole input.
const SLAB: u64 = 1 << 21;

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

    fn show_ranking(&mut self, ranking: Ranking);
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

    /// Fills a buffer of `n` elements. `make` gets each slab and its start, while the one before is copied.
    pub fn fill<T: Pod + Send>(
        &mut self,
        doing: &str,
        buffer: &str,
        n: u64,
        mut make: impl FnMut(u64, &mut [T]) + Send,
    ) -> Outcome<()> {
        let (mut made, mut next, mut made_from) = (Vec::new(), Vec::new(), 0);
        self.in_slabs(doing, n, SLAB, |card, start, length| {
            if next.len() != length {
                next = bytemuck::zeroed_vec(length);
            }
            if start == 0 {
                make(start, &mut next);
            } else {
                rayon::in_place_scope(|scope| {
                    scope.spawn(|_| make(start, &mut next));
                    card.write(buffer, made_from, &made)
                })?;
            }
            std::mem::swap(&mut made, &mut next);
            made_from = start;
            Ok(())
        })?;
        self.write(buffer, made_from, &made)
    }

    /// Calls `each` with the start and length of each slab of `n` elements.
    pub fn in_slabs(
        &mut self,
        doing: &str,
        n: u64,
        slab: u64,
        mut each: impl FnMut(&mut Self, u64, usize) -> Outcome<()>,
    ) -> Outcome<()> {
        for start in (0..n).step_by(slab as usize) {
            self.progress(format!("{doing} {}%", 100 * start / n))?;
            each(self, start, (n - start).min(slab) as usize)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    impl Card for Vec<u8> {
        fn write_bytes(&mut self, _: &str, offset: u64, bytes: &[u8]) -> Outcome<()> {
            assert_eq!(offset, self.len() as u64);
            self.extend_from_slice(bytes);
            Ok(())
        }

        fn progress(&mut self, _: String) -> Outcome<()> {
            Ok(())
        }
    }

    #[test]
    fn every_slab_arrives_once_and_in_its_place() {
        let value = |index: u64| (index % 251) as u8;
        for n in [0, 1, SLAB, 2 * SLAB + 1] {
            let mut card: Vec<u8> = Vec::new();
            let make = |start, slab: &mut [u8]| (start..).zip(slab).for_each(|(at, x)| *x = value(at));
            <dyn Card>::fill(&mut card, "", "in", n, make).unwrap();
            assert!(card.into_iter().eq((0..n).map(value)), "{n}");
        }
    }
}
