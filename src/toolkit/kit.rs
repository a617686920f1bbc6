//! Ready-made kernels beside the binary, for machines that have only a driver.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::compiler::{Compiler, best_target};
use super::discover::Search;
use super::image::{Image, LARGEST_IMAGE};
use crate::launch::job::Unit;
use crate::outcome::failure::{Cause, Outcome};
use crate::store::read_limited;
use crate::text;

/// The folder beside the binary. It holds `sm_NN.zip`, with an image per `Unit::key`.
pub const FOLDER: &str = "cubins";

pub const NVIDIA_NOTICE: &str = "\
This software contains source code provided by NVIDIA Corporation.

The kernels in the cubins folder were compiled with NVIDIA's CUDA Toolkit and
its headers, among them CUB and libcu++. Those that launch kernels are linked
with NVIDIA's device runtime (libcudadevrt.a or cudadevrt.lib).

Those portions are copyright NVIDIA Corporation and its licensors. The MIT
licence in LICENSE does not cover them. They are passed on under NVIDIA's End
User License Agreement for the CUDA Toolkit, and its third-party notices:

  https://docs.nvidia.com/cuda/eula/

Only cuda-lessons may access them. You may not reverse engineer them, take
them out to use or distribute by themselves, or remove this notice. Whoever
passes this kit on must do so on terms consistent with that agreement.
";

pub struct Kit {
    archive: PathBuf,
}

pub fn archive_name(target: u32) -> String {
    format!("sm_{target}.zip")
}

impl Kit {
    pub fn beside_binary(arch: u32) -> Option<Self> {
        Self::within(std::env::current_exe().ok()?.parent()?, arch)
    }

    pub fn within(folder: &Path, arch: u32) -> Option<Self> {
        let path = |target: u32| folder.join(FOLDER).join(archive_name(target));
        let target = best_target((arch / 10 * 10..=arch).filter(|&target| path(target).is_file()), arch)?;
        Some(Self { archive: path(target) })
    }

    pub fn image(&self, unit: &Unit) -> Option<Image> {
        let mut archive = zip::ZipArchive::new(File::open(&self.archive).ok()?).ok()?;
        Image::decode(&read_limited(archive.by_name(&unit.key()).ok()?, LARGEST_IMAGE).ok()?)
    }
}

/// The contents of one target's archive.
pub fn archive(images: &[(&Unit, Image)]) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (unit, image) in images {
        archive.start_file(unit.key(), zip::write::SimpleFileOptions::default())?;
        archive.write_all(&image.encode())?;
    }
    Ok(archive.finish()?.into_inner())
}

/// A target of a kit, and what compiles for it.
pub struct Choice<'a> {
    pub target: u32,
    pub compiler: &'a Compiler,
}

/// One complete compiler of each major version, oldest first, since its cubins load on more drivers.
pub fn compilers(search: &Search) -> Outcome<Vec<Compiler>> {
    let mut by_major = BTreeMap::new();
    for installation in search.installations().filter(|installation| installation.missing().is_empty()) {
        let major = installation.version.0;
        if !by_major.contains_key(&major) {
            by_major.extend(Compiler::load(installation).map(|compiler| (major, compiler)));
        }
    }
    if by_major.is_empty() {
        return Err(Cause::NoCompiler
            .because("no complete CUDA compiler was found; run `cuda-lessons setup --cuda 12`"));
    }
    Ok(by_major.into_values().collect())
}

/// The first of `compilers` for each of `wanted`, or for all that they support if that is empty.
pub fn choose<'a>(compilers: &'a [Compiler], wanted: &[u32]) -> Outcome<Vec<Choice<'a>>> {
    let supported: BTreeSet<u32> = compilers.iter().flat_map(Compiler::targets).collect();
    let targets = if wanted.is_empty() { supported.clone() } else { wanted.iter().copied().collect() };
    let choice = |target| match compilers.iter().find(|compiler| compiler.targets().contains(&target)) {
        Some(compiler) => Ok(Choice { target, compiler }),
        None => Err(Cause::NoCompiler.because(format!(
            "no compiler here supports sm_{target}; choose from: {}",
            target_names(supported.iter().copied())
        ))),
    };
    targets.into_iter().map(choice).collect()
}

fn target_names(targets: impl IntoIterator<Item = u32>) -> String {
    text::list(targets.into_iter().map(|target| format!("sm_{target}")))
}

/// A line for each driver version that some targets need.
pub fn drivers(choices: &[Choice]) -> String {
    let mut by_major: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for Choice { target, compiler } in choices {
        by_major.entry(compiler.installation.version.0).or_default().push(*target);
    }
    let lines = by_major.into_iter().map(|(major, targets)| {
        let driver = match major {
            12 => "driver 525".into(),
            13 => "driver 580".into(),
            _ => format!("a driver for CUDA {major}"),
        };
        format!("  {driver} or newer for {}", target_names(targets))
    });
    lines.collect::<Vec<_>>().join("\n")
}
