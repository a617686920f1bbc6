//! How a cubin was made, and what was said on the way.

use crate::launch::job::{Job, Linking};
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
    let (link, runtime) = match job.unit().linking {
        Linking::None => (None, ""),
        Linking::WithRuntime => {
            let command = format!("nvJitLink, with libcudadevrt.a ({})", bytes(build.runtime_bytes));
            (Some(stage("link", command, Some(build.cubin_bytes))), " -lcudadevrt")
        }
        Linking::WithoutRuntime => {
            (Some(stage("link", "nvJitLink, without libcudadevrt.a".into(), None)), " --cudadevrt=none")
        }
    };
    let relocatable = if link.is_some() { " -rdc=true" } else { "" };
    let compile = format!("{}{relocatable} -arch=sm_{arch} {file}", build.compiler);
    let by_hand = format!("nvcc -arch=sm_{arch}{relocatable} {file}{runtime}");
    [Some(stage("compile", compile, Some(build.object_bytes))), link, Some(stage("by hand", by_hand, None))]
        .into_iter()
        .flatten()
        .collect()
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
