//! Everything known about one run; it grows as updates arrive.

pub mod close_up;
pub mod facts;
pub mod raster;
pub mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::close_up::CloseUp;
use crate::launch::device::Device;
use crate::launch::job::{Job, Setting};
use crate::launch::plan::PlannedLaunch;
use crate::outcome::failure::{Cause, Failure};
use crate::outcome::figure::Figure;
use crate::outcome::picture::Picture;
use crate::outcome::ranking::Ranking;
use crate::outcome::stats::{Clock, Summary};
use crate::outcome::trace::Trace;
use crate::outcome::verdict::Verdict;
use crate::workload::AnyWorkload;

/// Continuous sampling keeps this many of the newest samples.
const MOST_SAMPLES: usize = 100_000;

/// How a cubin came to be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// "NVRTC 13.0".
    pub compiler: String,
    pub arch: u32,
    /// The compiler's output, the device runtime if it was linked in, and the result.
    pub object_bytes: u64,
    pub runtime_bytes: u64,
    pub cubin_bytes: u64,
    pub warnings: String,
    /// The linker's complaint about a link that is meant to fail.
    pub link_error: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub gpu_us: Vec<f32>,
    pub wall_us: Vec<f32>,
    /// The bits of each wall sample's answer, where there is a single one.
    pub answers: Vec<u64>,
    /// GPU samples dropped because the gate ran out.
    pub dropped: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    Status(String),
    Device(Device),
    Built(Build),
    Planned(Vec<PlannedLaunch>),
    Figure(Figure, f64),
    Printed(String),
    Picture(Arc<Picture>),
    Ranking(Arc<Ranking>),
    Verdict(Verdict),
    Samples(Samples),
    Trace(Arc<Trace>),
    CloseUp(Arc<CloseUp>),
    /// Why there will be no trace.
    Untraced(String),
    /// The last update of a run.
    Ended(Option<Failure>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub setting: Setting,
    pub workload: AnyWorkload,
    pub device: Device,
    pub build: Option<Build>,
    pub launches: Vec<PlannedLaunch>,
    pub figures: BTreeMap<Figure, f64>,
    pub printed: String,
    pub picture: Option<Arc<Picture>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranking: Option<Arc<Ranking>>,
    pub verdict: Option<Verdict>,
    pub samples: Samples,
    pub trace: Option<Arc<Trace>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untraced: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub close_up: Option<Arc<CloseUp>>,
    pub failure: Option<Failure>,
    /// What it is doing now; None once it has ended.
    #[serde(skip)]
    pub status: Option<String>,
    #[serde(skip)]
    pub origin: Origin,
    /// Of the learner's own code, under the variant's name.
    #[serde(skip)]
    pub edited: bool,
    /// How that code was taken to want launching.
    #[serde(skip)]
    pub understood: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    Live,
    #[default]
    Recorded,
    /// Recorded from code that has changed since.
    Stale,
}

impl Run {
    pub fn starting(job: &Job) -> Self {
        Self {
            setting: job.setting(),
            workload: job.variant.workload.clone(),
            device: Device::default(),
            build: None,
            launches: Vec::new(),
            figures: BTreeMap::new(),
            printed: String::new(),
            picture: None,
            ranking: None,
            verdict: None,
            samples: Samples::default(),
            trace: None,
            untraced: None,
            close_up: None,
            failure: None,
            status: Some("starting".into()),
            origin: Origin::Live,
            edited: job.edited,
            understood: job.variant.understood.clone(),
        }
    }

    pub fn failed(job: &Job, failure: Failure) -> Self {
        let mut run = Self::starting(job);
        run.apply(Update::Ended(Some(failure)));
        run
    }

    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Status(status) => self.status = Some(status),
            Update::Device(device) => self.device = device,
            Update::Built(build) => self.build = Some(build),
            Update::Planned(launches) => self.launches = launches,
            Update::Figure(figure, value) => drop(self.figures.insert(figure, value)),
            Update::Printed(text) => self.printed = text,
            Update::Picture(picture) => self.picture = Some(picture),
            Update::Ranking(ranking) => self.ranking = Some(ranking),
            Update::Verdict(verdict) => self.verdict = Some(verdict),
            Update::Trace(trace) => self.trace = Some(trace),
            Update::CloseUp(close_up) => self.close_up = Some(close_up),
            Update::Untraced(why) => self.untraced = Some(why),
            Update::Samples(more) => {
                append(&mut self.samples.gpu_us, more.gpu_us);
                append(&mut self.samples.wall_us, more.wall_us);
                append(&mut self.samples.answers, more.answers);
                self.samples.dropped = self.samples.dropped.saturating_add(more.dropped);
            }
            Update::Ended(failure) => {
                // A run that later faulted or hung must not keep an early pass.
                self.verdict =
                    self.verdict.take().filter(|verdict| failure.is_none() || !verdict.findings.is_empty());
                self.failure = failure;
                self.status = None;
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.status.is_none()
    }

    pub fn is_unrecorded(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.cause == Cause::NotRecorded)
    }

    pub fn passed(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.passed)
    }

    pub fn samples_on(&self, clock: Clock) -> &[f32] {
        match clock {
            Clock::Gpu => &self.samples.gpu_us,
            Clock::Wall => &self.samples.wall_us,
        }
    }

    pub fn summary(&self, clock: Clock) -> Option<Summary> {
        Summary::of(self.samples_on(clock))
    }

    /// Both runs' times, if both are valid: a wrong run may have skipped any of its work.
    pub fn times_beside(&self, other: &Self, clock: Clock) -> Option<(Summary, Summary)> {
        self.summary(clock).zip(other.summary(clock)).filter(|_| self.passed() && other.passed())
    }

    /// `wanted`, unless one of the runs has only wall time: like is compared with like.
    pub fn shared_clock<'a>(runs: impl IntoIterator<Item = &'a Run>, wanted: Clock) -> Clock {
        let wall_only = |run: &Run| run.samples.gpu_us.is_empty() && !run.samples.wall_us.is_empty();
        if runs.into_iter().any(wall_only) { Clock::Wall } else { wanted }
    }

    /// None for a wrong run, which may not have read its input at all.
    pub fn gbps(&self, clock: Clock) -> Option<f64> {
        let bytes = self.workload.streamed.as_ref()?.at(&self.setting.params).filter(|_| self.passed())?;
        Some(bytes as f64 / self.summary(clock)?.median_us / 1e3)
    }

    /// "3,393 GB/s", no finer than the time that it comes from.
    pub fn rate(&self, clock: Clock) -> Option<String> {
        let Summary { tick, median_us, .. } = self.summary(clock)?;
        Some(format!("{} GB/s", tick.rounded(self.gbps(clock)?, median_us)))
    }

    /// Bandwidth as a share of the card's peak, in percent.
    pub fn peak_share(&self, clock: Clock) -> Option<f64> {
        Some(100.0 * self.gbps(clock)? / self.device.peak_gbps?)
    }

    pub fn distinct_answers(&self) -> Option<usize> {
        let distinct: BTreeSet<_> = self.samples.answers.iter().collect();
        (!distinct.is_empty()).then_some(distinct.len())
    }

    /// Whether the timings look disturbed by another user of the card.
    pub fn is_noisy(&self) -> bool {
        let scattered =
            |clock, floor_us| self.summary(clock).is_some_and(|summary| summary.is_noisy(floor_us));
        // Waiting for another process's time slice shows on the wall clock alone.
        let launches: f64 = self.launches.iter().map(|launch| f64::from(launch.times)).sum();
        let queued = self
            .summary(Clock::Gpu)
            .zip(self.summary(Clock::Wall))
            .is_some_and(|(gpu, wall)| wall.q3_us > 1.5 * gpu.q3_us + 300.0 + 20.0 * launches);
        queued
            || scattered(Clock::Gpu, 5.0)
            || scattered(Clock::Wall, 500.0)
            || self.samples.dropped as usize * 4 > self.samples.wall_us.len().max(8)
    }

    /// A refusal that follows from the knobs is a result too: lessons show some on purpose.
    pub fn is_worth_recording(&self) -> bool {
        self.exit_status() == 0
            || self.failure.as_ref().is_some_and(|failure| failure.cause == Cause::Refused)
    }

    /// 0 when all is as expected, otherwise the process's exit status.
    pub fn exit_status(&self) -> u8 {
        match (&self.failure, &self.verdict) {
            (Some(failure), _) => failure.cause.exit_status(),
            (None, Some(verdict)) if verdict.as_expected() => 0,
            _ => 1,
        }
    }
}

fn append<T>(kept: &mut Vec<T>, more: Vec<T>) {
    kept.extend(more);
    kept.drain(..kept.len().saturating_sub(MOST_SAMPLES));
}
