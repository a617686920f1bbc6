//! Combine an array into one value. Row sums share its judge, for which an array is one row.

use std::time::Instant;

use super::trial::{Card, Judge, Trial};
use super::{AWKWARD_LENGTHS, Example, Item, Items, Outline, Workload, setting};
use crate::data::argument::Argument;
use crate::data::buffer::{Buffer, CType, Role};
use crate::data::dataset::{Dataset, Expected, Input, Plant};
use crate::data::element::{Element, for_dtype};
use crate::data::size::size;
use crate::graph::Graph;
use crate::knob::Knob;
use crate::knob::params::{Dtype, Fill, Op, Params, crossed};
use crate::outcome::failure::Outcome;
use crate::outcome::verdict::{Verdict, mismatch};
use crate::text::quantity::{commas, counted, exact};

/// The CPU's loop gets slabs far larger than its caches.
const CPU_SLAB: u64 = 1 << 25;

pub struct Reduce;

pub(super) const ELEMENTS: Items = Items { noun: "element", buffer: "in", finished: None, offsets: &[] };

/// The buffers of a reduction to `results` values.
pub(super) fn buffers(results: &str) -> Vec<Buffer> {
    let buffers = [
        ("in", "n", Role::Input),
        ("probe", "n", Role::Probe),
        ("out", results, Role::Output),
        ("next_out", results, Role::Scratch),
        // Padded for 16-byte loads.
        ("partials", "(blocks + 3) / 4 * 4", Role::Intermediate),
    ];
    buffers.map(|(name, length, role)| Buffer::new(name, CType::Element, length, role)).into()
}

impl Workload for Reduce {
    fn outline(&self) -> Outline {
        Outline {
            knobs: vec![Knob::N, Knob::Dtype, Knob::Op, Knob::Data, Knob::Seed, Knob::Cache],
            buffers: buffers("1"),
            values: vec![Argument::Knob(Knob::N)],
            streamed: Some(size("n * sizeof(T)")),
            shared_out: Some(ELEMENTS),
            single_result: Some("out"),
            tiny: setting("n=2051"),
            awkward: crossed([Params::default()], Knob::N, AWKWARD_LENGTHS),
            ..Outline::new("reduce", Item::Element, "n")
        }
    }

    fn prepare(&self, params: &Params, _: Option<&Graph>, card: &mut dyn Card) -> Outcome<Box<dyn Judge>> {
        Ok(Box::new(Reduction::upload(Dataset::array(params), params.dtype(), card)?))
    }

    fn example(&self, params: &Params, _: &dyn Fn(&str) -> bool) -> Example {
        let function = match params.op() {
            Op::Sum => "Sum",
            Op::Min => "Min",
            Op::Max => "Max",
        };
        let library = format!(
            "// The same job in NVIDIA's library. With a null `scratch`, it only
            // sets `bytes` to how much of that it needs.
            cudaError_t with_cub(const T* in, size_t n, T* out, void* scratch, size_t& bytes, cudaStream_t stream) {{
            return cub::DeviceReduce::{function}(scratch, bytes, in, out, n, stream);
            }}"
        );
        Example {
            fill: elements_in_cpp(params),
            check: check_in_cpp(params, "for (T x : h_in)", "h_out[0]"),
            library: Some(("cub/device/device_reduce.cuh", library)),
            ..Example::default()
        }
    }
}

/// A tolerance can hide a lost element, so random sums get small whole numbers and must be exact.
fn is_probed(params: &Params) -> bool {
    params.op() == Op::Sum && params.fill() == Fill::Random
}

pub(super) fn elements_in_cpp(params: &Params) -> String {
    match is_probed(params) {
        true => "for (T& x : h_in) x = int(rng() % 4) * 2 - 3; // so sums are exact".into(),
        false => fill_in_cpp("in", params.fill(), params.dtype() == Dtype::I32),
    }
}

pub(super) fn fill_in_cpp(buffer: &str, fill: Fill, whole: bool) -> String {
    let scale = if whole { "1000 * " } else { "" };
    match fill {
        Fill::Ones => format!("for (auto& x : h_{buffer}) x = 1;"),
        Fill::Random => format!("for (auto& x : h_{buffer}) x = {scale}(rng() * 0x1p-63 - 1);"),
        Fill::Negative => format!("for (auto& x : h_{buffer}) x = {scale}(-1 - rng() * 0x1p-64);"),
        Fill::Digits => format!("for (auto& x : h_{buffer}) x = 1 + rng() % 9;"),
        Fill::Ramp => format!(
            "for (size_t i = 0; i < h_{buffer}.size(); i++) {{\nh_{buffer}[i] = {scale}(double(i) / h_{buffer}.size());\n}}"
        ),
    }
}

/// Compares `got` with the elements `x` that the loop `each` visits.
pub(super) fn check_in_cpp(params: &Params, each: &str, got: &str) -> String {
    let (op, dtype) = (params.op(), params.dtype());
    match (op, dtype) {
        (Op::Sum, Dtype::F32 | Dtype::F64) if !is_probed(params) => format!(
            "double sum = 0, scale = 0;
            {each} sum += x, scale += std::abs(x);
            right &= std::abs({got} - sum) <= {:e} * scale;",
            tolerance(dtype)
        ),
        _ => format!(
            "T all = {};\n{each} all = {};\nright &= {got} == all;",
            op.identity_in_cpp(dtype),
            op.in_cpp(dtype, "all", "x")
        ),
    }
}

pub(super) struct Reduction {
    pub dataset: Dataset,
    dtype: Dtype,
    of_data: Vec<Expected>,
    of_probe: Vec<Expected>,
}

impl Reduction {
    pub fn upload(dataset: Dataset, dtype: Dtype, card: &mut dyn Card) -> Outcome<Self> {
        let of_data = for_dtype!(dtype, upload(card, &dataset, Input::Data))?;
        let of_probe = for_dtype!(dtype, upload(card, &dataset, Input::Probe))?;
        Ok(Self { dataset, dtype, of_data, of_probe })
    }

    fn verdict(&self, input: Input, expected: &[Expected], trial: &dyn Trial) -> Outcome<Verdict> {
        Ok(judge_reduction(
            input,
            self.dtype,
            self.dataset.op,
            expected,
            &self.dtype.decode(&trial.read("out")?),
        ))
    }

    /// Puts values in the probe, and returns those that they displaced.
    fn plant(&self, plants: &[Plant], trial: &mut dyn Trial) -> Outcome<Vec<Plant>> {
        let bytes = self.dtype.bytes();
        let swap = |plant: &Plant| {
            let value = self.dtype.decode(&trial.read_part("probe", plant.index * bytes, bytes)?)[0];
            trial.write_bytes("probe", plant.index * bytes, &self.dtype.encode(plant.value))?;
            Ok(Plant { value, ..*plant })
        };
        plants.iter().map(swap).collect()
    }
}

impl Judge for Reduction {
    fn judge(&self, trial: &mut dyn Trial) -> Outcome<Verdict> {
        let on_data = self.verdict(Input::Data, &self.of_data, trial)?;
        for plants in self.dataset.plantings() {
            let displaced = self.plant(&plants, trial)?;
            let called = trial.call_on("in", "probe");
            // Put back even after a cancellation: the probe is kept for later runs.
            self.plant(&displaced, trial).and(called)?;

            let mut expected = self.of_probe.clone();
            plants.iter().for_each(|plant| expected[plant.row].value = plant.value);
            let on_probe = self.verdict(Input::Probe, &expected, trial)?;
            if !on_probe.passed {
                return Ok(with_failed_probe(on_probe, on_data));
            }
        }
        Ok(on_data)
    }

    fn time_cpu(&self, card: &mut dyn Card) -> Outcome<Option<f64>> {
        for_dtype!(self.dtype, time_cpu(card, &self.dataset)).map(Some)
    }
}

fn upload<T: Element>(card: &mut dyn Card, dataset: &Dataset, input: Input) -> Outcome<Vec<Expected>> {
    let mut expected = dataset.nothing_yet::<T>();
    let (buffer, doing) =
        if input == Input::Data { ("in", "making data") } else { ("probe", "making the probe") };
    card.fill(doing, buffer, dataset.n, |start, slab: &mut [T]| {
        dataset.generate(input, start, slab);
        dataset.accumulate(start, slab, &mut expected);
    })?;
    Ok(expected)
}

/// The best of three per slab.
fn time_cpu<T: Element>(card: &mut dyn Card, dataset: &Dataset) -> Outcome<f64> {
    let mut totals = vec![T::from_f64(dataset.op.identity()); dataset.rows()];
    let (mut seconds, mut room) = (0.0, bytemuck::zeroed_vec::<T>(dataset.n.min(CPU_SLAB) as usize));
    card.in_slabs("timing the CPU", dataset.n, CPU_SLAB, |_, start, length| {
        let slab = &mut room[..length];
        dataset.generate(Input::Data, start, slab);
        let tries = [(); 3].map(|()| {
            let began = Instant::now();
            dataset.cpu_loop(start, slab, std::hint::black_box(&mut totals));
            began.elapsed()
        });
        seconds += tries.into_iter().min().unwrap_or_default().as_secs_f64();
        Ok(())
    })?;
    Ok(seconds * 1e6)
}

/// The error allowed in a sum, as a share of the sum of magnitudes.
fn tolerance(dtype: Dtype) -> f64 {
    match dtype {
        Dtype::I32 => 0.0,
        Dtype::F32 => 1e-5,
        Dtype::F64 => 1e-12,
    }
}

/// Compares each row's result and reports the worst.
pub fn judge_reduction(input: Input, dtype: Dtype, op: Op, expected: &[Expected], got: &[f64]) -> Verdict {
    let share = if input == Input::Data && op == Op::Sum { tolerance(dtype) } else { 0.0 };
    // In units of the allowed error; NaN is infinitely far out.
    let excess = |row: usize| match (got[row] - expected[row].value).abs() / (share * expected[row].magnitude)
    {
        _ if got[row] == expected[row].value => 0.0,
        ratio if ratio.is_nan() => f64::INFINITY,
        ratio => ratio,
    };
    let rows = 0..expected.len();
    let worst = rows.clone().rev().max_by(|&a, &b| excess(a).total_cmp(&excess(b))).unwrap_or(0);
    let wrong = rows.filter(|&row| excess(row) > 1.0).count() as u64;
    let (want, have) = (expected[worst].value, got[worst]);
    let many = expected.len() > 1;
    let place = if many {
        format!(" in row {} ({} wrong)", commas(worst as u64), counted(wrong, "row"))
    } else {
        String::new()
    };
    let mismatch = mismatch(want, have) + &place;
    let drifted = wrong > 0 && share > 0.0 && have.is_finite();
    let subject = if many { format!("all {}", counted(expected.len() as u64, "row")) } else { exact(have) };
    let reason = match (wrong, input) {
        (0, _) if share == 0.0 || (have == want && !many) => {
            format!("{subject} exactly right, on the data and on a probe")
        }
        (0, _) => format!("{subject} within rounding, and exact on a whole-number probe"),
        (_, Input::Probe) => format!("on a whole-number probe, {mismatch}"),
        _ if drifted => format!("rounding: {mismatch}; the logic probe passed"),
        _ => mismatch,
    };
    Verdict { drifted, ..Verdict::new(wrong == 0, want, have, reason) }
}

/// When both inputs went wrong the data's numbers are shown, because the learner chose those.
pub fn with_failed_probe(probe: Verdict, data: Verdict) -> Verdict {
    if data.passed {
        return probe;
    }
    Verdict { reason: mismatch(data.expected.0, data.got.0), drifted: false, ..data }
}
