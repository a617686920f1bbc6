//! Which jobs are on stage, where their runs come from, and what those runs mean for the step.

use super::app::{App, Connection};
use super::runs::{RunSource, WantedRun};
use crate::knob::Knob;
use crate::launch::job::Job;
use crate::launch::variant::{Recipe, Workload};
use crate::lesson::coverage;
use crate::lesson::step::View;
use crate::outcome::failure::{Cause, Failure};
use crate::outcome::stats::Sampling;
use crate::outcome::trace::Trace;
use crate::protocol::Task;
use crate::run::Run;
use crate::run::facts::Scene;

/// Spans kept before binning, for a timeline on screen and for one that only may be.
const SHOWN_SPANS: usize = 20_000;
const SPARE_SPANS: usize = 2_400;
/// Runs in a comparison or sweep are many, so each takes fewer samples.
const BRIEF: Sampling = Sampling::AtMost(41);

impl App {
    pub fn original_job(&self) -> Job {
        self.lesson().job(&self.visit.pick)
    }

    /// The learner's copy of the present kernel, if it differs from the original.
    pub fn edit(&self) -> Option<&Result<std::sync::Arc<crate::code::source::Source>, String>> {
        self.edits.get(&(self.lesson().name.clone(), self.visit.pick.variant.clone()))
    }

    pub fn job(&self) -> Job {
        match self.edit() {
            Some(Ok(source)) if !self.visit.original => {
                Job { source: source.clone(), edited: true, ..self.original_job() }
            }
            _ => self.original_job(),
        }
    }

    pub fn baseline(&self) -> Option<Job> {
        let workload = self.lesson().entry_of(&self.visit.pick).variant.workload;
        coverage::baseline(self.lesson(), self.step(), &self.visit.pick)
            .filter(|job| job.variant.workload == workload)
    }

    /// The learner's pin, or the original of an edit, or the step's baseline.
    pub fn pinned_job(&self) -> Option<Job> {
        let job = self.job();
        let automatic = || if job.edited { Some(self.original_job()) } else { self.baseline() };
        let comparable = |pinned: &Job| pinned.variant.workload == job.variant.workload;
        self.visit.pinned.clone().filter(comparable).or_else(automatic).filter(|pinned| *pinned != job)
    }

    pub fn compared_jobs(&self) -> Vec<Job> {
        let (mut jobs, job) = (coverage::compared(self.lesson(), self.step(), &self.visit.pick), self.job());
        if !jobs.contains(&job) {
            jobs.push(job);
        }
        jobs
    }

    pub fn sweep_knob(&self) -> Option<Knob> {
        let job = self.original_job();
        let choices = [self.visit.selected, coverage::usual_sweep(self.lesson(), self.step())];
        let mut knobs = choices.into_iter().flatten().chain(job.params.iter().map(|(knob, _)| knob));
        knobs.find(|&knob| job.params.given(knob).is_some())
    }

    /// The jobs of each line of the sweep.
    pub fn sweep_lines(&self) -> Vec<Vec<Job>> {
        let Some(knob) = self.sweep_knob() else { return Vec::new() };
        let lines =
            [self.job()].into_iter().chain(self.pinned_job()).map(|job| match self.run_source(&job) {
                RunSource::Worker => coverage::swept(&job, knob, &knob.sweep_values()),
                RunSource::Recording => {
                    coverage::swept(&job, knob, &self.recordings.values_along(&job, knob))
                }
                RunSource::CompilerOnly => Vec::new(),
            });
        lines.collect()
    }

    /// Why nothing at all can run live, unless something can.
    pub fn obstacle(&self) -> Option<Option<&Failure>> {
        match &self.connection {
            Connection::Recorded(why) => Some(why.as_ref()),
            Connection::Live(machine) if !machine.kit => machine.compiler.as_ref().err().map(Some),
            _ => None,
        }
    }

    /// Why this card cannot run the present variant or its baseline, so that recordings are shown.
    pub fn stand_in_reason(&self) -> Option<&Failure> {
        let job = Some(self.job()).filter(|job| !job.edited)?;
        let mut failures = [job.clone()]
            .into_iter()
            .chain(self.baseline())
            .filter_map(|job| self.runs.get(&job, RunSource::Worker)?.failure.as_ref());
        let reason = failures.find(|failure| matches!(failure.cause, Cause::Unsupported | Cause::NoCompiler));
        reason.filter(|_| !self.recordings.settings(&job.lesson, &job.variant.name).is_empty())
    }

    /// Everything on stage comes from one card, so that comparisons hold.
    pub fn plays_recordings(&self) -> bool {
        self.obstacle().is_some() || self.stand_in_reason().is_some()
    }

    fn run_source(&self, job: &Job) -> RunSource {
        match (self.plays_recordings(), job.edited) {
            (false, _) => RunSource::Worker,
            (true, false) => RunSource::Recording,
            (true, true) => RunSource::CompilerOnly,
        }
    }

    pub fn run_of(&self, job: &Job) -> Option<&Run> {
        self.runs.get(job, self.run_source(job))
    }

    pub fn run(&self) -> Option<&Run> {
        self.run_of(&self.job())
    }

    pub fn pinned_run(&self) -> Option<&Run> {
        self.run_of(&self.pinned_job()?)
    }

    /// The runs that have a trace, labelled: the pinned one, then the present one.
    pub fn traced<'a>(&'a self) -> Vec<(&'static str, &'a Run, &'a Trace)> {
        let with_trace = |label, run: Option<&'a Run>| {
            Some((label, run?, run?.trace.as_deref().filter(|trace| !trace.spans.is_empty())?))
        };
        let now = with_trace("now", self.run()).or_else(|| with_trace("old", self.visit.ghost.as_ref()));
        now.iter().flat_map(|&now| with_trace("pinned", self.pinned_run()).into_iter().chain([now])).collect()
    }

    /// The length of the time axis, which the pinned run shares.
    pub fn whole_ns(&self) -> f64 {
        f64::from(self.traced().iter().map(|(_, _, trace)| trace.end_ns).max().unwrap_or(0).max(1))
    }

    /// What should run, most wanted first.
    pub fn wanted_runs(&self) -> Vec<WantedRun> {
        let asked = Sampling::from_knob(self.iterations);
        let wanted = |job: Job, sampling, spans| WantedRun {
            run_source: self.run_source(&job),
            task: Task::Measure { sampling, spans: Some(spans), cpu: false },
            job,
        };
        let mut wanted_runs: Vec<_> = [self.job()]
            .into_iter()
            .chain(self.pinned_job())
            .map(|job| wanted(job, asked, SHOWN_SPANS))
            .collect();

        let mut others: Vec<Job> = self.baseline().into_iter().collect();
        if self.visit.view == View::Compare || !self.step().compare.is_empty() {
            others.extend(self.compared_jobs());
        }
        if let (View::Sweep, Some(knob)) = (self.visit.view, self.sweep_knob()) {
            let mut points = self.sweep_lines().concat();
            points.sort_by_key(|job| job.params.get(knob));
            others.extend(points);
        }
        let brief = if asked == Sampling::AUTOMATIC { BRIEF } else { asked };
        wanted_runs.extend(others.into_iter().map(|job| wanted(job, brief, SPARE_SPANS)));
        if self.visit.continuous {
            // It never ends, so it goes last.
            wanted_runs.retain(|wanted| wanted.job != self.job());
            wanted_runs.push(wanted(self.job(), Sampling::Continuous, SHOWN_SPANS));
        }
        wanted_runs
    }

    /// The step's own setting is on stage, so its explanation applies.
    pub fn is_at_home(&self) -> bool {
        self.job() == self.lesson().job(&self.step().run)
    }

    /// Calls `judge` with the runs that the step's text and goals refer to.
    pub fn with_scene<R>(&self, judge: impl FnOnce(Option<&Scene>) -> R) -> R {
        let jobs = if self.step().compare.is_empty() { Vec::new() } else { self.compared_jobs() };
        let ready = |job: &Job| {
            self.run_of(job).filter(|run| run.has_ended() || (self.visit.continuous && run.trace.is_some()))
        };
        let compared: Vec<&Run> = jobs.iter().map(ready).collect::<Option<_>>().unwrap_or_default();
        let pinned = self.baseline().and_then(|job| self.run_of(&job));
        judge(
            self.run()
                .map(|now| Scene { now, pinned, compared: &compared, clock: self.step().clock })
                .as_ref(),
        )
    }

    pub fn is_solved(&self) -> bool {
        let Some(challenge) = &self.step().challenge else { return false };
        let own_work =
            !self.in_exercise() || (self.job().edited && self.visit.pick.variant == self.step().run.variant);
        let start = self.lesson().job(&self.step().run).params;
        own_work && self.with_scene(|scene| scene.is_some_and(|scene| challenge.is_met(&start, scene)))
    }

    /// The views that have something to show for this variant.
    pub fn views(&self) -> Vec<View> {
        let job = self.job();
        let linked = matches!(job.variant.recipe, Recipe::DeviceLaunch | Recipe::Unlinked);
        let extra = [
            (
                View::Balance,
                matches!(job.variant.workload, Workload::Tiles | Workload::Rows | Workload::Histogram),
            ),
            (View::Tree, job.variant.recipe == Recipe::DeviceLaunch),
            (View::Picture, job.variant.workload == Workload::Mandelbrot),
            (View::Build, linked || job.edited || self.run().is_some_and(|run| !run.printed.is_empty())),
        ];
        let extra = extra
            .into_iter()
            .filter(|&(view, applies)| applies || self.visit.view == view)
            .map(|(view, _)| view);
        [View::Timeline, View::Grid, View::Code, View::Compare, View::Sweep]
            .into_iter()
            .chain(extra)
            .collect()
    }
}
