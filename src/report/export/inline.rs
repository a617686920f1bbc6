//! A source as one text, with each quoted `#include` replaced by its file.

use anyhow::{Result, ensure};

use crate::code::source::{File, Source, marker};

const LARGEST: usize = 16_000_000;

pub fn flatten(source: &Source) -> Result<String> {
    let mut flat = Flat { source, text: String::new(), open: Vec::new(), settled: Vec::new(), depth: 0 };
    flat.add(&source.main)?;
    Ok(flat.text.trim().to_string() + "\n")
}

struct Flat<'a> {
    source: &'a Source,
    text: String,
    /// The files being added now, outermost first.
    open: Vec<&'a str>,
    /// `#pragma once` files that the compiler is sure to have seen.
    settled: Vec<&'a str>,
    /// How many `#if`s are open.
    depth: usize,
}

/// What follows the `#` of a preprocessor line.
fn directive(line: &str) -> &str {
    line.trim().strip_prefix('#').map_or("", str::trim_start)
}

fn is_pragma_once(line: &str) -> bool {
    directive(line).split_whitespace().take(2).eq(["pragma", "once"])
}

impl<'a> Flat<'a> {
    fn line(&mut self, line: &str) {
        if !(line.is_empty() && self.text.ends_with("\n\n")) {
            self.text.extend([line, "\n"]);
        }
    }

    fn add(&mut self, file: &'a File) -> Result<()> {
        let name = file.name.as_str();
        if self.open.contains(&name) || self.settled.contains(&name) {
            return Ok(());
        }
        ensure!(self.text.len() < LARGEST, "{name} is included too many times to export");
        let once = file.text.lines().any(is_pragma_once);
        // Only the compiler knows whether a copy inside an `#if` counts, so such copies get a guard.
        let number = self.source.files().take_while(|other| other.name != name).count();
        let guard = format!("#ifndef INLINED_FILE_{number}\n#define INLINED_FILE_{number}");
        let guarded = once && (self.depth > 0 || self.text.contains(&format!("{guard}\n")));
        self.settled.extend((once && self.depth == 0).then_some(name));

        self.open.push(name);
        if guarded {
            self.line(&guard);
        }
        self.add_lines(file)?;
        if guarded {
            self.line("#endif");
        }
        self.open.pop();
        Ok(())
    }

    /// A file's opening comment is held back past its includes, to stay with the code that it is about.
    fn add_lines(&mut self, file: &'a File) -> Result<()> {
        let (includes, source) = (file.includes(), self.source);
        let opening = file.text.lines().take_while(|line| line.starts_with("//")).count();
        let mut heading = Some(file.text.lines().take(opening).filter(|line| marker(line).is_none()));
        for (number, line) in (1..).zip(file.text.lines()).skip(opening) {
            let included = includes.iter().find(|(at, _)| *at == number);
            if let Some(header) = included.and_then(|(_, name)| source.files().find(|f| f.name == *name)) {
                self.add(header)?;
            } else if !is_pragma_once(line) && marker(line).is_none() {
                let is_code = !line.is_empty() && !directive(line).starts_with("include");
                if let Some(comment) = heading.take_if(|_| is_code) {
                    self.line("");
                    self.line(&format!("{:-<1$}", format!("// ---- {} ", file.name), super::COLUMNS));
                    comment.for_each(|line| self.line(line));
                    self.line("");
                }
                self.depth += usize::from(directive(line).starts_with("if"));
                self.depth = self.depth.saturating_sub(directive(line).starts_with("endif").into());
                self.line(line);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(main: &str) -> String {
        let header = |name: &str| {
            Ok(match name {
                "once" => "#pragma once\n#include \"once\"\n// [a]\nint a;\n// [/a]".into(),
                _ => "x++;".into(),
            })
        };
        let source = Source::gather(File { name: "k.cu".into(), text: main.into() }, &header).unwrap();
        let flat = flatten(&source).unwrap();
        let lines = flat.lines().filter(|line| !line.is_empty() && !line.starts_with("// ----"));
        lines.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_pragma_once_stops_a_second_copy() {
        let main = "// About.\n#include \"once\"\n#include \"x\"\n#include \"once\"\n#include \"x\"\nend";
        assert_eq!(code(main), "int a; x++; x++; // About. end");
    }

    #[test]
    fn a_copy_inside_an_if_does_not_stand_for_later_ones() {
        let copy = "#ifndef INLINED_FILE_1 #define INLINED_FILE_1 int a; #endif";
        let main = "#if 0\n#include \"once\"\n#endif\n#include \"once\"\n#include \"once\"";
        assert_eq!(code(main), format!("#if 0 {copy} #endif {copy}"));
    }
}
