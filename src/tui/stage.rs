//! Which jobs the learner has put on stage, and where their runs come from.

use super::app::{App, Beat, Connection};
use super::runs::{RunSource, WantedRun};
use crate::knob::Knob;
use crate::knob::params::Params;
use crate::launch::job::Job;
use crate::launch::recipe::Linking;
use crate::lesson::step::{Pick, View};
use crate::lesson::{Entry, coverage};
use crate::outcome::failure::{Cause, Failure};
use crate::outcome::stats::Sampling;
use crate::protocol::Task;
use crate::report::staging::{Choices, Lane, Staging};
use crate::run::Run;
use crate::workload::Item;

/// Spans kept before binning, for a timeline on screen and for one that only may be.
const SHOWN_SPANS: usize = 20_000;
const SPARE_SPANS: usize = 2_400;
/// Runs in a comparison or sweep are many, so each takes fewer samples.
const BRIEF: Sampling = Sampling::AtMost(41);

impl App {
    /// What the step opens with.
    pub fn own_pick(&self) -> Pick {
        self.step().run.clone().unwrap_or_default()
    }

    /// The learner's copy of the present kernel, if it differs from the original.
    pub fn edit(&self) -> Option<&Result<Entry, String>> {
        self.edits.get(&(self.lesson().name.clone(), self.visit.pick.variant.clone()))
    }

    fn copy_in_use(&self) -> Option<&Entry> {
        self.edit().filter(|_| !self.visit.original)?.as_ref().ok()
    }

    /// None in a step that is text alone.
    pub fn original_job(&self) -> Option<Job> {
        self.step().run.is_some().then(|| self.lesson().job(&self.visit.pick))
    }

    pub fn job(&self) -> Option<Job> {
        let original = self.original_job()?;
        Some(self.copy_in_use().map_or(original, |copy| self.lesson().edited_job(copy, &self.visit.pick)))
    }

    pub fn staging(&self) -> Option<Staging<'_>> {
        let (visit, recorded) = (&self.visit, self.plays_recordings());
        let choices = Choices {
            pick: visit.pick.clone(),
            copy: self.copy_in_use(),
            pin: visit.pinned.as_ref(),
            view: visit.view,
            knob: visit.selected,
            clock: visit.clock,
            continuous: visit.continuous,
            ghost: visit.ghost.as_ref(),
            recordings: recorded.then_some(&self.recordings),
        };
        self.staged(&choices)
    }

    /// The runs that the explanation is about, once the learner has put others on stage.
    pub fn left_behind(&self) -> Option<Staging<'_>> {
        let is_explained = self.beat == Beat::Explain && self.step().challenge.is_none();
        let own = || self.staged(&Choices { pick: self.own_pick(), ..Choices::default() });
        is_explained.then(own)?.filter(|own| self.job().as_ref() != Some(&own.now.job))
    }

    fn staged<'a>(&'a self, choices: &Choices<'a>) -> Option<Staging<'a>> {
        let recorded = self.plays_recordings();
        Staging::new(self.lesson(), self.step(), choices, |job| {
            self.runs.get(job, RunSource::of(job, recorded))
        })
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
        let job = self.job().filter(|job| !job.edited)?;
        let mut failures = [job.clone()]
            .into_iter()
            .chain(coverage::baseline(self.lesson(), self.step(), &self.visit.pick))
            .filter_map(|job| self.runs.get(&job, RunSource::Worker)?.failure.as_ref());
        let reason = failures.find(|failure| matches!(failure.cause, Cause::Unsupported | Cause::NoCompiler));
        // A recording on other SMs would stand in for a setting that can run live.
        let is_alike = |recorded: &&Params| recorded.get(Knob::Sms) == job.params.get(Knob::Sms);
        reason.filter(|_| self.recordings.settings(&job).iter().any(is_alike))
    }

    /// Everything on stage comes from one card, so that comparisons hold.
    pub fn plays_recordings(&self) -> bool {
        self.obstacle().is_some() || self.stand_in_reason().is_some()
    }

    pub fn run(&self) -> Option<&Run> {
        let job = self.job()?;
        self.runs.get(&job, RunSource::of(&job, self.plays_recordings()))
    }

    /// What should run, most wanted first.
    pub fn wanted_runs(&self) -> Vec<WantedRun> {
        let Some(staging) = self.staging() else { return Vec::new() };
        let (asked, recorded) = (Sampling::from_knob(self.iterations), self.plays_recordings());
        let wanted = |lane: &Lane, sampling, spans| WantedRun {
            run_source: RunSource::of(&lane.job, recorded),
            task: Task::Measure { sampling, spans: Some(spans), cpu: false, on_screen: true },
            job: lane.job.clone(),
        };
        let mut points = Vec::from_iter(staging.points());
        points.sort_by_key(|point| staging.swept.as_ref().map(|(knob, _)| point.job.params.get(*knob)));
        let left_behind = self.left_behind();
        let explained = left_behind.iter().flat_map(Staging::all);
        let others = staging.baseline.iter().chain(&staging.compared).chain(points).chain(explained);
        let brief = if asked == Sampling::AUTOMATIC { BRIEF } else { asked };
        let shown = staging.lanes().rev().map(|lane| wanted(lane, asked, SHOWN_SPANS));
        let mut wanted_runs: Vec<_> =
            shown.chain(others.map(|lane| wanted(lane, brief, SPARE_SPANS))).collect();
        if self.visit.continuous {
            // It never ends, so it goes last.
            wanted_runs.retain(|wanted| wanted.job != staging.now.job);
            wanted_runs.push(wanted(&staging.now, Sampling::Continuous, SHOWN_SPANS));
        }
        wanted_runs
    }

    /// The views that have something to show for this variant.
    pub fn views(&self) -> Vec<View> {
        let Some(job) = self.job() else { return Vec::new() };
        let (linking, workload) = (job.variant.recipe.linking(), &job.variant.workload);
        let printed = self.run().is_some_and(|run| !run.printed.is_empty());
        let extra = [
            (
                View::Answers,
                self.step().view == View::Answers || (job.edited && workload.single_result.is_some()),
            ),
            (View::Balance, workload.item == Item::Task || workload.has_rows()),
            (View::Tree, linking == Linking::WithRuntime),
            (View::Picture, workload.draws),
            (View::Build, linking != Linking::None || job.edited || printed),
        ];
        let extra = extra
            .into_iter()
            .filter(|&(view, applies)| applies || self.visit.view == view)
            .map(|(view, _)| view);
        let is_close =
            self.visit.view == View::Threads || self.run().is_some_and(|run| run.close_up.is_some());
        [View::Timeline, View::Grid, View::Threads, View::Code, View::Host, View::Compare, View::Sweep]
            .into_iter()
            .filter(|&view| view != View::Threads || is_close)
            .chain(extra)
            .collect()
    }
}
