//! Where runs come from: a supervised worker, or recordings.

pub mod blocking;
pub mod compile_only;
pub mod live;
mod process;
pub mod recordings;
pub mod relay;

pub use process::WorkerCommand;
