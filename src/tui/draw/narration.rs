//! A step's words: prose, prediction, challenge and hints.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Painter;
use super::text::{plain, span, wrap};
use crate::lesson::prose::{Prose, Role};
use crate::lesson::step::{Challenge, Prediction};
use crate::report::words::{self, Tone};
use crate::run::facts::Scene;
use crate::text;
use crate::tui::app::Beat;

type Block = Vec<Line<'static>>;

fn joined(blocks: Vec<Block>, airy: bool) -> Block {
    let blocks: Vec<Block> = blocks.into_iter().filter(|block| !block.is_empty()).collect();
    if airy { blocks.join(&Line::default()) } else { blocks.concat() }
}

impl Painter<'_> {
    /// A block per paragraph.
    pub(super) fn prose(self, prose: &Prose, scene: Option<&Scene>, base: Style, width: u16) -> Vec<Block> {
        let paragraphs = prose.0.iter().map(|paragraph| {
            let pieces = paragraph.pieces.iter().map(|piece| {
                let text = piece.filled(scene);
                match piece.role {
                    Role::Plain => span(text, base),
                    Role::Strong => span(text, base.patch(self.theme.strong())),
                    Role::Code => span(text, self.theme.code()),
                    Role::Fact => span(words::unbroken(&text), self.theme.figure()),
                }
            });
            let bullet = paragraph.bullet.then(|| span("• ", self.theme.accent()));
            wrap(
                &bullet.into_iter().chain(pieces).collect::<Vec<_>>(),
                width,
                if paragraph.bullet { 2 } else { 0 },
            )
        });
        paragraphs.collect()
    }

    fn labelled(self, label: Span<'static>, text: String, width: u16) -> Block {
        wrap(&[label, plain(format!(" {text}"))], width, 2)
    }

    pub(super) fn narration(self, width: u16, airy: bool) -> Block {
        joined(
            if self.app.beat == Beat::Explain { self.explanation(width) } else { self.introduction(width) },
            airy,
        )
    }

    /// Keeps the introduction above the explanation, where there is room.
    pub(super) fn narration_with_history(self, width: u16, height: u16) -> Block {
        let now = self.narration(width, true);
        let before = self
            .app
            .with_scene(|scene| self.prose(&self.app.step().before, scene, self.theme.faint(), width));
        let both = joined([before, vec![now.clone()]].concat(), true);
        match self.app.beat {
            Beat::Explain if both.len() <= height.into() => both,
            _ if now.len() <= height.into() => now,
            _ => self.narration(width, false),
        }
    }

    fn introduction(self, width: u16) -> Vec<Block> {
        let step = self.app.step();
        let mut blocks = self.app.with_scene(|scene| self.prose(&step.before, scene, Style::new(), width));
        blocks.extend(step.predict.iter().map(|prediction| self.question(prediction, width)));
        blocks.push(self.challenge_status(width));
        blocks
    }

    fn question(self, prediction: &Prediction, width: u16) -> Block {
        let mut lines = wrap(
            &[span("Predict: ", self.theme.figure()), span(&prediction.ask, self.theme.strong())],
            width,
            2,
        );
        let choices = (1..).zip(&prediction.choices).map(|(number, choice)| {
            [span(format!(" {number} "), self.theme.selected()), plain(format!(" {choice}   "))]
        });
        let in_a_row = Line::from_iter(choices.clone().flatten());
        if in_a_row.width() <= usize::from(width) && !self.app.presenting {
            lines.push(in_a_row);
        } else {
            lines.extend(choices.map(Line::from_iter));
        }
        lines
    }

    fn explanation(self, width: u16) -> Vec<Block> {
        let (app, step, theme) = (self.app, self.app.step(), self.theme);
        let invitation = |scene: Option<&Scene>| {
            let mut invitation = step.invitation.clone();
            invitation.0.iter_mut().take(1).for_each(|first| {
                first
                    .pieces
                    .insert(0, crate::lesson::prose::Piece { role: Role::Strong, text: "Try: ".into() })
            });
            self.prose(&invitation, scene, theme.faint(), width)
        };
        let note = |text: &str| wrap(&[span(text, theme.caution())], width, 0);
        app.with_scene(|scene| {
            if step.challenge.is_some() {
                let heading = vec![Line::from(span("Recap", theme.figure()))];
                return [vec![heading], self.prose(&step.after, scene, Style::new(), width)].concat();
            }
            // The explanation describes one run, so it makes way when that run is not the one on screen.
            if !app.is_at_home() {
                let way_back = if app.job().edited {
                    "This is your copy of the kernel; o runs the original."
                } else {
                    "This is your own setting; r brings back the step's, and its explanation."
                };
                return [
                    self.prose(&step.before, scene, theme.faint(), width),
                    invitation(scene),
                    vec![note(way_back)],
                ]
                .concat();
            }
            let unexplained = scene.is_some_and(|scene| {
                (scene.now.failure.is_some() && !step.expects_no_result())
                    || scene.pinned.is_some_and(|pinned| pinned.failure.is_some())
            });
            if unexplained {
                return [
                    self.prose(&step.before, scene, theme.faint(), width),
                    vec![note("A run below gave no result, so there is nothing to explain. r tries again.")],
                ]
                .concat();
            }
            let mut blocks = Vec::from_iter(
                step.predict
                    .iter()
                    .zip(scene)
                    .filter_map(|(prediction, scene)| self.prediction_result(prediction, scene, width)),
            );
            blocks.extend(self.prose(&step.after, scene, Style::new(), width));
            if !app.runs.is_busy() && scene.is_some_and(|scene| step.is_contradicted_by(scene)) {
                blocks.push(note(words::UNUSUAL_WARNING));
            } else if !app.presenting {
                blocks.extend(invitation(scene));
            }
            blocks
        })
    }

    /// The prediction against the run.
    fn prediction_result(self, prediction: &Prediction, scene: &Scene, width: u16) -> Option<Block> {
        let settled = |run: &crate::run::Run| run.has_ended() || self.app.visit.continuous;
        let Some(right) =
            prediction.answer(scene).filter(|_| settled(scene.now) && scene.pinned.is_none_or(settled))
        else {
            return Some(vec![Line::from(span("Measuring…", self.theme.faint()))]);
        };
        let choice = |at: usize| prediction.choices.get(at);
        let (label, tone, text) = match self.app.visit.answer {
            Some(answer) if answer == right => {
                ("✓ You were right:", Tone::Good, format!("{}.", choice(right)?))
            }
            Some(answer) => (
                "✗ Not so:",
                Tone::Neutral,
                format!("you said \"{}\", and it is \"{}\".", choice(answer)?, choice(right)?),
            ),
            None => ("The answer:", Tone::Good, format!("{}.", choice(right)?)),
        };
        Some(self.labelled(span(label, self.theme.tone(tone)), text, width))
    }

    pub(super) fn challenge_status(self, width: u16) -> Block {
        let Some(challenge) = &self.app.step().challenge else { return Vec::new() };
        if self.app.is_solved() {
            let next =
                if self.app.in_exercise() { "Your kernel is right." } else { "Press space for the recap." };
            return self.labelled(
                span(" ✓ Solved ", self.theme.tone(Tone::Good).reversed()),
                next.into(),
                width,
            );
        }
        let mut lines = self.app.with_scene(|scene| wrap(&self.goals(challenge, scene), width, 2));
        let solution = &challenge.solution;
        let solution = match self.app.in_exercise() {
            true => format!("turn variant to {} and compare its code with yours.", solution.variant),
            false => solution.describe(),
        };
        // Pressing on past the solution comes round to the first hint.
        if let Some(asked) = self.app.visit.hints.checked_sub(1) {
            let at = asked % (challenge.hints.len() + 1);
            let (label, text) = challenge
                .hints
                .get(at)
                .map_or(("Solution:".into(), solution), |hint| (format!("Hint {}:", at + 1), hint.clone()));
            lines.extend(self.labelled(span(label, self.theme.figure()), text, width));
        }
        lines
    }

    fn goals(self, challenge: &Challenge, scene: Option<&Scene>) -> Vec<Span<'static>> {
        let mark = |met: Option<bool>, text: String| {
            let (sign, tone) = match met {
                Some(true) => ('✓', Tone::Good),
                Some(false) => ('✗', Tone::Bad),
                None => ('…', Tone::Neutral),
            };
            [span(format!("  {sign}\u{a0}"), self.theme.tone(tone)), plain(text.replace(' ', "\u{a0}"))]
        };
        let mut spans = vec![span("Goal", self.theme.figure())];
        let not_run =
            scene.and_then(|scene| scene.now.failure.as_ref()).is_some_and(|failure| failure.cause.is_skip());
        let valid = scene.filter(|scene| scene.now.has_ended() && !not_run).map(|scene| scene.now.passed());
        spans.extend(mark(valid, if not_run { "valid (not run)" } else { "valid" }.into()));
        for goal in &challenge.goal {
            // A wrong run earns nothing, so its figures are not held against the goals.
            let scene = scene.filter(|scene| scene.now.passed());
            let met = scene.and_then(|scene| goal.holds(scene));
            let value = scene.and_then(|scene| scene.fact(&goal.fact)).filter(|_| met == Some(false));
            let now = value.map(|fact| format!(" (now {})", fact.alone.unwrap_or(fact.text)));
            spans.extend(mark(met, format!("{}{}", goal.describe(), now.unwrap_or_default())));
        }
        let moved =
            challenge.moved(&self.app.lesson().job(&self.app.step().run).params, &self.app.job().params);
        if !moved.is_empty() {
            spans.extend(mark(Some(false), format!("put back {}", text::list(moved))));
        }
        spans
    }
}
