//! `export`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::args::{Knobs, Place};
use super::output::{say, warn};
use crate::lesson::step::Pick;
use crate::lesson::{Entry, Lesson};
use crate::model::knob::Knob;
use crate::model::text;
use crate::report::export::{export_as, file_name, nvcc_line};
use crate::store;

#[derive(clap::Args)]
pub struct Options {
    lesson: String,
    /// The variant to write [default: tuned, or the only one]
    #[arg(long)]
    variant: Option<String>,
    /// The file to write, even if it exists [default: LESSON-VARIANT.cu, unless it exists]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    knobs: Knobs,
}

pub fn export(place: &Place, options: &Options) -> Result<()> {
    let (course, settings) = (place.course()?, options.knobs.settings()?);
    let lesson = course.lesson(&options.lesson)?;
    lesson.check_knobs(&settings)?;
    let entry = options.variant.as_ref().map_or_else(|| usual_entry(lesson), |name| lesson.entry(name))?;
    let mut job = lesson.job(&Pick::of(&entry.variant.name, &settings));
    for (knob, value) in settings.iter().filter(|(knob, _)| !entry.knobs.contains(knob)) {
        match knob {
            Knob::Iterations => job.params.set(knob, value),
            _ => warn(&format!("note: `{knob}` has no effect on {}", entry.variant.name)),
        }
    }

    let path = options.out.clone().unwrap_or_else(|| file_name(&job).into());
    let (program, command) = (export_as(&job, &path)?, nvcc_line(&job, &path)?);
    match options.out {
        // Replacing a device or a pipe, such as /dev/stdout, is never what was meant.
        Some(_) if path.exists() && !path.is_file() => bail!("{} is not a plain file", path.display()),
        Some(_) => store::write_atomically(&path, program.as_bytes())?,
        None => write_new(&path, &program)?,
    }
    say(&format!("Wrote {}. Build it with:\n{command}", path.display()))
}

fn usual_entry(lesson: &Lesson) -> Result<&Entry> {
    match &lesson.entries[..] {
        [only] => Ok(only),
        entries => lesson.entry("tuned").map_err(|_| {
            let names = text::list(entries.iter().map(|entry| &entry.variant.name));
            anyhow!("{} has no variant `tuned`; pick one with --variant: {names}", lesson.name)
        }),
    }
}

fn write_new(path: &Path, program: &str) -> Result<()> {
    let name = path.display();
    match File::create_new(path).and_then(|mut file| file.write_all(program.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{name} exists; to replace it, add --out {name}")
        }
        written => written.with_context(|| format!("cannot write {name}")),
    }
}
