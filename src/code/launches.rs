//! The launches that a source makes with `<<<…>>>`.

use std::ops::RangeInclusive;

use strum::Display;

use super::items::{Word, closing, is_name, outermost};
use super::lexer;
use super::source::{File, Source};
use crate::text::line_at;

#[derive(Clone, Debug, PartialEq)]
pub struct LaunchStatement {
    pub kernel: String,
    pub stream: Stream,
    pub lines: RangeInclusive<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Stream {
    #[strum(to_string = "default stream")]
    Default,
    #[strum(to_string = "fire-and-forget")]
    FireAndForget,
    #[strum(to_string = "tail launch")]
    Tail,
    #[strum(to_string = "named stream")]
    Named,
}

impl Source {
    /// Those of the main file come first.
    pub fn launch_statements(&self) -> Vec<LaunchStatement> {
        self.files().filter(|file| file.text.contains("<<<")).flat_map(statements).collect()
    }
}

fn statements(file: &File) -> Vec<LaunchStatement> {
    let words = lexer::code(&file.text);
    let starts = |at: usize, text: &str| file.text[words[at].0..].starts_with(text);
    let statement = |open: usize| {
        let close = (open + 3..words.len()).find(|&at| starts(at, ">>>"))?;
        let arguments = (close..words.len()).find(|&at| words[at].1 == "(")?;
        let kernel = name_before(&words[..open])?;
        // A macro around the launch is logged by the line on which it begins.
        let first = words[..open].iter().rposition(|word| [";", "{", "}"].contains(&word.1));
        let (start, end) = (words[first.map_or(0, |at| at + 1)].0, words[closing(&words, arguments)].0);
        let lines = line_at(&file.text, start)..=line_at(&file.text, end);
        Some(LaunchStatement { kernel: kernel.into(), stream: stream(&words[open + 3..close]), lines })
    };
    (0..words.len()).filter(|&at| starts(at, "<<<")).filter_map(statement).collect()
}

/// The last name that is not among a template's arguments.
fn name_before<'a>(words: &[Word<'a>]) -> Option<&'a str> {
    let mut depth = 0;
    words
        .iter()
        .copied()
        .rfind(|&(_, word)| {
            depth += i32::from(word == ">") - i32::from(word == "<");
            depth == 0 && is_name(word)
        })
        .map(|word| word.1)
}

fn stream(configuration: &[Word]) -> Stream {
    let third_comma = outermost(configuration).filter(|&at| configuration[at].1 == ",").nth(2);
    match third_comma.and_then(|at| configuration.get(at + 1)).map(|word| word.1) {
        None | Some("0" | "NULL" | "nullptr") => Stream::Default,
        Some("cudaStreamFireAndForget") => Stream::FireAndForget,
        Some("cudaStreamTailLaunch") => Stream::Tail,
        Some(_) => Stream::Named,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_has_its_kernel_its_stream_and_all_its_lines() {
        let text = "// not<<<1, 1>>>();\na<<<dim3(1, 2, 3), min(4, 5)>>>(x);\n\
            CHECKED(l,\nb<T, 4><<<1, 2, 0, cudaStreamTailLaunch>>>(\nf(x)));\nc<<<1, 2, 0, mine>>>(); d<<<";
        let found = statements(&File { name: "k.cu".into(), text: text.into() });
        let found = Vec::from_iter(found.iter().map(|it| (&*it.kernel, it.stream, it.lines.clone())));
        assert_eq!(
            found,
            [("a", Stream::Default, 2..=2), ("b", Stream::Tail, 3..=5), ("c", Stream::Named, 6..=6)]
        );
    }
}
