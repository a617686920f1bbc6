//! Code as one run of tokens, in which names can be followed to their definitions.

use super::headers::is_among;
use super::items::{Kind, is_name};
use super::lexer;
use super::sides::{self, Declaration, Side};
use super::source::{File, Source};
use crate::text;

/// They read the block's and thread's numbers, but say nothing of how the work is shared out.
const TRACING: [&str; 2] = ["Trace", "Span"];

pub struct Passage<'a> {
    /// `#define A 1` is here as `#define A = 1 ;`.
    pub words: Vec<&'a str>,
    origins: Vec<(&'a File, usize)>,
}

impl<'a> Passage<'a> {
    pub(super) fn of<'d>(declarations: impl IntoIterator<Item = &'d Declaration<'a>>) -> Self
    where
        'a: 'd,
    {
        let mut passage = Self { words: Vec::new(), origins: Vec::new() };
        for Declaration { file, item, .. } in declarations {
            for &(offset, word) in &item.words {
                let mut words = vec![word];
                if word.starts_with('#') {
                    words = lexer::code(word).into_iter().map(|(_, word)| word).collect();
                    if words.len() < 3 || !words[0].ends_with("define") {
                        continue;
                    }
                    words.retain(|word| *word != "\\");
                    words.insert(2, "=");
                    words.push(";");
                }
                passage.origins.extend(words.iter().map(|_| (*file, offset)));
                passage.words.extend(words);
            }
        }
        passage
    }

    pub fn whole(source: &'a Source) -> Self {
        Self::of(&sides::declarations(source))
    }

    /// A kernel and all that it uses, apart from the kernels that it launches.
    pub fn of_kernel(source: &'a Source, kernel: &'a str) -> Self {
        let all = sides::declarations(source);
        let needed = sides::needed(&all, [kernel], |one| {
            let names = one.item.names();
            match one.side {
                Side::Kernel => names == [kernel],
                Side::Either if one.item.kind == Kind::Directive => !names.is_empty(),
                Side::Either => !names.iter().any(|name| TRACING.contains(name)),
                Side::Host => false,
            }
        });
        Self::of(all.iter().zip(needed).filter(|(_, is_needed)| *is_needed).map(|(one, _)| one))
    }

    /// Empty beyond either end.
    pub fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.word(at.wrapping_sub(1))
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    pub fn has_at(&self, at: usize, pattern: &[&str]) -> bool {
        self.words.get(at..).is_some_and(|rest| rest.starts_with(pattern))
    }

    /// Where these words come one after another.
    pub fn find(&self, pattern: &[&str]) -> Vec<usize> {
        (0..self.words.len()).filter(|&at| self.has_at(at, pattern)).collect()
    }

    /// `file:line`.
    pub fn place(&self, at: usize) -> String {
        let (file, offset) = self.origins[at];
        format!("{}:{}", file.name, text::line_at(&file.text, offset))
    }

    /// Where the expression that starts at `start` has ended.
    pub fn end_of(&self, start: usize) -> usize {
        let mut depth = 0;
        let ends = |&at: &usize| {
            let word = self.word(at);
            depth += i32::from(matches!(word, "(" | "[" | "{")) - i32::from(matches!(word, ")" | "]" | "}"));
            depth < 0 || (depth == 0 && (matches!(word, "," | ";") || self.has_at(at, &[">", ">", ">"])))
        };
        (start..self.words.len()).find(ends).unwrap_or(self.words.len())
    }

    /// Where each expression of the list at `start` begins.
    pub fn list_at(&self, start: usize) -> Vec<usize> {
        let next =
            |&at: &usize| Some(self.end_of(at)).filter(|&end| self.word(end) == ",").map(|end| end + 1);
        std::iter::successors(Some(start), next).collect()
    }

    /// Whether the name at `at` follows a type, or `#define`.
    pub fn is_declared_at(&self, at: usize) -> bool {
        let lead = self.before(at);
        let is_pointer =
            lead == "*" && is_among(self.before(at - 1), "float double int unsigned long char T");
        (is_name(lead) && !matches!(lead, "else" | "return")) || lead.starts_with('#') || is_pointer
    }

    /// Where the value of the name at `at` begins, if it is declared there with one.
    pub fn value_at(&self, at: usize) -> Option<usize> {
        let lead = self.before(at);
        let is_declared = self.is_declared_at(at) || lead == ",";
        match self.word(at + 1) {
            _ if !is_declared || !is_name(self.word(at)) => None,
            "=" if self.word(at + 2) != "=" => Some(at + 2),
            "(" if self.has_at(at + 2, &[")", "{", "return"]) => Some(at + 5),
            "(" | "{" if lead == "dim3" => Some(at + 2),
            _ => None,
        }
    }

    /// Where the value of the name used at `used` begins: the nearest before it, or else after it.
    pub fn definition(&self, used: usize) -> Option<usize> {
        let nearest = (0..used).rev().chain(used + 1..self.words.len());
        nearest.filter(|&at| self.word(at) == self.word(used)).find_map(|at| self.value_at(at))
    }

    /// The names that stand for the whole grid, as a cooperative group.
    fn grid_groups(&self) -> Vec<&'a str> {
        let is_group = |&at: &usize| {
            let lead = if self.before(at) == "&" { self.before(at - 1) } else { self.before(at) };
            let is_made =
                |start: usize| self.words[start..self.end_of(start)].ends_with(&["this_grid", "(", ")"]);
            lead == "grid_group" || self.value_at(at).is_some_and(is_made)
        };
        (0..self.words.len()).filter(is_group).map(|at| self.word(at)).filter(|word| is_name(word)).collect()
    }

    /// Where one of `methods` is called on the whole grid.
    pub fn grid_calls(&self, methods: &[&str]) -> Vec<usize> {
        let groups = self.grid_groups();
        let is_call = |&at: &usize| {
            let is_method = self.words[..at].ends_with(&["this_grid", "(", ")", "."])
                || (self.before(at) == "." && groups.contains(&self.before(at - 1)));
            let is_grid = |word: &&str| *word == "this_grid" || groups.contains(word);
            let argument = self.words.get(at + 2..self.end_of(at + 2)).unwrap_or_default();
            is_method || (self.word(at + 1) == "(" && argument.iter().any(is_grid))
        };
        (0..self.words.len()).filter(|&at| methods.contains(&self.word(at))).filter(is_call).collect()
    }

    /// The position of each `<<<`.
    pub fn launches(&self) -> Vec<usize> {
        self.find(&["<", "<", "<"])
    }

    /// The position of the name of the kernel that the `<<<` at `launch` starts.
    pub fn launched(&self, launch: usize) -> Option<usize> {
        let end = match self.before(launch) {
            ">" => (0..launch).rfind(|&at| self.word(at) == "<")?,
            _ => launch,
        };
        end.checked_sub(1)
    }
}
