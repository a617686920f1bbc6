//! CUDA C++ as text: its tokens, files and signatures.

pub mod lexer;
pub mod source;
