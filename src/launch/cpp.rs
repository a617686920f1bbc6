//! A program as CUDA C++, for the Host view and for `export`.

use std::collections::BTreeSet;

use super::binding::Bound;
use super::device::Device;
use super::grid::{self, Grid};
use super::job::Job;
use super::plan::PlannedLaunch;
use super::program::{Derived, Kind, Operation, Program, Values};
use super::recipe::Way;
use super::variant::Threads;
use crate::code::layout::lay_out;
use crate::code::lexer::{mentions, replace_words};
use crate::data::argument::Argument;
use crate::data::buffer::{Buffer, CType, Role};
use crate::data::size::size;
use crate::knob::Knob;
use crate::outcome::failure::Outcome;
use crate::text::{list, quantity::commas};

/// Functions that are printed only if they are called.
const HELPERS: [(&str, &str); 2] = [
    (
        "bit_ceil",
        "size_t bit_ceil(size_t x) { // the next power of two\nreturn x > 1 ? 2 * bit_ceil((x + 1) / 2) : 1;\n}",
    ),
    (
        "set_all",
        "// cudaMemset repeats one byte, which cannot make this identity.
        __global__ void set_all(T* values, size_t count, T value) {
        for (size_t i = threadIdx.x; i < count; i += 1024) values[i] = value;
        }",
    ),
];
const CARD_FACTS: [(&str, &str); 2] =
    [("sms", "cudaDevAttrMultiProcessorCount"), ("threads_per_sm", "cudaDevAttrMaxThreadsPerMultiProcessor")];

pub struct HostCode {
    /// With the regions that a step can put in focus, marked as in a kernel.
    pub text: String,
    /// How to call the function that makes the launch.
    pub call: String,
    /// Statements that work out the grids, as a caller needs them to allocate scratch.
    pub grids: String,
    pub program: Program,
}

struct Printer<'a> {
    job: &'a Job,
    device: Option<&'a Device>,
    program: &'a Program,
    /// For each size so far, its name and how it is declared.
    sizes: Vec<(String, String)>,
}

/// `constexpr` declarations of those of `knobs` that `code` uses.
pub fn constants(job: &Job, code: &str, wanted: impl Fn(Knob) -> bool) -> String {
    let used = job.params.iter().filter(|&(knob, _)| wanted(knob) && mentions(code, &knob.to_string()));
    let used = used.filter_map(|(knob, _)| Some((knob, job.params.resolved(knob)?)));
    let declare = |(knob, value): (Knob, u64)| match knob.number(value) {
        Some(number) if knob == Knob::Skew => format!("constexpr double {knob} = {number};\n"),
        Some(_) => format!("constexpr {} {knob} = {value};\n", number_type(knob)),
        None => format!("constexpr unsigned {knob} = {value}; // {}\n", knob.show(value)),
    };
    used.map(declare).collect()
}

fn number_type(knob: Knob) -> CType {
    Argument::Knob(knob).number_type().expect("a knob is a number")
}

/// Lays code out, with the element type spelled out.
pub fn finished(job: &Job, code: &str) -> String {
    lay_out(&replace_words(code, |word| (word == "T").then(|| job.params.dtype().c_name().into())))
}

fn region(name: &str, code: String) -> String {
    format!("// [{name}]\n{code}\n// [/{name}]")
}

impl HostCode {
    /// With the figures of a run in comments, if its card and launches are given.
    pub fn new(job: &Job, run: Option<(&Device, &[PlannedLaunch])>) -> Outcome<Self> {
        let program = Program::new(job)?;
        let figures = run.filter(|(_, launches)| launches.len() == program.bindings.len()).and_then(
            |(device, launches)| {
                let facts: Vec<_> = launches.iter().map(|launch| launch.facts).collect();
                program.work_out(job, device, &facts, 1).ok()
            },
        );
        let mut printer =
            Printer { job, device: run.map(|(device, _)| device), program: &program, sizes: Vec::new() };
        let mut parts = Vec::new();
        for (at, derived) in
            program.sizes.iter().enumerate().filter(|(_, derived)| derived.inline().is_none())
        {
            parts.push(printer.size_function(derived, figures.as_ref().map(|(starts, _)| &starts[at])));
        }
        let (function, call) = printer.launch_function(figures.as_ref().map(|(_, values)| values));
        parts.push(function);
        let library = job.variant.workload.logic().example(&job.params, &|_| false).library;
        parts.extend(library.map(|(_, function)| region("library", function)));

        let code = parts.join("\n\n");
        let helpers = HELPERS
            .iter()
            .filter(|(name, _)| mentions(&code, name))
            .map(|(_, helper)| format!("{helper}\n\n"));
        let is_constant = |knob| {
            knob != Knob::Sms
                && !job.variant.workload.knobs.contains(&knob)
                && printer.sizes.iter().all(|(name, _)| *name != knob.to_string())
        };
        let text = format!("{}\n{}{code}", constants(job, &code, is_constant), String::from_iter(helpers));
        let first = printer.blocks(0);
        let mut grids = printer.declarations(&format!("{first} {}", program.largest_grid()), None);
        grids.extend((first != "blocks").then(|| format!("unsigned blocks = {first};\n")));
        Ok(Self { text: finished(job, text.trim_start()), call, grids, program })
    }
}

impl Printer<'_> {
    /// The workload's knobs that `code` uses, as parameters and as arguments.
    fn knobs_in(&self, code: &str) -> Vec<(String, String)> {
        let used = self.job.variant.workload.knobs.iter().filter(|knob| mentions(code, &knob.to_string()));
        used.map(|&knob| (format!("{} {knob}", number_type(knob)), knob.to_string())).collect()
    }

    /// Declares the sizes that `code` uses.
    fn declarations(&self, code: &str, values: Option<&Values>) -> String {
        let used = self.sizes.iter().filter(|(name, _)| mentions(code, name));
        used.map(|(name, declaration)| format!("{declaration}{}\n", figure(values, name))).collect()
    }

    fn kernel(&self, index: usize) -> String {
        self.program.bindings[index].instance(&self.job.variant.launches[index], &self.job.params)
    }

    fn size_function(&mut self, derived: &Derived, start: Option<&Values>) -> String {
        let steps = start.and_then(|start| derived.steps(start.clone()));
        let mut rules = Vec::new();
        for (at, rule) in derived.rules.iter().enumerate() {
            let lead = match derived.rules[..at].iter().any(|earlier| earlier.name == rule.name) {
                _ if at + 1 == derived.rules.len() => "return".into(),
                true => format!("{} =", rule.name),
                false => format!("size_t {} =", rule.name),
            };
            let working = steps.as_ref().map(|steps| match (&steps[at], rule.formula.factors()) {
                ((value, known), Some([a, b])) => {
                    format!(" // {} × {} = {}", commas(known[a]), commas(known[b]), commas(*value))
                }
                ((value, _), None) => format!(" // {}", commas(*value)),
            });
            rules.extend((!rule.why.is_empty()).then(|| format!("// {}", rule.why)));
            rules.push(format!("{lead} {};{}", rule.formula.cpp(), working.unwrap_or_default()));
        }
        let rules = rules.join("\n");
        let body =
            format!("{}{}{rules}", self.declarations(&rules, start), self.queries(derived, &rules, start));
        let (parameters, arguments): (Vec<_>, Vec<_>) = self.knobs_in(&body).into_iter().unzip();
        let name = &derived.name;
        self.sizes.push((name.clone(), format!("unsigned {name} = {name}_for({});", list(arguments))));
        let body = if derived.launch.is_some() { region("grid", body) } else { body };
        format!("unsigned {name}_for({}) {{\n{body}\n}}", list(parameters))
    }

    /// Asks the driver for what `rules` need to know of the card and the kernel.
    fn queries(&self, derived: &Derived, rules: &str, known: Option<&Values>) -> String {
        let attributes = CARD_FACTS
            .map(|(name, attribute)| (name, format!("cudaDeviceGetAttribute(&{name}, {attribute}, card);")));
        let occupancy = derived.launch.map(|index| {
            let (launch, kernel) = (&self.job.variant.launches[index], self.kernel(index));
            let shape = format!("{}, {}", launch.threads(), launch.shared_bytes().cpp());
            ("per_sm", format!("cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, {kernel}, {shape});"))
        });
        let asked: Vec<_> =
            attributes.into_iter().chain(occupancy).filter(|(name, _)| mentions(rules, name)).collect();
        if asked.is_empty() {
            return String::new();
        }
        let line = |(name, call): &(&str, String)| match self
            .device
            .and_then(|device| Some((device.sms, device.part?)))
        {
            Some((sms, part)) if *name == "sms" => {
                format!("{call} // {}\nsms = {sms}; // all that this stream's green context has\n", part.of)
            }
            _ => format!("{call}{}\n", figure(known, name)),
        };
        let calls: String = asked.iter().map(line).collect();
        format!("int card, {};\ncudaGetDevice(&card);\n{calls}", list(asked.iter().map(|(name, _)| name)))
    }

    /// The function, and a call of it.
    fn launch_function(&self, values: Option<&Values>) -> (String, String) {
        let (program, recipe) = (self.program, &self.job.variant.recipe);
        let operations =
            [&program.untimed, &program.call].map(|operations| self.operations(operations)).join("\n");
        let (sizes, structs) = (self.declarations(&operations, values), self.structs());
        let body = format!("{sizes}{structs}{}", operations.trim_start());
        let is_passed = |buffer: &&Buffer| {
            mentions(&body, &buffer.name)
                && !(recipe.has(Way::Allocating) && buffer.role == Role::Intermediate)
        };
        let (inputs, others): (Vec<_>, Vec<_>) =
            program.buffers.iter().filter(is_passed).partition(|buffer| buffer.role == Role::Input);
        let pointer = |buffer: &Buffer| {
            let is_swapped = recipe.has(Way::Alternating) && buffer.name.ends_with("out");
            (
                format!("{}{} {}", pointer_type(buffer), if is_swapped { "&" } else { "" }, buffer.name),
                buffer.name.clone(),
            )
        };
        let graph = recipe.keeps_a_graph().then(|| ("cudaGraphExec_t& graph".into(), "graph".into()));
        let all = inputs
            .into_iter()
            .map(pointer)
            .chain(self.knobs_in(&body))
            .chain(others.into_iter().map(pointer));
        let (parameters, arguments): (Vec<_>, Vec<_>) =
            all.chain(graph).chain([("cudaStream_t stream".into(), "stream".into())]).unzip();
        let function =
            format!("cudaError_t launch({}) {{\n{body}\nreturn cudaGetLastError();\n}}", list(parameters));
        (function, format!("launch({})", list(arguments)))
    }

    /// Declares each struct that the kernels take.
    fn structs(&self) -> String {
        let declare = |argument: &Argument| match argument {
            Argument::Struct { c_type, fields, .. } => {
                let name = self.value(argument);
                Some(format!("{c_type} {name} = {{{}}};\n", list(fields.iter().map(Argument::name))))
            }
            _ => None,
        };
        BTreeSet::from_iter(self.program.arguments.iter().flatten().filter_map(declare)).into_iter().collect()
    }

    fn operations(&self, operations: &[Operation]) -> String {
        let printed: Vec<_> = operations.iter().map(|operation| self.operation(operation)).collect();
        // Neighbours of one kind are one region.
        let merged = |text: String, name: &str| text.replace(&format!("// [/{name}]\n// [{name}]\n"), "");
        ["clear", "launch", "read-back"].into_iter().fold(printed.join("\n"), merged)
    }

    fn operation(&self, operation: &Operation) -> String {
        let (op, dtype) = (self.job.params.op(), self.job.params.dtype());
        let (name, code) = match operation {
            Operation::Clear(buffer) => ("clear", self.clear(buffer)),
            Operation::RestartCount => ("count", "cudaMemsetAsync(&launches->asked, 0, sizeof(unsigned), stream);".into()),
            Operation::Swap(a, b) => ("swap", format!("// The last call's kernel cleared `{b}`.\nstd::swap({a}, {b});")),
            Operation::Launch(index, kind) => ("launch", self.launch(*index, kind)),
            Operation::EachRound(body) => ("repeat", format!("for (unsigned round = 0; round < rounds; round++) {{\n{}\n}}", self.operations(body))),
            Operation::UntilSettled(body, below) => (
                "repeat",
                format!(
                    "for (unsigned round = 0; round < rounds; round++) {{\n{}
                    float residual;
                    cudaMemcpyAsync(&residual, residuals + round, sizeof(float), cudaMemcpyDeviceToHost, stream);
                    cudaStreamSynchronize(stream);
                    if (residual < {below:e}f) break;
                    }}",
                    self.operations(body)
                ),
            ),
            Operation::GraphWhile(body, _) => (
                "graph",
                format!(
                    "if (!graph) {{ // built once, with these pointers and sizes
                    cudaGraph_t whole;
                    cudaGraphCreate(&whole, 0);
                    cudaGraphConditionalHandle again; // 1 at each launch
                    cudaGraphConditionalHandleCreate(&again, whole, 1, cudaGraphCondAssignDefault);
                    cudaGraphNodeParams loop = {{cudaGraphNodeTypeConditional}};
                    loop.conditional = {{again, cudaGraphCondTypeWhile, 1}};
                    cudaGraphNode_t node;
                    #if CUDART_VERSION >= 13000
                    cudaGraphAddNode(&node, whole, nullptr, nullptr, 0, &loop);
                    #else
                    cudaGraphAddNode(&node, whole, nullptr, 0, &loop);
                    #endif
                    cudaGraph_t body = loop.conditional.phGraph_out[0];
                    cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeThreadLocal);\n{}
                    cudaStreamEndCapture(stream, &body);
                    cudaGraphInstantiate(&graph, whole);
                    cudaGraphDestroy(whole);
                    }}
                    cudaGraphLaunch(graph, stream);",
                    self.operations(body)
                ),
            ),
            Operation::ReadBack(Buffer { name, element, .. }, length) => (
                "read-back",
                format!(
                    "std::vector<{element}> fetched({});
                    cudaMemcpyAsync(fetched.data(), {name}, fetched.size() * sizeof({element}), cudaMemcpyDeviceToHost, stream);
                    cudaStreamSynchronize(stream);",
                    length.with("blocks", &size(self.blocks(0)))
                ),
            ),
            Operation::EachLongRow(body) => (
                "read-back",
                format!(
                    "for (unsigned row = 0; row < rows; row++) {{
                    size_t length = fetched[row + 1] - fetched[row];
                    if (length <= threshold) continue;\n{}\n}}",
                    self.operations(body)
                ),
            ),
            Operation::FinishOnCpu => (
                "read-back",
                format!("*out = {}; // `out` is in the host's memory\nfor (T x : fetched) *out = {};", op.identity_in_cpp(dtype), op.in_cpp(dtype, "*out", "x")),
            ),
            Operation::Graph(body) => (
                "graph",
                format!(
                    "if (!graph) {{ // recorded once, with these pointers and sizes
                    cudaGraph_t recorded;
                    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);\n{}
                    cudaStreamEndCapture(stream, &recorded);
                    cudaGraphInstantiate(&graph, recorded);
                    cudaGraphDestroy(recorded);
                    }}
                    cudaGraphLaunch(graph, stream);",
                    self.operations(body)
                ),
            ),
            Operation::Allocate(Buffer { name, element, length, .. }, body) => (
                "allocate",
                format!(
                    "{element}* {name};\ncudaMalloc(&{name}, {} * sizeof({element}));\n{}\ncudaStreamSynchronize(stream);\ncudaFree({name});",
                    length.cpp(),
                    self.operations(body)
                ),
            ),
        };
        region(name, code)
    }

    fn clear(&self, buffer: &Buffer) -> String {
        let (params, Buffer { name, element, .. }) = (&self.job.params, buffer);
        let length = buffer.length.with("blocks", &self.program.largest_grid());
        if buffer.cleared(params).iter().any(|&word| word != 0) {
            return format!(
                "set_all<<<1, 1024, 0, stream>>>({name}, {}, {});",
                length.cpp(),
                params.op().identity_in_cpp(params.dtype())
            );
        }
        let count = if length.constant() == Some(1) {
            String::new()
        } else {
            format!("{} * ", size(length.operand()).cpp())
        };
        format!("cudaMemsetAsync({name}, 0, {count}sizeof({element}), stream);")
    }

    /// The size of a grid: its name, or its formula where that is all it is.
    fn blocks(&self, index: usize) -> String {
        let derived = self.program.sizes.iter().find(|derived| derived.launch == Some(index));
        match derived.and_then(Derived::inline) {
            _ if self.job.variant.launches[index].grid == Grid::AsNext
                && derived.is_some_and(|own| own.rules.len() == 1) =>
            {
                self.blocks(index + 1)
            }
            Some(formula) => formula.to_string(),
            None => grid::name(index),
        }
    }

    fn launch(&self, index: usize, kind: &Kind) -> String {
        let (launch, kernel) = (&self.job.variant.launches[index], self.kernel(index));
        let blocks = if let Grid::Plane(..) = &launch.grid {
            format!("dim3(across, {} / across)", self.blocks(index))
        } else {
            self.blocks(index)
        };
        let threads = if let Some(Threads::Plane(across, down)) = launch.threads {
            format!("dim3({across}, {down})")
        } else {
            launch.threads().to_string()
        };
        let shared = launch.shared_bytes().cpp();
        let bound = self.program.bindings[index].parameters.iter().zip(&self.program.arguments[index]);
        let values = list(bound.clone().map(|(bound, argument)| self.passed(bound, argument)));
        let configured = |attribute: &str, value: String| {
            format!(
                "cudaLaunchAttribute how;
                how.id = {attribute};
                how.val.{value};
                cudaLaunchConfig_t config = {{{blocks}, {threads}, {shared}, stream, &how, 1}};
                cudaLaunchKernelEx(&config, {kernel}, {values});"
            )
        };
        let code = match kind {
            Kind::Plain => format!("{kernel}<<<{blocks}, {threads}, {shared}, stream>>>({values});"),
            Kind::Clustered => {
                configured("cudaLaunchAttributeClusterDimension", "clusterDim = {cluster, 1, 1}".into())
            }
            Kind::Dependent(early) => configured(
                "cudaLaunchAttributeProgrammaticStreamSerialization",
                format!("programmaticStreamSerializationAllowed = {early}"),
            ),
            Kind::Cooperative => {
                // The driver copies from each address as many bytes as the kernel's parameter has.
                let (copies, addresses): (String, Vec<_>) = bound
                    .map(|(bound, argument)| {
                        let (name, value) = (argument.name(), self.value(argument));
                        let is_ours = matches!(argument, Argument::Knob(knob) if self.job.variant.workload.knobs.contains(knob) && number_type(*knob).to_string() == bound.c_type);
                        match is_ours || matches!(argument, Argument::Buffer(_) | Argument::Struct { .. }) {
                            true => (String::new(), format!("&{value}")),
                            false => (format!("{} {name}_arg = {value};\n", bound.c_type), format!("&{name}_arg")),
                        }
                    })
                    .unzip();
                format!(
                    "{copies}void* args[] = {{{}}};\ncudaLaunchCooperativeKernel((void*){kernel}, {blocks}, {threads}, args, {shared}, stream);",
                    list(addresses)
                )
            }
        };
        let code = match &launch.grid {
            Grid::Plane(across, _) => {
                format!("unsigned across = {};\n{code}", size(format!("max({across}, 1)")).cpp())
            }
            _ => code,
        };
        // Each launch's own variables get a scope.
        if self.program.bindings.len() > 1 && code.contains('\n') { format!("{{\n{code}\n}}") } else { code }
    }

    fn value(&self, argument: &Argument) -> String {
        match argument {
            // One of its own fields may go by its name.
            Argument::Struct { name, fields, .. } if fields.iter().any(|field| field.name() == *name) => {
                format!("all_{name}")
            }
            Argument::Buffer(_) | Argument::Knob(_) | Argument::Struct { .. } | Argument::Condition => {
                argument.name()
            }
            Argument::Blocks => self.blocks(0),
            Argument::Counter(name) if repeats(&self.program.call) => (*name).into(),
            Argument::Counter(_) => "0".into(),
            Argument::Trace => "Trace{}".into(),
        }
    }

    /// With a cast, for a kernel that takes another kind of pointer than the host holds.
    fn passed(&self, bound: &Bound, argument: &Argument) -> String {
        let spelled = |c_type: &str| finished(self.job, &c_type.replace("unsigned int", "unsigned"));
        let converts = argument.buffer().is_none_or(|buffer| {
            [pointer_type(buffer), format!("const {}", pointer_type(buffer))]
                .iter()
                .any(|ours| spelled(ours) == spelled(&bound.c_type))
        });
        if converts { self.value(argument) } else { format!("({}){}", bound.c_type, self.value(argument)) }
    }
}

fn pointer_type(buffer: &Buffer) -> String {
    format!("{}{}*", if buffer.role == Role::Input { "const " } else { "" }, buffer.element)
}

fn figure(values: Option<&Values>, name: &str) -> String {
    values
        .and_then(|values| values.get(name))
        .map_or(String::new(), |&value| format!(" // {}", commas(value)))
}

fn repeats(operations: &[Operation]) -> bool {
    operations.iter().any(|operation| match operation {
        Operation::Graph(body) | Operation::Allocate(_, body) => repeats(body),
        _ => matches!(
            operation,
            Operation::EachRound(_) | Operation::UntilSettled(..) | Operation::EachLongRow(_)
        ),
    })
}
