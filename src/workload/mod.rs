//! What is computed.

pub mod reference;
