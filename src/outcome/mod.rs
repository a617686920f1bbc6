//! What can come of running a kernel: failures, verdicts, timings, traces and pictures.

pub mod failure;
pub mod figure;
pub mod picture;
pub mod ranking;
pub mod stats;
pub mod tick;
pub mod trace;
pub mod verdict;
