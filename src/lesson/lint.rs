//! What opens, but cannot work as it is written.

use super::prose::Role;
use super::step::{Step, View};
use super::{Lesson, coverage};
use crate::launch::job::Job;
use crate::launch::recipe::Linking;
use crate::run::facts::{self, Need};

/// Each fault as `file:line: message`.
pub fn lint(lesson: &Lesson) -> Vec<String> {
    let mut faults: Vec<_> = lesson.steps.iter().flat_map(|step| faults(lesson, step)).collect();
    faults.sort();
    faults.dedup();
    let file = lesson.folder.label(super::manifest::STEPS);
    let unworkable = lesson
        .entries
        .iter()
        .filter_map(|entry| Some(format!("{}: {}", entry.place, entry.variant.check_workable().err()?)));
    unworkable.chain(faults.into_iter().map(|(line, fault)| format!("{file}:{line}: {fault}"))).collect()
}

/// The line of a key in the step's settings, or else of its title.
fn line_of(step: &Step, key: &str) -> usize {
    let sets_it = |line: &str| {
        let before_signs = line.rsplit('=').skip(1);
        before_signs
            .filter_map(|words| words.trim_end().rsplit([' ', '.', '{', ',']).next())
            .any(|word| word == key)
    };
    let within =
        step.origin.toml.as_ref().and_then(|(first, toml)| Some(first + toml.lines().position(sets_it)?));
    within.unwrap_or(step.origin.line)
}

fn faults(lesson: &Lesson, step: &Step) -> Vec<(usize, String)> {
    let mut faults = step.origin.doubts.clone();
    let mut used: Vec<(usize, &String)> = Vec::new();
    let pieces = [&step.before, &step.after, &step.invitation, &step.notes]
        .into_iter()
        .flat_map(|prose| prose.pieces());
    used.extend(pieces.filter(|piece| piece.role == Role::Fact).map(|piece| (piece.line, &piece.text)));
    used.extend(step.assumes.iter().map(|assumed| (line_of(step, "assumes"), &assumed.fact)));
    let mut literal = vec![(step.origin.line, &step.title)];
    if let Some(prediction) = &step.predict {
        used.push((line_of(step, "by"), &prediction.by));
        literal.push((line_of(step, "ask"), &prediction.ask));
        literal.extend(prediction.choices.iter().map(|choice| (line_of(step, "choices"), choice)));
    }
    if let Some(challenge) = &step.challenge {
        used.extend(challenge.goal.iter().map(|goal| (line_of(step, "goal"), &goal.fact)));
        literal.extend(challenge.hints.iter().map(|hint| (line_of(step, "hints"), hint)));
        if step.view == View::Text {
            faults.push((line_of(step, "view"), "a challenge needs knobs, which the text view hides".into()));
        }
    }
    if step.core && step.notes.is_empty() {
        faults.push((line_of(step, "core"), "a core step needs `## Notes` for its presenter".into()));
    }
    for (line, fact) in used {
        faults.extend(why_unmeasured(lesson, step, fact).map(|why| (line, format!("`{fact}` {why}"))));
    }
    for (line, text) in literal {
        let braced = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let quoted = braced.filter(|name| facts::check_name(name).is_ok());
        faults.extend(quoted.map(|name| (line, format!("`{{{name}}}` is filled only in prose"))));
    }
    if let Some(run) = &step.run {
        let workload = |pick| &lesson.entry_of(pick).variant.workload;
        // A list's first pick says which job the list is for.
        for (key, other) in [("against", step.against.as_ref()), ("compare", step.compare.first())] {
            if let Some(other) = other.filter(|other| workload(other) != workload(run)) {
                let fault = format!(
                    "`{key}` is passed over, as `{}` has another workload than `{}`",
                    other.variant, run.variant
                );
                faults.push((line_of(step, key), fault));
            }
        }
    }
    faults
}

/// Why the step's own runs can never give this fact.
fn why_unmeasured(lesson: &Lesson, step: &Step, fact: &str) -> Option<String> {
    let Some(run) = &step.run else { return Some("needs a run, and this step has no `run`".into()) };
    let (own, baseline) = (lesson.job(run), coverage::baseline(lesson, step, run));
    let of_baseline = fact.strip_prefix("pinned.");
    let needs = facts::needs(of_baseline.unwrap_or(fact));
    let compares = needs.contains(&Need::Baseline);
    if (compares || of_baseline.is_some()) && step.against.is_none() {
        return Some("needs a baseline, and this step has no `against`".into());
    }
    let lack = |job: &Job, need: &Need| {
        let (is_met, what) = match *need {
            Need::Baseline => return None,
            Need::Comparison => return step.compare.is_empty().then(|| "needs a `compare` list".into()),
            Need::Knob(knob) => (job.params.given(knob).is_some(), format!("the knob `{knob}`")),
            Need::Rows => (job.variant.workload.has_rows(), "rows".into()),
            Need::GpuClock => {
                (!job.variant.recipe.has_host_step(), "GPU time (a host step leaves only wall time)".into())
            }
            Need::Stream => (job.variant.workload.streamed.is_some(), "an input that is read once".into()),
            Need::DeviceRuntime => {
                (job.variant.recipe.linking() == Linking::WithRuntime, "the device runtime".into())
            }
        };
        (!is_met).then(|| format!("needs {what}, which `{}` lacks", job.variant.name))
    };
    let own = Some(&own).filter(|_| compares || of_baseline.is_none());
    let mut jobs = own.into_iter().chain(baseline.as_ref().filter(|_| compares || of_baseline.is_some()));
    jobs.find_map(|job| needs.iter().find_map(|need| lack(job, need)))
}
