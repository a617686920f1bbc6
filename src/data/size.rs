//! Sizes as small formulas, which the host evaluates and people read as C++.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::code::items::is_name;
use crate::code::lexer;
use crate::knob::Knob;
use crate::knob::params::Params;

const LONGEST: usize = 200;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["<", ">"], &["+", "-"], &["*", "/", "%"]];
const FUNCTIONS: [(&str, usize); 5] = [("min", 2), ("max", 2), ("clamp", 3), ("bit_ceil", 1), ("sizeof", 1)];

/// Whole-number arithmetic on named values, such as `(n + threads - 1) / threads`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size {
    text: String,
    tree: Node,
}

#[derive(Clone, Debug, PartialEq)]
enum Node {
    Number(u64),
    Name(String),
    /// An operator or a function.
    Apply(&'static str, Vec<Node>),
}

/// A formula of our own.
pub fn size(text: impl AsRef<str>) -> Size {
    text.as_ref().parse().expect("our own formulas are well formed")
}

struct Parser<'a>(std::iter::Peekable<std::vec::IntoIter<(usize, &'a str)>>);

impl Parser<'_> {
    fn take(&mut self, wanted: &str) -> bool {
        self.0.next_if(|(_, word)| *word == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        ensure!(self.take(wanted), "a `{wanted}` is missing");
        Ok(())
    }

    fn choice(&mut self) -> Result<Node> {
        let condition = self.chain(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let if_so = self.choice()?;
        self.expect(":")?;
        Ok(Node::Apply("?", vec![condition, if_so, self.choice()?]))
    }

    fn chain(&mut self, level: usize) -> Result<Node> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.chain(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            left = Node::Apply(operator, vec![left, self.chain(level + 1)?]);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node> {
        let (_, word) = self.0.next().context("it ends too soon")?;
        if word == "(" {
            let inner = self.choice()?;
            return self.expect(")").map(|()| inner);
        }
        let Some(&(function, count)) = FUNCTIONS.iter().find(|(name, _)| *name == word) else {
            return match word.parse() {
                // C++ would read a leading 0 as octal.
                Ok(number) if word == "0" || !word.starts_with('0') => Ok(Node::Number(number)),
                _ if is_name(word) => Ok(Node::Name(word.into())),
                _ => bail!("`{word}` is not a name or a whole number"),
            };
        };
        let arguments =
            (0..count).map(|at| self.expect(if at == 0 { "(" } else { "," }).and_then(|()| self.choice()));
        let call = Node::Apply(function, arguments.collect::<Result<_>>()?);
        self.expect(")").map(|()| call)
    }
}

impl Node {
    fn value(&self, named: &dyn Fn(&str) -> Option<u64>) -> Option<u64> {
        let (operator, operands) = match self {
            Self::Number(number) => return Some(*number),
            Self::Name(name) => return named(name),
            Self::Apply(operator, operands) => (*operator, operands),
        };
        let operand = |at: usize| operands[at].value(named);
        let first = operand(0)?;
        match operator {
            "+" => first.checked_add(operand(1)?),
            "-" => first.checked_sub(operand(1)?),
            "*" => first.checked_mul(operand(1)?),
            "/" => first.checked_div(operand(1)?),
            "%" => first.checked_rem(operand(1)?),
            "<" => Some((first < operand(1)?).into()),
            ">" => Some((first > operand(1)?).into()),
            "?" => operand(if first != 0 { 1 } else { 2 }),
            "min" => Some(first.min(operand(1)?)),
            "max" => Some(first.max(operand(1)?)),
            "clamp" => Some(first.max(operand(1)?).min(operand(2)?)),
            "bit_ceil" => first.checked_next_power_of_two(),
            _ => Some(first),
        }
    }
}

/// The value of a knob by its name, or the size of `T`.
pub fn knob_value(params: &Params, name: &str) -> Option<u64> {
    if name == "T" { Some(params.dtype().bytes()) } else { params.resolved(name.parse::<Knob>().ok()?) }
}

impl Size {
    /// None if a name is unknown, or the arithmetic leaves the whole numbers.
    pub fn value(&self, named: &dyn Fn(&str) -> Option<u64>) -> Option<u64> {
        self.tree.value(named)
    }

    /// For a formula of knobs alone.
    pub fn at(&self, params: &Params) -> Option<u64> {
        self.value(&|name| knob_value(params, name))
    }

    pub fn constant(&self) -> Option<u64> {
        self.value(&|_| None)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let words = lexer::code(&self.text).into_iter().map(|(_, word)| word);
        words.filter(|word| is_name(word) && FUNCTIONS.iter().all(|(function, _)| function != word))
    }

    /// The two names of a formula that only multiplies them.
    pub fn factors(&self) -> Option<[&str; 2]> {
        let Node::Apply("*", operands) = &self.tree else { return None };
        let [Node::Name(left), Node::Name(right)] = &operands[..] else { return None };
        Some([left, right])
    }

    /// In brackets, if a larger formula could otherwise split it.
    pub fn operand(&self) -> String {
        match self.tree {
            Node::Apply("+" | "-" | "<" | ">" | "?" | "/" | "%", _) => format!("({self})"),
            _ => self.text.clone(),
        }
    }

    #[must_use]
    pub fn with(&self, name: &str, other: &Self) -> Self {
        size(lexer::replace_words(&self.text, |word| (word == name).then(|| other.operand())))
    }

    pub fn cpp(&self) -> String {
        lexer::replace_words(&self.text, |word| {
            matches!(word, "min" | "max" | "clamp").then(|| format!("std::{word}<size_t>"))
        })
    }
}

impl FromStr for Size {
    type Err = anyhow::Error;
    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser(lexer::code(text).into_iter().peekable());
        let tree = parser.choice().and_then(|tree| match parser.0.next() {
            Some((_, extra)) => bail!("`{extra}` is not one of + - * / %"),
            None => Ok(tree),
        });
        Ok(Self { text: text.trim().into(), tree: tree.with_context(|| format!("in the formula `{text}`"))? })
    }
}

impl TryFrom<String> for Size {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > LONGEST || text.contains(['\n', '\\']) || text.contains("//") || text.contains("/*") {
            return Err(format!("a formula is one line of at most {LONGEST} characters, with no comment"));
        }
        text.parse().map_err(|error| format!("{error:#}"))
    }
}

impl From<Size> for String {
    fn from(size: Size) -> Self {
        size.text
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_mean_what_they_do_in_cpp() {
        let params = "n=1000 threads=96 dtype=f64".parse().unwrap();
        for (formula, value) in [
            ("(n + threads - 1) / threads", Some(11)),
            ("n - 100 - 2 * 3 % 4", Some(898)),
            ("n > 4 ? clamp(bit_ceil(n * sizeof(T)), 1, 9000) : 0", Some(8192)),
            ("threads - n", None),
            ("n / 0", None),
            ("rows", None),
        ] {
            assert_eq!(size(formula).at(&params), value, "{formula}");
        }
        assert_eq!(size("2 * max(a, 1)").with("a", &size("b + 1")).cpp(), "2 * std::max<size_t>((b + 1), 1)");
    }

    #[test]
    fn mistakes_are_named() {
        for (formula, hint) in
            [("n^2", "`^`"), ("min(n)", "`,`"), ("n *", "too soon"), ("1.5", "whole number")]
        {
            assert!(Size::try_from(formula.to_string()).unwrap_err().contains(hint), "{formula}");
        }
    }
}
