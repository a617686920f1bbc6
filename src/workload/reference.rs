//! Inputs and CPU answers for the workloads that are not reductions.

use rand::Rng;
use rayon::prelude::*;

use crate::data::{CHUNK, generator, shuffle};
use crate::knob::Knob;
use crate::knob::params::{Cost, Params};
use crate::launch::plan::HISTOGRAM_BINS;
use crate::outcome::picture::MOST_STEPS;

const COSTLY_FACTOR: u32 = 64;

/// Fills `slab` with the random words from `start` on, passed through `shape`.
pub fn random_words(seed: u64, start: u64, slab: &mut [u32], shape: fn(u32) -> u32) {
    slab.par_chunks_mut(CHUNK).enumerate().for_each(|(index, chunk)| {
        let mut random = generator(seed, start + (index * CHUNK) as u64);
        chunk.fill_with(|| shape(random.next_u32()));
    });
}

/// The sum of two dice, so that middle bins are the fullest.
pub fn histogram_key(bits: u32) -> u32 {
    let half = HISTOGRAM_BINS as u32 / 2;
    bits % half + (bits >> 16) % (half + 1)
}

/// Small enough that four cells add up without overflow.
pub fn cell(bits: u32) -> u32 {
    bits >> 3
}

pub fn smoothed(mut cells: Vec<u32>, rounds: u64) -> Vec<u32> {
    let n = cells.len();
    let mut next = vec![0; n];
    for _ in 0..rounds {
        next.par_iter_mut().with_min_len(CHUNK).enumerate().for_each(|(i, cell)| {
            let left = cells[if i == 0 { n - 1 } else { i - 1 }];
            let right = cells[if i == n - 1 { 0 } else { i + 1 }];
            *cell = (left + 2 * cells[i] + right) / 4;
        });
        std::mem::swap(&mut cells, &mut next);
    }
    cells
}

/// Each tile's cost. All three patterns add up to about the same.
pub fn tile_steps(params: &Params) -> Vec<u32> {
    let (tiles, work) = (params.get(Knob::Tiles) as usize, params.get(Knob::Work) as u32);
    if params.cost() == Cost::Even {
        return vec![work * (99 + COSTLY_FACTOR) / 100; tiles];
    }
    let mut steps = vec![work; tiles];
    steps[..tiles.div_ceil(100)].fill(work * COSTLY_FACTOR);
    if params.cost() == Cost::Rare {
        shuffle(&mut steps, params.get(Knob::Seed));
    }
    steps
}

pub fn tile_results(steps: &[u32]) -> Vec<u32> {
    let churn =
        |tile: usize, steps: u32| (0..steps).fold(tile as u32, |x, _| x.wrapping_mul(x).wrapping_add(12345));
    steps.par_iter().enumerate().map(|(tile, &steps)| churn(tile, steps)).collect()
}

/// The escape count of every pixel, eight at a time so that the loop vectorises.
pub fn mandelbrot(size: usize) -> Vec<u16> {
    let mut image = vec![0; size * size];
    let scale = 2.5 / size as f32;
    image.par_chunks_mut(8).enumerate().for_each(|(group, pixels)| {
        let (x, y) = (group * 8 % size, group * 8 / size);
        let cr: [f32; 8] = std::array::from_fn(|k| (x + k) as f32 * scale - 1.875);
        let ci = y as f32 * scale - 1.25;
        let (mut r, mut i, mut inside, mut steps) = ([0f32; 8], [0f32; 8], [1u32; 8], [0u32; 8]);
        for _ in 0..MOST_STEPS {
            for k in 0..8 {
                let (rr, ii) = (r[k] * r[k], i[k] * i[k]);
                inside[k] &= u32::from(rr + ii <= 4.0);
                steps[k] += inside[k];
                i[k] = (r[k] + r[k]) * i[k] + ci;
                r[k] = rr - ii + cr[k];
            }
            if inside == [0; 8] {
                break;
            }
        }
        pixels.copy_from_slice(&steps.map(|count| count as u16));
    });
    image
}

/// What subdividing `depth` times makes of the exact picture, in `pixel()`'s format.
pub fn subdivided(exact: &[u16], size: usize, depth: u32) -> Vec<u32> {
    let mut image = vec![0; size * size];
    let mut tiles: Vec<_> = (0..16).map(|k| (k % 4 * size / 4, k / 4 * size / 4, 0)).collect();
    while let Some((x, y, level)) = tiles.pop() {
        let side = (size / 4) >> level;
        let at = |dx: usize, dy: usize| exact[(y + dy) * size + x + dx];
        let same = (0..side).all(|k| [at(k, 0), at(k, side - 1), at(0, k), at(side - 1, k)] == [at(0, 0); 4]);
        if !same && level < depth {
            tiles.extend((0..4).map(|k| (x + k % 2 * side / 2, y + k / 2 * side / 2, level + 1)));
            continue;
        }
        for (dy, dx) in (0..side).flat_map(|dy| (0..side).map(move |dx| (dy, dx))) {
            let steps = if same { at(0, 0) } else { at(dx, dy) };
            image[(y + dy) * size + x + dx] = u32::from(steps) | level << 16 | u32::from(same) << 24;
        }
    }
    image
}
