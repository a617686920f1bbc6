//! Working out a whole-number expression of C++, as far as its names are constants.

use std::cell::Cell;

use super::items::is_name;
use super::passage::Passage;

/// Definitions may go round in a circle, or double at every step.
const MOST_STEPS: u32 = 200;
const TYPE_WORDS: &str =
    "unsigned signed int long const size_t std : uint uint32_t uint64_t int32_t int64_t dim3";

type Operator = fn(i64, i64) -> Option<i64>;

struct Reader<'a> {
    code: &'a Passage<'a>,
    known: &'a dyn Fn(&str) -> Option<i64>,
    steps: Cell<u32>,
}

/// The value of the expression at `start`. `known` comes before any definition, and gives `blockDim.x` as
/// `blockDim`. Any `sizeof` counts as 1, so that a size comes out in elements.
pub fn value(code: &Passage, start: usize, known: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    Reader { code, known, steps: Cell::new(0) }.whole(start)
}

pub fn constant(code: &Passage, start: usize) -> Option<i64> {
    value(code, start, &|_| None)
}

fn literal(word: &str) -> Option<i64> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    digits.strip_prefix("0x").map_or(digits.parse().ok(), |hex| i64::from_str_radix(hex, 16).ok())
}

impl Reader<'_> {
    fn whole(&self, start: usize) -> Option<i64> {
        let (value, end) = self.binding(start, 0)?;
        (end == self.code.end_of(start) || self.code.word(end) == ">").then_some(value)
    }

    /// Reads on while operators bind at least this tightly. Returns the value, and where it ended.
    fn binding(&self, start: usize, least: u8) -> Option<(i64, usize)> {
        let (mut left, mut at) = self.operand(start)?;
        loop {
            let (tightness, length, apply): (u8, usize, Operator) =
                match [0, 1, 2].map(|ahead| self.code.word(at + ahead)) {
                    ["*", ..] => (3, 1, i64::checked_mul),
                    ["/", ..] => (3, 1, i64::checked_div),
                    ["%", ..] => (3, 1, i64::checked_rem),
                    ["+", ..] => (2, 1, i64::checked_add),
                    ["-", ..] => (2, 1, i64::checked_sub),
                    ["<", "<", next] if next != "<" => (1, 2, |a, b| a.checked_shl(b.try_into().ok()?)),
                    [">", ">", next] if next != ">" => (1, 2, |a, b| a.checked_shr(b.try_into().ok()?)),
                    _ => return Some((left, at)),
                };
            if tightness < least {
                return Some((left, at));
            }
            let (right, end) = self.binding(at + length, tightness + 1)?;
            (left, at) = (apply(left, right)?, end);
        }
    }

    fn operand(&self, at: usize) -> Option<(i64, usize)> {
        let code = self.code;
        if self.steps.replace(self.steps.get() + 1) > MOST_STEPS {
            return None;
        }
        let is_type = |at: usize| super::headers::is_among(code.word(at), TYPE_WORDS);
        let past_type = |start: usize| (start..).find(|&at| !is_type(at)).unwrap_or(start);
        let past_brackets = |open: usize| code.list_at(open + 1).pop().map(|last| code.end_of(last) + 1);
        match code.word(at) {
            "(" if is_type(at + 1) && code.word(past_type(at + 1)) == ")" => {
                self.operand(past_type(at + 1) + 1)
            }
            "(" => Some((self.whole(at + 1)?, past_brackets(at)?)),
            "static_cast" => self.operand(past_type(at + 2) + 1),
            "sizeof" => Some((1, past_brackets(at + 1)?)),
            _ if is_type(at) => self.operand(past_type(at)),
            name if is_name(name) => {
                let has_tail = code.has_at(at + 1, &[".", "x"]) || code.has_at(at + 1, &["(", ")"]);
                let value = (self.known)(name).or_else(|| self.whole(code.definition(at)?))?;
                Some((value, at + if has_tail { 3 } else { 1 }))
            }
            number => Some((literal(number)?, at + 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::source::{File, Source};

    #[test]
    fn constants_casts_and_circles() {
        for (text, expected) in [
            ("#define B (1 << 7)\nconst int x = 2 + (size_t)B * static_cast<int>(2u);", Some(258)),
            ("void f() { dim3 block(64, 1); int x = block.x * sizeof(float); }", Some(64)),
            ("const int a = x + x; const int x = a + a;", None),
            ("const int x = 1 ? 2 : 3;", None),
            ("const int x = 1 / 0;", None),
        ] {
            let source =
                Source { main: File { name: "k.cu".into(), text: text.into() }, headers: Vec::new() };
            let code = Passage::whole(&source);
            assert_eq!(constant(&code, code.find(&["x", "="])[0] + 2), expected, "{text}");
        }
    }
}
