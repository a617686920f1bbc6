//! Reductions done on the CPU with the mistakes that kernels make, judged as a kernel's would be.

use cuda_lessons::data::dataset::{Dataset, Input};
use cuda_lessons::knob::params::{Dtype, Op};
use cuda_lessons::outcome::verdict::Verdict;
use cuda_lessons::workload::reduce::{judge_reduction, with_failed_probe};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::seeded;

fn right(op: Op, values: &[f32]) -> f32 {
    op.fold(values, f64::from) as f32
}

fn judged(settings: &str, kernel: impl Fn(Op, &[f32]) -> f32) -> Verdict {
    let dataset = Dataset::array(&settings.parse().unwrap());
    let made = |input| {
        let (mut values, mut expected) = (vec![0f32; dataset.n as usize], dataset.nothing_yet::<f32>());
        dataset.generate(input, 0, &mut values);
        dataset.accumulate(0, &values, &mut expected);
        (values, expected)
    };
    let judge = |input, (values, expected): (Vec<f32>, Vec<_>)| {
        judge_reduction(input, Dtype::F32, dataset.op, &expected, &[kernel(dataset.op, &values).into()])
    };
    let on_data = judge(Input::Data, made(Input::Data));
    let mut on_probes = dataset.plantings().into_iter().map(|plants| {
        let (mut values, mut expected) = made(Input::Probe);
        for plant in plants {
            (values[plant.index as usize], expected[plant.row].value) = (plant.value as f32, plant.value);
        }
        judge(Input::Probe, (values, expected))
    });
    match on_probes.find(|verdict| !verdict.passed) {
        Some(on_probe) => with_failed_probe(on_probe, on_data),
        None => on_data,
    }
}

fn is_logic_fault(verdict: &Verdict) -> bool {
    !verdict.passed && !verdict.drifted
}

fn settings(ops: &'static [&'static str]) -> impl Strategy<Value = String> {
    (2..20_000, select(ops), select(&["random", "ones", "negative", "ramp"][..]), 0..1000)
        .prop_map(|(n, op, data, seed)| format!("n={n} op={op} data={data} seed={seed}"))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_right_answer_passes_and_nan_never_does(settings in settings(&["sum", "min", "max"])) {
        prop_assert!(judged(&settings, right).passed);
        prop_assert!(is_logic_fault(&judged(&settings, |_, _| f32::NAN)));
    }

    #[test]
    fn a_dropped_end_is_caught(settings in settings(&["sum", "min", "max"])) {
        prop_assert!(is_logic_fault(&judged(&settings, |op, values| right(op, &values[1..]))));
        prop_assert!(is_logic_fault(&judged(&settings, |op, values| right(op, &values[..values.len() - 1]))));
    }

    #[test]
    fn any_one_element_lost_from_a_sum_is_caught(settings in settings(&["sum"]), lost: Index) {
        prop_assert!(is_logic_fault(&judged(&settings, |op, values| right(op, values) - lost.get(values))));
    }
}

#[test]
fn the_probe_sees_a_wrong_index_that_ones_hide() {
    let wrong_index = |_, values: &[f32]| (0..values.len()).map(|i| values[i / 2]).sum();
    assert!(judged("n=1000 data=ones", wrong_index).reason.starts_with("on a whole-number probe"));
}

#[test]
fn the_probe_sees_a_lost_element_that_the_tolerance_hides() {
    let verdict = judged("n=2^19", |op, values| right(op, &values[1..]));
    assert!(verdict.reason.starts_with("on a whole-number probe"), "{verdict:?}");
}

#[test]
fn drift_is_called_rounding_and_not_logic() {
    // From 2^23 on, f32 holds whole numbers exactly and no fractions at all.
    let large = (1 << 23) as f32;
    let verdict =
        judged("n=1000 data=negative", |_, values| values.iter().fold(large, |total, x| total + x) - large);
    assert!(verdict.drifted && verdict.reason.starts_with("rounding"), "{verdict:?}");
}
