//! The runs that the screen wants: one at a time, the most wanted first, the rest remembered.

use std::collections::HashMap;
use std::sync::Arc;

use super::message::Effect;
use crate::model::failure::Cause;
use crate::model::job::{Job, Setting};
use crate::model::run::{Run, Update};
use crate::model::source::Source;
use crate::protocol::{Request, Task};

const MOST_REMEMBERED: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Supply {
    Worker,
    Recording,
    /// An edit, with no GPU.
    CompilerOnly,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    setting: Setting,
    edit: Option<Arc<Source>>,
    supply: Supply,
}

impl Key {
    fn new(job: &Job, supply: Supply) -> Self {
        Self { setting: job.setting(), edit: job.edited.then(|| job.source.clone()), supply }
    }
}

pub struct Wish {
    pub job: Job,
    pub supply: Supply,
    pub task: Task,
}

#[derive(Default)]
pub struct Runs {
    known: HashMap<Key, Run>,
    underway: Option<(u64, Key)>,
    last_id: u64,
}

impl Runs {
    pub fn get(&self, job: &Job, supply: Supply) -> Option<&Run> {
        self.known.get(&Key::new(job, supply))
    }

    pub fn is_busy(&self) -> bool {
        self.underway.is_some()
    }

    /// Makes the job run again when it is next wanted.
    pub fn forget(&mut self, job: &Job) {
        self.known.remove(&Key::new(job, Supply::Worker));
    }

    pub fn forget_all(&mut self) {
        self.known.clear();
    }

    /// Starts the first wish that has not ended, dropping any other run in hand.
    pub fn pursue(&mut self, wishes: &[Wish]) -> Vec<Effect> {
        let keys: Vec<Key> = wishes.iter().map(|wish| Key::new(&wish.job, wish.supply)).collect();
        let next = keys.iter().zip(wishes).find(|(key, _)| !self.known.get(key).is_some_and(Run::has_ended));
        if let (Some((_, current)), Some((key, _))) = (&self.underway, next)
            && current == key
            && self.known.contains_key(key)
        {
            return Vec::new();
        }
        let mut effects = Vec::new();
        if let Some((_, dropped)) = self.underway.take() {
            self.known.remove(&dropped);
            let superseded = next.is_some_and(|(key, _)| key.supply == Supply::Worker);
            effects.extend(
                (dropped.supply == Supply::Worker && !superseded).then_some(Effect::Send(Request::Cancel)),
            );
        }
        let Some((key, wish)) = next else { return effects };
        if self.known.len() >= MOST_REMEMBERED {
            self.known.retain(|known, _| keys.contains(known));
        }
        self.last_id += 1;
        let (id, job) = (self.last_id, wish.job.clone());
        self.known.insert(key.clone(), Run::starting(&job));
        self.underway = Some((id, key.clone()));
        effects.push(match wish.supply {
            Supply::Worker => Effect::Send(Request::Run { id, job, task: wish.task }),
            Supply::Recording => Effect::Play { id, job },
            Supply::CompilerOnly => Effect::Compile { id, job },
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

    /// Ends every wish that is still open, so that none starts again by itself.
    pub fn cancel(&mut self, wishes: &[Wish]) {
        for wish in wishes {
            let run = self
                .known
                .entry(Key::new(&wish.job, wish.supply))
                .or_insert_with(|| Run::starting(&wish.job));
            if !run.has_ended() {
                run.apply(Update::Ended(Some(Cause::Cancelled.because("press r to run it again"))));
            }
        }
        self.underway = None;
    }
}
