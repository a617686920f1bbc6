//! The input of a reduction, and what each of its rows should come to.
//!
//! One array is treated as a single row. Data is made a slab at a time, so the
//! host never holds all of it.

use std::ops::Range;

use bytemuck::Pod;
use rand::Rng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::knob::params::{Dtype, Fill, Op, Params};
use crate::knob::{Knob, SKEW_UNITS};

/// Elements per generator; slabs start at multiples of it.
pub const CHUNK: usize = 1 << 16;
/// Beyond every other value in a probe for minima and maxima.
const PLANTED: f64 = 4_000_000.0;

pub trait Element: Pod + Send + Sync + Into<f64> + PartialOrd {
    const DTYPE: Dtype;
    fn from_f64(value: f64) -> Self;
    fn plus(self, other: Self) -> Self;
}

macro_rules! element {
    ($type:ty, $dtype:ident, $plus:expr) => {
        impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    };
}
element!(i32, I32, i32::wrapping_add);
element!(f32, F32, std::ops::Add::add);
element!(f64, F64, std::ops::Add::add);

impl Op {
    /// Saturates to the largest or smallest i32 when converted to one.
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
        }
    }

    /// Combines `values` in type `A`, on 16 independent lanes that the compiler vectorises.
    pub fn fold<T: Copy, A: Element>(self, values: &[T], widen: impl Fn(T) -> A) -> A {
        fn lanes<T: Copy, A: Copy>(
            values: &[T],
            start: A,
            widen: impl Fn(T) -> A,
            combine: impl Fn(A, A) -> A,
        ) -> A {
            let (groups, rest) = values.as_chunks::<16>();
            let mut lanes = [start; 16];
            for group in groups {
                lanes = std::array::from_fn(|lane| combine(lanes[lane], widen(group[lane])));
            }
            lanes.into_iter().chain(rest.iter().map(|&value| widen(value))).fold(start, combine)
        }
        let start = A::from_f64(self.identity());
        match self {
            Self::Sum => lanes(values, start, widen, A::plus),
            Self::Min => lanes(values, start, widen, |a, b| if b < a { b } else { a }),
            Self::Max => lanes(values, start, widen, |a, b| if b > a { b } else { a }),
        }
    }
}

/// A named generator, so that a seed means the same in every release.
pub fn generator(seed: u64, stream: u64) -> Pcg64Mcg {
    let hash = blake3::hash(&[seed.to_le_bytes(), stream.to_le_bytes()].concat());
    Pcg64Mcg::new(u128::from_le_bytes(hash.as_bytes()[..16].try_into().expect("16 bytes")))
}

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
    pub fn new(params: &Params) -> Self {
        let (n, seed) = (params.get(Knob::N), params.get(Knob::Seed));
        let skew = params.get(Knob::Skew) as f64 / SKEW_UNITS;
        let offsets = row_offsets(n, params.given(Knob::Rows).unwrap_or(1), skew, seed);
        Self { n, op: params.op(), fill: params.fill(), seed, offsets }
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

/// The k-th longest row is in proportion to k^-skew; the rows are then shuffled.
pub fn row_offsets(n: u64, rows: u64, skew: f64, seed: u64) -> Vec<u64> {
    let weights: Vec<f64> = (1..=rows).into_par_iter().map(|k| (k as f64).powf(-skew)).collect();
    let total: f64 = weights.iter().sum();
    // Rounding the running total, not each length, makes the lengths add up to n.
    let (mut running, mut given) = (0.0, 0);
    let mut lengths: Vec<u64> = Vec::with_capacity(weights.len());
    for weight in weights {
        running += weight;
        let upto = (running / total * n as f64).round() as u64;
        lengths.push(upto - given);
        given = upto;
    }
    shuffle(&mut lengths, seed);
    let ends = lengths.iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// By random keys, since `rand`'s own shuffle may change between versions.
pub fn shuffle<T>(items: &mut [T], seed: u64) {
    let mut random = generator(seed, u64::MAX);
    items.sort_by_cached_key(|_| random.next_u64());
}
