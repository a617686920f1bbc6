//! `list`.

use anyhow::Result;
use serde_json::json;
use strum::IntoEnumIterator;

use super::args::Sources;
use super::output::say;
use crate::knob::Knob;
use crate::text;

#[derive(clap::Args)]
pub struct Options {
    /// One JSON object per lesson and line
    #[arg(long)]
    json: bool,
}

pub fn list(sources: &Sources, options: &Options) -> Result<()> {
    for lesson in &sources.course()?.lessons {
        if options.json {
            let variants: Vec<_> = lesson.entries.iter().map(|entry| &entry.variant.name).collect();
            let steps: Vec<_> = lesson.steps.iter().map(|step| &step.title).collect();
            let object = json!({ "lesson": lesson.name, "title": lesson.title, "variants": variants, "knobs": lesson.knobs(), "steps": steps });
            say(&object.to_string())?;
            continue;
        }
        say(&format!(
            "{}: {} ({} steps, {} minutes)",
            lesson.name,
            lesson.title,
            lesson.taught(),
            lesson.minutes
        ))?;
        for entry in &lesson.entries {
            say(&format!("  {:<18} {}", entry.variant.name, entry.variant.about))?;
        }
        say(&format!("  knobs: {}\n", text::list(lesson.knobs())))?;
    }
    if !options.json {
        say("Knobs, for --set KEY=VALUE:")?;
        for knob in Knob::iter() {
            say(&format!("  {knob:<14} {} [{}]", knob.about(), knob.choices()))?;
        }
    }
    Ok(())
}
