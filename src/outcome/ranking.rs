//! What a run of PageRank found, small enough to keep.

use serde::{Deserialize, Serialize};

use super::verdict::Number;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// One for each round that was made.
    pub residuals: Vec<Number>,
    pub settles_below: f64,
    /// The highest rank first.
    pub top: Vec<Ranked>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranked {
    pub vertex: String,
    pub rank: Number,
    pub edges_in: u64,
}
