//! Named measurements of a run. Prose quotes them; predictions and challenges are judged by them.

use anyhow::Result;
use strum::IntoEnumIterator;

use crate::knob::Knob;
use crate::launch::plan::PlannedLaunch;
use crate::outcome::figure::Figure;
use crate::outcome::stats::{Clock, Summary};
use crate::outcome::tick::Tick;
use crate::outcome::trace::{Phase, Trace};
use crate::run::Run;
use crate::text;
use crate::text::quantity;

/// The runs on screen.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub now: &'a Run,
    pub pinned: Option<&'a Run>,
    /// The runs of the Compare view; empty until all have ended.
    pub compared: &'a [&'a Run],
    pub clock: Clock,
}

pub struct Fact {
    pub number: f64,
    pub text: String,
    /// Its text outside a sentence, where that differs.
    pub alone: Option<String>,
}

impl Fact {
    fn new(number: f64, text: impl Into<String>) -> Self {
        Self { number, text: text.into(), alone: None }
    }
}

/// What a step must have for a fact ever to be measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Baseline,
    Comparison,
    Knob(Knob),
    GpuClock,
    Rows,
    /// An input whose bytes give a bandwidth.
    Stream,
    DeviceRuntime,
}

type Measure = fn(&Scene) -> Option<Fact>;

impl Scene<'_> {
    fn clock(&self) -> Clock {
        Run::shared_clock([self.now].into_iter().chain(self.pinned), self.clock)
    }

    fn median(&self, clock: Clock) -> Option<f64> {
        Some(self.now.summary(clock)?.median_us)
    }

    fn time(&self, clock: Clock) -> Option<Fact> {
        self.now.summary(clock).map(|summary| Fact::new(summary.median_us, summary.time()))
    }

    fn launch(&self) -> Option<&PlannedLaunch> {
        self.now.launches.first()
    }

    fn all_threads(&self) -> Option<f64> {
        self.launch().map(|launch| f64::from(launch.blocks) * f64::from(launch.threads))
    }

    fn trace(&self) -> Option<&Trace> {
        self.now.trace.as_deref()
    }

    fn figure(&self, figure: Figure) -> Option<f64> {
        self.now.figures.get(&figure).copied()
    }

    fn samples(&self) -> Option<f64> {
        Some(self.now.samples.wall_us.len() as f64).filter(|&n| n > 0.0)
    }

    fn rounds_made(&self) -> Option<f64> {
        match self.now.workload.settles_below {
            Some(_) => Some(self.now.ranking.as_ref()?.residuals.len() as f64),
            None => Some(self.now.setting.params.given(Knob::Rounds)? as f64),
        }
    }

    /// A wrong run gets a number, which judges predictions, but no text that compares it.
    fn saved(&self, clock: Clock) -> Option<Fact> {
        let saved = self.pinned?.summary(clock)?.median_us - self.median(clock)?;
        Some(match self.now.times_beside(self.pinned?, clock) {
            None => Fact::new(saved, "no fair comparison, as a run is wrong"),
            Some((now, pinned)) if now.speedup_over(&pinned).is_none() => {
                Fact::new(0.0, "no clear difference")
            }
            Some((now, pinned)) => {
                let amount = Tick::coarsest([now.tick, pinned.tick]).time(saved.abs());
                Fact::new(saved, format!("{amount} {}", if saved > 0.0 { "less" } else { "more" }))
            }
        })
    }

    fn versus(&self) -> Option<Fact> {
        let clock = self.clock();
        let ratio = self.pinned?.summary(clock)?.median_us / self.median(clock)?;
        let (number, text, alone) = match self.now.times_beside(self.pinned?, clock) {
            None => (ratio, "not comparable in time with".into(), "not comparable".into()),
            Some((now, pinned)) if now.speedup_over(&pinned).is_none() => {
                (1.0, "about as fast as".into(), "level".into())
            }
            Some((now, pinned)) => (ratio, format!("{} than", now.versus(&pinned)), quantity::times(ratio)),
        };
        Some(Fact { number, text, alone: Some(alone) })
    }

    fn range(&self) -> Option<Fact> {
        let ranking = self.ranking();
        let (fastest, slowest) = (ranking.first()?.2, ranking.last()?.2);
        shown(fastest.speedup_over(&slowest).unwrap_or(1.0), quantity::times)
    }

    /// The valid compared runs with their positions, fastest first.
    fn ranking(&self) -> Vec<(usize, &Run, Summary)> {
        let clock = Run::shared_clock(self.compared.iter().copied(), self.clock);
        let valid = self.compared.iter().enumerate().filter(|(_, run)| run.passed());
        let mut ranking: Vec<_> =
            valid.filter_map(|(at, run)| Some((at, *run, run.summary(clock)?))).collect();
        ranking.sort_by(|a, b| a.2.median_us.total_cmp(&b.2.median_us));
        ranking
    }

    fn fastest(&self) -> Option<Fact> {
        let ranking = self.ranking();
        let (at, run, best) = ranking.first()?;
        let tied = ranking.get(1).filter(|(_, _, second)| best.speedup_over(second).is_none());
        let tie =
            tied.map_or(String::new(), |(_, second, _)| format!(" (level with {})", second.setting.variant));
        Some(Fact::new(*at as f64, format!("{}{tie}", run.setting.variant)))
    }

    /// The fact of this name, once it has been measured. `pinned.` picks the pinned run.
    pub fn fact(&self, name: &str) -> Option<Fact> {
        if let Some(name) = name.strip_prefix("pinned.") {
            return Scene { now: self.pinned?, pinned: Some(self.now), ..*self }.fact(name);
        }
        if let Some((.., measure)) = FACTS.iter().find(|(known, ..)| *known == name) {
            return measure(self);
        }
        let knob = Knob::named(name).ok()?;
        let value = self.now.setting.params.resolved(knob)?;
        Some(Fact::new(knob.number(value).unwrap_or(value as f64), knob.show(value)))
    }
}

/// Which half of `steal.cuh` a cubin for `arch` holds.
pub fn steal_path(arch: u32) -> &'static str {
    if arch >= 100 { "hardware cancellation" } else { "the software stand-in" }
}

pub fn check_name(name: &str) -> Result<()> {
    let names = || FACTS.iter().map(|(name, ..)| name.to_string()).chain(Knob::iter().map(String::from));
    let bare = name.strip_prefix("pinned.").unwrap_or(name);
    if names().any(|known| known == bare) { Ok(()) } else { Err(text::unknown("fact", name, names())) }
}

pub fn needs(name: &str) -> Vec<Need> {
    match FACTS.iter().find(|(known, ..)| *known == name) {
        Some((_, needs, _)) => needs.to_vec(),
        None => Knob::named(name).into_iter().map(Need::Knob).collect(),
    }
}

fn shown(number: f64, show: fn(f64) -> String) -> Option<Fact> {
    Some(Fact::new(number, show(number)))
}

fn count(number: impl Into<f64>) -> Option<Fact> {
    shown(number.into(), quantity::exact)
}

fn time(us: f64) -> Option<Fact> {
    shown(us, quantity::time)
}

fn percent(share: f64) -> Option<Fact> {
    shown(share, quantity::percent)
}

fn bytes(count: u64) -> Option<Fact> {
    shown(count as f64, |count| quantity::bytes(count as u64))
}

#[rustfmt::skip]
const FACTS: &[(&str, &[Need], Measure)] = &[
    ("time", &[], |s| s.time(s.clock())),
    ("gpu_time", &[Need::GpuClock], |s| s.time(Clock::Gpu)),
    ("wall_time", &[], |s| s.time(Clock::Wall)),
    ("gbps", &[Need::Stream], |s| Some(Fact::new(s.now.gbps(s.clock())?, s.now.rate(s.clock())?))),
    ("peak", &[Need::Stream], |s| percent(s.now.peak_share(s.clock())?)),
    ("versus", &[Need::Baseline], |s| s.versus()),
    ("gpu_saved", &[Need::Baseline, Need::GpuClock], |s| s.saved(Clock::Gpu)),
    ("wall_saved", &[Need::Baseline], |s| s.saved(Clock::Wall)),
    ("fastest", &[Need::Comparison], |s| s.fastest()),
    ("range", &[Need::Comparison], |s| s.range()),
    ("time_per_item", &[], |s| time(s.median(s.clock())? / s.now.workload.items.at(&s.now.setting.params)?.max(1) as f64)),
    ("time_per_block", &[], |s| time(s.median(s.clock())? / f64::from(s.launch()?.blocks))),
    ("time_per_round", &[Need::Knob(Knob::Rounds)], |s| time(s.median(s.clock())? / s.rounds_made()?)),
    ("rounds_made", &[Need::Knob(Knob::Rounds)], |s| count(s.rounds_made()?)),
    ("valid", &[], |s| (s.now.has_ended() && !s.now.is_unrecorded()).then(|| count(u8::from(s.now.passed())))?),
    ("expected", &[], |s| count(s.now.verdict.as_ref()?.expected.0)),
    ("got", &[], |s| count(s.now.verdict.as_ref()?.got.0)),
    ("kept", &[], |s| { let verdict = s.now.verdict.as_ref()?; percent(100.0 * verdict.got.0 / verdict.expected.0) }),
    ("answers", &[], |s| shown(s.now.distinct_answers()? as f64, |n| if n > 1.0 { format!("{n} different answers") } else { "one answer".into() })),
    ("samples", &[], |s| count(s.samples()?)),
    ("runs", &[], |s| shown(s.samples()?, |n| quantity::counted(n as u64, "run"))),
    ("sms", &[], |s| count(Some(s.now.device.sms).filter(|&sms| sms > 0)?)),
    ("blocks", &[], |s| count(s.launch()?.blocks)),
    ("all_threads", &[], |s| count(s.all_threads()?)),
    ("all_warps", &[], |s| count((s.all_threads()? / 32.0).ceil())),
    ("per_sm", &[], |s| count(s.launch()?.facts.blocks_per_sm)),
    ("capacity", &[], |s| count(s.launch()?.capacity(&s.now.device) as f64)),
    ("occupancy", &[], |s| percent(s.launch()?.occupancy(&s.now.device))),
    ("launches", &[], |s| s.launch().and(count(s.now.launches.iter().map(|launch| f64::from(launch.times)).sum::<f64>()))),
    ("sms_used", &[], |s| count(s.trace()?.loads.len() as f64)),
    ("idle", &[], |s| percent(s.trace()?.idle(s.now.device.sms))),
    ("gap", &[], |s| s.trace().map(|trace| Fact::new(f64::from(trace.gap_ns) / 1e3, trace.time(trace.gap_ns)))),
    ("waiting", &[], |s| percent(s.trace()?.share(Phase::Waiting))),
    ("in_atomics", &[], |s| percent(s.trace()?.share(Phase::Atomic))),
    ("in_prologue", &[], |s| percent(s.trace()?.share(Phase::Prologue))),
    ("thefts", &[], |s| count(s.trace()?.thefts() as f64)),
    ("longest_row", &[Need::Rows], |s| count(s.figure(Figure::LongestRow)?)),
    ("children", &[Need::DeviceRuntime], |s| count(s.figure(Figure::Children)?)),
    ("filled", &[Need::Knob(Knob::Size)], |s| percent(s.figure(Figure::FilledPercent)?)),
    ("misfilled", &[Need::Knob(Knob::Size)], |s| count(s.figure(Figure::Misfilled)?)),
    ("object_size", &[], |s| bytes(s.now.build.as_ref()?.object_bytes)),
    ("runtime_size", &[Need::DeviceRuntime], |s| bytes(s.now.build.as_ref()?.runtime_bytes)),
    ("cubin_size", &[], |s| bytes(s.now.build.as_ref()?.cubin_bytes)),
    ("steal_path", &[], |s| shown(s.now.build.as_ref()?.arch.into(), |arch| steal_path(arch as u32).into())),
];
