//! One step, in the order that the screen reveals it.

use std::collections::HashMap;

use maud::{Markup, html};

use super::prose::prose;
use super::{Handout, anchor, charts, picture, text, timeline};
use crate::launch::job::Job;
use crate::lesson::Lesson;
use crate::lesson::prose::{Prose, Role};
use crate::lesson::step::{Challenge, Prediction, Step, View};
use crate::report::answer::Answer;
use crate::report::ranks;
use crate::report::spread;
use crate::report::staging::{Choices, Staging};
use crate::report::words;
use crate::run::facts::Scene;
use crate::text::list;

impl Handout<'_> {
    pub(super) fn step(&self, lesson: &Lesson, number: usize, step: &Step) -> Markup {
        let (pick, recordings) = (step.run.clone().unwrap_or_default(), Some(self.recordings));
        let choices = Choices { pick, view: step.view, clock: step.clock, recordings, ..Choices::default() };
        // It is staged once to learn which runs to play, and again with them.
        let (unplayed, mut runs) = (Staging::new(lesson, step, &choices, |_| None), HashMap::new());
        for job in unplayed.iter().flat_map(Staging::all).map(|lane| &lane.job) {
            runs.entry(job.setting()).or_insert_with(|| self.recordings.play(job));
        }
        let staging = Staging::new(lesson, step, &choices, |job: &Job| runs.get(&job.setting()));
        let scene = staging.as_ref().and_then(Staging::scene);
        let scene = scene.as_ref();
        let answer = staging.as_ref().and_then(Staging::answer);
        let command = [&[format!("cuda-lessons {} --step {number}", lesson.name)], self.command_options];
        html! {
            article.step id=(anchor(lesson, number)) {
                div.opening {
                    header {
                        h3 { span.number { (number) } " " (step.title) }
                        code.command { (command.concat().join(" ")) }
                    }
                    (prose(&step.before, scene))
                }
                @if let Some(staging) = staging.as_ref().filter(|_| step.focus.is_some() || step.view == View::Code) {
                    (text::code(&staging.listing(), step.view == View::Code))
                }
                @if let Some(staging) = staging.as_ref().filter(|_| step.host.is_some() || step.view == View::Host) {
                    (text::code(&staging.host_listing(), step.view == View::Host))
                }
                @if let Some(prediction) = &step.predict { (self.prediction(prediction, answer.as_ref())) }
                @if let Some(challenge) = &step.challenge { (goal(challenge)) }
                div.outcome {
                    @if let Some(Answer { choice, measured, .. }) = &answer {
                        p.answer { "The answer: " strong { (choice) } ". Measured: " span.fact { (measured) } }
                    }
                    @if let Some(staging) = &staging {
                        @if step.view != View::Text { (self.evidence(staging)) }
                        (warnings(staging))
                    }
                    @if step.challenge.is_none() { (prose(&step.after, scene)) }
                    (aside("try", "Try", &step.invitation, scene))
                }
                @if let Some(challenge) = &step.challenge {
                    @if self.instructor { (help(challenge, step.is_exercise)) }
                    (aside("recap", "Recap", &step.after, scene))
                }
                @if self.instructor { (aside("instructor", "Notes", &step.notes, scene)) }
            }
            "\n"
        }
    }

    fn prediction(&self, prediction: &Prediction, answer: Option<&Answer>) -> Markup {
        let answer = answer.map(|answer| answer.at).filter(|_| self.instructor);
        html! {
            aside.predict {
                h4 { "Predict" }
                p { (prediction.ask) }
                ol.choices {
                    @for (at, choice) in prediction.choices.iter().enumerate() {
                        li.right[answer == Some(at)] { (choice) }
                    }
                }
            }
            // The outcome follows this element instead of sitting in it: a closed one would not print.
            @if !self.instructor {
                details.reveal { summary { "Choose first, then see what happened" } }
            }
        }
    }

    /// The step's view, with its times and verdict.
    fn evidence(&self, staging: &Staging) -> Markup {
        let (job, lanes) = (&staging.now.job, &staging.traced()[..]);
        let Some((run, standing)) = staging.now.run.zip(staging.standing(staging.step.view)) else {
            return html! {};
        };
        let view = match staging.step.view {
            View::Timeline => timeline::lanes(lanes),
            View::Grid => Some(html! { (text::launches(run)) (timeline::grid(lanes).unwrap_or_default()) }),
            View::Threads => staging.sheet(None, text::SHEET_WIDTH).map(|sheet| text::sheet(&sheet)),
            View::Answers => spread::sheet(run, text::SHEET_WIDTH, 11).map(|sheet| text::sheet(&sheet)),
            View::Compare => Some(charts::compare(&staging.comparison())),
            View::Sweep => staging.sweep().map(|sweep| charts::sweep(&sweep)),
            View::Balance => timeline::balance(lanes),
            View::Tree => staging.grid_names().map(|names| timeline::tree(&names)),
            View::Picture => match &run.ranking {
                Some(ranking) => {
                    ranks::sheet(ranking, text::SHEET_WIDTH, 14).map(|sheet| text::sheet(&sheet))
                }
                None => picture::mandelbrot(run),
            },
            View::Build => Some(text::build_log(job, run)),
            View::Code | View::Host | View::Text => None,
        };
        html! {
            figure.evidence {
                figcaption {
                    span { (job.variant.name) " " (job.params.describe()) }
                    @if let Some(graph) = job.graph_id() { span { "on " (graph.name) } }
                    @if !run.is_unrecorded() {
                        span.origin { (words::origin(run.origin)) " · " (self.recordings.device.short_name()) }
                    }
                }
                (view.unwrap_or_default())
                (text::results(&staging.results(), &standing))
            }
        }
    }
}

fn aside(class: &str, heading: &str, text: &Prose, scene: Option<&Scene>) -> Markup {
    html! { @if !text.is_empty() { aside class=(class) { h4 { (heading) } (prose(text, scene)) } } }
}

fn goal(challenge: &Challenge) -> Markup {
    html! {
        aside.goal {
            h4 { "Goal" }
            p {
                "A valid run"
                @for (at, goal) in challenge.goal.iter().enumerate() {
                    @if at == 0 { " with " } @else { " and " }
                    strong { (goal.describe()) }
                }
                @if !challenge.keep.is_empty() { ", without changing " code { (list(&challenge.keep)) } }
                ". It starts like this:"
            }
        }
    }
}

fn help(challenge: &Challenge, is_exercise: bool) -> Markup {
    html! {
        aside.instructor {
            h4 { "Hints and solution" }
            ol { @for hint in &challenge.hints { li { (hint) } } }
            p {
                strong { "Solution: " }
                @if is_exercise { "compare the code with that of the variant " }
                code { (challenge.solution.describe()) }
            }
        }
    }
}

/// Reasons not to take the step's figures, or its words, at face value.
fn warnings(staging: &Staging) -> Markup {
    let step = staging.step;
    let quotes_a_run = step.before.pieces().chain(step.after.pieces()).any(|piece| piece.role == Role::Fact);
    let of_figures = staging.warnings().into_iter().filter(|_| step.view != View::Text || quotes_a_run);
    let warnings = of_figures.chain(staging.is_unusual().then_some(words::UNUSUAL_WARNING));
    html! { @for warning in warnings { p.warning { (warning) } } }
}
