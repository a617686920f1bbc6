//! Random values that a seed fixes for good.

use rand::Rng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

/// Elements per generator; slabs start at multiples of it.
pub const CHUNK: usize = 1 << 16;

/// A named generator, so that a seed means the same in every release.
pub fn generator(seed: u64, stream: u64) -> Pcg64Mcg {
    let hash = blake3::hash(&[seed.to_le_bytes(), stream.to_le_bytes()].concat());
    Pcg64Mcg::new(u128::from_le_bytes(hash.as_bytes()[..16].try_into().expect("16 bytes")))
}

/// Fills `slab` with the random words from `start` on, passed through `shape`.
pub fn words(seed: u64, start: u64, slab: &mut [u32], shape: fn(u32) -> u32) {
    slab.par_chunks_mut(CHUNK).enumerate().for_each(|(index, chunk)| {
        let mut random = generator(seed, start + (index * CHUNK) as u64);
        chunk.fill_with(|| shape(random.next_u32()));
    });
}

/// By random keys, since `rand`'s own shuffle may change between versions.
pub fn shuffle<T>(items: &mut [T], seed: u64) {
    let mut random = generator(seed, u64::MAX);
    items.sort_by_cached_key(|_| random.next_u64());
}
