//! The only user of the NVIDIA driver: load, launch, time.

pub mod card;
pub mod context;
mod error;
pub mod kernel;
pub mod memory;
pub mod stopwatch;
pub mod tracer;
