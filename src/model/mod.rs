//! Knobs, plans, workloads, statistics, verdicts and traces. No I/O.

pub mod argument;
pub mod data;
pub mod device;
pub mod facts;
pub mod failure;
pub mod job;
pub mod knob;
pub mod lexer;
pub mod params;
pub mod plan;
pub mod quantity;
pub mod raster;
pub mod reference;
pub mod run;
pub mod source;
pub mod stats;
pub mod text;
pub mod trace;
pub mod variant;
pub mod verdict;
