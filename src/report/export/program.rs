//! `host::run()`: the part of an exported program that follows the variant's recipe.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{COLUMNS, grids};
use crate::knob::Knob;
use crate::launch::argument::{Argument, Buffer};
use crate::launch::job::Job;
use crate::launch::plan::{HISTOGRAM_BINS, LONG_ROW_BLOCK};
use crate::launch::variant::{Recipe, Workload};
use crate::outcome::picture::MOST_STEPS;
use crate::outcome::verdict::tolerance;

/// Files of `kernels/host/` that are included only if the program holds the text beside them.
const HELPERS: [(&str, &str); 7] = [
    ("resident(", "resident"),
    ("streaming(", "streaming"),
    ("piece()", "piece"),
    ("warp_per_piece(", "piece"),
    ("launch(", "launch"),
    ("capture(", "graph"),
    ("ChildCount", "child_count"),
];

/// The function, after `#include`s of what it uses.
pub fn write(job: &Job) -> Result<String> {
    let body = lay_out(&Program { job, arguments: job.arguments()? }.run());
    let is_called = |call: &str| [" ", "("].iter().any(|before| body.contains(&format!("{before}{call}")));
    let helpers = HELPERS.into_iter().filter(|(call, _)| is_called(call)).map(|(_, file)| file);
    let workload = job.variant.workload.to_string();
    let files = ["measure", &workload, "grid"].into_iter().chain(helpers);
    Ok(files.map(|file| format!("#include \"host/{file}.cuh\"\n")).collect::<String>() + &body)
}

/// Indents by braces, and wraps long lines after a comma.
fn lay_out(lines: &[String]) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in lines.iter().flat_map(|lines| lines.split('\n')) {
        depth -= usize::from(line.starts_with('}'));
        let mut row = if line.is_empty() { String::new() } else { "  ".repeat(depth) };
        for (index, part) in line.split_inclusive(", ").enumerate() {
            if index > 0 && row.len() + part.trim_end().len() > COLUMNS {
                text.extend([row.trim_end(), "\n"]);
                row = "  ".repeat(depth + 2);
            }
            row += part;
        }
        text.extend([&row, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    text
}

struct Program<'a> {
    job: &'a Job,
    arguments: Vec<Vec<Argument>>,
}

impl Program<'_> {
    fn run(&self) -> Vec<String> {
        let (job, variant) = (self.job, &self.job.variant);
        let mut lines = vec![format!("int run() {{\nopen_card({});", variant.needs.max(60))];
        // Backwards, because a grid may copy the one after it.
        for index in (0..variant.launches.len()).rev() {
            let declare = |blocks| format!("const unsigned {} = {blocks};", grids::name(index));
            lines.extend(grids::blocks(job, index).map(declare));
        }
        lines.push("std::printf(\"grid size %u\\n\", blocks);\n".into());
        lines.push(self.workload());
        lines.extend(self.scratch().into_iter().filter_map(|buffer| self.declaration(buffer)));
        if variant.recipe == Recipe::Graph {
            lines.push(format!("\ncudaGraphExec_t graph = capture([&] {{\n{}\n}});", self.launches()));
        }
        lines.push("\nauto call = [&] {".into());
        lines.extend(self.call());
        lines.push("};\n".into());
        lines.push(if self.takes(Buffer::Launches) {
            "auto prepare = [&] { launches.restart(); };\n\
             bool valid = validate_and_time(job, call, prepare);\n\
             valid = launches.none_refused() && valid;"
                .into()
        } else {
            "bool valid = validate_and_time(job, call, [] {});".into()
        });
        lines.push("std::puts(valid ? \"valid\" : \"WRONG\");\nreturn valid ? 0 : 1;\n}".into());
        lines
    }

    fn takes(&self, buffer: Buffer) -> bool {
        self.arguments.iter().flatten().any(|argument| *argument == Argument::Buffer(buffer))
    }

    /// Makes the `Job` of the workload's file, which owns the inputs and outputs.
    fn workload(&self) -> String {
        let (params, items) = (&self.job.params, grids::items(self.job));
        let tolerance = format!("/*tolerance=*/{:e}", tolerance(params.dtype()));
        let arguments = match self.job.variant.workload {
            Workload::Rounds | Workload::Tiles => return "Job job;".into(),
            Workload::Spin => grids::most_blocks(self.job),
            Workload::Reduce => format!("{{0, knob::n}}, {tolerance}"),
            Workload::Rows => format!("skewed_offsets(), {tolerance}"),
            Workload::Increment => format!("{items}, /*totals=*/{}", self.takes(Buffer::Total)),
            Workload::Histogram => format!("/*bin_count=*/{HISTOGRAM_BINS}, {items}"),
            Workload::Mandelbrot => {
                let depth = params.given(Knob::Depth).map_or("", |_| ", knob::depth");
                format!("/*most_steps=*/{MOST_STEPS}{depth}")
            }
        };
        format!("Job job({arguments});")
    }

    fn is_of_workload(&self, buffer: Buffer) -> bool {
        self.job.variant.workload.buffers().contains(&buffer)
    }

    fn scratch(&self) -> BTreeSet<Buffer> {
        let taken = self.arguments.iter().flatten().filter_map(|argument| match argument {
            Argument::Buffer(buffer) => Some(buffer),
            _ => None,
        });
        // `Launches` is a type that only the kernels which take it have.
        let of_recipe =
            self.job.variant.recipe.buffers().iter().filter(|&&buffer| buffer != Buffer::Launches);
        taken.chain(of_recipe).copied().filter(|&buffer| !self.is_of_workload(buffer)).collect()
    }

    fn variable(&self, buffer: Buffer) -> String {
        if self.is_of_workload(buffer) { format!("job.{buffer}") } else { buffer.to_string() }
    }

    /// None for a buffer that each call makes for itself.
    fn declaration(&self, buffer: Buffer) -> Option<String> {
        let (element, length) = (buffer.element(), grids::scratch_length(self.job, buffer));
        match buffer {
            Buffer::Partials if self.job.variant.recipe == Recipe::Allocating => None,
            Buffer::Launches => Some("ChildCount launches;".into()),
            Buffer::NextOut => Some(format!("Buffer<T> next_out({length}, neutral());")),
            _ => Some(format!("Buffer<{element}> {buffer}({length}, 0);")),
        }
    }

    fn call(&self) -> Vec<String> {
        let variant = &self.job.variant;
        let before = match variant.recipe {
            Recipe::Alternating => Some("std::swap(job.out.items, next_out.items);".into()),
            Recipe::Allocating => Some(format!(
                "// As large as the input: allocated here and freed in every call.\n\
                 Buffer<T> partials(std::max(knob::n, {}));",
                grids::scratch_length(self.job, Buffer::Partials)
            )),
            _ => None,
        };
        let exists = |buffer: &&Buffer| self.is_of_workload(**buffer) || self.scratch().contains(buffer);
        let clears = variant.clear.iter().filter(exists).map(|&buffer| {
            format!(
                "{}.fill({});",
                self.variable(buffer),
                if buffer.element() == "T" { "neutral()" } else { "{}" }
            )
        });
        let work = match variant.recipe {
            Recipe::Graph => "CUDA_OK(cudaGraphLaunch(graph, stream));".into(),
            Recipe::Allocating => self.launches() + "\nwait_for_card();",
            Recipe::CpuFinish => {
                self.launches()
                    + "\nstd::vector<T> fetched = partials.read(0, blocks);\n\
                       job.finished_on_cpu = {T(fold(fetched.data(), blocks))};"
            }
            Recipe::HostSized => format!(
                "{}\nstd::vector<size_t> offsets = job.offsets.read();\n\
                 for (unsigned row = 0; row < knob::rows; row++) {{\n\
                 size_t length = offsets[row + 1] - offsets[row];\n\
                 if (length <= knob::threshold) continue;\n\
                 unsigned {} = ceil_div(length, {LONG_ROW_BLOCK});\n{}\n}}",
                self.launch(0, "0"),
                grids::name(1),
                self.launch(1, "row"),
            ),
            _ => self.launches(),
        };
        before.into_iter().chain(clears).chain([work]).collect()
    }

    fn launches(&self) -> String {
        let all = |repeat| {
            let each = (0..self.arguments.len()).map(|index| self.launch(index, repeat));
            each.collect::<Vec<_>>().join("\n")
        };
        match self.job.variant.recipe.repeats_per_round() {
            true => {
                format!("for (unsigned round = 0; round < knob::rounds; round++) {{\n{}\n}}", all("round"))
            }
            false => all("0"),
        }
    }

    /// `repeat` is the round or row.
    fn launch(&self, index: usize, repeat: &str) -> String {
        let launch = &self.job.variant.launches[index];
        let shape = [grids::name(index), grids::threads(launch), grids::shared_bytes(launch)].join(", ");
        let values = self.arguments[index].iter().map(|&argument| self.value(argument, repeat));
        let how = match self.job.variant.recipe {
            Recipe::Cooperative => "cooperative()",
            Recipe::Clustered => "clustered(knob::cluster)",
            // The call's first launch must wait for whatever came before the call.
            Recipe::DependentLaunch if index == 0 => "dependent(round > 0)",
            Recipe::DependentLaunch => "dependent(true)",
            _ => {
                let values = values.collect::<Vec<_>>().join(", ");
                return format!("::{}<<<{shape}, stream>>>({values});", launch.kernel);
            }
        };
        let values: String = values.map(|value| format!(", {value}")).collect();
        format!("launch({how}, ::{}, {shape}{values});", launch.kernel)
    }

    fn value(&self, argument: Argument, repeat: &str) -> String {
        match argument {
            Argument::Buffer(buffer) => self.variable(buffer),
            Argument::Knob(Knob::Piece) => "piece()".into(),
            Argument::Knob(knob) => format!("knob::{knob}"),
            Argument::Blocks => grids::name(0),
            Argument::Repeat(_) => repeat.into(),
            Argument::Tiles => "Tiles{job.steps, job.results, job.done, knob::tiles, knob::prologue}".into(),
            Argument::Trace => "Trace{}".into(),
        }
    }
}
