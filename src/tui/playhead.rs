//! Where the learner is looking within a trace: cursor, zoom and slow motion.

use std::time::Duration;

const REPLAY_SECONDS: f64 = 5.0;
const MOST_ZOOM: u32 = 10;

/// Times are shares of the whole time axis.
#[derive(Clone, Debug)]
pub struct Playhead {
    pub inspecting: bool,
    pub time: f64,
    /// Counted among the card's SMs in order.
    pub sm: usize,
    /// Each level halves the window.
    zoom: u32,
    replay_began: Option<Duration>,
    /// The window stays put during a replay.
    centre: f64,
}

impl Default for Playhead {
    fn default() -> Self {
        Self { inspecting: false, time: 0.3, sm: 0, zoom: 0, replay_began: None, centre: 0.3 }
    }
}

impl Playhead {
    pub fn window(&self) -> (f64, f64) {
        let width = 0.5f64.powi(self.zoom as i32);
        let from = (self.centre - width / 2.0).clamp(0.0, 1.0 - width);
        (from, from + width)
    }

    /// For a view with no cursor of its own to leave behind.
    pub fn playing_unless(stopped: bool, now: Duration) -> Self {
        Self { replay_began: (!stopped).then_some(now), time: 0.0, ..Self::default() }
    }

    pub fn is_playing(&self) -> bool {
        self.replay_began.is_some()
    }

    /// Neither inspecting nor zoomed in.
    pub fn shows_all(&self) -> bool {
        !self.inspecting && self.zoom == 0
    }

    /// The share of the time axis that a replay has reached; all of it otherwise.
    pub fn revealed(&self) -> f64 {
        if self.is_playing() { self.time } else { 1.0 }
    }

    pub fn zoom(&mut self, closer: bool) {
        self.zoom = if closer { (self.zoom + 1).min(MOST_ZOOM) } else { self.zoom.saturating_sub(1) };
    }

    /// Moves the cursor, unless zooming has already chosen a place.
    pub fn aim(&mut self, time: f64, sm: usize) {
        if self.zoom == 0 {
            (self.time, self.centre, self.sm) = (time, time, sm);
        }
    }

    /// Moves by a 64th of the window.
    pub fn nudge(&mut self, later: bool) {
        let (from, to) = self.window();
        self.time = (self.time + (to - from) / if later { 64.0 } else { -64.0 }).clamp(0.0, 0.999_999);
        self.centre = self.time;
    }

    /// Stopping a replay leaves the cursor where it was.
    pub fn toggle_replay(&mut self, now: Duration) {
        self.inspecting = self.is_playing();
        self.replay_began = (!self.inspecting).then_some(now);
        self.advance(now);
    }

    pub fn advance(&mut self, now: Duration) {
        let Some(began) = self.replay_began else { return };
        let ((from, to), share) = (self.window(), now.saturating_sub(began).as_secs_f64() / REPLAY_SECONDS);
        self.time = from + (to - from) * share;
        if share >= 1.0 {
            (self.replay_began, self.time) = (None, self.centre);
        }
    }
}
