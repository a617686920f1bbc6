//! Which block ran on which SM, and when.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, EnumIter, FromRepr};

use super::tick::Tick;
use crate::code::constant::cuda_constant;

/// The most spans that a trace may hold, on the card or in a file.
pub const MOST_SPANS: usize = 1 << 21;
/// Child grids number themselves from here, above any host launch.
pub const FIRST_CHILD: u32 = cuda_constant!("include/basics/trace.cuh", "FIRST_CHILD") as u32;
const NOBODY: u32 = u32::MAX;
const LAUNCH_MARK: u32 = cuda_constant!("include/basics/trace.cuh", "LAUNCHED") as u32;

/// `Phase` in `trace.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumCount, EnumIter, FromRepr)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    Working,
    Waiting,
    Atomic,
    Finishing,
    Prologue,
    Child,
    Stolen,
    Cancelled,
}

/// `TraceEntry` in `trace.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct TraceEntry {
    pub start: u32,
    pub end: u32,
    pub launch: u32,
    pub block: u32,
    pub other: u32,
    /// The phase in the low byte, and the SM above it.
    pub sm_and_phase: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub launch: u32,
    pub block: u32,
    pub sm: u32,
    pub start_ns: u32,
    pub end_ns: u32,
    pub phase: Phase,
    pub victim: Option<u32>,
    /// How many spans were binned into this one, and their total length.
    pub merged: u32,
    pub busy_ns: u64,
}

/// One grid, launched by the host or by a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GridRun {
    pub blocks: u32,
    pub start_ns: u32,
    pub end_ns: u32,
    pub parent: Option<Parent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub launch: u32,
    pub block: u32,
    pub at_ns: u32,
    /// A line of the launching statement, in whichever file holds it; 0 if unknown.
    #[serde(default)]
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SmLoad {
    pub sm: u32,
    /// Time with at least one block on it.
    pub busy_ns: u32,
    pub thefts: u32,
}

/// Figures are taken before binning, so they are exact either way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    #[serde(with = "columns")]
    pub spans: Vec<Span>,
    pub grids: Vec<GridRun>,
    /// The SMs that ran anything, by number.
    pub loads: Vec<SmLoad>,
    /// Block time in each phase.
    pub phase_ns: [u64; 8],
    pub end_ns: u32,
    /// Time with no block on any SM.
    pub gap_ns: u32,
    /// Spans that were logged, and spans that the log had no room for.
    pub logged: u64,
    pub dropped: u64,
}

impl TraceEntry {
    /// The others mark launches.
    pub fn is_bar(&self) -> bool {
        self.sm_and_phase & 0xff != LAUNCH_MARK
    }
}

impl Span {
    pub fn length_ns(&self) -> u32 {
        self.end_ns - self.start_ns
    }

    /// One that began and ended within a tick still happened.
    pub fn drawn_ns(&self, tick: Tick) -> Range<u32> {
        self.start_ns..self.end_ns.max(self.start_ns.saturating_add(tick.instant_ns()))
    }
}

impl Trace {
    /// Builds a trace from the card's log, binning it if it has over `limit` spans.
    pub fn from_log(entries: &[TraceEntry], dropped: u64, limit: usize) -> Self {
        // The clock is 32 bits of nanoseconds and may wrap during the launch.
        let anchor = entries.first().map_or(0, |entry| entry.start);
        let earliest = entries.iter().map(|entry| entry.start.wrapping_sub(anchor) as i32).min().unwrap_or(0);
        let since_start = |time: u32| time.wrapping_sub(anchor.wrapping_add_signed(earliest));
        let launches: BTreeSet<u32> = entries.iter().map(|entry| entry.launch).collect();
        let number: BTreeMap<u32, u32> = launches.into_iter().zip(0..).collect();

        let mut grids = vec![GridRun { start_ns: u32::MAX, ..GridRun::default() }; number.len()];
        let mut spans = Vec::with_capacity(entries.len());
        for &TraceEntry { start, end, launch, block, other, sm_and_phase } in entries {
            let (launch, start_ns) = (number[&launch], since_start(start));
            if let Some(phase) = Phase::from_repr(sm_and_phase as usize & 0xff) {
                let end_ns = since_start(end).max(start_ns);
                let victim = (other != NOBODY).then_some(other);
                let busy_ns = (end_ns - start_ns).into();
                spans.push(Span {
                    launch,
                    block,
                    sm: sm_and_phase >> 8,
                    start_ns,
                    end_ns,
                    phase,
                    victim,
                    merged: 1,
                    busy_ns,
                });
                let grid = &mut grids[launch as usize];
                grid.blocks = grid.blocks.max(block.saturating_add(1));
                (grid.start_ns, grid.end_ns) = (grid.start_ns.min(start_ns), grid.end_ns.max(end_ns));
            } else if let (LAUNCH_MARK, Some(&child)) = (sm_and_phase & 0xff, number.get(&other)) {
                grids[child as usize].parent = Some(Parent { launch, block, at_ns: start_ns, line: end });
            }
        }
        spans.sort_unstable_by_key(|span| (span.sm, span.start_ns, span.block));
        let mut trace = Self::measured(spans, grids, dropped);
        if trace.spans.len() > limit {
            trace.bin(limit);
        }
        trace
    }

    fn measured(spans: Vec<Span>, grids: Vec<GridRun>, dropped: u64) -> Self {
        let mut phase_ns = [0; 8];
        spans.iter().for_each(|span| phase_ns[span.phase as usize] += span.busy_ns);
        let loads = spans.chunk_by(|a, b| a.sm == b.sm).map(|on_sm| SmLoad {
            sm: on_sm[0].sm,
            busy_ns: covered(on_sm.iter().map(|span| (span.start_ns, span.end_ns))),
            thefts: on_sm.iter().filter(|span| span.victim.is_some()).count() as u32,
        });
        let end_ns = spans.iter().map(|span| span.end_ns).max().unwrap_or(0);
        // A WHILE node repeats a grid under one number, so the spans tell more, if none is missing.
        let mut running: Vec<_> = match dropped {
            0 => spans.chunk_by(|a, b| a.sm == b.sm && b.start_ns <= a.end_ns).map(extent).collect(),
            _ => grids.iter().map(|grid| (grid.start_ns, grid.end_ns)).collect(),
        };
        running.sort_unstable();
        let gap_ns = end_ns - covered(running.into_iter());
        Self {
            loads: loads.collect(),
            logged: spans.len() as u64,
            spans,
            grids,
            phase_ns,
            end_ns,
            gap_ns,
            dropped,
        }
    }

    /// Merges the spans of one SM and phase that start in the same slice of time.
    fn bin(&mut self, limit: usize) {
        let phases = self.phase_ns.iter().filter(|&&ns| ns > 0).count().max(1);
        let slices = (limit / (self.loads.len() * phases)).max(1) as u32;
        let slice_ns = self.end_ns / slices + 1;
        let mut bins: Vec<Span> = Vec::new();
        let mut open = [None::<usize>; 8];
        for span in &self.spans {
            let same_bin =
                |bin: &Span| bin.sm == span.sm && bin.start_ns / slice_ns == span.start_ns / slice_ns;
            match open[span.phase as usize].filter(|&at| same_bin(&bins[at])) {
                Some(at) => {
                    bins[at].end_ns = bins[at].end_ns.max(span.end_ns);
                    bins[at].merged += 1;
                    bins[at].busy_ns += span.busy_ns;
                }
                None => {
                    open[span.phase as usize] = Some(bins.len());
                    bins.push(*span);
                }
            }
        }
        self.spans = bins;
    }

    pub fn tick(&self) -> Tick {
        Tick::of(self.spans.iter().map(|span| f64::from(span.end_ns) / 1e3))
    }

    /// Where its picture ends.
    pub fn drawn_ns(&self) -> u32 {
        let tick = self.tick();
        if tick.is_coarse { self.end_ns.saturating_add(tick.instant_ns()) } else { self.end_ns.max(1) }
    }

    /// A moment of it or a stretch, no finer than its clock.
    pub fn time(&self, ns: impl Into<f64>) -> String {
        self.tick().time(ns.into() / 1e3)
    }

    /// The spans of the blocks that were on an SM at that moment.
    pub fn at(&self, ns: f64) -> impl Iterator<Item = &Span> {
        let tick = self.tick();
        self.spans.iter().filter(move |span| span.drawn_ns(tick).contains(&(ns as u32)))
    }

    pub fn is_binned(&self) -> bool {
        self.logged > self.spans.len() as u64
    }

    /// The share of the card's SM time with no block on it, in percent.
    pub fn idle(&self, sms: u32) -> f64 {
        let busy: f64 = self.loads.iter().map(|load| f64::from(load.busy_ns)).sum();
        // Child grids are not confined to part of a card.
        let sms = sms.max(self.loads.len() as u32).max(1);
        let busy_sms = if self.end_ns == 0 { self.loads.len() as f64 } else { busy / f64::from(self.end_ns) };
        100.0 * (1.0 - busy_sms / f64::from(sms))
    }

    /// The share of all block time spent in `phase`, in percent.
    pub fn share(&self, phase: Phase) -> f64 {
        let all: f64 = self.phase_ns.iter().map(|&ns| ns as f64).sum();
        100.0 * self.phase_ns[phase as usize] as f64 / all.max(1.0)
    }

    pub fn thefts(&self) -> u64 {
        self.loads.iter().map(|load| u64::from(load.thefts)).sum()
    }

    pub fn parent_of(&self, span: &Span) -> Option<Parent> {
        self.grids.get(span.launch as usize)?.parent
    }

    /// Every SM of a card with `sms` of them, by number. Numbers need not be contiguous.
    pub fn sm_numbers(&self, sms: u32) -> Vec<u32> {
        let mut numbers: BTreeSet<u32> = self.loads.iter().map(|load| load.sm).collect();
        let mut unused = 0..sms.min(4096);
        while numbers.len() < sms as usize
            && let Some(number) = unused.next()
        {
            numbers.insert(number);
        }
        numbers.into_iter().collect()
    }
}

/// The start and end of spans that are sorted by start.
fn extent(spans: &[Span]) -> (u32, u32) {
    (spans[0].start_ns, spans.iter().map(|span| span.end_ns).fold(0, u32::max))
}

/// The length of the union of intervals sorted by start.
fn covered(intervals: impl Iterator<Item = (u32, u32)>) -> u32 {
    let (mut total, mut reached) = (0, 0);
    for (start, end) in intervals {
        total += end.saturating_sub(start.max(reached));
        reached = reached.max(end);
    }
    total
}

/// Spans as columns of small numbers, which parse quickly and compress well.
mod columns {
    use serde::de::Error;

    use super::*;

    #[derive(Default, Serialize, Deserialize)]
    struct Columns {
        launch: Vec<u32>,
        block_step: Vec<i32>,
        sm: Vec<u32>,
        start_step: Vec<i32>,
        length: Vec<u32>,
        phase: Vec<u8>,
        /// 0 for none, otherwise one more than the block.
        victim: Vec<u32>,
        merged: Vec<u32>,
        /// `busy_ns` less the length.
        overlap: Vec<i64>,
    }

    pub fn serialize<S: serde::Serializer>(spans: &[Span], serializer: S) -> Result<S::Ok, S::Error> {
        let mut columns = Columns::default();
        let (mut block, mut start) = (0, 0);
        for span in spans {
            columns.launch.push(span.launch);
            columns.block_step.push(span.block.wrapping_sub(block) as i32);
            columns.sm.push(span.sm);
            columns.start_step.push(span.start_ns.wrapping_sub(start) as i32);
            columns.length.push(span.length_ns());
            columns.phase.push(span.phase as u8);
            columns.victim.push(span.victim.map_or(0, |victim| victim + 1));
            columns.merged.push(span.merged);
            columns.overlap.push(span.busy_ns as i64 - i64::from(span.length_ns()));
            (block, start) = (span.block, span.start_ns);
        }
        columns.serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Span>, D::Error> {
        let columns = Columns::deserialize(deserializer)?;
        if columns.launch.len() > MOST_SPANS {
            return Err(D::Error::custom(format!("a trace may hold {MOST_SPANS} spans")));
        }
        let (mut block, mut start_ns) = (0u32, 0u32);
        let spans = columns.launch.iter().enumerate().map(|(i, &launch)| {
            block = block.wrapping_add_signed(*columns.block_step.get(i)?);
            start_ns = start_ns.wrapping_add_signed(*columns.start_step.get(i)?);
            let length = *columns.length.get(i)?;
            Some(Span {
                launch,
                block,
                sm: *columns.sm.get(i)?,
                start_ns,
                end_ns: start_ns.checked_add(length)?,
                phase: Phase::from_repr((*columns.phase.get(i)?).into())?,
                victim: columns.victim.get(i)?.checked_sub(1),
                merged: *columns.merged.get(i)?,
                busy_ns: u64::from(length).checked_add_signed(*columns.overlap.get(i)?)?,
            })
        });
        spans.collect::<Option<_>>().ok_or_else(|| D::Error::custom("the trace is damaged"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapping_clock_a_gap_and_a_child() {
        let t = |ns: u32| (u32::MAX - 50).wrapping_add(ns);
        let log = [
            [t(300), t(400), FIRST_CHILD, 0, NOBODY, 7 << 8 | 5],
            [t(0), t(100), 0, 3, NOBODY, 2 << 8],
            [t(40), 12, 0, 3, FIRST_CHILD, 2 << 8 | LAUNCH_MARK],
        ];
        let trace = Trace::from_log(bytemuck::cast_slice(&log), 0, 100);
        assert_eq!((trace.end_ns, trace.gap_ns, trace.idle(2)), (400, 200, 75.0));
        assert_eq!(trace.grids[1].parent, Some(Parent { launch: 0, block: 3, at_ns: 40, line: 12 }));
        assert_eq!(trace.sm_numbers(3), [0, 2, 7]);
    }

    #[test]
    fn binning_keeps_the_totals_and_survives_json() {
        let log: Vec<[u32; 6]> =
            (0..5000).map(|i| [i * 10, i * 10 + 70, 0, i, NOBODY, (i % 4) << 8]).collect();
        let trace = Trace::from_log(bytemuck::cast_slice(&log), 0, 100);
        assert!(trace.is_binned() && trace.spans.len() <= 100);
        assert_eq!(trace.spans.iter().map(|span| span.busy_ns).sum::<u64>(), 5000 * 70);
        assert_eq!(serde_json::from_str::<Trace>(&serde_json::to_string(&trace).unwrap()).unwrap(), trace);
    }
}
