//! A folded timeline keeps the proportions of its trace.

use cuda_lessons::lesson::Course;
use cuda_lessons::outcome::trace::{Phase, Trace};
use cuda_lessons::run::Run;
use cuda_lessons::run::raster::{Ink, Raster};
use cuda_lessons::runner::recordings::Recordings;
use proptest::prelude::*;

use crate::seeded;

const SMS: u32 = 24;

/// Rounds of work, waiting and a gap, with `blocks` side by side on each of the first `used` SMs.
fn rounds(count: u32, [work, wait, gap]: [u32; 3], blocks: u32, used: u32, limit: usize) -> Run {
    static BLANK: std::sync::LazyLock<Run> = std::sync::LazyLock::new(|| {
        let lesson = &Course::load(None).unwrap().lessons[0];
        Run::starting(&lesson.job(lesson.running_steps().next().unwrap().1))
    });
    let mut log: Vec<[u32; 6]> = Vec::new();
    for (round, block) in (0..count).flat_map(|round| (0..blocks * used).map(move |block| (round, block))) {
        let (start, sm) = (round * (work + wait + gap), block % used);
        log.push([start, start + work, round, block, u32::MAX, sm << 8 | Phase::Working as u32]);
        log.push([
            start + work,
            start + work + wait,
            round,
            block,
            u32::MAX,
            sm << 8 | Phase::Waiting as u32,
        ]);
    }
    let mut run =
        Run { trace: Some(Trace::from_log(bytemuck::cast_slice(&log), 0, limit).into()), ..BLANK.clone() };
    run.device.sms = SMS;
    run
}

fn whole(run: &Run, columns: usize, rows: usize) -> Raster {
    Raster::new(run, columns, rows, 0.0, run.trace.as_ref().unwrap().end_ns.into())
}

/// In cells.
fn area(raster: &Raster, counts: impl Fn(Ink) -> bool) -> f64 {
    raster.patches().filter(|patch| counts(patch.ink)).map(|patch| f64::from(patch.eighths) / 8.0).sum()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn idle_time_and_phases_keep_their_shares(
        count in 1..90u32, lengths in [300..1000u32, 0..1000u32, 0..1200u32], blocks in 1..4u32,
        used in prop::sample::select(vec![SMS / 2, SMS]), limit in prop::sample::select(vec![400, usize::MAX]),
        columns in 50..200usize, rows in prop::sample::select(vec![2, 4, 12, 48]),
    ) {
        let run = rounds(count, lengths, blocks, used, limit);
        let (trace, raster) = (run.trace.as_ref().unwrap(), whole(&run, columns, rows));
        let busy = area(&raster, |_| true);
        let idle = 100.0 * (1.0 - busy / (columns * rows) as f64);
        prop_assert!((idle - trace.idle(SMS)).abs() < 3.0, "drawn {idle}, measured {}", trace.idle(SMS));
        if !trace.is_binned() {
            let waiting = 100.0 * area(&raster, |ink| ink == Ink::Phase(Phase::Waiting)) / busy;
            prop_assert!((waiting - trace.share(Phase::Waiting)).abs() < 6.0, "drawn {waiting}");
        }
    }
}

#[test]
fn regular_gaps_show_all_along_a_recorded_run() {
    let (course, recordings) = (Course::load(None).unwrap(), Recordings::embedded().unwrap());
    let lesson = course.lesson("grid-sync").unwrap();
    for pick in ["launch-per-round", "graph", "graph rounds=128"] {
        let run = recordings.play(&lesson.job(&pick.parse().unwrap()));
        for columns in [42, 64, 70, 320] {
            let raster = whole(&run, columns, 4);
            let busy: Vec<u32> =
                (0..columns).map(|x| raster.at(x, 1).map_or(0, |patch| patch.eighths.into())).collect();
            for eighth in busy.chunks_exact(columns / 8) {
                let idle = 100.0 - 12.5 * f64::from(eighth.iter().sum::<u32>()) / eighth.len() as f64;
                let measured = run.trace.as_ref().unwrap().idle(run.device.sms);
                assert!((idle - measured).abs() < 20.0, "{pick} in {columns} columns: {idle} for {measured}");
            }
        }
    }
}

#[test]
fn a_lone_block_is_drawn_from_end_to_end() {
    let raster = whole(&rounds(1, [1000, 0, 0], 1, 1, 100), 60, 1);
    assert!((0..60).all(|x| raster.at(x, 0).is_some_and(|patch| patch.eighths == 1)));
}
