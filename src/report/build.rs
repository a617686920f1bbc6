//! How a cubin was made, and what was said on the way.

use super::export;
use crate::launch::job::Job;
use crate::launch::recipe::Linking;
use crate::outcome::failure::Cause;
use crate::run::{Build, Run};
use crate::text::quantity::bytes;

pub struct Stage {
    pub name: &'static str,
    pub command: String,
    pub output_bytes: Option<u64>,
}

pub fn stages(job: &Job, build: &Build) -> Vec<Stage> {
    let stage = |name, command, output_bytes| Stage { name, command, output_bytes };
    let (arch, file) = (build.arch, job.source.main.name.rsplit('/').next().unwrap_or_default());
    let link = match job.variant.recipe.linking() {
        Linking::None => None,
        Linking::WithRuntime => {
            let command = format!("nvJitLink, with libcudadevrt.a ({})", bytes(build.runtime_bytes));
            Some(stage("link", command, Some(build.cubin_bytes)))
        }
        Linking::WithoutRuntime => Some(stage("link", "nvJitLink, without libcudadevrt.a".into(), None)),
    };
    let relocatable = if link.is_some() { " -rdc=true" } else { "" };
    let compile = format!("{}{relocatable} -arch=sm_{arch} {file}", build.compiler);
    // The kernel's file alone is no program: it needs its headers and a `main`.
    let by_hand = [
        ("export", export::command(job)),
        ("by hand", export::nvcc_line(job, export::file_name(job).as_ref()).unwrap_or_default()),
    ];
    let by_hand = by_hand.map(|(name, command)| stage(name, command, None));
    [stage("compile", compile, Some(build.object_bytes))].into_iter().chain(link).chain(by_hand).collect()
}

/// The compiler's errors, the linker's, warnings, and device `printf`.
pub fn logs(run: &Run) -> [&str; 4] {
    let errors = run.failure.as_ref().filter(|failure| failure.cause == Cause::Source);
    let build = run.build.as_ref();
    [
        errors.map(|failure| &*failure.message),
        build.and_then(|build| build.link_error.as_deref()),
        build.map(|build| &*build.warnings),
        Some(&run.printed),
    ]
    .map(Option::unwrap_or_default)
}
