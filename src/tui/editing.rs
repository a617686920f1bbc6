//! From what is on screen to the file that holds it, and from a verdict to the case that fails.

use super::app::App;
use super::draw::{file_on_screen, has_code_beside};
use super::message::Effect;
use crate::code::source::File;
use crate::knob::params::Params;
use crate::lesson::step::{Pick, View};

impl App {
    /// The name of the header whose lines are on screen, unless they are the kernel's own.
    fn header_on_screen(&self) -> Option<String> {
        let scroll = match self.visit.view {
            View::Code => self.visit.scroll,
            _ if has_code_beside(self.size) => 0,
            _ => return None,
        };
        let staging = self.staging()?;
        let listing = staging.listing();
        let index = Some(file_on_screen(&listing, scroll)).filter(|&index| index > 0)?;
        Some(listing.files[index].name.clone())
    }

    pub(super) fn open_in_editor(&mut self) {
        let Some(job) = self.original_job() else { return self.tell("This step has no kernel.") };
        let header = self.header_on_screen();
        if let Some(file) = &self.own_file {
            // A header of the course's is not beside the file.
            let beside = header.map(|name| file.path_of(&name)).filter(|path| path.exists());
            return self.effects.push(Effect::EditInPlace(beside.unwrap_or(file.path.clone())));
        }
        let entry = self.lesson().entry_of(&self.visit.pick);
        // One that the learner added has no original.
        let header = header
            .map(|name| File { text: self.lesson().original_header(entry, &name).unwrap_or_default(), name });
        self.visit.original = false;
        self.effects.push(Effect::Edit { job, header });
    }

    /// The knobs that lead to the smallest case that fails, if that is not the one on screen.
    pub(super) fn failing_case(&self) -> Option<&Params> {
        self.run()?.verdict.as_ref()?.case.as_ref().filter(|_| self.shows_knobs())
    }

    pub(super) fn open_failing_case(&mut self) {
        let Some(case) = self.failing_case().cloned() else {
            return self.tell("The verdict names no other case to open.");
        };
        let pick = &self.visit.pick;
        self.choose(Pick::of(&pick.variant, &pick.settings.merged(&case)), None);
        self.tell(format!("The failing case: {}. r goes back.", case.describe()));
    }
}
