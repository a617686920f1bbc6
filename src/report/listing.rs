//! Kernel code as highlighted lines.

use std::ops::Range;

use strum::IntoStaticStr;

use crate::code::lexer::{self, Token};
use crate::code::source::{File, Source, marker};

const KEYWORDS: &str = "asm auto bool break class const constexpr continue do double else enum extern false float for if \
    inline int long namespace return size_t sizeof static struct template true unsigned using void volatile while T \
    __global__ __device__ __shared__";
const BUILT_IN: [&str; 8] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "atomic", "__", "cuda", "sync"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Syntax {
    Plain,
    Comment,
    Literal,
    Keyword,
    BuiltIn,
}

/// The pieces of each line.
pub fn highlighted(text: &str) -> Vec<Vec<(Syntax, &str)>> {
    let (mut lines, mut done) = (vec![Vec::new()], 0);
    for (token, range) in lexer::tokens(text) {
        let word = &text[range.clone()];
        let syntax = match token {
            Token::Comment => Syntax::Comment,
            Token::Text | Token::Number => Syntax::Literal,
            Token::Directive => Syntax::Keyword,
            Token::Word if KEYWORDS.split_whitespace().any(|keyword| keyword == word) => Syntax::Keyword,
            Token::Word if BUILT_IN.iter().any(|start| word.starts_with(start)) => Syntax::BuiltIn,
            Token::Word | Token::Symbol => Syntax::Plain,
        };
        for (index, part) in text[done..range.end].split('\n').enumerate() {
            lines.extend((index > 0).then(Vec::new));
            lines.last_mut().expect("never empty").push((syntax, part));
        }
        done = range.end;
    }
    lines
}

/// The main file, with the lines of its first region if it has one.
pub fn usual_focus(source: &Source) -> (&File, Range<usize>) {
    let main = &source.main;
    (main, main.text.lines().filter_map(marker).find_map(|name| main.region(name)).unwrap_or(0..0))
}
