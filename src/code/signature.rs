//! What a kernel's declaration says: its name, its parameters and any template parameters.

use std::ops::Range;

use super::items::{self, Item, Kind, Word, closing, is_name, outermost};
use super::source::File;
use crate::text;

const QUALIFIERS: [&str; 7] =
    ["const", "volatile", "__restrict__", "__restrict", "__grid_constant__", "register", "struct"];

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: String,
    /// Each namespace around it, as in `a::b::`.
    pub scope: String,
    /// Its symbol is its name.
    pub is_extern_c: bool,
    pub template: Vec<Parameter>,
    pub parameters: Vec<Parameter>,
    /// The tokens between its braces.
    pub body: Vec<String>,
    /// In its file, from 0.
    pub lines: Range<usize>,
    /// `file:line`.
    pub place: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    /// Without qualifiers, or the star of a pointer.
    pub c_type: String,
    pub is_pointer: bool,
    /// What it points to cannot be written.
    pub is_const: bool,
    pub default: Option<String>,
    pub place: String,
}

impl Signature {
    /// Of the function, or of its template.
    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameters.iter().chain(&self.template).any(|parameter| parameter.name == name)
    }
}

impl Parameter {
    pub fn written_type(&self) -> String {
        format!("{}{}", self.c_type, if self.is_pointer { "*" } else { "" })
    }
}

fn place(file: &File, offset: usize) -> String {
    format!("{}:{}", file.name, text::line_at(&file.text, offset))
}

fn written(file: &File, words: &[Word]) -> String {
    let ends = words.first().zip(words.last());
    ends.map_or("", |(first, last)| &file.text[first.0..last.0 + last.1.len()]).into()
}

/// The declarations inside the bracket at `open`.
fn parameters(file: &File, words: &[Word], open: usize) -> Vec<Parameter> {
    let inside = words.get(open + 1..closing(words, open)).unwrap_or_default();
    let outer: Vec<Word> = outermost(inside).map(|at| inside[at]).collect();
    let declarations = outer.split(|word| word.1 == ",").filter_map(|words| {
        let declared = words.split(|word| word.1 == "=" || word.1 == "[").next()?;
        let (&(offset, name), c_type) = declared.split_last().filter(|(name, _)| name.1 != "void")?;
        let pointee = c_type.split(|word| word.1 == "*").next()?;
        let plain =
            pointee.iter().map(|word| word.1).filter(|word| is_name(word) && !QUALIFIERS.contains(word));
        let plain: Vec<_> = plain.filter(|word| !matches!(*word, "std" | "cuda")).collect();
        Some(Parameter {
            name: name.into(),
            c_type: plain.join(" "),
            is_pointer: words.iter().any(|word| word.1 == "*" || word.1 == "["),
            is_const: pointee.iter().any(|word| word.1 == "const"),
            default: words.split(|word| word.1 == "=").nth(1).map(|value| written(file, value)),
            place: place(file, offset),
        })
    });
    declarations.collect()
}

fn signature(file: &File, item: &Item, scope: &[String]) -> Option<Signature> {
    let Kind::Function(name) = item.kind else { return None };
    let words = &item.words;
    let open = outermost(words).find(|&at| words[at].1 == "{").filter(|_| item.is_marked("__global__"))?;
    Some(Signature {
        name: words[name].1.into(),
        scope: scope.concat(),
        is_extern_c: item.is_marked("\"C\""),
        template: if words[0].1 == "template" { parameters(file, words, 1) } else { Vec::new() },
        parameters: parameters(file, words, name + 1),
        body: words[open..].iter().map(|word| word.1.into()).collect(),
        lines: text::line_at(&file.text, item.range().start) - 1..text::line_at(&file.text, item.range().end),
        place: place(file, words[name].0),
    })
}

/// The kernels that a file defines.
pub fn kernels(file: &File) -> Vec<Signature> {
    let (mut scope, mut found) = (Vec::new(), Vec::new());
    for item in items::items(&file.text) {
        match (item.kind, &item.words[..]) {
            (Kind::Opening, [(_, "namespace"), (_, name), _]) => scope.push(format!("{name}::")),
            (Kind::Opening, _) => scope.push(String::new()),
            (Kind::Closing, _) => drop(scope.pop()),
            _ => found.extend(signature(file, &item, &scope)),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_calls_declarations_and_qualifiers_are_skipped() {
        let text = "// __global__ void k(int no) {}\n__global__ void k(int);\nvoid f() { k(1); }\n\
            namespace a { template <class T, int N = 4> __global__ void __launch_bounds__(32)\n\
            k(const T *__restrict__ in, float* const out, T more[],\n std::size_t n = f(1, 2)) {} }";
        let [kernel] = &kernels(&File { name: "k.cu".into(), text: text.into() })[..] else { panic!() };
        let describe = |p: &Parameter| format!("{} {} {} {}", p.is_const, p.written_type(), p.name, p.place);
        assert_eq!(
            kernel.template.iter().chain(&kernel.parameters).map(describe).collect::<Vec<_>>(),
            [
                "false class T k.cu:4",
                "false int N k.cu:4",
                "true T* in k.cu:5",
                "false float* out k.cu:5",
                "false T* more k.cu:5",
                "false size_t n k.cu:6"
            ]
        );
        assert_eq!(kernel.scope, "a::");
    }
}
