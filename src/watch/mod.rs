//! Watching a kernel: putting calls that log into its PTX, and reading the log. Needs no GPU.

mod clock;
mod explain;
pub mod findings;
pub mod log;
mod memory;
pub mod names;
mod order;
mod ptx;
pub mod replay;
pub mod rewrite;
mod sites;
