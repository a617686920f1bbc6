//! One step, in the order that the screen reveals it.

use maud::{Markup, html};

use super::staging::Staging;
use super::{Handout, anchor, charts, picture, text, timeline};
use crate::lesson::prose::Prose;
use crate::lesson::step::{Challenge, Prediction, View};
use crate::outcome::failure::Cause;
use crate::report::words;
use crate::run::facts::Scene;
use crate::run::{Origin, Run};
use crate::text::list;

impl Handout<'_> {
    pub(super) fn step(&self, number: usize, staging: &Staging) -> Markup {
        let (lesson, step) = (staging.lesson, staging.step);
        let command = [&[format!("cuda-lessons {} --step {number}", lesson.name)], self.command_options];
        staging.with_scene(|scene| {
            html! {
                article.step id=(anchor(lesson, number)) {
                    div.opening {
                        header {
                            h3 { span.number { (number) } " " (step.title) }
                            code.command { (command.concat().join(" ")) }
                        }
                        (text::prose(&step.before, Some(scene)))
                    }
                    @if let Some(code) = text::code(staging) { (code) }
                    @if let Some(prediction) = &step.predict { (self.prediction(prediction, scene)) }
                    @if let Some(challenge) = &step.challenge { (goal(challenge)) }
                    div.outcome {
                        @if step.view != View::Text { (self.evidence(staging)) }
                        (warnings(staging, scene))
                        @if step.challenge.is_none() { (text::prose(&step.after, Some(scene))) }
                        (aside("try", "Try", &step.invitation, scene))
                    }
                    @if let Some(challenge) = &step.challenge {
                        @if self.instructor { (help(challenge, number > lesson.taught())) }
                        (aside("recap", "Recap", &step.after, scene))
                    }
                    @if self.instructor { (aside("instructor", "Notes", &step.notes, scene)) }
                }
                "\n"
            }
        })
    }

    fn prediction(&self, prediction: &Prediction, scene: &Scene) -> Markup {
        let answer = prediction.answer(scene).filter(|_| self.instructor);
        html! {
            aside.predict {
                h4 { "Predict" }
                p { (prediction.ask) }
                ol.choices {
                    @for (at, choice) in prediction.choices.iter().enumerate() {
                        li.right[answer == Some(at)] { (choice) }
                    }
                }
                @if let Some(choice) = answer.and_then(|at| prediction.choices.get(at)) {
                    p.answer { "The answer: " strong { (choice) } "." }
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
        let run = &staging.now.run;
        let view = match staging.step.view {
            View::Timeline => timeline::lanes(staging),
            View::Grid => {
                Some(html! { (text::launches(run)) (timeline::lanes(staging).unwrap_or_default()) })
            }
            View::Compare => Some(charts::compare(staging)),
            View::Sweep => charts::sweep(staging),
            View::Balance => timeline::balance(staging),
            View::Tree => timeline::tree(run),
            View::Picture => picture::mandelbrot(run),
            View::Build => Some(text::build_log(staging)),
            View::Code | View::Text => None,
        };
        html! {
            figure.evidence {
                figcaption {
                    span { (staging.job.variant.name) " " (staging.job.params.describe()) }
                    @if !is_missing(run) {
                        span.origin { (words::origin(run.origin)) " · " (self.recordings.device.short_name()) }
                    }
                }
                (view.unwrap_or_default())
                (text::results(staging))
            }
        }
    }
}

fn is_missing(run: &Run) -> bool {
    run.failure.as_ref().is_some_and(|failure| failure.cause == Cause::NotRecorded)
}

fn aside(class: &str, heading: &str, prose: &Prose, scene: &Scene) -> Markup {
    html! { @if !prose.is_empty() { aside class=(class) { h4 { (heading) } (text::prose(prose, Some(scene))) } } }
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
fn warnings(staging: &Staging, scene: &Scene) -> Markup {
    let step = staging.step;
    let quotes_a_run =
        [&step.before, &step.after].iter().any(|prose| prose.text(None) != prose.text(Some(scene)));
    let any = |test: fn(&Run) -> bool| (step.view != View::Text || quotes_a_run) && staging.runs().any(test);
    let warnings = [
        (any(is_missing), "The recording lacks runs that this step shows, or they are damaged."),
        (any(|run| run.origin == Origin::Stale), words::STALE_WARNING),
        (any(Run::is_noisy), "These timings are noisy: the card may have been shared."),
        (!is_missing(scene.now) && step.is_contradicted_by(scene), words::UNUSUAL_WARNING),
    ];
    html! { @for (applies, warning) in warnings { @if applies { p.warning { (warning) } } } }
}
