//! `pack`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::args::Sources;
use super::output::ProgressLine;
use crate::knob::Knob;
use crate::launch::job::{Job, Unit};
use crate::lesson::files::{Folder, MANIFEST, harness};
use crate::lesson::step::Pick;
use crate::lesson::{Course, distinct_units};
use crate::outcome::failure::Failure;
use crate::store::{self, Home};
use crate::text;
use crate::text::quantity::{bytes, counted};
use crate::toolkit::compiler::Compiler;
use crate::toolkit::discover::Search;
use crate::toolkit::kit::{self, Choice};

const README: &str = "README.txt";
const TITLE: &str = "A cuda-lessons kit";
const NOTICE: &str = "NVIDIA-NOTICE.txt";
const OWN_LESSONS: &str = "lessons";

#[derive(clap::Args)]
pub struct Options {
    /// The folder to make; an earlier kit there is replaced
    #[arg(long, value_name = "DIR", default_value = "cuda-lessons-kit")]
    out: PathBuf,
    /// The cards to compile for [default: all that the compiler supports, from sm_60 up]
    #[arg(long, value_name = "sm_XX", num_args = 1.., value_delimiter = ',', value_parser = parse_target)]
    target: Vec<u32>,
    /// Compile only these lessons [default: all]
    #[arg(long, value_name = "LESSON", num_args = 1.., value_delimiter = ',')]
    only: Vec<String>,
}

fn parse_target(typed: &str) -> Result<u32, &'static str> {
    typed.trim_start_matches("sm_").parse().map_err(|_| "write a target as in sm_90")
}

pub fn pack(sources: &Sources, options: &Options) -> Result<()> {
    ensure!(sources.via.is_none(), "`pack` needs no GPU; run it where the compiler is, without --via");
    let jobs = every_compilation(&sources.course()?, &options.only)?;
    let out = options.out.canonicalize().or_else(|_| std::path::absolute(&options.out))?;
    check_replaceable(&out)?;
    let search = Search { installed: Home::find()?.data, extra_includes: sources.cuda_include_dir.clone() };
    let compilers = kit::compilers(&search)?;
    let choices = kit::choose(&compilers, &options.target)?;

    // Built beside its place and then moved in, so that a failure leaves an earlier kit whole.
    let parent = out.parent().context("a kit cannot be the root folder")?;
    let staging = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
    let staging = staging.with_context(|| format!("cannot write to {}", parent.display()))?;
    let staged = staging.path().join("kit");
    fs::create_dir(&staged)?;
    if let Some(own) = &sources.lessons {
        copy_lessons(own, &staged.join(OWN_LESSONS), [&out, &staging.path().canonicalize()?])?;
    }
    fs::copy(std::env::current_exe()?, staged.join(binary_name())).context("cannot copy this program")?;
    fs::write(staged.join("LICENSE"), include_str!("../../LICENSE"))?;
    fs::write(staged.join(NOTICE), kit::NVIDIA_NOTICE)?;
    fs::write(staged.join(README), readme(sources, options, &choices))?;

    let units: Vec<_> = choices.iter().map(|choice| units_for(&jobs, choice.target)).collect();
    let progress = ProgressLine::new(units.iter().map(Vec::len).sum());
    for (Choice { target, compiler }, units) in choices.iter().zip(&units) {
        let size = compile(compiler, *target, units, &staged, &progress)?;
        let (count, by) = (counted(units.len() as u64, "compilation"), compiler.installation.name());
        progress.say(&format!("sm_{target}: {count} by {by}, {}", bytes(size)))?;
    }

    check_replaceable(&out)?;
    if out.exists() {
        fs::rename(&out, staging.path().join("earlier")).context("cannot replace the earlier kit")?;
    }
    fs::rename(&staged, &out).with_context(|| format!("cannot make {}", out.display()))?;
    progress.say(&format!("The kit is in {}. It needs:\n{}", options.out.display(), kit::drivers(&choices)))
}

fn binary_name() -> String {
    format!("cuda-lessons{}", std::env::consts::EXE_SUFFIX)
}

/// Each variant at every element type and operator that it has.
fn every_compilation(course: &Course, only: &[String]) -> Result<Vec<Job>> {
    let lessons = match only {
        [] => course.lessons.iter().collect(),
        names => names.iter().map(|name| course.lesson(name)).collect::<Result<Vec<_>>>()?,
    };
    let usual = lessons.into_iter().flat_map(|lesson| {
        lesson.entries.iter().map(|entry| lesson.job(&Pick::of(&entry.variant.name, &Default::default())))
    });
    let across = |job: Job, knob: Knob| match job.params.given(knob) {
        Some(_) => knob.ladder().into_iter().map(|value| job.with(knob, value)).collect(),
        None => vec![job],
    };
    Ok(usual.flat_map(|job| across(job, Knob::Dtype)).flat_map(|job| across(job, Knob::Op)).collect())
}

fn units_for(jobs: &[Job], target: u32) -> Vec<Unit> {
    let mut units = distinct_units(jobs.iter().filter(|job| job.variant.needs <= target).cloned());
    if !units.contains(&harness()) {
        units.push(harness());
    }
    units
}

/// Writes one target's archive, and returns its size.
fn compile(
    compiler: &Compiler,
    target: u32,
    units: &[Unit],
    kit: &Path,
    progress: &ProgressLine,
) -> Result<u64> {
    let images = units.par_iter().map(|unit| {
        let what = format!("{} for sm_{target}", unit.source.main.name);
        progress.doing(&what);
        let image = compiler.build(unit, target).inspect(|_| progress.advance());
        image
            .map(|image| (unit, image))
            .map_err(|Failure { cause, message }| cause.because(format!("{what}: {message}")))
    });
    let archive = kit::archive(&images.collect::<Result<Vec<_>, _>>()?)?;
    store::write_atomically(&kit.join(kit::FOLDER).join(kit::archive_name(target)), &archive)?;
    Ok(archive.len() as u64)
}

/// A kit may be replaced only while it holds nothing that `pack` would not have put there.
fn check_replaceable(out: &Path) -> Result<()> {
    if !out.exists() {
        return Ok(());
    }
    let entries = out.read_dir().with_context(|| format!("{} is in the way", out.display()))?;
    let names: Vec<_> =
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let is_kit = store::read_text(&out.join(README)).is_ok_and(|readme| readme.starts_with(TITLE));
    ensure!(is_kit || names.is_empty(), "{} exists and is not a kit; choose another --out", out.display());
    let ours = [README, NOTICE, OWN_LESSONS, kit::FOLDER, "LICENSE", &binary_name()];
    let foreign: Vec<_> = names.iter().filter(|name| !ours.contains(&name.as_str())).collect();
    ensure!(
        foreign.is_empty(),
        "the kit in {} also holds {}; move that out, or choose another --out",
        out.display(),
        text::list(foreign)
    );
    Ok(())
}

/// Copies each lesson's folder. `kits` may lie inside one, and must not be copied into themselves.
fn copy_lessons(own: &Path, to: &Path, kits: [&Path; 2]) -> Result<()> {
    let root = own.canonicalize()?;
    for folder in Folder::lessons_in(own)? {
        if let Folder::Disk(from) = folder {
            let is_nested = from != root && root.join(MANIFEST).exists();
            if !is_nested {
                copy_tree(&from, &to.join(from.strip_prefix(&root)?), kits)?;
            }
        }
    }
    Ok(())
}

/// Leaves out hidden files, and links other than those to a file inside the same folder.
fn copy_tree(root: &Path, to: &Path, skipped: [&Path; 2]) -> Result<()> {
    let (root, mut pending) = (root.canonicalize()?, vec![PathBuf::new()]);
    while let Some(inner) = pending.pop() {
        fs::create_dir_all(to.join(&inner))?;
        for entry in root.join(&inner).read_dir()? {
            let entry = entry?;
            let (from, inner) = (entry.path(), inner.join(entry.file_name()));
            if entry.file_name().to_string_lossy().starts_with('.') || skipped.contains(&from.as_path()) {
                continue;
            }
            if entry.file_type()?.is_dir() {
                pending.push(inner);
            } else if from.canonicalize().is_ok_and(|real| real.is_file() && real.starts_with(&root)) {
                fs::copy(&from, to.join(inner)).with_context(|| format!("cannot copy {}", from.display()))?;
            }
        }
    }
    Ok(())
}

fn readme(sources: &Sources, options: &Options, choices: &[Choice]) -> String {
    let start = Path::new(".").join(binary_name()).display().to_string();
    let own = sources.lessons.as_ref().map_or(String::new(), |_| format!(" --lessons {OWN_LESSONS}"));
    let compiled = if options.only.is_empty() { "all".into() } else { text::list(&options.only) };
    format!(
        "{TITLE} (version {version}, for {os} on {arch})\n\n\
         A terminal course on GPU launch models. In this folder, run:\n\n\
         \x20 {start}{own}\n\n\
         If it finds no GPU, `{start} doctor` says why. Keep the {folder} folder\n\
         beside the program. Lessons compiled in it: {compiled}.\n\n\
         They run live on these cards, with nothing installed but the driver:\n\n{drivers}\n\n\
         Editing a kernel needs NVIDIA's compiler: `{start} setup` installs it.\n\n\
         LICENSE covers the program. {NOTICE} covers NVIDIA's code in {folder}.\n",
        version = env!("CARGO_PKG_VERSION"),
        os = std::env::consts::OS,
        arch = std::env::consts::ARCH,
        folder = kit::FOLDER,
        drivers = kit::drivers(choices),
    )
}
