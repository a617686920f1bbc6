//! `check --lint`: what is wrong with lessons, as far as can be told without a GPU.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::args::Sources;
use super::doctor::ANY_TARGET;
use super::output::say;
use crate::knob::params::Params;
use crate::lesson::{self, Course};
use crate::outcome::failure::Cause;
use crate::store::Home;
use crate::text::quantity::counted;
use crate::toolkit::builder::Builder;

pub fn lint(sources: &Sources, course: &Course) -> Result<()> {
    let mut faults: Vec<String> = course.lessons.iter().flat_map(lesson::lint).collect();
    let entries =
        course.lessons.iter().flat_map(|lesson| lesson.entries.iter().map(move |entry| (lesson, entry)));
    let own: Vec<_> = entries.filter(|(_, entry)| !entry.variant.built_in).collect();
    let home = Home::find()?;
    let compile = |(lesson, entry): &(&lesson::Lesson, &lesson::Entry)| {
        let builder =
            Builder::new(&home, &sources.cuda_include_dir, ANY_TARGET.max(entry.variant.needs), None);
        let job = entry.job(&lesson.name, &Params::default());
        let failure = [job.unit()]
            .into_iter()
            .chain(job.reference().map(|job| job.unit()))
            .find_map(|unit| builder.build(&unit).err())?;
        Some((format!("{}: `{}`", entry.place, entry.variant.name), failure))
    };
    let failures: Vec<_> = own.par_iter().filter_map(compile).collect();
    for (which, failure) in &failures {
        match failure.cause {
            Cause::Source => faults.push(format!("{which} does not compile:\n{failure}")),
            _ => say(&format!("{which} was not compiled: {failure}"))?,
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    let compiled = (own.len() > failures.len())
        .then(|| format!(", and {} compiled", counted((own.len() - failures.len()) as u64, "variant")));
    say(&format!(
        "{} read without errors{}",
        counted(course.lessons.len() as u64, "lesson"),
        compiled.unwrap_or_default()
    ))
}
