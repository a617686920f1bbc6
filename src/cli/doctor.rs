//! `doctor`.

use anyhow::Result;

use super::args::Place;
use super::output::{Progress, say, warn};
use crate::lesson::Lesson;
use crate::lesson::step::Pick;
use crate::model::device::cuda_version;
use crate::model::knob::Knob;
use crate::model::params::Params;
use crate::model::{quantity, text};
use crate::protocol::{Station, Task};
use crate::report::words;
use crate::runner::blocking::Worker;

fn line(label: &str, text: &str) -> String {
    format!("{label:<20} {text}")
}

pub fn doctor(place: &Place) -> Result<u8> {
    let course = place.course()?;
    let recorded = "plays recordings of real runs";
    let mut worker = match Worker::connect(place.worker_command()?, course.units_from(0), &warn) {
        Ok(worker) => worker,
        Err(failure) => {
            say(&line("GPU", &format!("✗ {failure}\n")))?;
            course.lessons.iter().try_for_each(|lesson| say(&line(&lesson.name, recorded)))?;
            return Ok(failure.cause.exit_status());
        }
    };
    let Station { device, compiler, kit } = worker.station.clone();
    say(&line("GPU", &format!("✓ {}, {}", words::card(&device), quantity::bytes(device.memory))))?;
    say(&line("driver", &format!("✓ supports CUDA {}", cuda_version(device.driver))))?;
    let compiler_line = match &compiler {
        _ if kit => "✓ none needed: this kit holds the compiled kernels".into(),
        Ok(found) if found.missing.is_empty() => format!("✓ {} in {}", found.name, found.place),
        Ok(found) => format!(
            "✗ {} in {} lacks {}; run `cuda-lessons setup`",
            found.name,
            found.place,
            text::list(&found.missing)
        ),
        Err(failure) => format!("✗ {failure}"),
    };
    say(&line("compiler", &format!("{compiler_line}\n")))?;
    if compiler.is_err() && !kit {
        course.lessons.iter().try_for_each(|lesson| say(&line(&lesson.name, recorded)))?;
        return Ok(3);
    }
    let progress = Progress::new(course.lessons.len());
    let mut status = 0;
    for lesson in &course.lessons {
        progress.doing(&lesson.name);
        let (summary, worst) = try_out(&mut worker, lesson);
        progress.say(&line(&lesson.name, &summary))?;
        progress.advance();
        status |= u8::from(worst);
    }
    Ok(status)
}

/// Runs each variant once at a small size. Also says whether any went wrong.
fn try_out(worker: &mut Worker, lesson: &Lesson) -> (String, bool) {
    let small =
        Params::from_iter([(Knob::N, 1 << 16), (Knob::Rows, 64), (Knob::Tiles, 256), (Knob::Size, 512)]);
    let runs = lesson.entries.iter().map(|entry| {
        worker.run(&lesson.job(&Pick::of(&entry.variant.name, &small)), Task::Check { repeats: 1 }, &|_| ())
    });
    let troubled: Vec<_> = runs.filter(|run| run.exit_status() != 0).collect();
    let total = lesson.entries.len();
    let mut summary = format!(
        "{} {} of {total} variants run live",
        if troubled.is_empty() { "✓" } else { "–" },
        total - troubled.len()
    );
    for run in &troubled {
        summary +=
            &format!("\n{}", line("", &format!("{}: {}", run.setting.variant, words::standing(run).reason)));
    }
    (summary, troubled.iter().any(|run| run.exit_status() != 3))
}
