//! Code to show: its files, the lines in focus, and its highlighting.

use std::borrow::Cow;
use std::ops::Range;

use strum::IntoStaticStr;

use crate::code::lexer::{self, Token};
use crate::code::signature::{self, Signature};
use crate::code::source::{File, Source, marker};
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
    /// Each line that an error or a finding is about: its file's place, and its number from 0.
    pub faults: Vec<(usize, usize)>,
    /// The places of the files that the learner has changed.
    pub copies: Vec<usize>,
    /// Generated code has no line numbers to go by.
    pub is_numbered: bool,
}

#[derive(Default)]
pub struct Focus {
    /// Its place among the files.
    pub file: usize,
    /// From 0.
    pub lines: Range<usize>,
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
        let within = |(file, text): (usize, &&File)| Some(Self { file, lines: text.region(name)? });
        files.iter().enumerate().find_map(within)
    }
}

/// The line that a compiler's `file(12): error` or our own `file:12:` points at.
fn error_in(files: &[&File], message: &str) -> Option<(usize, usize)> {
    let within = |line: &str, (place, file): (usize, &&File)| {
        let rest = line.strip_prefix(&file.name)?.strip_prefix(['(', ':'])?;
        let number: usize = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some((place, number.checked_sub(1)?))
    };
    let mut errors = message.lines().filter(|line| !line.contains("): warning"));
    errors.find_map(|line| files.iter().enumerate().find_map(|file| within(line, file)))
}

/// The lines of each thing that went wrong in the run, the most telling first.
fn faults_in(files: &[&File], run: &Run) -> Vec<Vec<(usize, usize)>> {
    let failure = run.failure.as_ref().filter(|failure| failure.cause == Cause::Source);
    let error = failure.and_then(|failure| error_in(files, &failure.message)).map(|line| vec![line]);
    let findings = run.verdict.iter().flat_map(|verdict| &verdict.findings).filter_map(|finding| {
        let place = files.iter().position(|file| file.name == finding.file)?;
        Some(Vec::from_iter(
            finding.lines.iter().filter_map(|line| Some((place, line.checked_sub(1)? as usize))),
        ))
    });
    error.into_iter().chain(findings).filter(|lines| !lines.is_empty()).collect()
}

impl<'a> Listing<'a> {
    /// The job's file and its headers. In focus is what went wrong, or else `region`, the first region
    /// or, in a file of one's own, the kernel.
    pub fn of_kernel(job: &'a Job, original: &Source, region: Option<&str>, run: Option<&Run>) -> Self {
        let (files, main) = (Vec::from_iter(job.source.files()), &job.source.main);
        let is_changed =
            |file: &File| original.files().any(|own| own.name == file.name && own.text != file.text);
        let copies = Vec::from_iter((0..files.len()).filter(|&place| is_changed(files[place])));
        let faults = run.map(|run| faults_in(&files, run)).unwrap_or_default();
        let on_fault = faults.first().and_then(|lines| {
            let (&(file, first), &(_, last)) = lines.iter().min().zip(lines.iter().max())?;
            Some(Focus { file, lines: first..last + 1 })
        });
        let is_at_hand = |focus: &Focus| !job.edited || focus.file == 0 || copies.contains(&focus.file);
        let focus = on_fault.or_else(|| Focus::on_region(&files, region?).filter(is_at_hand)).or_else(|| {
            main.text.lines().filter_map(marker).find_map(|name| Focus::on_region(&[main], name))
        });
        let focus = focus.or_else(|| {
            let is_launched =
                |kernel: &Signature| job.variant.is_own_file && kernel.name == job.variant.launches[0].kernel;
            Some(Focus { file: 0, lines: signature::kernels(main).into_iter().find(is_launched)?.lines })
        });
        let files = files.into_iter().map(Cow::Borrowed).collect();
        Self { files, focus: focus.unwrap_or_default(), faults: faults.concat(), copies, is_numbered: true }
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
            faults: Vec::new(),
            copies: Vec::new(),
            is_numbered: false,
        }
    }
}
