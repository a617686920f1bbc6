//! A source as one text that holds only what its kernels need.

use anyhow::{Result, ensure};

use crate::code::items::{self, Kind};
use crate::code::lexer::replace_words;
use crate::code::source::{File, Source, marker};
use crate::launch::job::Unit;

const LARGEST: usize = 16_000_000;
/// Macros that only the compiler's options define, so that each `#ifdef` of them can be settled.
const OURS: [&str; 4] = ["ELEMENT", "ELEMENT_INT", "OP_SUM", "TRACED"];

/// With each quoted `#include` replaced by its file, and the unit's macros put in.
pub fn flatten(unit: &Unit) -> Result<String> {
    let mut flat = Flat {
        source: &unit.source,
        options: unit.options(),
        text: String::new(),
        open: Vec::new(),
        settled: Vec::new(),
        branches: Vec::new(),
    };
    flat.add(&unit.source.main)?;
    let value = |word: &str| {
        flat.options.iter().find_map(|option| option.strip_prefix(&format!("-D{word}="))).map(String::from)
    };
    Ok(replace_words(&flat.text, value))
}

struct Flat<'a> {
    source: &'a Source,
    options: Vec<String>,
    text: String,
    /// The files being added now, outermost first.
    open: Vec<&'a str>,
    /// `#pragma once` files that the compiler is sure to have seen.
    settled: Vec<&'a str>,
    /// For each open `#if`, whether its present branch is taken, if we can tell.
    branches: Vec<Option<bool>>,
}

/// The words of a preprocessor line.
fn directive(line: &str) -> Vec<&str> {
    line.trim().strip_prefix('#').unwrap_or_default().split_whitespace().collect()
}

impl<'a> Flat<'a> {
    fn add(&mut self, file: &'a File) -> Result<()> {
        let name = file.name.as_str();
        if self.open.contains(&name) || self.settled.contains(&name) {
            return Ok(());
        }
        ensure!(self.text.len() < LARGEST, "{name} is included too many times to export");
        let once = file.text.lines().any(|line| directive(line) == ["pragma", "once"]);
        // Only the compiler knows whether a copy inside an `#if` counts, so such copies get a guard.
        let number = self.source.files().take_while(|other| other.name != name).count();
        let (guard, in_doubt) = (
            format!("#ifndef INLINED_FILE_{number}\n#define INLINED_FILE_{number}\n"),
            self.branches.contains(&None),
        );
        let guarded = once && (in_doubt || self.text.contains(&guard));
        self.settled.extend((once && !in_doubt).then_some(name));

        self.open.push(name);
        self.text += if guarded { &guard } else { "" };
        self.add_lines(file)?;
        self.text += if guarded { "#endif\n" } else { "" };
        self.open.pop();
        Ok(())
    }

    /// A header's opening comment is left out, since most of what it describes may be.
    fn add_lines(&mut self, file: &'a File) -> Result<()> {
        let (includes, source) = (file.includes(), self.source);
        let opening = file.text.lines().take_while(|line| line.starts_with("//")).count();
        for (number, line) in (1..).zip(file.text.lines()).skip(opening) {
            let is_taken = !self.branches.contains(&Some(false));
            let is_ours = match directive(line)[..] {
                [test @ ("ifdef" | "ifndef"), name, ..] if OURS.contains(&name) => {
                    let is_defined = self
                        .options
                        .iter()
                        .any(|option| option.split('=').next() == Some(&format!("-D{name}")));
                    self.branches.push(Some(is_defined == (test == "ifdef")));
                    true
                }
                ["if" | "ifdef" | "ifndef", ..] => {
                    self.branches.push(None);
                    false
                }
                ["else", ..] => {
                    self.branches.last_mut().and_then(Option::as_mut).map(|taken| *taken ^= true).is_some()
                }
                ["endif", ..] => self.branches.pop().flatten().is_some(),
                ["pragma", "once"] => true,
                _ => marker(line).is_some(),
            };
            let included = includes.iter().find(|(at, _)| *at == number);
            match included.and_then(|(_, name)| source.files().find(|other| other.name == *name)) {
                _ if is_ours || !is_taken => {}
                Some(header) => self.add(header)?,
                None => self.text.extend([line, "\n"]),
            }
        }
        Ok(())
    }
}

/// The declarations that `roots` need, each with its comments.
pub fn needed<'a>(text: &'a str, roots: impl IntoIterator<Item = &'a str>) -> String {
    let (all, mut kept, mut done) = (items::items(text), String::new(), 0);
    for (item, is_needed) in all.iter().zip(items::needed(&all, roots)) {
        let end = item.range().end;
        let rest = text[end..].lines().next().unwrap_or_default();
        let end = if rest.trim().starts_with("//") && item.kind != Kind::Directive {
            end + rest.len()
        } else {
            end
        };
        if is_needed {
            kept += &text[done..end];
        }
        done = end;
    }
    while kept.contains("\n\n\n") {
        kept = kept.replace("\n\n\n", "\n\n");
    }
    kept.trim().to_string() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lesson::files::harness;

    fn code(main: &str) -> String {
        let header = |name: &str| {
            Ok(match name {
                "once" => "#pragma once\n#include \"once\"\n// [a]\nint a;\n// [/a]".into(),
                _ => "x++;".into(),
            })
        };
        let source = Source::gather(File { name: "k.cu".into(), text: main.into() }, &header).unwrap();
        flatten(&Unit { source: source.into(), ..harness() }).unwrap().trim().replace('\n', " ")
    }

    #[test]
    fn only_pragma_once_stops_a_second_copy() {
        let main = "// About.\n#include \"once\"\n#include \"x\"\n#include \"once\"\n#include \"x\"\nend";
        assert_eq!(code(main), "int a; x++; x++; end");
    }

    #[test]
    fn a_copy_inside_an_if_does_not_stand_for_later_ones() {
        let copy = "#ifndef INLINED_FILE_1 #define INLINED_FILE_1 int a; #endif";
        let main = "#if 0\n#include \"once\"\n#endif\n#include \"once\"\n#include \"once\"";
        assert_eq!(code(main), format!("#if 0 {copy} #endif {copy}"));
    }

    #[test]
    fn our_own_macros_are_settled() {
        let main = "#ifdef OP_SUM\nELEMENT a;\n#if X\n#else\n#endif\n#else\n#if Y\nb\n#endif\n#endif";
        assert_eq!(code(main), "float a; #if X #else #endif");
    }
}
