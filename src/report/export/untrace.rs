//! Taking the tracing out of a kernel's text.

use std::ops::Range;

use crate::code::items::{Word, closing};
use crate::code::lexer;

/// What may stand as one argument or parameter.
const PASSED: [&[&str]; 5] =
    [&["Trace", "trace"], &["Span", "&", "span"], &["trace", ".", "child", "(", ")"], &["trace"], &["span"]];

/// The words to remove for a `Span` statement at `at`, with any `if` that holds only it.
fn statement(words: &[Word], at: usize) -> Option<Range<usize>> {
    let word = |at: usize| words.get(at).map_or("", |word| word.1);
    let is_tracing = matches!([word(at), word(at + 1)], ["Span", "span"] | ["span", "."])
        && matches!(word(at + 2), "(" | "next" | "become");
    let end = closing(words, (at..words.len()).find(|&open| word(open) == "(").filter(|_| is_tracing)?) + 1;
    let condition =
        (0..at).rev().find(|&start| word(start) == "if").filter(|&start| closing(words, start + 1) + 1 == at);
    let start = condition.unwrap_or(at);
    (word(end) == ";" && word(end + 1) != "else" && matches!(word(start.checked_sub(1)?), ";" | "{" | "}"))
        .then_some(start..end + 1)
}

/// The words to remove for a traced argument or parameter at `at`, with its comma.
fn passed(words: &[Word], at: usize) -> Option<Range<usize>> {
    let is_here = |pattern: &&[&str]| {
        words[at..].iter().map(|word| word.1).take(pattern.len()).eq(pattern.iter().copied())
    };
    let end = at + PASSED.into_iter().find(is_here)?.len();
    match (words[at.checked_sub(1)?].1, words.get(end)?.1) {
        (",", "," | ")") => Some(at - 1..end),
        ("(", ",") => Some(at..end + 1),
        ("(", ")") => Some(at..end),
        _ => None,
    }
}

/// What this cannot take out is left as it is, so the caller must look for what remains.
pub fn untrace(text: &str) -> String {
    let (words, mut kept, mut done) = (lexer::code(text), String::new(), 0);
    for at in 0..words.len() {
        let Some(cut) =
            (words[at].0 >= done).then(|| statement(&words, at).or_else(|| passed(&words, at))).flatten()
        else {
            continue;
        };
        let (last, word) = words[cut.end - 1];
        let (start, mut end) = (words[cut.start].0.max(done), last + word.len());
        let rest = text[end..].lines().next().unwrap_or_default();
        kept += &text[done..start];
        // A statement takes its line and its comment with it.
        if word == ";" && (rest.trim().is_empty() || rest.trim().starts_with("//")) {
            end += rest.len();
            kept.truncate(kept.trim_end().len());
        }
        done = end;
    }
    kept + &text[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn spans_go_with_their_lines_conditions_and_commas() {
        let traced = "void k(int x,\n  Trace trace) {\n  Span span(trace, CHILD); // why\n  if (x != f(1)) span.next(STOLEN, x);\n  \
            g(x, span);\n  k<<<1, 1>>>(x, trace.child());\n  if (x) span.next(ATOMIC); else x++;\n}";
        let plain = "void k(int x) {\n  g(x);\n  k<<<1, 1>>>(x);\n  if (x) span.next(ATOMIC); else x++;\n}";
        assert_eq!(super::untrace(traced), plain);
    }
}
