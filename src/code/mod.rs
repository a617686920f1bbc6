//! CUDA C++ as text: its tokens, files, declarations and signatures.

pub mod constant;
pub mod items;
pub mod layout;
pub mod lexer;
pub mod signature;
pub mod source;
pub mod usage;
