//! One watched call, small enough to show thread by thread.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::knob::params::Params;
use crate::watch::log::Log;
use crate::watch::replay::Replay;

/// More would not fit an entry of a recording.
pub const MOST_EVENTS: usize = 80_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloseUp {
    /// The run's own setting if that is small, or else the tiny one at which it was watched.
    pub params: Params,
    pub log: Log,
    #[serde(skip)]
    replay: OnceLock<Replay>,
}

impl CloseUp {
    pub fn new(params: Params, log: Log) -> Self {
        Self { params, log, replay: OnceLock::new() }
    }

    pub fn replay(&self) -> &Replay {
        self.replay.get_or_init(|| Replay::of(&self.log))
    }
}
