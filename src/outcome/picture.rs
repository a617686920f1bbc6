//! The Mandelbrot image that a run wrote, small enough to keep.

use serde::{Deserialize, Serialize};

use crate::code::constant::cuda_constant;

pub const MOST_STEPS: u32 = cuda_constant!("include/workloads/mandelbrot.cuh", "MOST_STEPS") as u32;
const THUMBNAIL: usize = 192;

/// A thumbnail of the image that the GPU wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    side: usize,
    pixels: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pixel {
    pub steps: u32,
    /// How many times its tile had been split.
    pub level: u32,
    /// Copied from the tile's border, not computed.
    pub filled: bool,
}

impl From<u32> for Pixel {
    fn from(word: u32) -> Self {
        Self { steps: word & 0xffff, level: word >> 16 & 7, filled: word >> 24 != 0 }
    }
}

impl Picture {
    pub fn of(image: &[u32], size: usize) -> Self {
        let source = |k: usize| (2 * k + 1) * size / (2 * THUMBNAIL);
        let pixels =
            (0..THUMBNAIL * THUMBNAIL).map(|k| image[source(k / THUMBNAIL) * size + source(k % THUMBNAIL)]);
        Self { side: THUMBNAIL, pixels: pixels.collect() }
    }

    /// The pixel at a point of the unit square.
    pub fn at(&self, x: f64, y: f64) -> Pixel {
        let index = |share: f64| (share * self.side as f64) as usize;
        let word = self.pixels.get(index(y).saturating_mul(self.side).saturating_add(index(x)));
        word.copied().unwrap_or(0).into()
    }
}
