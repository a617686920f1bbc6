//! Running a call and judging what it wrote, for each workload.

use std::sync::Arc;

use super::call::Call;
use super::front_end::FrontEnd;
use super::inputs::{Answer, Inputs, Reduction, for_dtype};
use crate::data::{Element, Input, Plant};
use crate::gpu::memory::Region;
use crate::knob::Knob;
use crate::knob::params::Dtype;
use crate::launch::argument::Buffer;
use crate::launch::plan::INCREMENT_VALUES;
use crate::launch::variant::Workload;
use crate::outcome::failure::Outcome;
use crate::outcome::picture::{Picture, Pixel};
use crate::outcome::verdict::{self, Verdict, judge_exact, judge_once, judge_reduction};
use crate::run::{Figure, Update};
use crate::text::quantity::{commas, counted};
use crate::workload::reference;

/// One call on the learner's data, with its outputs poisoned first.
pub fn call_once(call: &mut Call, front_end: &FrontEnd) -> Outcome<()> {
    if let Some(values) = call.find(Buffer::Values) {
        values.write(0, &(0..INCREMENT_VALUES as u32).collect::<Vec<_>>())?;
    }
    call.poison()?;
    call.prepare()?;
    front_end.watched(|| call.issue().and_then(|()| call.wait()))
}

/// Judges the outputs of `call_once`, making probe calls of its own where there are any.
pub fn judge(call: &mut Call, inputs: &Inputs, front_end: &FrontEnd) -> Outcome<Verdict> {
    let words = |buffer| call.region(buffer).read::<u32>();
    let both = |first: Verdict, second: Verdict| if first.passed && !second.passed { second } else { first };
    let params = &call.job.params;
    let verdict = match (&inputs.answer, call.job.variant.workload) {
        (Answer::Reduction(reduction), _) => judge_both_inputs(call, reduction, front_end)?,
        (Answer::Mandelbrot(exact), _) => judge_picture(call, exact, front_end)?,
        (Answer::Words(results), Workload::Tiles) => both(
            judge_once("tile", &words(Buffer::Done)?),
            judge_exact("result", results, &words(Buffer::Results)?),
        ),
        (Answer::Words(bins), Workload::Histogram) => {
            let (mut bins, once) =
                (judge_exact("bin", bins, &words(Buffer::Bins)?), judge_once("tile", &words(Buffer::Done)?));
            bins.reason += &format!("; {}", once.reason);
            both(bins, once)
        }
        (Answer::Words(cells), _) => {
            let (ring, bytes) = (2 - params.get(Knob::Rounds) % 2, cells.len() as u64 * 4);
            judge_exact("cell", cells, &call.region(Buffer::Cells).part(ring * bytes, bytes).read()?)
        }
        (Answer::Evident, Workload::Increment) => {
            let expected: Vec<u32> = (1..=INCREMENT_VALUES as u32).collect();
            let values = judge_exact("value", &expected, &words(Buffer::Values)?);
            if values.passed && call.takes(Buffer::Total) {
                let (want, got): (u32, u32) = (expected.iter().sum(), words(Buffer::Total)?[0]);
                let ending = if want == got {
                    "as is their total".into()
                } else {
                    format!("but their total is {}, not {}", commas(got.into()), commas(want.into()))
                };
                Verdict::new(want == got, want.into(), got.into(), format!("{}, {ending}", values.reason))
            } else {
                values
            }
        }
        (Answer::Evident, _) => judge_once("block", &words(Buffer::Done)?),
    };
    call.check_guards()?;
    let Some(launches) = call.find(Buffer::Launches) else { return Ok(verdict) };
    let [_, asked, refused] = launches.read::<[u32; 3]>()?[0];
    front_end.report(Update::Figure(Figure::Children, asked.into()));
    Ok(match refused {
        0 => verdict,
        _ => Verdict::new(
            false,
            0.0,
            refused.into(),
            format!("{} refused", counted(refused.into(), "device-side launch")),
        ),
    })
}

fn plant<T: Element>(probe: Region, plants: &[Plant]) -> Outcome<Vec<Plant>> {
    let swap = |plant: &Plant| {
        let cell = probe.part(plant.index * T::DTYPE.bytes(), T::DTYPE.bytes());
        let previous = cell.read::<T>()?[0].into();
        cell.write(0, &[T::from_f64(plant.value)])?;
        Ok(Plant { value: previous, ..*plant })
    };
    plants.iter().map(swap).collect()
}

fn judge_both_inputs(call: &mut Call, reduction: &Reduction, front_end: &FrontEnd) -> Outcome<Verdict> {
    let (dtype, op) = (call.job.params.dtype(), call.job.params.op());
    let on_data = judge_reduction(Input::Data, dtype, op, &reduction.of_data, &call.results()?);
    for plants in reduction.dataset.plantings() {
        let displaced = for_dtype!(dtype, plant(reduction.probe.0, &plants))?;
        let data = call.replace_input(reduction.probe.0);
        let results = call_once(call, front_end).and_then(|()| call.results());
        // Put back even after a cancellation: the probe is kept for later runs.
        call.replace_input(data);
        for_dtype!(dtype, plant(reduction.probe.0, &displaced))?;

        let mut expected = reduction.of_probe.clone();
        plants.iter().for_each(|plant| expected[plant.row].value = plant.value);
        let on_probe = judge_reduction(Input::Probe, dtype, op, &expected, &results?);
        if !on_probe.passed {
            return Ok(verdict::with_failed_probe(on_probe, on_data));
        }
    }
    Ok(on_data)
}

fn judge_picture(call: &Call, exact: &[u16], front_end: &FrontEnd) -> Outcome<Verdict> {
    let size = call.job.params.get(Knob::Size) as usize;
    let expected = match call.job.params.given(Knob::Depth) {
        Some(depth) => reference::subdivided(exact, size, depth as u32),
        None => exact.iter().map(|&steps| steps.into()).collect(),
    };
    let image = call.region(Buffer::Image).read::<u32>()?;
    let pixels = || image.iter().map(|&word| Pixel::from(word));
    let filled = pixels().filter(|pixel| pixel.filled).count();
    let misfilled = pixels()
        .zip(exact)
        .filter(|(pixel, steps)| pixel.filled && pixel.steps != u32::from(**steps))
        .count();
    front_end.report(Update::Figure(Figure::FilledPercent, 100.0 * filled as f64 / image.len() as f64));
    front_end.report(Update::Figure(Figure::Misfilled, misfilled as f64));
    front_end.report(Update::Picture(Arc::new(Picture::of(&image, size))));
    let mut verdict = judge_exact("pixel", &expected, &image);
    if verdict.passed {
        verdict.reason = format!("{} match the same method on the CPU", counted(image.len() as u64, "pixel"));
    }
    Ok(verdict)
}
