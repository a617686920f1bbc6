//! A run as text, JSON or CSV.

pub mod csv;
pub mod export;
pub mod json;
pub mod words;
