//! `check`: every variant gives the verdict expected of it, or every recording is whole and fresh.

use std::collections::BTreeMap;

use anyhow::Result;

use super::args::Sources;
use super::output::{ProgressLine, say};
use crate::knob::params::Params;
use crate::launch::job::Job;
use crate::launch::variant::{Recipe, Workload};
use crate::lesson::step::Pick;
use crate::lesson::{Course, Entry, Lesson, coverage, distinct_units};
use crate::outcome::failure::Cause;
use crate::protocol::Task;
use crate::report::words;
use crate::runner::recordings::Freshness;
use crate::text::quantity::{commas, counted};

const SIZES: &str = "0 1 31 32 33 256 1023 1024 1025 1,000,003 2^20 2^25";
const THREADS: &str = "32 96 256 1024";
const AGREEING_REPEATS: u32 = 1000;

#[derive(clap::Args)]
pub struct Options {
    /// Check only this lesson
    lesson: Option<String>,
    /// Add every type, operator and input, and 1,000 repeats of each scheduler
    #[arg(long)]
    thorough: bool,
    /// Only small cases of the variants meant to be right, for compute-sanitizer
    #[arg(long, conflicts_with = "thorough")]
    small: bool,
    /// Only read the lesson files; needs no GPU
    #[arg(long)]
    lint: bool,
}

pub fn check(sources: &Sources, options: &Options) -> Result<u8> {
    let mut course = sources.course()?;
    if let Some(name) = &options.lesson {
        course.lessons = vec![course.lessons.swap_remove(course.position(name)?)];
    }
    if options.lint {
        let faults: Vec<String> = course.lessons.iter().flat_map(crate::lesson::lint).collect();
        anyhow::ensure!(faults.is_empty(), "{}", faults.join("\n"));
    }
    if options.lint || sources.lessons.is_some() {
        say(&format!("{} read without errors", counted(course.lessons.len() as u64, "lesson")))?;
    }
    match (options.lint, sources.wants_recordings()) {
        (true, _) => Ok(0),
        (_, true) => check_recordings(sources, &course),
        (_, false) => check_live(sources, &course, options),
    }
}

/// Each of `cases` with each of the knob's `values`.
fn crossed(cases: Vec<String>, knob: &str, values: &str) -> Vec<String> {
    cases
        .iter()
        .flat_map(|case| values.split(' ').map(move |value| format!("{case} {knob}={value}")))
        .collect()
}

/// The settings to try; a knob that the variant lacks is dropped later.
fn cases(entry: &Entry, options: &Options) -> Vec<String> {
    let one = |case: &str| vec![case.to_string()];
    let workload = entry.variant.workload;
    if options.small {
        let small = crossed(
            one("rows=37 tiles=300 work=4 size=512 rounds=3 threshold=2000 maxblocks=24"),
            "n",
            "33 100003",
        );
        return [
            crossed(small, "threads", "96 256"),
            one("n=100003 cluster=2 stages=3 rows=37 tiles=5 size=512 rounds=3"),
        ]
        .concat();
    }
    let mut cases = match workload {
        Workload::Tiles => {
            crossed(crossed(one("prologue=8"), "tiles", "0 1 5 1025 65536"), "cost", "even clustered rare")
        }
        Workload::Mandelbrot => crossed(one("size=512"), "depth", "0 1 4"),
        _ => crossed(one(""), "n", SIZES),
    };
    if workload == Workload::Rows {
        // One row; one row holding everything; mostly empty rows; fewer rows than blocks; even rows.
        cases.extend(
            ["rows=1", "skew=50", "rows=2^21 skew=2", "rows=5", "rows=4096 skew=0"]
                .map(|rows| format!("n=1,000,003 {rows}")),
        );
    }
    cases = crossed(cases, "threads", THREADS);
    if entry.variant.recipe == Recipe::Clustered {
        let options = crossed(
            crossed(crossed(one(""), "n", "0 1 20000 2^24"), "stages", "1 2 3 4"),
            "order",
            "ordered relaxed",
        );
        let options = crossed(options, "state", "header caller");
        for cluster in ["1 leader_thread=255", "2", "4 leader_block=3 leader_thread=37", "8 leader_block=5"] {
            cases.extend(options.iter().map(|case| format!("{case} cluster={cluster}")));
        }
    }
    if options.thorough {
        let typed = crossed(
            crossed(crossed(one("rows=1000"), "n", "0 33 1,000,003"), "dtype", "i32 f32 f64"),
            "op",
            "sum min max",
        );
        cases.extend(crossed(typed, "data", "random ones negative ramp"));
    }
    cases
}

/// Each job with how many times to validate it.
fn checks(lesson: &Lesson, entry: &Entry, options: &Options) -> Result<Vec<(Job, u32)>> {
    let job = |case: &str| anyhow::Ok(lesson.job(&Pick::of(&entry.variant.name, &case.parse::<Params>()?)));
    let mut jobs = BTreeMap::new();
    for case in cases(entry, options) {
        let job = job(&case)?;
        // Twice, since a bad reset shows only on a later call.
        jobs.insert(job.params.clone(), (job, 2));
    }
    let mut checks: Vec<_> = jobs.into_values().collect();
    let schedules = matches!(entry.variant.workload, Workload::Tiles | Workload::Histogram)
        || lesson.name == "work-stealing";
    if options.thorough && schedules {
        checks.push((job("n=2^23 rows=4096 tiles=8192 work=16 cluster=2 stages=2")?, AGREEING_REPEATS));
    }
    Ok(checks)
}

fn check_live(sources: &Sources, course: &Course, options: &Options) -> Result<u8> {
    let mut all = Vec::new();
    for lesson in &course.lessons {
        let meant_to_be_right =
            |entry: &&Entry| !options.small || !entry.variant.flaw.is_some_and(|flaw| flaw.is_a_bug());
        for entry in lesson.entries.iter().filter(meant_to_be_right) {
            all.extend(checks(lesson, entry, options)?);
        }
    }
    all.sort_by_cached_key(|(job, _)| job.input_key());
    let mut worker = sources.connect(distinct_units(all.iter().map(|(job, _)| job.clone())))?;
    let progress = ProgressLine::new(all.len());
    progress.say(&words::card(&worker.machine.device))?;

    let (mut passed, mut failed, mut skips) = (0, 0, BTreeMap::<String, u64>::new());
    let mut lacks_compiler = false;
    for (job, repeats) in &all {
        progress.doing(&job.setting().describe());
        let run = worker.run(job, Task::Check { repeats: *repeats }, &|_| ());
        let standing = words::standing(&run);
        match (&run.failure, run.exit_status()) {
            (Some(failure), _) if failure.cause == Cause::NoGpu => return Err(failure.clone().into()),
            (_, 0) => passed += 1,
            (failure, 3) => {
                lacks_compiler |= failure.as_ref().is_some_and(|failure| failure.cause == Cause::NoCompiler);
                *skips
                    .entry(format!("{} {}: {}", job.lesson, job.variant.name, standing.reason))
                    .or_default() += 1;
            }
            _ => {
                failed += 1;
                progress.say(&format!(
                    "FAILED {}\n  {}: {}",
                    job.setting().describe(),
                    standing.headline,
                    standing.reason
                ))?;
            }
        }
        progress.advance();
    }
    for (why, count) in &skips {
        progress.say(&format!("skipped {} of {why}", counted(*count, "case")))?;
    }
    progress.say(&format!("{passed} passed, {failed} failed, {} skipped", skips.values().sum::<u64>()))?;
    Ok(match failed {
        0 if passed == 0 || (lacks_compiler && !worker.machine.kit) => 3,
        0 => 0,
        _ => 1,
    })
}

fn check_recordings(sources: &Sources, course: &Course) -> Result<u8> {
    let recordings = sources.recordings()?;
    let wanted = coverage::to_record(course);
    let mut faults = 0;
    for job in wanted.iter().map(|wanted| &wanted.job) {
        let fault = match recordings.freshness(job) {
            Freshness::Missing => "missing".into(),
            Freshness::Stale => "stale".into(),
            Freshness::Fresh => match recordings.play(job) {
                run if run.is_worth_recording() => continue,
                run => format!("bad ({})", words::standing(&run).reason),
            },
        };
        faults += 1;
        say(&format!("{fault}: {}", job.setting().describe()))?;
    }
    let (fresh, card) = (commas(wanted.len() as u64 - faults), recordings.device.title());
    say(&format!(
        "RECORDED on {card}: {fresh} of {} are whole and fresh",
        counted(wanted.len() as u64, "run")
    ))?;
    Ok((faults > 0).into())
}
