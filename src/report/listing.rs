//! Code to show: its files, the lines in focus, and its highlighting.

use std::borrow::Cow;
use std::ops::Range;

use strum::IntoStaticStr;

use crate::code::lexer::{self, Token};
use crate::code::source::{File, marker};
use crate::launch::cpp::HostCode;
use crate::launch::job::Job;
use crate::outcome::failure::Cause;
use crate::run::Run;

const KEYWORDS: &str = "asm auto bool break class const constexpr continue do double else enum extern false float for if \
    inline int long namespace return size_t sizeof static struct template true unsigned using void volatile while T \
    __global__ __device__ __shared__";
const BUILT_IN: [&str; 8] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "atomic", "__", "cuda", "sync"];

pub struct Listing<'a> {
    pub files: Vec<Cow<'a, File>>,
    pub focus: Focus,
    /// The first file is the learner's own copy.
    pub is_copy: bool,
    /// Generated code has no line numbers to go by.
    pub is_numbered: bool,
}

#[derive(Default)]
pub struct Focus {
    /// Its place among the files.
    pub file: usize,
    /// From 0.
    pub lines: Range<usize>,
    pub is_error: bool,
}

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

/// The lines to show, from 0: all but the markers of regions.
pub fn shown_lines(file: &File) -> impl Iterator<Item = usize> {
    file.text.lines().enumerate().filter(|(_, text)| marker(text).is_none()).map(|(line, _)| line)
}

impl Focus {
    /// The first region of this name in any of the files.
    pub fn on_region(files: &[&File], name: &str) -> Option<Self> {
        let within =
            |(file, text): (usize, &&File)| Some(Self { file, lines: text.region(name)?, is_error: false });
        files.iter().enumerate().find_map(within)
    }

    /// The line of `main` that a compiler's `file(12): error` or our own `file:12:` points at.
    fn on_error(main: &File, message: &str) -> Option<Self> {
        let line = message.lines().find(|line| line.starts_with(&main.name) && !line.contains("warning"))?;
        let digits: String =
            line[main.name.len()..].chars().skip(1).take_while(char::is_ascii_digit).collect();
        let number: usize = digits.parse().ok()?;
        Some(Self { file: 0, lines: number.checked_sub(1)?..number, is_error: true })
    }
}

impl<'a> Listing<'a> {
    /// The job's file and its headers. In focus is the run's error, or else `region`, or else the first region.
    pub fn of_kernel(job: &'a Job, region: Option<&str>, run: Option<&Run>) -> Self {
        let (files, main) = (Vec::from_iter(job.source.files()), &job.source.main);
        let failure =
            run.and_then(|run| run.failure.as_ref()).filter(|failure| failure.cause == Cause::Source);
        let focus = failure
            .and_then(|failure| Focus::on_error(main, &failure.message))
            .or_else(|| Focus::on_region(&files, region?).filter(|focus| !job.edited || focus.file == 0))
            .or_else(|| {
                main.text.lines().filter_map(marker).find_map(|name| Focus::on_region(&[main], name))
            });
        let files = files.into_iter().map(Cow::Borrowed).collect();
        Self { files, focus: focus.unwrap_or_default(), is_copy: job.is_copy(), is_numbered: true }
    }

    /// The host's side of the job, with the run's figures. In focus is `region`, or else the launch.
    pub fn of_host(job: &Job, region: Option<&str>, run: Option<&Run>) -> Self {
        let code = HostCode::new(job, run.map(|run| (&run.device, &run.launches[..])));
        let text = code
            .map_or_else(|failure| format!("// There is no launch to show.\n// {failure}"), |code| code.text);
        let file = File { name: "the host's code".into(), text };
        let focus = region.into_iter().chain(["launch"]).find_map(|name| Focus::on_region(&[&file], name));
        Self {
            files: vec![Cow::Owned(file)],
            focus: focus.unwrap_or_default(),
            is_copy: false,
            is_numbered: false,
        }
    }
}
