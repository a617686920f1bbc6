//! A file as its top-level declarations, and which of them a kernel needs.

use std::collections::BTreeSet;
use std::ops::Range;

use super::lexer::{self, Token};

/// Words that take brackets without being the name of a function.
const ATTRIBUTES: [&str; 6] =
    ["__launch_bounds__", "__cluster_dims__", "__attribute__", "__align__", "alignas", "decltype"];

/// A token and its offset. A whole preprocessor line is one token.
pub type Word<'a> = (usize, &'a str);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Directive,
    /// The line that opens a namespace or an `extern "C"` block.
    Opening,
    Closing,
    /// With the position of its name among the words.
    Function(usize),
    Other,
}

#[derive(Clone)]
pub struct Item<'a> {
    pub kind: Kind,
    pub words: Vec<Word<'a>>,
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// The length of the lines that an `#if 0` just before them switches off.
fn switched_off(text: &str) -> usize {
    let mut depth = 0;
    let is_off = |line: &&str| {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
        let ends = depth == 0 && ["el", "endif"].iter().any(|word| directive.starts_with(word));
        depth += i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
        !ends
    };
    let length: usize = text.split_inclusive('\n').take_while(is_off).map(str::len).sum();
    text[..length].trim_end().len()
}

pub fn words(text: &str) -> Vec<Word<'_>> {
    let (mut words, mut reached) = (Vec::new(), 0);
    for (token, Range { start, mut end }) in lexer::tokens(text) {
        if token == Token::Comment || start < reached {
            continue;
        }
        if token == Token::Directive {
            let mut breaks = text[start..].match_indices('\n').map(|(at, _)| start + at);
            end = breaks.find(|&at| !text[..at].ends_with('\\')).unwrap_or(text.len());
            if text[start..end].split_whitespace().take(2).eq(["#if", "0"]) {
                end += switched_off(&text[end..]);
            }
        }
        words.push((start, &text[start..end]));
        reached = end;
    }
    words
}

/// The position of the bracket that closes the one at `open`, or the last position.
pub fn closing(words: &[Word], open: usize) -> usize {
    let opener = words[open].1;
    let closer =
        [("(", ")"), ("[", "]"), ("<", ">")].iter().find(|pair| pair.0 == opener).map_or("}", |pair| pair.1);
    let mut depth = 0;
    let closes = |&at: &usize| {
        depth += i32::from(words[at].1 == opener) - i32::from(words[at].1 == closer);
        depth == 0
    };
    (open..words.len()).find(closes).unwrap_or(words.len() - 1)
}

/// The positions of the words that lie outside any brackets, the opening ones included.
pub fn outermost<'a>(words: &'a [Word]) -> impl Iterator<Item = usize> + 'a {
    let next = |&at: &usize| {
        let opens = matches!(words[at].1, "(" | "[" | "{")
            || (at > 0 && words[at - 1].1 == "template" && words[at].1 == "<");
        Some(if opens { closing(words, at) + 1 } else { at + 1 }).filter(|&at| at < words.len())
    };
    std::iter::successors((!words.is_empty()).then_some(0), next)
}

/// What the item at the start of `words` is, and the position of its last word.
fn extent(words: &[Word]) -> (Kind, usize) {
    match words[0].1 {
        "}" => return (Kind::Closing, 0),
        first if first.starts_with('#') => return (Kind::Directive, 0),
        _ => {}
    }
    let (mut kind, mut assigns) = (Kind::Other, false);
    for at in outermost(words) {
        let before = words[at.saturating_sub(1)].1;
        match words[at].1 {
            ";" => return (kind, at),
            "=" => assigns |= words[..at].iter().all(|word| word.1 != "operator"),
            "(" if kind == Kind::Other && !assigns && at > 0 && !ATTRIBUTES.contains(&before) => {
                kind = Kind::Function(at - 1)
            }
            "{" if words[..at].iter().take(2).any(|word| word.1 == "namespace") => {
                return (Kind::Opening, at);
            }
            "{" if before == "\"C\"" => return (Kind::Opening, at),
            "{" if kind != Kind::Other => return (kind, closing(words, at)),
            _ => {}
        }
    }
    (kind, words.len() - 1)
}

pub fn items(text: &str) -> Vec<Item<'_>> {
    let (all, mut items) = (words(text), Vec::new());
    let mut rest = &all[..];
    while !rest.is_empty() {
        let (kind, last) = extent(rest);
        items.push(Item { kind, words: rest[..=last].to_vec() });
        rest = &rest[last + 1..];
    }
    items
}

impl<'a> Item<'a> {
    pub fn range(&self) -> Range<usize> {
        let (first, (at, last)) = (self.words[0].0, self.words[self.words.len() - 1]);
        first..at + last.len()
    }

    /// Whether `word` comes before a function's parameters, or anywhere in another item.
    pub fn is_marked(&self, word: &str) -> bool {
        let end = if let Kind::Function(name) = self.kind { name } else { self.words.len() };
        self.words[..end].iter().any(|own| own.1 == word)
    }

    /// Every token, those within preprocessor lines included.
    pub fn tokens(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().flat_map(|word| lexer::code(word.1)).map(|(_, token)| token)
    }

    /// The names that it declares. None for what takes effect by being there, such as an `#include`.
    pub fn names(&self) -> Vec<&'a str> {
        let word = |at: usize| self.words.get(at).map_or("", |word| word.1);
        let is_record = |word| matches!(word, "struct" | "class" | "union" | "enum");
        match self.kind {
            Kind::Directive => {
                self.tokens().take(2).skip(1).filter(|_| word(0).starts_with("#define")).collect()
            }
            Kind::Opening | Kind::Closing => Vec::new(),
            Kind::Function(name) if is_name(word(name)) && word(name) != "static_assert" => {
                // A method goes with its class.
                vec![if name > 2 && word(name - 1) == ":" { word(name - 3) } else { word(name) }]
            }
            Kind::Function(_) => Vec::new(),
            Kind::Other if self.is_marked("namespace") => Vec::new(),
            Kind::Other if word(0) == "enum" => {
                self.tokens().filter(|token| is_name(token) && !is_record(token)).collect()
            }
            Kind::Other => {
                let (mut names, mut in_value) = (Vec::new(), false);
                for at in outermost(&self.words) {
                    in_value = (in_value || word(at) == "=") && word(at) != ",";
                    let ends_declarator = matches!(word(at + 1), "=" | "," | ";" | "[" | "{");
                    let declares = is_name(word(at))
                        && !in_value
                        && (ends_declarator || (at > 0 && is_record(word(at - 1))));
                    names.extend(declares.then(|| word(at)));
                }
                names
            }
        }
    }
}

/// For each item, whether one of `roots` needs it, directly or not.
pub fn needed<'a>(items: &[Item<'a>], roots: impl IntoIterator<Item = &'a str>) -> Vec<bool> {
    let names: Vec<_> = items.iter().map(Item::names).collect();
    let (mut wanted, mut kept): (BTreeSet<&str>, _) = (roots.into_iter().collect(), vec![false; items.len()]);
    loop {
        let is_new = |&at: &usize| {
            !kept[at] && (names[at].is_empty() || names[at].iter().any(|name| wanted.contains(name)))
        };
        let found: Vec<usize> = (0..items.len()).filter(is_new).collect();
        if found.is_empty() {
            return kept;
        }
        for at in found {
            kept[at] = true;
            wanted.extend(items[at].tokens());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "#include <x>\n#define TWICE(a) \\\n { 2 * (a)\nconstexpr int A = 1, B = f(2, 3), C[] = {4};\n\
        enum { D, E };\nnamespace n { struct S { int f() { return A; } }; }\n\
        template <class T = int> __global__ void __launch_bounds__(32) k(T* x) { n::S s; }\n\
        auto lambda = [](int) { return 0; };\nint main() { k<<<1, 1>>>(TWICE(E)); }";

    #[test]
    fn declarations_are_told_apart_and_named() {
        let names: Vec<_> = items(FILE).iter().map(|item| item.names().join(" ")).collect();
        assert_eq!(names, ["", "TWICE", "A B C", "D E", "", "S", "", "k", "lambda", "main"]);
    }

    #[test]
    fn a_kernel_needs_only_what_it_reaches() {
        let items = items(FILE);
        let kept = items.iter().zip(needed(&items, ["k"])).filter(|(_, kept)| *kept);
        assert_eq!(kept.flat_map(|(item, _)| item.names()).collect::<Vec<_>>(), ["A", "B", "C", "S", "k"]);
    }
}
