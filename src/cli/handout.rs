//! `handout`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::Sources;
use super::output::{save, say};
use crate::report::handout::Handout;

#[derive(clap::Args)]
pub struct Options {
    /// The file to write, even if it exists [default: handout[-core][-instructor].html, unless it exists]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Add notes, answers, hints, solutions and a plan
    #[arg(long)]
    instructor: bool,
    /// Only the short track, which fits an hour
    #[arg(long)]
    core: bool,
}

pub fn handout(sources: &Sources, options: &Options) -> Result<()> {
    let handout = Handout {
        course: &sources.track(options.core)?,
        recordings: &sources.recordings()?,
        instructor: options.instructor,
        command_options: &sources.command_options(options.core),
    };
    let part = |wanted, name| if wanted { name } else { "" };
    let usual =
        format!("handout{}{}.html", part(options.core, "-core"), part(options.instructor, "-instructor"));
    let path = options.out.clone().unwrap_or_else(|| usual.into());
    save(&path, &handout.page(), options.out.is_some())?;
    say(&format!("Wrote {}, with figures recorded on {}.", path.display(), handout.recordings.device.title()))
}
