//! Runs and lessons as text, JSON, CSV, CUDA or HTML, and the parts that the screen shares.

pub mod answer;
pub mod build;
pub mod chart;
pub mod csv;
pub mod export;
pub mod graph;
pub mod grids;
pub mod handout;
pub mod json;
pub mod listing;
pub mod marks;
pub mod numbered;
pub mod ranks;
pub mod results;
pub mod sheet;
pub mod spread;
pub mod staging;
pub mod threads;
pub mod words;
