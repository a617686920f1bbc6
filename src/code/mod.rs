//! CUDA C++ as text: its tokens, files, declarations and signatures.

pub mod advice;
pub mod arithmetic;
pub mod constant;
pub mod device;
mod headers;
pub mod items;
pub mod launches;
pub mod layout;
pub mod lexer;
pub mod passage;
mod sides;
pub mod signature;
pub mod source;
mod standard;
pub mod usage;
