//! The only user of the NVIDIA driver: load, launch, time.

pub mod card;
pub mod checksum;
pub mod context;
mod driver;
pub mod graph;
pub mod kernel;
mod library;
pub mod memory;
mod part;
pub mod stopwatch;
pub mod tracer;
pub mod watcher;
