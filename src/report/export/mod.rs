//! A job as one stand-alone `.cu` file.

mod grids;
mod inline;
mod knobs;
mod program;

use std::path::Path;

use anyhow::Result;

use crate::code::source::{File, Source};
use crate::data::Dataset;
use crate::knob::Knob;
use crate::launch::device::Device;
use crate::launch::job::{Job, Linking};
use crate::launch::plan::{KernelFacts, Plan};
use crate::launch::variant::Flaw;
use crate::lesson::files::Folder;

/// The width that the kernels keep to.
const COLUMNS: usize = 72;

pub fn file_name(job: &Job) -> String {
    format!("{}-{}.cu", job.lesson, job.variant.name)
}

/// The file, to be saved as `file_name(job)`.
pub fn export(job: &Job) -> Result<String> {
    export_as(job, Path::new(&file_name(job)))
}

/// The file, with an nvcc line that calls it by the last part of `path`.
pub fn export_as(job: &Job, path: &Path) -> Result<String> {
    refuse_what_no_card_runs(job)?;
    let built_in = Folder::BuiltIn(Path::new(""));
    let program = File { name: "the host program".into(), text: program::write(job)? };
    let host = inline::flatten(&Source::gather(program, &|name| built_in.kernel(name))?)?;
    Ok(format!(
        "{header}\n#define ELEMENT {element}\n#define OP {op}\n\n{system}\n{kernels}\n{knobs}\n\
         namespace host {{\n\n{host}\n}} // namespace host\n\nint main() {{ return host::run(); }}\n",
        header = header(job, path.file_name().map_or(path, Path::new))?,
        element = job.params.dtype().c_name(),
        op = job.params.op(),
        kernels = inline::flatten(&job.source)?,
        system = inline::flatten(&built_in.source("host/system.cuh")?)?,
        knobs = knobs::declare(job, &host),
    ))
}

/// The shell command that builds the program beside its source, for the card at hand.
pub fn nvcc_line(job: &Job, source: &Path) -> Result<String> {
    let (language, program) = match source.extension() {
        Some(extension) if extension == "cu" => ("", source.with_extension("")),
        _ => (" -x cu", source.with_added_extension("out")),
    };
    let linking = match job.unit().linking {
        Linking::None => "",
        Linking::WithRuntime => " -rdc=true -lcudadevrt",
        Linking::WithoutRuntime => " -rdc=true --cudadevrt=none",
    };
    let files = shlex::try_join([&*source.to_string_lossy(), "-o", &program.to_string_lossy()])?;
    anyhow::ensure!(!files.contains(char::is_control), "the file's name holds a control character");
    Ok(format!("nvcc -std=c++17 -O2 -arch=native{linking}{language} {files}"))
}

/// A plan's refusals are about the knobs alone when the card is a stand-in that fits any block.
fn refuse_what_no_card_runs(job: &Job) -> Result<()> {
    let device = Device { sms: 1, threads_per_sm: 1024, ..Device::default() };
    let facts = vec![KernelFacts { blocks_per_sm: 1, ..KernelFacts::default() }; job.variant.launches.len()];
    let offsets = job.params.given(Knob::Threshold).map(|_| Dataset::new(&job.params).offsets);
    Plan::new(job, &device, &facts, &offsets.unwrap_or_default())?;
    Ok(())
}

fn header(job: &Job, name: &Path) -> Result<String> {
    let comment = |text: &str| {
        let options = textwrap::Options::new(COLUMNS).initial_indent("// ").subsequent_indent("// ");
        textwrap::fill(text, options) + "\n//\n"
    };
    let about = if job.edited { "an edited copy" } else { &job.variant.about };
    let caveat = match job.variant.flaw.filter(|_| !job.edited) {
        _ if job.unit().linking == Linking::WithoutRuntime => {
            "The link is meant to fail. Replace --cudadevrt=none with -lcudadevrt to mend it."
        }
        Some(Flaw::Race) => "This kernel has a race on purpose, so expect wrong answers.",
        Some(Flaw::ZeroPadding) => "This kernel pads with 0 on purpose, which spoils some minima and maxima.",
        Some(Flaw::Exercise) => "This kernel is an exercise, and is wrong until you fix it.",
        Some(Flaw::LongChain) => "This kernel adds in one long chain, so rounding may fail a float sum.",
        None => "",
    };
    Ok(format!(
        "{}{}//   {}\n//\n{}// The kernel comes first, then the knobs; host::run() is at the end.\n",
        comment(&format!("From cuda-lessons: {}, {} ({about}).", job.lesson, job.variant.name)),
        comment(&format!("Knobs: {}", job.params.describe())),
        nvcc_line(job, name)?,
        comment(
            format!("Exits with 0 if the answer is right, 1 if it is wrong, 2 if CUDA fails. {caveat}")
                .trim_end()
        ),
    ))
}
