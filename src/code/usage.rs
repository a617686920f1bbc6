//! What a kernel's text shows about its parameters.

use super::items::{self, is_name};

/// What a kernel does through a pointer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Read,
    /// It writes the first element only.
    WritesFirst,
    WritesMany,
    /// It is handed on, or not used.
    Unknown,
}

pub fn of(pointer: &str, body: &[String]) -> Use {
    let word = |at: usize| body.get(at).map_or("", String::as_str);
    let assigns = |at: usize| {
        let at = at + usize::from(matches!(word(at), "+" | "-" | "*" | "|"));
        word(at) == "=" && word(at + 1) != "="
    };
    let uses = (2..body.len()).filter(|&at| word(at) == pointer && word(at - 1) != ".").map(|at| {
        let is_atomic = |open: usize| word(open) == "(" && open > 0 && word(open - 1).starts_with("atomic");
        let (mut end, mut depth) = (at + 1, 0);
        while end < body.len() && (depth > 0 || word(end) == "[") {
            depth += i32::from(word(end) == "[") - i32::from(word(end) == "]");
            end += 1;
        }
        let is_indexed = end > at + 1;
        let is_first = if is_indexed { end == at + 4 && word(at + 2) == "0" } else { word(at + 1) != "+" };
        let is_element = is_indexed || word(at - 1) == "*";
        let writes =
            is_atomic(at - 1) || (word(at - 1) == "&" && is_atomic(at - 2)) || (is_element && assigns(end));
        match (writes, is_first) {
            (true, true) => Use::WritesFirst,
            (true, false) => Use::WritesMany,
            (false, _) if is_element && word(at - 1) != "&" => Use::Read,
            (false, _) => Use::Unknown,
        }
    });
    let uses: Vec<Use> = uses.collect();
    [Use::WritesMany, Use::WritesFirst, Use::Unknown, Use::Read]
        .into_iter()
        .find(|kind| uses.contains(kind))
        .unwrap_or(Use::Unknown)
}

/// What a name stands for, through the file's `using`, `typedef`, `#define` and constants.
pub fn behind_aliases(name: &str, text: &str) -> String {
    let (items, mut name) = (items::items(text), name.to_string());
    // A bound on the steps, since aliases may go round in a circle.
    for _ in 0..4 {
        let meaning = items.iter().find_map(|item| {
            let tokens: Vec<&str> =
                item.tokens().filter(|token| !matches!(*token, "std" | ":" | "(" | ")")).collect();
            match &tokens[..] {
                ["typedef", meaning @ .., own, ";"] | ["#define", own, meaning @ ..] if *own == name => {
                    Some(meaning.join(" "))
                }
                _ => {
                    let at = tokens
                        .windows(2)
                        .position(|pair| pair == [&*name, "="])
                        .filter(|_| item.kind == items::Kind::Other)?;
                    Some(tokens[at + 2..tokens.len() - 1].join(" "))
                }
            }
        });
        match meaning.filter(|meaning| !meaning.is_empty() && is_name(&name)) {
            Some(meaning) => name = meaning,
            None => break,
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_are_told_from_reads() {
        for (code, used) in [
            ("x = p[a[i]] + 1; if (p[0] == x) {}", Use::Read),
            ("*p += x;", Use::WritesFirst),
            ("atomicAdd(&p[0], x);", Use::WritesFirst),
            ("atomicAdd(p, x); y = p[i];", Use::WritesFirst),
            ("p[blockIdx.x] = x;", Use::WritesMany),
            ("atomicAdd(p + b, x);", Use::WritesMany),
            ("helper(p); q.p = 1;", Use::Unknown),
        ] {
            let body: Vec<_> = crate::code::lexer::code(&format!("{{ ; {code} }}"))
                .iter()
                .map(|word| word.1.to_string())
                .collect();
            assert_eq!(of("p", &body), used, "{code}");
        }
    }

    #[test]
    fn aliases_are_followed() {
        let text = "typedef unsigned long long u64;\nusing index = u64;\n#define REAL float\nconst int B = (512);\n#define A A";
        assert_eq!(
            ["index", "REAL", "B", "A", "T"].map(|name| behind_aliases(name, text)),
            ["unsigned long long", "float", "512", "A", "T"]
        );
    }
}
