//! `handout`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::Sources;
use super::output::{save, say};
use crate::report::handout::Handout;

#[derive(clap::Args)]
pub struct Options {
    /// The file to write, even if it exists [default: handout.html or handout-instructor.html, unless it exists]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Add notes, answers, hints, solutions and a 90-minute plan
    #[arg(long)]
    instructor: bool,
}

pub fn handout(sources: &Sources, options: &Options) -> Result<()> {
    let handout = Handout {
        course: &sources.course()?,
        recordings: &sources.recordings()?,
        instructor: options.instructor,
        command_options: &sources.command_options(),
    };
    let usual = if options.instructor { "handout-instructor.html" } else { "handout.html" };
    let path = options.out.clone().unwrap_or_else(|| usual.into());
    save(&path, &handout.page(), options.out.is_some())?;
    say(&format!("Wrote {}, with figures recorded on {}.", path.display(), handout.recordings.device.title()))
}
