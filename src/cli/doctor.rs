//! `doctor`.

use anyhow::Result;

use super::args::Sources;
use super::output::{ProgressLine, say, warn};
use crate::knob::Knob;
use crate::knob::params::Params;
use crate::launch::device::cuda_version;
use crate::lesson::step::Pick;
use crate::lesson::{Course, Lesson};
use crate::outcome::failure::{Cause, Outcome};
use crate::protocol::{CompilerFacts, Machine, Task};
use crate::report::words;
use crate::run::Run;
use crate::runner::blocking::Worker;
use crate::store::Home;
use crate::text;
use crate::text::quantity;
use crate::toolkit::builder::Builder;
use crate::toolkit::compiler::SETUP;

/// With no card to suit, any target that CUDA 12 and 13 share will do.
pub const ANY_TARGET: u32 = 90;

fn line(label: &str, text: &str) -> String {
    format!("{label:<20} {text}")
}

pub fn doctor(sources: &Sources) -> Result<u8> {
    let course = sources.course()?;
    let mut worker = match Worker::connect(sources.worker_command()?, course.units_from(0), &warn) {
        Ok(worker) => worker,
        Err(failure) => {
            say(&line("GPU", &format!("✗ {failure}")))?;
            let builder = Builder::new(&Home::find()?, &sources.cuda_include_dir, ANY_TARGET, None);
            let compiler = compiler_state(&builder.compiler().map(CompilerFacts::from));
            say(&line("compiler", &format!("{compiler} (without a GPU, it only checks your edits)\n")))?;
            return recordings_only(&course, failure.cause);
        }
    };
    let Machine { device, compiler, kit } = worker.machine.clone();
    say(&line("GPU", &format!("✓ {}, {}", words::card(&device), quantity::bytes(device.memory))))?;
    say(&line("driver", &format!("✓ supports CUDA {}", cuda_version(device.driver))))?;
    let state = if kit {
        "✓ none needed: this kit holds the compiled kernels".into()
    } else {
        compiler_state(&compiler)
    };
    say(&line("compiler", &format!("{state}\n")))?;
    if compiler.is_err() && !kit {
        return recordings_only(&course, Cause::NoCompiler);
    }
    let progress = ProgressLine::new(course.lessons.len());
    let mut statuses = Vec::new();
    for lesson in &course.lessons {
        progress.doing(&lesson.name);
        let runs = try_out(&mut worker, lesson);
        if let Some(lost) =
            runs.iter().flat_map(|run| &run.failure).find(|failure| failure.cause == Cause::NoGpu)
        {
            return Err(lost.clone().into());
        }
        progress.say(&line(&lesson.name, &summary(&runs)))?;
        progress.advance();
        statuses.extend(runs.iter().map(Run::exit_status));
    }
    Ok(match statuses.iter().any(|&status| status != 0 && status != 3) {
        true => 1,
        false if statuses.contains(&0) => 0,
        false => 3,
    })
}

fn compiler_state(compiler: &Outcome<CompilerFacts>) -> String {
    match compiler {
        Ok(CompilerFacts { name, place, missing }) if missing.is_empty() => format!("✓ {name} in {place}"),
        Ok(CompilerFacts { name, place, missing }) => {
            format!("– {name} in {place} lacks {}, which some variants need; {SETUP}", text::list(missing))
        }
        Err(failure) => format!("✗ {failure}"),
    }
}

fn recordings_only(course: &Course, cause: Cause) -> Result<u8> {
    course.lessons.iter().try_for_each(|lesson| say(&line(&lesson.name, "plays recordings of real runs")))?;
    Ok(cause.exit_status())
}

/// Runs each variant once at a small size.
fn try_out(worker: &mut Worker, lesson: &Lesson) -> Vec<Run> {
    let small =
        Params::from_iter([(Knob::N, 1 << 16), (Knob::Rows, 64), (Knob::Tiles, 256), (Knob::Size, 512)]);
    let runs = lesson.entries.iter().map(|entry| {
        worker.run(&lesson.job(&Pick::of(&entry.variant.name, &small)), Task::Check { repeats: 1 }, &|_| ())
    });
    runs.collect()
}

fn summary(runs: &[Run]) -> String {
    let troubled: Vec<_> = runs.iter().filter(|run| run.exit_status() != 0).collect();
    let mark = match troubled.iter().map(|run| run.exit_status()).min() {
        None => "✓",
        Some(3) => "–",
        Some(_) => "✗",
    };
    let mut summary = format!("{mark} {} of {} variants run live", runs.len() - troubled.len(), runs.len());
    for run in troubled {
        summary +=
            &format!("\n{}", line("", &format!("{}: {}", run.setting.variant, words::standing(run).reason)));
    }
    summary
}
