//! Just enough of PTX to find its instructions and put others between them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The name and parameters of a kernel or function, without the `{` or `;` that follows.
    Header,
    Open,
    Close,
    Directive,
    Label,
    Instruction,
}

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

pub struct Instruction<'a> {
    /// The predicate that it runs under, with any `!`.
    pub guard: Option<&'a str>,
    /// The whole of it but the guard.
    pub bare: &'a str,
    /// The opcode, split at its dots.
    pub opcode: Vec<&'a str>,
    pub operands: Vec<&'a str>,
}

/// These end with their line.
const LINE_DIRECTIVES: [&str; 5] = [".loc", ".file", ".version", ".target", ".address_size"];

pub fn statements(mut rest: &str) -> Vec<Statement<'_>> {
    let mut all = Vec::new();
    loop {
        rest = rest.trim_start();
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let first = rest.split(|c: char| c.is_whitespace() || c == ';').next().unwrap_or_default();
        let lead = &rest[..rest.find([';', '{', '(', '\n']).unwrap_or(rest.len())];
        let (kind, length) = match rest.chars().next() {
            None => return all,
            _ if rest.starts_with("//") || rest.starts_with("/*") => {
                rest = &rest[through(if rest.starts_with("//") { "\n" } else { "*/" })..];
                continue;
            }
            Some('{') => (Kind::Open, 1),
            Some('}') => (Kind::Close, 1),
            Some('.') if LINE_DIRECTIVES.contains(&first) => (Kind::Directive, through("\n")),
            Some('.') if first == ".section" => (Kind::Directive, through("}")),
            Some('.') if lead.split_whitespace().any(|word| word == ".entry" || word == ".func") => {
                (Kind::Header, rest.find(['{', ';']).unwrap_or(rest.len()))
            }
            Some('.' | ';') => (Kind::Directive, through(";")),
            _ => match first.split_once(':').filter(|(_, after)| !after.starts_with(':')) {
                Some((label, _)) => (Kind::Label, label.len() + 1),
                None => (Kind::Instruction, through(";")),
            },
        };
        all.push(Statement { kind, text: rest[..length].trim_end() });
        rest = &rest[length..];
    }
}

/// Splits at the commas outside any brackets.
pub fn operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        c == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|operand| !operand.is_empty()).collect()
}

/// The names and numbers in a piece of PTX.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"_$%.".contains(c)).filter(|word| !word.is_empty())
}

/// The size of a type such as `u32`, `.f64` or `f16x2`.
pub fn type_bytes(word: &str) -> Option<u64> {
    let word = word.trim_start_matches('.');
    let (word, lanes) = word.strip_suffix("x2").map_or((word, 1), |single| (single, 2));
    let bits = word.strip_prefix("bf").or(word.strip_prefix(['b', 'u', 's', 'f']))?;
    bits.parse::<u64>()
        .ok()
        .filter(|bits| matches!(bits, 8 | 16 | 32 | 64 | 128))
        .map(|bits| lanes * bits / 8)
}

/// A variable or parameter, from its declaration.
pub struct Declaration<'a> {
    pub name: &'a str,
    pub alignment: u64,
    /// None for an array with no length.
    pub bytes: Option<u64>,
}

impl<'a> Declaration<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let text = text.split('=').next()?;
        let all: Vec<&str> = words(text).collect();
        let element = all.iter().filter(|word| word.starts_with('.')).find_map(|word| type_bytes(word))?;
        let name = all.iter().position(|word| !word.starts_with('.') && word.parse::<u64>().is_err())?;
        // After `.ptr`, an alignment is that of what it points to.
        let own = all.split(|word| *word == ".ptr").next()?;
        let alignment = own.windows(2).find(|pair| pair[0] == ".align").and_then(|pair| pair[1].parse().ok());
        let length: Option<u64> = all[name + 1..].iter().map(|count| count.parse::<u64>().ok()).product();
        let bytes = length.filter(|_| !text.contains("[]")).map(|length| length * element);
        Some(Self { name: all[name], alignment: alignment.unwrap_or(element), bytes })
    }
}

impl<'a> Instruction<'a> {
    pub fn of(text: &'a str) -> Self {
        let split = |text: &'a str| {
            text.split_once(char::is_whitespace)
                .map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
        };
        let (guard, bare) =
            text.strip_prefix('@').map(split).map_or((None, text), |(guard, bare)| (Some(guard), bare));
        let (opcode, rest) = split(bare.trim_end_matches(';').trim_end());
        Self { guard, bare, opcode: opcode.split('.').collect(), operands: operands(rest) }
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.opcode[1..].contains(&modifier)
    }

    /// The function of a `call`.
    pub fn callee(&self) -> Option<&'a str> {
        self.operands
            .iter()
            .copied()
            .find(|operand| !operand.starts_with('('))
            .filter(|_| self.opcode[0] == "call")
    }

    /// The base and offset in its `[base+offset]`.
    pub fn address(&self) -> Option<(&'a str, &'a str)> {
        let inside = self.operands.iter().find_map(|operand| operand.strip_prefix('[')?.strip_suffix(']'))?;
        Some(
            inside
                .split_once('+')
                .map_or((inside.trim(), "0"), |(base, offset)| (base.trim(), offset.trim())),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_are_found_wherever_lines_break() {
        let ptx = ".file 1 \"a//b{.cu\"\n.entry k(\n.param .u64 p\n)\n.maxntid 32\n{ // c;\n$L: @!%p1 ld.shared::cta.v2.u32 {%r1,%r2}, [%r3+-4]; { bar.sync 0; }\ncall (r), \nf, (a,\nb);}";
        let all = statements(ptx);
        use Kind::*;
        let kinds =
            [Directive, Header, Open, Label, Instruction, Open, Instruction, Close, Instruction, Close];
        assert_eq!(all.iter().map(|statement| statement.kind).collect::<Vec<_>>(), kinds);
        let load = super::Instruction::of(all[4].text);
        assert_eq!(
            (load.guard, load.operands[0], load.address()),
            (Some("!%p1"), "{%r1,%r2}", Some(("%r3", "-4")))
        );
        assert_eq!(super::Instruction::of(all[8].text).callee(), Some("f"));
    }

    #[test]
    fn declarations_give_size_and_alignment() {
        for (text, alignment, bytes) in [
            (".param .u64 .ptr .align 1 x", 8, Some(8)),
            (".param .align 8 .b8 x[32]", 8, Some(32)),
            (".global .align 4 .u32 x = 7;", 4, Some(4)),
            (".extern .shared .align 16 .b8 x[];", 16, None),
        ] {
            let declared = Declaration::of(text).unwrap();
            assert_eq!(
                (declared.name, declared.alignment, declared.bytes),
                ("x", alignment, bytes),
                "{text}"
            );
        }
    }
}
