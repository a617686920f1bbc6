//! Every variant's plan, on made-up cards.

use std::sync::LazyLock;

use cuda_lessons::knob::Knob;
use cuda_lessons::knob::params::Params;
use cuda_lessons::launch::device::Device;
use cuda_lessons::launch::grid::Grid;
use cuda_lessons::launch::job::Job;
use cuda_lessons::launch::plan::{self, KernelFacts, PENDING_LAUNCH_LIMIT, Plan};
use cuda_lessons::launch::recipe::Way;
use cuda_lessons::lesson::Course;
use cuda_lessons::lesson::step::Pick;
use cuda_lessons::outcome::failure::Outcome;
use cuda_lessons::outcome::trace::{MOST_SPANS, TraceEntry};
use cuda_lessons::workload::rows;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::seeded;

/// What a context and a desktop leave of a 2 GB card.
const FREE_ON_A_LAPTOP: u64 = 1_400_000_000;

static DEFAULT_JOBS: LazyLock<Vec<Job>> = LazyLock::new(|| {
    let course = Course::load(None).unwrap();
    let jobs = course.lessons.iter().flat_map(|lesson| {
        lesson.entries.iter().map(|entry| lesson.job(&Pick::of(&entry.variant.name, &Params::default())))
    });
    jobs.collect()
});

fn card() -> impl Strategy<Value = Device> {
    let arch = select(vec![60, 61, 70, 75, 80, 86, 89, 90, 100, 120]);
    (2..=200u32, arch, select(vec![1024, 1536, 2048])).prop_map(|(sms, arch, threads_per_sm)| Device {
        sms,
        arch,
        threads_per_sm,
        l2: u64::from(sms) << 18,
        cooperative: true,
        driver: 13_000,
        ..Device::default()
    })
}

/// A variant with each knob anywhere on its ladder, and `n` a little off it.
fn job(wanted: fn(&Job) -> bool) -> impl Strategy<Value = Job> {
    (any::<Index>(), any::<[Index; 32]>(), 0..2u64).prop_map(move |(variant, turns, less)| {
        let job = *variant.get(&DEFAULT_JOBS.iter().filter(|job| wanted(job)).collect::<Vec<_>>());
        let params =
            job.params.iter().zip(turns).map(|((knob, _), turn)| match (knob, *turn.get(&knob.ladder())) {
                (Knob::N, n) => (knob, n.saturating_sub(less)),
                // More rows only make the test slow.
                (Knob::Rows, rows) => (knob, rows.min(8192)),
                // Some variants only add.
                (Knob::Op, _) => (knob, 0),
                turned => turned,
            });
        Job { params: params.collect(), ..job.clone() }
    })
}

fn plan(job: &Job, card: &Device) -> Outcome<Plan> {
    plan::check_support(job, card)?;
    let facts = job.variant.launches.iter().map(|launch| KernelFacts {
        registers: 32,
        static_shared: 0,
        blocks_per_sm: (card.threads_per_sm / launch.threads_at(&job.params)).min(32),
    });
    Plan::new(job, card, &facts.collect::<Vec<_>>())
}

fn input_bytes(plan: &Plan) -> Option<u64> {
    plan.buffers().find(|(buffer, _)| buffer.name == "in").map(|(_, bytes)| bytes)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn defaults_fit_a_2_gb_card(card in card()) {
        for job in DEFAULT_JOBS.iter().filter(|job| job.variant.needs <= card.arch) {
            let plan = plan(job, &card).unwrap();
            let instruments = card.eviction_bytes() + (MOST_SPANS * size_of::<TraceEntry>()) as u64;
            let per_call = if job.variant.recipe.has(Way::Allocating) { input_bytes(&plan).unwrap() } else { 0 };
            prop_assert_eq!(plan.check_memory(FREE_ON_A_LAPTOP - instruments - per_call), Ok(()));
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_grid_covers_its_items_or_is_refused(job in job(|_| true), card in card()) {
        let plan = match plan(&job, &card) {
            Ok(plan) => plan,
            Err(failure) => return { prop_assert!(failure.cause.is_skip()); Ok(()) },
        };
        let items = job.variant.workload.items.at(&job.params).unwrap();
        for (launch, planned) in job.variant.launches.iter().zip(&plan.launches) {
            let (blocks, threads) = (u64::from(planned.blocks), u64::from(planned.threads));
            prop_assert!((1..1 << 31).contains(&blocks) && blocks % job.params.get(Knob::Cluster) == 0);
            let covered = match launch.grid {
                Grid::ThreadPerItem => blocks * threads,
                Grid::WarpPerItem => blocks * threads / 32,
                Grid::BlockPerItem => blocks,
                _ => items,
            };
            prop_assert!(covered >= items);
        }
        if let Some(bytes) = input_bytes(&plan) {
            prop_assert_eq!(bytes, job.params.get(Knob::N) * job.params.dtype().bytes());
            prop_assert!(bytes == 0 || plan.check_memory(2 * bytes - 1).is_err());
        }
    }

    /// The `extra` knob is there to overfill the card on purpose.
    #[test]
    fn cooperative_grids_fit(job in job(|job| job.variant.recipe.has(Way::Cooperative)), card in card()) {
        let launch = &plan(&job.with(Knob::Extra, 0), &card).unwrap().launches[0];
        prop_assert!(u64::from(launch.blocks) <= launch.capacity(&card));
    }

    #[test]
    fn no_setting_passes_the_pending_launch_limit(job in job(|job| job.variant.recipe.has(Way::DeviceLaunch)), card in card()) {
        let (offsets, threshold) = (rows::offsets(&job.params), job.params.given(Knob::Threshold).unwrap_or(u64::MAX));
        let long_rows = offsets.windows(2).filter(|row| row[1] - row[0] > threshold).count() as u64;
        let splits: u64 = (0..job.params.given(Knob::Depth).unwrap_or(0) as u32).map(|level| 16 * 4u64.pow(level)).sum();
        prop_assert!(long_rows + splits <= PENDING_LAUNCH_LIMIT || plan(&job, &card).is_err());
    }

    #[test]
    fn rows_hold_exactly_n_elements(job in job(|job| job.params.given(Knob::Rows).is_some())) {
        let offsets = rows::offsets(&job.params);
        prop_assert!(offsets.is_sorted() && offsets.len() as u64 == job.params.get(Knob::Rows) + 1);
        prop_assert_eq!((offsets[0], offsets[offsets.len() - 1]), (0, job.params.get(Knob::N)));
    }
}
