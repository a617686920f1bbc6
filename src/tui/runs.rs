//! The runs that the screen wants: one at a time, the most wanted first, the rest remembered.

use std::collections::HashMap;
use std::sync::Arc;

use super::message::Effect;
use crate::code::source::Source;
use crate::launch::job::{Job, Setting};
use crate::outcome::failure::Cause;
use crate::protocol::{Request, Task};
use crate::run::{Run, Update};

const MOST_REMEMBERED: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunSource {
    Worker,
    Recording,
    /// An edit, with no GPU.
    CompilerOnly,
}

impl RunSource {
    pub fn of(job: &Job, plays_recordings: bool) -> Self {
        match (plays_recordings, job.edited) {
            (false, _) => Self::Worker,
            (true, false) => Self::Recording,
            (true, true) => Self::CompilerOnly,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    setting: Setting,
    edit: Option<Arc<Source>>,
    run_source: RunSource,
}

impl Key {
    fn new(job: &Job, run_source: RunSource) -> Self {
        Self { setting: job.setting(), edit: job.edited.then(|| job.source.clone()), run_source }
    }
}

pub struct WantedRun {
    pub job: Job,
    pub run_source: RunSource,
    pub task: Task,
}

#[derive(Default)]
pub struct RunCache {
    known: HashMap<Key, Run>,
    underway: Option<(u64, Key)>,
    last_id: u64,
}

impl RunCache {
    pub fn get(&self, job: &Job, run_source: RunSource) -> Option<&Run> {
        self.known.get(&Key::new(job, run_source))
    }

    pub fn is_busy(&self) -> bool {
        self.underway.is_some()
    }

    /// Makes the job run again when it is next wanted.
    pub fn forget(&mut self, job: &Job) {
        self.known.remove(&Key::new(job, RunSource::Worker));
    }

    /// A file that cannot be read has the same empty source, whatever the reason.
    pub fn forget_failures(&mut self) {
        self.known.retain(|_, run| run.failure.is_none());
    }

    pub fn forget_all(&mut self) {
        self.known.clear();
    }

    /// Starts the first wanted run that has not ended, dropping any other run in hand.
    pub fn pursue(&mut self, wanted_runs: &[WantedRun]) -> Vec<Effect> {
        let keys: Vec<Key> =
            wanted_runs.iter().map(|wanted| Key::new(&wanted.job, wanted.run_source)).collect();
        let next =
            keys.iter().zip(wanted_runs).find(|(key, _)| !self.known.get(key).is_some_and(Run::has_ended));
        if let (Some((_, current)), Some((key, _))) = (&self.underway, next)
            && current == key
            && self.known.contains_key(key)
        {
            return Vec::new();
        }
        let mut effects = Vec::new();
        if let Some((_, dropped)) = self.underway.take() {
            self.known.remove(&dropped);
            let superseded = next.is_some_and(|(key, _)| key.run_source == RunSource::Worker);
            effects.extend(
                (dropped.run_source == RunSource::Worker && !superseded)
                    .then_some(Effect::Send(Request::Cancel)),
            );
        }
        let Some((key, wanted)) = next else { return effects };
        if self.known.len() >= MOST_REMEMBERED {
            self.known.retain(|known, _| keys.contains(known));
        }
        self.last_id += 1;
        let (id, job) = (self.last_id, wanted.job.clone());
        self.known.insert(key.clone(), Run::starting(&job));
        self.underway = Some((id, key.clone()));
        effects.push(match wanted.run_source {
            RunSource::Worker => Effect::Send(Request::Run { id, job, task: wanted.task }),
            RunSource::Recording => Effect::Play { id, job },
            RunSource::CompilerOnly => Effect::Compile { id, job },
        });
        effects
    }

    /// Changes the run in hand, if `id` is still its.
    fn change(&mut self, id: u64, change: impl FnOnce(&mut Run)) {
        let current = self.underway.as_ref().filter(|(current, _)| *current == id);
        if let Some(run) = current.and_then(|(_, key)| self.known.get_mut(key)) {
            change(run);
            if run.has_ended() {
                self.underway = None;
            }
        }
    }

    pub fn apply(&mut self, id: u64, update: Update) {
        self.change(id, |run| run.apply(update));
    }

    pub fn deliver(&mut self, id: u64, delivered: Run) {
        self.change(id, |run| *run = delivered);
    }

    /// Ends every wanted run that is still open, so that none starts again by itself.
    pub fn cancel(&mut self, wanted_runs: &[WantedRun]) {
        for wanted in wanted_runs {
            let run = self
                .known
                .entry(Key::new(&wanted.job, wanted.run_source))
                .or_insert_with(|| Run::starting(&wanted.job));
            if !run.has_ended() {
                run.apply(Update::Ended(Some(Cause::Cancelled.because("press r to run it again"))));
            }
        }
        self.underway = None;
    }
}
