//! Turning what is on screen into a file.

use super::app::App;
use super::keys::Action;
use super::message::Effect;
use crate::lesson::step::View;
use crate::outcome::failure::Cause;
use crate::report::{csv, export, json};
use crate::run::Run;

impl App {
    pub(super) fn save(&mut self, action: Action) {
        let Some(staging) = self.staging() else { return };
        let (what, lanes): (_, Vec<_>) = match self.visit.view {
            View::Sweep if action != Action::Export => ("sweep", staging.points().collect()),
            View::Compare if action != Action::Export => ("compare", staging.compared.iter().collect()),
            _ => (&*self.visit.pick.variant, staging.lanes().rev().collect()),
        };
        let happened = |run: &&Run| {
            run.failure
                .as_ref()
                .is_none_or(|failure| !matches!(failure.cause, Cause::Cancelled | Cause::NoGpu))
        };
        let runs: Vec<&Run> = lanes.iter().filter_map(|lane| lane.run).filter(happened).collect();
        // Between two runs, and before the first, none is under way.
        let is_unfinished = lanes.iter().any(|lane| !lane.run.is_some_and(Run::has_ended));
        let with_trace = self.visit.view != View::Sweep && self.visit.view != View::Compare;
        let (extension, text) = match action {
            Action::Export => ("cu", export::export(&staging.now.job)),
            _ if (is_unfinished || self.runs.is_busy()) && !self.visit.continuous => {
                return self.tell("Still running: save when it has finished.");
            }
            _ if runs.is_empty() => {
                return self.tell("Nothing here has been run, so there is nothing to save.");
            }
            Action::SaveCsv => ("csv", csv::table(&runs)),
            _ => ("json", Ok(runs.iter().map(|run| format!("{}\n", json::run(run, with_trace))).collect())),
        };
        match text {
            Ok(text) => self.effects.push(Effect::Save {
                stem: format!("{}-{what}", self.lesson().name),
                extension,
                text,
            }),
            Err(error) => self.tell(format!("{error:#}")),
        }
    }
}
