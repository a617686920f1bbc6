//! Puts calls to the functions of `timeline.cu` or `watch.cu` into a kernel's PTX.
//!
//! Every kernel gains a last parameter, the number of its launch. A kernel that launches another
//! stores that number in the child's parameters, so each grid knows which it is.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};

use super::log::{Access, Action, GRID_BARRIER, MOST_VARIABLES, Site, Strength};
use super::ptx::{self, Declaration, Instruction, Kind, Statement};
use super::sites;

/// The rewriting itself, so that cached copies go when it changes.
pub const TEXT: [&str; 3] = [include_str!("rewrite.rs"), include_str!("sites.rs"), include_str!("log.rs")];
/// Spare bytes after each shared variable, so that overrunning one does not land in the next.
const PADDING: u64 = 128;
const REGISTERS: &str =
    ".reg .b64 %probe_a, %probe_b, %probe_e; .reg .b32 %probe_c, %probe_d; .reg .pred %probe_p;";
const TAKE_BUFFER: &str = "GetParameterBufferV2";
const NVRTC_HEADER: &str = "__nv_nvrtc_builtin_header.h";
const LAUNCH: &str = "LaunchDeviceV2";

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// When each block starts and ends.
    Blocks,
    /// All that each thread does to memory.
    Threads,
}

struct Variable<'a> {
    declared: Declaration<'a>,
    space: &'static str,
}

/// What is known of the function being rewritten.
#[derive(Default)]
struct Function<'a> {
    is_kernel: bool,
    has_begun: bool,
    /// The names that it uses.
    words: BTreeSet<&'a str>,
    /// The bytes of the registers that start with each name.
    registers: HashMap<&'a str, u64>,
    /// The kernel that each register holds the address of.
    kernels: HashMap<&'a str, &'a str>,
    /// The kernel that each register points to the parameters of.
    parameter_buffers: HashMap<&'a str, &'a str>,
    /// The kernel whose parameter buffer has just been asked for.
    asked_for: Option<&'a str>,
    /// Where in the output the present call's braces open, and its arguments so far.
    call_start: usize,
    arguments: Vec<&'a str>,
}

struct Rewriter<'a> {
    depth: Depth,
    out: String,
    sites: Vec<Site>,
    files: HashMap<&'a str, &'a str>,
    /// The frames of each place that a `.loc` has named, and the present ones.
    places: HashMap<Vec<&'a str>, Vec<(String, u32)>>,
    frames: Vec<(String, u32)>,
    variables: Vec<Variable<'a>>,
    /// Where each kernel's last parameter lies.
    offsets: HashMap<&'a str, u64>,
    external: BTreeSet<&'a str>,
    /// The names used by functions other than kernels, any of which a kernel might call.
    callable: BTreeSet<&'a str>,
    function: Function<'a>,
}

fn name_of(header: &str) -> &str {
    // What a function returns comes in brackets before its name.
    let words = ptx::words(header).filter(|word| !word.starts_with('.') && word.parse::<u64>().is_err());
    words.into_iter().find(|word| !word.starts_with("func_retval")).unwrap_or_default()
}

fn is_debugging(directive: &str) -> bool {
    matches!(directive.split_whitespace().next(), Some(".loc" | ".file" | ".section"))
}

fn is_kernel(header: &str) -> bool {
    ptx::words(header).any(|word| word == ".entry")
}

/// The statements of the body that follows the header at `at`.
fn body<'s, 'a>(all: &'s [Statement<'a>], at: usize) -> &'s [Statement<'a>] {
    let length = all[at + 1..].iter().position(|statement| statement.kind == Kind::Header);
    &all[at + 1..length.map_or(all.len(), |length| at + 1 + length)]
}

fn used_words<'a>(body: &[Statement<'a>]) -> impl Iterator<Item = &'a str> {
    body.iter()
        .filter(|statement| statement.kind == Kind::Instruction)
        .flat_map(|statement| ptx::words(statement.text))
}

fn variable<'a>(statement: &Statement<'a>) -> Option<Variable<'a>> {
    let mut lead = statement.text.split_whitespace().take(2).filter(|_| statement.kind == Kind::Directive);
    let space = lead.find_map(|word| {
        ["shared", "global"].into_iter().find(|space| word.strip_prefix('.') == Some(space))
    })?;
    Some(Variable { declared: Declaration::of(statement.text)?, space })
}

/// The variable's name in C++: the last name in a mangled one.
fn plain_name(symbol: &str) -> String {
    let Some(mut rest) = symbol.strip_prefix("_Z") else { return symbol.into() };
    let mut name = symbol;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (digits, after) = rest[start..]
            .split_at(rest[start..].find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len() - start));
        let whole = digits
            .parse()
            .ok()
            .and_then(|length| after.get(..length))
            .filter(|_| !rest[..start].ends_with("Li") && !rest[..start].ends_with("Lj"));
        name = whole.filter(|whole| !whole.is_empty()).unwrap_or(name);
        rest = &after[whole.map_or(0, str::len)..];
    }
    name.into()
}

/// `probes` is the PTX of the functions to call. Returns the new PTX, and what each call stands for.
pub fn rewrite(kernel: &str, probes: &str, depth: Depth) -> Result<(String, Vec<Site>)> {
    let all = ptx::statements(kernel);
    let mut rewriter = Rewriter {
        depth,
        out: String::new(),
        sites: vec![Site { action: Action::Begin, frames: Vec::new() }],
        files: HashMap::new(),
        places: HashMap::new(),
        frames: Vec::new(),
        variables: all.iter().filter_map(variable).collect(),
        offsets: HashMap::new(),
        external: BTreeSet::new(),
        callable: BTreeSet::new(),
        function: Function::default(),
    };
    rewriter.survey(&all)?;
    for (at, statement) in all.iter().enumerate() {
        match statement.kind {
            Kind::Header => rewriter.header(statement.text, body(&all, at)),
            Kind::Directive => rewriter.directive(statement, probes),
            Kind::Open if all[at - 1].kind == Kind::Header => rewriter.line("{"),
            Kind::Open | Kind::Label | Kind::Close | Kind::Instruction => {
                rewriter.begin()?;
                match statement.kind {
                    Kind::Instruction => {
                        rewriter.instruction(&Instruction::of(statement.text), statement.text)?
                    }
                    Kind::Open => rewriter.open(),
                    _ => rewriter.line(statement.text),
                }
            }
        }
    }
    Ok((rewriter.out, rewriter.sites))
}

impl<'a> Rewriter<'a> {
    fn survey(&mut self, all: &[Statement<'a>]) -> Result<()> {
        for (at, &Statement { kind, text }) in all.iter().enumerate() {
            if let Some(file) = text.strip_prefix(".file") {
                self.files.extend(ptx::words(file).next().zip(file.split('"').nth(1)));
            } else if kind == Kind::Header && is_kernel(text) {
                let list = text.split(['(', ')']).nth(1).unwrap_or_default();
                let mut end = 0u64;
                for parameter in ptx::operands(list) {
                    let declared = Declaration::of(parameter).context("a parameter has an unknown type")?;
                    end = end.next_multiple_of(declared.alignment) + declared.bytes.unwrap_or(0);
                }
                self.offsets.insert(name_of(text), end.next_multiple_of(4));
            } else if kind == Kind::Header {
                self.external.extend(text.starts_with(".extern").then(|| name_of(text)));
                self.callable.extend(used_words(body(all, at)));
            }
        }
        ensure!(
            self.depth == Depth::Blocks || !self.external.contains("malloc"),
            "it allocates memory of its own"
        );
        Ok(())
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.out.extend([text.as_ref(), "\n"]);
    }

    fn site(&mut self, action: Action) -> usize {
        self.sites.push(Site { action, frames: self.frames.clone() });
        self.sites.len() - 1
    }

    fn header(&mut self, text: &'a str, body: &[Statement<'a>]) {
        self.function =
            Function { is_kernel: is_kernel(text), words: used_words(body).collect(), ..Function::default() };
        self.frames.clear();
        match text.split_once(')').filter(|_| self.function.is_kernel) {
            Some((list, rest)) => {
                let comma = if list.trim_end().ends_with('(') { "" } else { "," };
                self.line(format!("{list}{comma} .param .u32 probe_number){rest}"));
            }
            None => self.line(text),
        }
    }

    fn directive(&mut self, statement: &Statement<'a>, probes: &str) {
        let (text, words) = (statement.text, Vec::from_iter(ptx::words(statement.text)));
        let is_hoisted = |variable: &Variable| {
            self.depth == Depth::Threads && variable.space == "shared" && variable.declared.bytes.is_some()
        };
        match words[..] {
            [".loc", file, line, column, ..] => {
                let outer = words
                    .iter()
                    .position(|word| *word == "inlined_at")
                    .and_then(|at| self.places.get(words.get(at + 1..at + 4)?));
                let own = (self.files.get(file).unwrap_or(&"").to_string(), line.parse().unwrap_or(0));
                let frames: Vec<_> = [own].into_iter().chain(outer.cloned().unwrap_or_default()).collect();
                // Line 0 is code that the compiler merged from several.
                if line != "0" {
                    self.frames.clone_from(&frames);
                }
                self.places.insert(vec![file, line, column], frames);
                return;
            }
            _ if is_debugging(text) => return,
            [".reg", kind, ref names @ ..] => self
                .function
                .registers
                .extend(names.iter().map(|name| (*name, ptx::type_bytes(kind).unwrap_or(0)))),
            _ if variable(statement).as_ref().is_some_and(is_hoisted) => return,
            _ => {}
        }
        // Shared variables move to the top, where every kernel can make them known.
        let hoisted = self
            .variables
            .iter()
            .filter(|variable| words.first() == Some(&".address_size") && is_hoisted(variable));
        let hoisted = hoisted.map(|Variable { declared: Declaration { name, alignment, bytes }, .. }| {
            format!(".shared .align {alignment} .b8 {name}[{}];\n", bytes.unwrap_or(0) + PADDING)
        });
        let hoisted: String = hoisted.collect();
        self.line(text);
        if words.first() == Some(&".address_size") {
            let functions = probes.split_once(text).map_or("", |(_, functions)| functions);
            self.line(hoisted);
            // Constants from a header that both include would be defined twice.
            let is_spare = |statement: &Statement| {
                is_debugging(statement.text) || variable(statement).is_some_and(|it| it.space == "global")
            };
            let code = ptx::statements(functions).into_iter().filter(|statement| !is_spare(statement));
            code.for_each(|statement| self.line(statement.text.replace(".visible .func", ".func")));
        }
    }

    /// What a kernel does before anything else.
    fn begin(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.function.has_begun, true) {
            return Ok(());
        }
        self.line(REGISTERS);
        if !self.function.is_kernel {
            return Ok(());
        }
        self.line("ld.param.u32 %probe_c, [probe_number];");
        if self.depth == Depth::Blocks {
            if self.external.iter().any(|name| name.ends_with(LAUNCH)) {
                self.line("call probe_remember, (%probe_c);");
            }
            self.line(".reg .b64 %probe_bar; call (%probe_bar), probe_begin, ();");
            return Ok(());
        }
        self.line("call probe_enter, (%probe_c);");
        let is_used = |name: &str| self.function.words.contains(name) || self.callable.contains(name);
        // The compiler's own start with `$`: they are the formats of `printf`.
        let used = self
            .variables
            .iter()
            .filter(|variable| is_used(variable.declared.name) && !variable.declared.name.starts_with('$'));
        let extents = used.map(|&Variable { declared: Declaration { name, bytes, .. }, space }| {
            let size = bytes.map_or(
                "mov.u32 %probe_c, %dynamic_smem_size; cvt.u64.u32 %probe_b, %probe_c;".into(),
                |bytes| format!("mov.u64 %probe_b, {bytes};"),
            );
            (
                plain_name(name),
                format!("mov.u64 %probe_a, {name}; cvta.{space}.u64 %probe_a, %probe_a; {size}"),
            )
        });
        // The driver gives a cooperative grid two words to count its arrivals in.
        let workspace = "mov.u32 %probe_c, %envreg2; mov.u32 %probe_d, %envreg1; mov.b64 %probe_a, {%probe_c, %probe_d}; mov.u64 %probe_b, 8;";
        let extents: Vec<_> =
            extents.chain(is_used("%envreg1").then(|| (GRID_BARRIER.into(), workspace.into()))).collect();
        ensure!(extents.len() <= MOST_VARIABLES, "it has over {MOST_VARIABLES} shared and global variables");
        for (name, code) in extents {
            let site = self.site(Action::Variable(name));
            self.line(format!("{code} call probe_variable, ({site}, %probe_a, %probe_b);"));
        }
        self.line("bar.sync 0;");
        Ok(())
    }

    fn open(&mut self) {
        (self.function.call_start, self.function.arguments) = (self.out.len(), Vec::new());
        self.line("{");
    }

    /// Nothing may come between a call and the storing of its arguments.
    fn before_call(&mut self, code: &str) {
        self.out.insert_str(self.function.call_start, &format!("{code}\n"));
    }

    /// Notes which registers lead to a child grid, and returns whether that is all this instruction does.
    fn follow_launches(&mut self, instruction: &Instruction<'a>) -> Result<bool> {
        let function = &mut self.function;
        let (operands, callee) = (&instruction.operands[..], instruction.callee().unwrap_or_default());
        let buffer_of = |register: &str| function.parameter_buffers.get(register).copied();
        match (instruction.opcode[0], operands) {
            ("st", [_, value]) if instruction.has("param") => function.arguments.push(value),
            ("st", _) => return Ok(instruction.address().is_some_and(|(base, _)| buffer_of(base).is_some())),
            ("ld", [to, _]) if instruction.has("param") => {
                function.parameter_buffers.extend(function.asked_for.take().map(|kernel| (*to, kernel)))
            }
            ("mov" | "add" | "cvta", [to, from, ..]) => {
                let kernel = self
                    .offsets
                    .get_key_value(from)
                    .map(|(name, _)| *name)
                    .or(function.kernels.get(from).copied());
                function.parameter_buffers.extend(buffer_of(from).map(|kernel| (*to, kernel)));
                function.kernels.extend(kernel.map(|kernel| (*to, kernel)));
            }
            ("call", _) if callee.ends_with(TAKE_BUFFER) => {
                let kernel = function.arguments.first().and_then(|register| function.kernels.get(register));
                function.asked_for = Some(kernel.context("it launches a kernel through a pointer")?);
                self.before_call("call (%probe_c), probe_may_launch, (); setp.eq.u32 %probe_p, %probe_c, 0; @%probe_p exit;");
                return Ok(true);
            }
            ("call", _) if callee.ends_with(LAUNCH) => {
                let [buffer, stream] = function.arguments[..] else {
                    anyhow::bail!("it launches a kernel in an unknown way")
                };
                let offset =
                    self.offsets[buffer_of(buffer).context("it launches a kernel in an unknown way")?];
                // A timeline has no sites, and knows a launch by its line, outside NVIDIA's own wrapper.
                let own = self.frames.iter().find(|(file, _)| !file.ends_with(NVRTC_HEADER));
                let line = own.map_or(0, |(_, line)| *line as usize);
                let site = if self.depth == Depth::Blocks { line } else { self.site(Action::Launch) };
                self.before_call(&format!("mov.b64 %probe_a, {stream}; call (%probe_c), probe_child, ({site}, %probe_a); st.u32 [{buffer}+{offset}], %probe_c;"));
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }

    fn instruction(&mut self, instruction: &Instruction<'a>, text: &str) -> Result<()> {
        let (bare, operands) = (instruction.bare, &instruction.operands);
        // The host repeats a watched call's rounds, so there is no WHILE node to tell.
        if self.depth == Depth::Threads && instruction.callee() == Some("cudaGraphSetConditional") {
            return Ok(());
        }
        let is_dealt_with = self.follow_launches(instruction)?;
        let action = (self.depth == Depth::Threads && !is_dealt_with)
            .then(|| sites::action(instruction, |name| self.external.contains(name)));
        let ends_block = self.depth == Depth::Blocks
            && self.function.is_kernel
            && matches!(instruction.opcode[0], "ret" | "exit");
        let code = match action.flatten() {
            None if ends_block => format!(
                "ld.param.u32 %probe_c, [probe_number]; call probe_end, (%probe_c, %probe_bar); {bare}"
            ),
            None => {
                self.line(text);
                return Ok(());
            }
            Some(Action::Access(access)) => self.access(instruction, access)?,
            Some(action) => {
                let values = match action {
                    Action::WarpBarrier => self.widened("%probe_a", operands[0]),
                    Action::Shuffle(_) => format!(
                        "{} {} mov.b32 %probe_c, {}; mov.b32 %probe_d, {}; mov.b64 %probe_b, {{%probe_c, %probe_d}};",
                        self.widened("%probe_e", operands[1]),
                        self.widened("%probe_a", operands[4]),
                        operands[2],
                        operands[3]
                    ),
                    _ => String::new(),
                };
                let (is_wait, stop) =
                    (action == Action::GridWait, if action == Action::Trap { "exit;" } else { "" });
                let mark = format!(
                    "mov.b64 %probe_a, 0; mov.b64 %probe_b, 0; mov.b64 %probe_e, 0; {values} call probe_mark, ({}, %probe_a, %probe_b, %probe_e); {stop}",
                    self.site(action)
                );
                match instruction.callee() {
                    Some(_) => {
                        self.before_call(&mark);
                        bare.into()
                    }
                    None if is_wait => format!("{bare} {mark}"),
                    None => format!("{mark} {bare}"),
                }
            }
        };
        let Some(guard) = instruction.guard else {
            self.line(code);
            return Ok(());
        };
        let (label, unless) = (
            format!("$probe_skip_{}", self.out.len()),
            guard.strip_prefix('!').map_or(format!("!{guard}"), String::from),
        );
        self.line(format!("@{unless} bra {label}; {code}\n{label}:"));
        Ok(())
    }

    /// The size of a register, by its own name or that of its numbered family.
    fn register_bytes(&self, operand: &str) -> Option<u64> {
        let registers = &self.function.registers;
        registers
            .get(operand)
            .or(registers.get(operand.trim_end_matches(|c: char| c.is_ascii_digit())))
            .copied()
            .filter(|_| !operand.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// Code that puts the bits of a register or constant in the 64-bit register `to`.
    fn widened(&self, to: &str, operand: &str) -> String {
        match self.register_bytes(operand) {
            Some(8) => format!("mov.b64 {to}, {operand};"),
            Some(4) => format!("mov.b32 %probe_c, {operand}; cvt.u64.u32 {to}, %probe_c;"),
            Some(_) => format!("cvt.u64.u16 {to}, {operand};"),
            None => format!("mov.b64 {to}, {};", operand.replace("0f", "0x").replace("0d", "0x")),
        }
    }

    fn access(&mut self, instruction: &Instruction<'a>, access: Access) -> Result<String> {
        let (base, offset) = instruction.address().context("it has an access with no address")?;
        let named = self
            .variables
            .iter()
            .find(|variable| variable.declared.name == base)
            .map(|variable| variable.space);
        let space =
            ["shared", "shared::cta", "global"].into_iter().find(|space| instruction.has(space)).or(named);
        let address = match self.register_bytes(base) {
            Some(4) => format!("add.s32 %probe_c, {base}, {offset}; cvt.u64.u32 %probe_a, %probe_c;"),
            _ => format!("mov.u64 %probe_a, {base}; add.s64 %probe_a, %probe_a, {offset};"),
        };
        let generic = space.map_or(String::new(), |space| {
            format!("cvta.{}.u64 %probe_a, %probe_a;", &space[.."shared".len()])
        });
        // Of a vector, only the first element is kept.
        let first =
            |operand: &'a str| operand.trim_start_matches('{').split([',', '}']).next().unwrap_or("0").trim();
        let is_narrow = |operand: &&str| *operand != "_" && access.element_bytes <= 8;
        let mut after_address =
            instruction.operands.iter().skip_while(|operand| !operand.starts_with('[')).skip(1);
        let given = after_address.nth(instruction.has("cas").into()).filter(|_| access.writes);
        let value = self.widened("%probe_b", given.map(|it| first(it)).filter(is_narrow).unwrap_or("0"));
        let result = Some(first(instruction.operands[0])).filter(|it| !it.starts_with('[')).filter(is_narrow);
        let keep = result
            .map(|it| format!("{} @%probe_p st.u64 [%probe_e], %probe_b;", self.widened("%probe_b", it)));
        let site = self.site(Action::Access(access));
        let observes = access.reads && access.strength != Strength::Plain;
        let after =
            observes.then(|| format!("call probe_after, ({}, %probe_a);", self.site(Action::Observed)));
        Ok(format!(
            "{address} {generic} {value} call (%probe_e), probe_access, ({site}, %probe_a, {}, %probe_b);\n\
             setp.ne.u64 %probe_p, %probe_e, 0; @%probe_p {} {} {}",
            access.bytes,
            instruction.bare,
            keep.unwrap_or_default(),
            after.unwrap_or_default()
        ))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn variables_get_their_names_back() {
        for (symbol, name) in [
            ("partial", "partial"),
            ("_ZZ11grid_stridePKfmPfE7of_warp", "of_warp"),
            ("_ZZ3sumIfLj256EEvPT_E2s1_0", "s1"),
            ("_ZN2ns4dataE", "data"),
        ] {
            assert_eq!(super::plain_name(symbol), name);
        }
    }
}
