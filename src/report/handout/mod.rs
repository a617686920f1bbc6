//! The whole course as one HTML page that needs nothing else.

mod charts;
mod numbered;
mod picture;
mod plan;
mod prose;
mod step;
mod svg;
mod text;
mod timeline;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use crate::launch::device::cuda_version;
use crate::lesson::track::Track;
use crate::lesson::{Course, Lesson};
use crate::report::words;
use crate::runner::recordings::Recordings;
use crate::text::printable;

const TITLE: &str = "GPU launch models";

pub struct Handout<'a> {
    pub course: &'a Course,
    pub recordings: &'a Recordings,
    /// Adds notes, answers, hints, solutions and a plan.
    pub instructor: bool,
    /// What every printed command needs in order to open these lessons and recordings.
    pub command_options: &'a [String],
}

impl Handout<'_> {
    pub fn page(&self) -> String {
        let lessons = self.course.lessons.par_iter().enumerate();
        let lessons: Vec<Markup> = lessons.map(|(index, lesson)| self.lesson(index + 1, lesson)).collect();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (TITLE) @if self.instructor { ": instructor's copy" } }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    (PreEscaped(include_str!("patterns.svg")))
                    (self.cover())
                    (self.contents())
                    main {
                        @if self.instructor { (plan::table(self.course)) }
                        @for lesson in lessons { (lesson) }
                        (self.glossary())
                    }
                }
            }
        };
        // The templates escape markup, but let control characters through.
        printable(&page.into_string()) + "\n"
    }

    fn cover(&self) -> Markup {
        let device = &self.recordings.device;
        html! {
            header.cover {
                p.kicker {
                    "cuda-lessons · " @if self.instructor { "instructor's copy" } @else { "handout" }
                    @if self.course.track() == Track::Core { " · core track" }
                }
                h1 { (TITLE) }
                p.lead {
                    "Predict what a kernel will do, then see what the card did: "
                    "which block ran where, when, and waiting for what."
                }
                p.provenance {
                    strong { "Every figure here is recorded" }
                    " from a real run on this card: " (words::card(device)) ", with a driver for CUDA "
                    (cuda_version(device.driver)) ". Yours will give other numbers. "
                    "Type the command beside a step to run it yourself."
                }
                p {
                    "A timeline has the card's SMs (its processors) down the side and time across. "
                    "It comes from a separate, traced launch, which can take longer than the timed ones. "
                    "Where a step compares two runs, the " strong { "pinned" } " one is the baseline and "
                    strong { "now" } " is the step's own. Measured values in the text look like "
                    span.fact { "this" } "."
                }
            }
        }
    }

    fn contents(&self) -> Markup {
        html! {
            nav #contents {
                h2 { "Contents" }
                div.columns {
                    @if self.instructor { div { h3 { a href="#plan" { "Plan" } } } }
                    @for (number, lesson) in (1..).zip(&self.course.lessons) {
                        div {
                            h3 { a href={ "#" (anchor(lesson, 0)) } { span.number { (number) } " " (lesson.title) } }
                            ol {
                                @for (number, step) in (1..).zip(&lesson.steps) {
                                    li { a href={ "#" (anchor(lesson, number)) } { (step.title) } }
                                }
                            }
                        }
                    }
                    div { h3 { a href="#glossary" { "Glossary" } } }
                }
            }
        }
    }

    fn lesson(&self, number: usize, lesson: &Lesson) -> Markup {
        html! {
            section.lesson id=(anchor(lesson, 0)) {
                header {
                    p.kicker { "Lesson " (number) a.back href="#contents" { "Contents" } }
                    h2 { (lesson.title) }
                    p.lead { (lesson.summary) }
                }
                @for (number, step) in (1..).zip(&lesson.steps) {
                    (self.step(lesson, number, step))
                }
            }
        }
    }

    fn glossary(&self) -> Markup {
        html! {
            section #glossary {
                h2 { "Glossary" }
                dl.columns {
                    @for term in &self.course.glossary {
                        div { dt { (term.name) } dd { (prose::prose(&term.meaning, None)) } }
                    }
                }
            }
        }
    }
}

/// Step 0 is the lesson's heading. Names have no dots, so no two anchors can meet.
fn anchor(lesson: &Lesson, step: usize) -> String {
    format!("{}.{step}", lesson.name)
}
