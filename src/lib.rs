//! A terminal course on GPU launch models. `docs/architecture.md` maps the modules.

pub mod cli;
pub mod gpu;
pub mod lesson;
pub mod model;
pub mod protocol;
pub mod report;
pub mod runner;
pub mod store;
pub mod toolkit;
pub mod tui;
pub mod worker;
