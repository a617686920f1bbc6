//! The input of a reduction, and what each of its rows should come to.
//!
//! One array is treated as a single row. Data is made a slab at a time, so the
//! host never holds all of it.

use std::ops::Range;

use rand::Rng;
use rayon::prelude::*;

use super::element::Element;
use super::random::{CHUNK, generator};
use crate::knob::Knob;
use crate::knob::params::{Dtype, Fill, Op, Params};

/// Beyond every other value in a probe for minima and maxima.
const PLANTED: f64 = 4_000_000.0;

/// The learner's data, or whole numbers whose answer is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Data,
    Probe,
}

/// What a row should come to, and the sum of its magnitudes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expected {
    pub value: f64,
    pub magnitude: f64,
}

/// An extreme value to put in the probe for one call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plant {
    pub row: usize,
    pub index: u64,
    pub value: f64,
}

#[derive(Clone, Debug)]
pub struct Dataset {
    pub n: u64,
    pub op: Op,
    fill: Fill,
    seed: u64,
    /// Row r is `offsets[r]..offsets[r + 1]`.
    pub offsets: Vec<u64>,
}

impl Dataset {
    pub fn in_rows(params: &Params, offsets: Vec<u64>) -> Self {
        let n = offsets[offsets.len() - 1];
        Self { n, op: params.op(), fill: params.fill(), seed: params.get(Knob::Seed), offsets }
    }

    pub fn array(params: &Params) -> Self {
        Self::in_rows(params, vec![0, params.get(Knob::N)])
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    fn length(&self, row: usize) -> u64 {
        self.offsets[row + 1] - self.offsets[row]
    }

    pub fn longest_row(&self) -> u64 {
        (0..self.rows()).map(|row| self.length(row)).max().unwrap_or(0)
    }

    /// Fills `slab` with the elements from `start` on.
    pub fn generate<T: Element>(&self, input: Input, start: u64, slab: &mut [T]) {
        slab.par_chunks_mut(CHUNK).enumerate().for_each(|(index, chunk)| {
            self.generate_chunk(input, start + (index * CHUNK) as u64, chunk);
        });
    }

    fn generate_chunk<T: Element>(&self, input: Input, start: u64, chunk: &mut [T]) {
        let mut random = generator(self.seed, start + u64::from(input == Input::Probe));
        let scale = if T::DTYPE == Dtype::I32 { 1000.0 } else { 1.0 };
        let unit = |bits: u64| (bits >> 11) as i64 as f64 / (1u64 << 53) as f64;
        if input == Input::Probe {
            // Partial sums stay over 16 standard deviations below 2^24, where f32 stops being exact.
            let most = match self.op {
                Op::Sum => ((1 << 20) / self.n.max(1).isqrt()).clamp(1, 1000),
                Op::Min | Op::Max => 1 << 20,
            };
            return chunk.fill_with(|| {
                let bits = random.next_u64();
                let size = 1 + (((bits >> 32) * most) >> 32) as i32;
                T::from_f64(f64::from(size * (1 - 2 * (bits & 1) as i32)))
            });
        }
        match self.fill {
            Fill::Ones => chunk.fill(T::from_f64(1.0)),
            Fill::Random => chunk.fill_with(|| T::from_f64(scale * (2.0 * unit(random.next_u64()) - 1.0))),
            Fill::Negative => chunk.fill_with(|| T::from_f64(-scale * (1.0 + unit(random.next_u64())))),
            Fill::Digits => chunk.fill_with(|| T::from_f64((1 + random.next_u64() % 9) as f64)),
            Fill::Ramp => {
                (start..).zip(chunk).for_each(|(i, x)| *x = T::from_f64(scale * i as f64 / self.n as f64))
            }
        }
    }

    /// The parts of rows that lie within `range`.
    fn row_parts(&self, range: Range<u64>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let first = self.offsets.partition_point(|&offset| offset <= range.start) - 1;
        let local = move |offset: u64| (offset.clamp(range.start, range.end) - range.start) as usize;
        let rows = (first..self.rows()).take_while(move |&row| self.offsets[row] < range.end);
        rows.map(move |row| (row, local(self.offsets[row])..local(self.offsets[row + 1])))
    }

    /// `reduce` applied to each part of a row in `slab`, on all cores, in order.
    fn map_parts<T: Sync, R: Send>(
        &self,
        start: u64,
        slab: &[T],
        reduce: impl Fn(&[T]) -> R + Sync,
    ) -> Vec<Vec<(usize, R)>> {
        let chunks = slab.par_chunks(CHUNK).enumerate().map(|(index, chunk)| {
            let begin = start + (index * CHUNK) as u64;
            let parts = self.row_parts(begin..begin + chunk.len() as u64);
            parts.map(|(row, part)| (row, reduce(&chunk[part]))).collect()
        });
        chunks.collect()
    }

    pub fn nothing_yet<T: Element>(&self) -> Vec<Expected> {
        vec![Expected { value: T::from_f64(self.op.identity()).into(), magnitude: 0.0 }; self.rows()]
    }

    /// Adds a slab to the f64 reference.
    pub fn accumulate<T: Element>(&self, start: u64, slab: &[T], expected: &mut [Expected]) {
        let parts = self.map_parts(start, slab, |part| {
            (self.op.fold(part, T::into), Op::Sum.fold(part, |x| f64::abs(x.into())))
        });
        for (row, (value, magnitude)) in parts.into_iter().flatten() {
            let so_far = &mut expected[row];
            so_far.value = self.op.fold(&[so_far.value, value], |x| x);
            so_far.magnitude += magnitude;
            if T::DTYPE == Dtype::I32 {
                so_far.value = f64::from(so_far.value as i64 as i32);
            }
        }
    }

    /// The CPU's own way of doing the job: all cores, vectorised, in the element type.
    pub fn cpu_loop<T: Element>(&self, start: u64, slab: &[T], totals: &mut [T]) {
        for (row, part) in self.map_parts(start, slab, |part| self.op.fold(part, |x| x)).into_iter().flatten()
        {
            totals[row] = self.op.fold(&[totals[row], part], |x| x);
        }
    }

    /// For each probe call, where to plant an extreme: first, last, and in the tail.
    pub fn plantings(&self) -> Vec<Vec<Plant>> {
        let value = match self.op {
            Op::Sum => return vec![Vec::new()],
            Op::Min => -PLANTED,
            Op::Max => PLANTED,
        };
        let filled = || (0..self.rows()).filter(|&row| self.length(row) > 0);
        let rows = [filled().next(), filled().next_back(), filled().max_by_key(|&row| self.length(row))];
        let rows: std::collections::BTreeSet<usize> = rows.into_iter().flatten().collect();
        let places: [fn(u64) -> u64; 3] =
            [|_| 0, |length| length - 1, |length| length - 1 - (length / 2).min(37)];
        let plant = |row: usize, place: fn(u64) -> u64| Plant {
            row,
            index: self.offsets[row] + place(self.length(row)),
            value,
        };
        places.into_iter().map(|place| rows.iter().map(|&row| plant(row, place)).collect()).collect()
    }
}
