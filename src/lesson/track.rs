//! The screens that a step takes, the short track through the course, and how long either lasts.

use super::step::{Step, View};
use super::{Course, Lesson};

/// A room's time for one exercise. Any other screen is planned at a minute.
pub const EXERCISE_MINUTES: u32 = 10;
/// Set-up takes what the lessons leave, within these limits.
const SET_UP_MINUTES: (u32, u32) = (4, 10);
const CORE_QUESTION_MINUTES: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Track {
    #[default]
    Whole,
    /// Only the steps marked `core`.
    Core,
}

/// The screens of a step, which space moves through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Beat {
    Intro,
    /// Only when presenting, as a clicker cannot turn knobs.
    Solution,
    Explain,
}

/// How a session's minutes are spent.
#[derive(Debug, PartialEq)]
pub struct Timetable {
    pub session: u32,
    pub set_up: u32,
    pub lessons: u32,
    /// Kept for an exercise, where the track must have one and no lesson holds it.
    pub exercise: u32,
    pub questions: u32,
}

impl Step {
    pub fn beats(&self, presenting: bool) -> Vec<Beat> {
        // A presenter's first screen has the code in the picture's place.
        let owes_picture =
            presenting && self.challenge.is_none() && self.code_view().is_some() && self.view != View::Text;
        let explains = !self.after.is_empty()
            || self.predict.is_some()
            || (self.run.is_none() && !self.invitation.is_empty());
        let beats = [
            (Beat::Intro, true),
            (Beat::Solution, presenting && self.challenge.is_some()),
            (Beat::Explain, explains || owes_picture),
        ];
        beats.into_iter().filter(|(_, present)| *present).map(|(beat, _)| beat).collect()
    }

    /// How many a presenter goes through.
    pub fn screens(&self) -> u32 {
        self.beats(true).len() as u32
    }

    fn minutes(&self) -> u32 {
        if self.is_exercise { EXERCISE_MINUTES } else { self.screens() }
    }
}

impl Lesson {
    /// The steps that space walks through. The whole course leaves its closing exercises for afterwards.
    pub fn taught(&self) -> usize {
        match self.track {
            Track::Whole => self.steps.iter().rposition(|step| !step.is_exercise).map_or(0, |last| last + 1),
            Track::Core => self.steps.len(),
        }
    }

    /// A presenter's screens, exercises aside.
    pub fn screens(&self) -> u32 {
        self.steps.iter().filter(|step| !step.is_exercise).map(Step::screens).sum()
    }

    /// The part of the lesson's minutes that its first `steps` take, and more for any beyond those taught.
    pub fn minutes_for(&self, steps: usize) -> f64 {
        let weight = |steps: usize| f64::from(self.steps[..steps].iter().map(Step::minutes).sum::<u32>());
        let taught = weight(steps.min(self.taught()));
        f64::from(self.minutes) * taught / weight(self.taught()) + weight(steps) - taught
    }
}

impl Course {
    /// The steps marked `core`, numbered afresh, in the lessons that have any.
    #[must_use]
    pub fn core(mut self) -> Self {
        for lesson in &mut self.lessons {
            lesson.steps.retain(|step| step.core);
            lesson.minutes = lesson.steps.iter().map(Step::minutes).sum();
            lesson.track = Track::Core;
        }
        self.lessons.retain(|lesson| !lesson.steps.is_empty());
        self
    }

    pub fn track(&self) -> Track {
        self.lessons.first().map_or(Track::Core, |lesson| lesson.track)
    }

    pub fn screens(&self) -> u32 {
        self.lessons.iter().map(Lesson::screens).sum()
    }

    pub fn timetable(&self) -> Timetable {
        let has_exercise = self.lessons.iter().flat_map(|lesson| &lesson.steps).any(|step| step.is_exercise);
        let (session, exercise, least_questions): (u32, _, _) = match self.track() {
            Track::Whole => (120, EXERCISE_MINUTES, 0),
            Track::Core => (60, if has_exercise { 0 } else { EXERCISE_MINUTES }, CORE_QUESTION_MINUTES),
        };
        let lessons: u32 = self.lessons.iter().map(|lesson| lesson.minutes).sum();
        let left = session.saturating_sub(lessons + exercise);
        let set_up = left.saturating_sub(least_questions).clamp(SET_UP_MINUTES.0, SET_UP_MINUTES.1);
        let questions = left.saturating_sub(set_up).max(least_questions);
        Timetable { session, set_up, lessons, exercise, questions }
    }
}

impl Timetable {
    /// Minutes beyond the session's end.
    pub fn over(&self) -> u32 {
        (self.set_up + self.lessons + self.exercise + self.questions).saturating_sub(self.session)
    }
}
