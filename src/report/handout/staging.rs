//! The recorded runs behind one step.

use crate::knob::Knob;
use crate::launch::job::Job;
use crate::lesson::step::{Step, View};
use crate::lesson::{Lesson, coverage};
use crate::report::words::name_beside;
use crate::run::Run;
use crate::run::facts::Scene;
use crate::runner::recordings::Recordings;

pub struct Staging<'a> {
    pub lesson: &'a Lesson,
    pub step: &'a Step,
    pub job: Job,
    pub now: Lane,
    pub pinned: Option<Lane>,
    pub compared: Vec<Run>,
    /// The knob, and a line of runs for now and for pinned.
    pub swept: Option<(Knob, Vec<Vec<Run>>)>,
}

pub struct Lane {
    /// "pinned" or "now"; nothing for a run that stands alone.
    pub role: Option<&'static str>,
    pub name: String,
    pub run: Run,
}

impl<'a> Staging<'a> {
    pub fn new(lesson: &'a Lesson, step: &'a Step, recordings: &Recordings) -> Self {
        let job = lesson.job(&step.run);
        // A challenge may start level with its baseline; one picture of that run is enough.
        let baseline = coverage::baseline(lesson, step, &step.run).filter(|baseline| *baseline != job);
        let play = |jobs: Vec<Job>| jobs.iter().map(|job| recordings.play(job)).collect::<Vec<_>>();
        let lane = |role, job: &Job, other: Option<&Job>| Lane {
            role: other.and(Some(role)),
            name: name_beside(job, other),
            run: recordings.play(job),
        };
        let compares = step.view == View::Compare || !step.compare.is_empty();
        let swept = coverage::usual_sweep(lesson, step).filter(|_| step.view == View::Sweep).map(|knob| {
            let line = |job: &Job| play(coverage::swept(job, knob, &recordings.values_along(job, knob)));
            (knob, [&job].into_iter().chain(&baseline).map(line).collect())
        });
        Self {
            lesson,
            step,
            now: lane("now", &job, baseline.as_ref()),
            pinned: baseline.as_ref().map(|baseline| lane("pinned", baseline, Some(&job))),
            compared: if compares { play(coverage::compared(lesson, step, &step.run)) } else { Vec::new() },
            swept,
            job,
        }
    }

    pub fn with_scene<R>(&self, judge: impl FnOnce(&Scene) -> R) -> R {
        let now = &self.now.run;
        let pinned = self.step.against.as_ref().map(|_| &self.pinned.as_ref().unwrap_or(&self.now).run);
        judge(&Scene { now, pinned, compared: &Vec::from_iter(&self.compared), clock: self.step.clock })
    }

    /// The pinned run, then the step's own.
    pub fn lanes(&self) -> impl Iterator<Item = &Lane> {
        self.pinned.iter().chain([&self.now])
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        let swept = self.swept.iter().flat_map(|(_, lines)| lines.iter().flatten());
        self.lanes().map(|lane| &lane.run).chain(&self.compared).chain(swept)
    }
}
