//! A trace as a grid of pixels: SMs down, time across.

use std::collections::HashMap;

use crate::outcome::trace::{Phase, Span};
use crate::run::Run;

/// Above this many, waves are too thin to tell apart.
const MOST_WAVES_SHOWN: u64 = 16;
const INKS: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ink {
    Phase(Phase),
    /// Work in the second, fourth, ... wave of a grid.
    EvenWave,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    /// What most of the block time here went on.
    pub ink: Ink,
    /// The share of these SMs' time with a block on them.
    pub busy: f32,
}

pub struct Raster {
    pub columns: usize,
    pixels: Vec<Option<Patch>>,
}

impl Ink {
    fn index(self) -> usize {
        match self {
            Self::Phase(phase) => phase as usize,
            Self::EvenWave => INKS - 1,
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Phase(Phase::Atomic) => "at an atomic".into(),
            Self::Phase(phase) => phase.to_string(),
            Self::EvenWave => "next wave".into(),
        }
    }
}

/// Which of `count` things share slot `slot` of `slots`; things repeat if slots outnumber them.
pub fn fold(slot: usize, slots: usize, count: usize) -> std::ops::Range<usize> {
    let first = slot * count / slots;
    first..((slot + 1) * count / slots).max(first + 1).min(count)
}

impl Raster {
    /// Draws `from_ns..to_ns` of the run's trace.
    pub fn new(run: &Run, columns: usize, rows: usize, from_ns: f64, to_ns: f64) -> Self {
        let mut pixels = vec![None; columns * rows];
        let Some(trace) = run.trace.as_ref().filter(|_| columns > 0 && to_ns > from_ns) else {
            return Self { columns, pixels };
        };
        let first = run.launches.first().filter(|launch| launch.waves(&run.device) <= MOST_WAVES_SHOWN);
        let wave = first.map_or(u64::MAX, |launch| launch.capacity(&run.device).max(1));
        let ink = |span: &Span| match span.phase {
            Phase::Working if span.launch == 0 && u64::from(span.block) / wave % 2 == 1 => Ink::EvenWave,
            phase => Ink::Phase(phase),
        };

        let numbers = trace.sm_numbers(run.device.sms);
        let position: HashMap<u32, usize> = numbers.iter().copied().zip(0..).collect();
        let mut weights = vec![[0f32; INKS]; numbers.len() * columns];
        let column = |ns: u32| (f64::from(ns) - from_ns) / (to_ns - from_ns) * columns as f64;
        for span in &trace.spans {
            let Some(&sm) = position.get(&span.sm) else { continue };
            // A span shorter than the clock's tick still happened.
            let (left, right) =
                (column(span.start_ns), column(span.end_ns).max(column(span.start_ns) + 0.01));
            let (blocks, ink) =
                (span.busy_ns.max(1) as f64 / f64::from(span.length_ns().max(1)), ink(span).index());
            for x in left.max(0.0) as usize..(right.ceil().max(0.0) as usize).min(columns) {
                weights[sm * columns + x][ink] +=
                    (blocks * (right.min(x as f64 + 1.0) - left.max(x as f64))) as f32;
            }
        }

        for (row, x) in (0..rows).flat_map(|row| (0..columns).map(move |x| (row, x))) {
            let sms = fold(row, rows, numbers.len());
            let (mut totals, mut busy) = ([0f32; INKS], 0.0);
            for of_sm in sms.clone().map(|sm| &weights[sm * columns + x]) {
                totals.iter_mut().zip(of_sm).for_each(|(total, weight)| *total += weight);
                busy += of_sm.iter().sum::<f32>().min(1.0);
            }
            let heaviest = (0..INKS).max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
            let ink = Phase::from_repr(heaviest).map_or(Ink::EvenWave, Ink::Phase);
            pixels[row * columns + x] = (busy > 0.0).then(|| Patch { ink, busy: busy / sms.len() as f32 });
        }
        Self { columns, pixels }
    }

    pub fn at(&self, column: usize, row: usize) -> Option<Patch> {
        self.pixels.get(row * self.columns + column).copied().flatten()
    }

    pub fn inks(&self) -> impl Iterator<Item = Ink> + '_ {
        self.pixels.iter().flatten().map(|pixel| pixel.ink)
    }
}

impl Patch {
    /// Most of the SMs here were busy.
    pub fn is_full(self) -> bool {
        self.busy >= 0.6
    }
}
