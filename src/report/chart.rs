//! Where things go in a chart, whether it is drawn in a terminal or on a page.

use std::collections::HashMap;

use crate::knob::Knob;
use crate::outcome::picture::{MOST_STEPS, Pixel};
use crate::outcome::stats::{Clock, Summary};
use crate::outcome::trace::{GridRun, Trace};
use crate::run::Run;

/// About `count` round times between two others, in nanoseconds, each with its label.
pub fn time_ticks(from_ns: f64, to_ns: f64, count: u16) -> impl Iterator<Item = (f64, String)> {
    let rough = (to_ns - from_ns) / f64::from(count.max(1));
    let decade = 10f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|round| round * decade);
    let step = steps.into_iter().find(|&step| step >= rough * 0.75).unwrap_or(rough);
    let (unit, scale) = if step >= 1e6 { ("ms", 1e6) } else { ("µs", 1e3) };
    let decimals = (-(step / scale).log10()).ceil().max(0.0) as usize;
    ((from_ns / step).ceil() as u64..)
        .map(move |tick| tick as f64 * step)
        .take_while(move |&ns| ns < to_ns)
        .map(move |ns| (ns, format!("{:.decimals$} {unit}", ns / scale)))
}

/// What the bars of a comparison are measured against.
pub struct Ranking {
    pub clock: Clock,
    pub longest_us: f64,
    /// The fastest valid run.
    pub best: Option<Summary>,
}

impl Ranking {
    pub fn of(runs: &[&Run], wanted: Clock) -> Self {
        let clock = Run::shared_clock(runs.iter().copied(), wanted);
        let times = runs.iter().filter_map(|run| run.summary(clock));
        let valid = runs.iter().filter(|run| run.passed()).filter_map(|run| run.summary(clock));
        Self {
            clock,
            longest_us: times.map(|summary| summary.median_us).fold(0.0, f64::max),
            best: valid.min_by(|a, b| a.median_us.total_cmp(&b.median_us)),
        }
    }

    /// Sorts valid runs first, and then by time.
    pub fn order(&self, run: Option<&Run>) -> (bool, u64) {
        let summary = run.and_then(|run| run.summary(self.clock));
        (!run.is_some_and(Run::passed), summary.map_or(u64::MAX, |summary| summary.median_us.to_bits()))
    }
}

/// Time across one knob.
pub struct Sweep {
    pub clock: Clock,
    /// Each line's points: place across from 0 to 1, logarithm of microseconds, and whether valid.
    pub series: Vec<Vec<(f64, f64, bool)>>,
    /// The ends of the time axis, as logarithms too.
    pub low: f64,
    pub high: f64,
    /// Each value's place across, and its label.
    pub marks: Vec<(f64, String)>,
}

impl Sweep {
    /// None until something has been timed.
    pub fn of(knob: Knob, mut values: Vec<u64>, runs: &[Vec<&Run>], wanted: Clock) -> Option<Self> {
        values.sort_by_key(|&value| knob.rank(value));
        values.dedup();
        let clock = Run::shared_clock(runs.iter().flatten().copied(), wanted);
        let point = |run: &&Run| {
            let x = across(knob, &values, run.setting.params.get(knob));
            Some((x, run.summary(clock)?.median_us.max(0.001).ln(), run.passed()))
        };
        let series: Vec<Vec<_>> = runs.iter().map(|runs| runs.iter().filter_map(point).collect()).collect();
        let heights = || series.iter().flatten().map(|point| point.1);
        let (low, high) = (heights().reduce(f64::min)?, heights().reduce(f64::max)?);
        // At least a factor of two, so that noise does not look like a trend.
        let spare = (2f64.ln() - (high - low)).max(0.0) / 2.0;
        let label = |value: u64| match knob {
            Knob::N if value.is_power_of_two() => format!("2^{}", value.ilog2()),
            _ => knob.show(value),
        };
        let marks = values.iter().map(|&value| (across(knob, &values, value), label(value))).collect();
        Some(Self { clock, series, low: low - spare, high: high + spare, marks })
    }
}

/// Where a value lies from 0 to 1: by logarithm, or evenly for words and where there is a 0.
fn across(knob: Knob, values: &[u64], value: u64) -> f64 {
    let logarithmic = values.iter().all(|&value| knob.number(value).is_some_and(|number| number > 0.0));
    let place = |value: u64| match logarithmic {
        true => (value as f64).ln(),
        false => values.partition_point(|&other| knob.rank(other) < knob.rank(value)) as f64,
    };
    match (values.first(), values.last()) {
        (Some(&first), Some(&last)) if first != last => {
            (place(value) - place(first)) / (place(last) - place(first))
        }
        _ => 0.5,
    }
}

/// The share of `whole_ns` that each SM spent busy, busiest first.
pub fn busy_shares(run: &Run, trace: &Trace, whole_ns: f64) -> Vec<f64> {
    let mut busy: Vec<f64> = trace.loads.iter().map(|load| f64::from(load.busy_ns) / whole_ns).collect();
    busy.resize(trace.sm_numbers(run.device.sms).len(), 0.0);
    busy.sort_by(|a, b| b.total_cmp(a));
    busy
}

/// Each grid's number and depth, children after their parent in order of launch.
pub fn depth_first(grids: &[GridRun]) -> Vec<(usize, usize)> {
    let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    for (number, grid) in grids.iter().enumerate().rev() {
        children.entry(grid.parent.map(|parent| parent.launch as usize)).or_default().push(number);
    }
    let mut take = |parent, depth| {
        children.remove(&parent).unwrap_or_default().into_iter().map(move |number| (number, depth))
    };
    let (mut pending, mut order) = (Vec::from_iter(take(None, 0)), Vec::new());
    while let Some((number, depth)) = pending.pop() {
        order.push((number, depth));
        pending.extend(take(Some(number), depth + 1));
    }
    order
}

/// How late a Mandelbrot pixel escaped, from 0 to 9; None inside the set.
pub fn escape_shade(pixel: Pixel) -> Option<usize> {
    let share = f64::from(pixel.steps.max(1)).ln() / 64f64.ln();
    (pixel.steps < MOST_STEPS).then_some(((share * 9.0) as usize).min(9))
}

/// A pixel's depth up to 4, and one of two tones, laid like a chessboard so that the tiles show.
pub fn tile_shade(pixel: Pixel, x: f64, y: f64) -> (usize, usize) {
    let tiles = f64::from(4 << pixel.level);
    ((pixel.level as usize).min(4), ((x * tiles) as usize + (y * tiles) as usize) % 2)
}
