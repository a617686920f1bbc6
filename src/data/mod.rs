//! What kernels are given: buffers and their sizes, arguments, and generated values.

pub mod argument;
pub mod buffer;
pub mod dataset;
pub mod element;
pub mod random;
pub mod size;
