//! One watched call, small enough to show thread by thread.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::work::Work;
use crate::knob::params::Params;
use crate::watch::log::Log;
use crate::watch::replay::Replay;
use crate::workload::Outline;

/// More would not fit an entry of a recording.
pub const MOST_EVENTS: usize = 80_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloseUp {
    /// The run's own setting if that is small, or else the tiny one at which it was watched.
    pub params: Params,
    pub log: Log,
    #[serde(skip)]
    replay: Derived<Replay>,
    #[serde(skip)]
    work: Derived<Option<Work>>,
}

/// Worked out from the log when first asked for, so it makes no two close-ups differ.
#[derive(Clone, Debug)]
struct Derived<T>(OnceLock<T>);

impl<T> Default for Derived<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> PartialEq for Derived<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl CloseUp {
    pub fn new(params: Params, log: Log) -> Self {
        Self { params, log, replay: Derived::default(), work: Derived::default() }
    }

    pub fn replay(&self) -> &Replay {
        self.replay.0.get_or_init(|| Replay::of(&self.log))
    }

    pub(super) fn work(&self, workload: &Outline) -> Option<&Work> {
        self.work.0.get_or_init(|| Work::of(&self.log, workload, &self.params)).as_ref()
    }
}
