//! How a variant is launched.

pub mod argument;
pub mod device;
pub mod job;
pub mod plan;
pub mod variant;
