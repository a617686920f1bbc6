//! A step's words: prose, prediction, challenge and hints.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::pane::Words;
use super::prose::{Typesetter, unbreakable_width};
use super::text::{Lines, joined, plain, span, wrap};
use crate::lesson::prose::{Block, Prose};
use crate::lesson::step::{Challenge, Pick, Prediction, Step};
use crate::lesson::track::Beat;
use crate::report::answer::Answer;
use crate::report::staging::Staging;
use crate::report::words::{self, Tone};
use crate::run::Run;
use crate::text;
use crate::tui::theme::Theme;

pub struct Narration<'a> {
    pub step: &'a Step,
    pub staging: Option<&'a Staging<'a>>,
    /// The step's own runs, when others are on stage.
    pub left_behind: Option<&'a Staging<'a>>,
    pub beat: Beat,
    pub presenting: bool,
    pub answer: Option<usize>,
    /// How many have been asked for.
    pub hints: usize,
    pub theme: &'a Theme,
}

fn labelled(label: Span<'static>, text: &str, width: u16) -> Lines {
    wrap(&[label, plain(format!(" {text}"))], width, 2)
}

impl Narration<'_> {
    fn shown(&self) -> [&Prose; 3] {
        [&self.step.before, &self.step.after, &self.step.invitation]
    }

    /// The same through the whole step, so that the layout holds still.
    pub fn unbreakable_width(&self) -> u16 {
        self.shown().map(unbreakable_width).into_iter().max().unwrap_or(0).min(1000) as u16
    }

    fn prose(&self, prose: &Prose, base: Style, width: u16) -> Vec<Lines> {
        self.filled(prose, self.left_behind.or(self.staging), base, width)
    }

    fn filled(&self, prose: &Prose, from: Option<&Staging>, base: Style, width: u16) -> Vec<Lines> {
        let scene = from.and_then(Staging::scene);
        Typesetter { scene: scene.as_ref(), base, theme: self.theme }.blocks(prose, width)
    }

    pub fn words(&self, width: u16) -> Words {
        let (prose, fixed) =
            if self.beat == Beat::Explain { self.explanation(width) } else { self.introduction(width) };
        let mut blocks = self.shown().into_iter().flat_map(Prose::blocks);
        Words {
            prose,
            fixed,
            is_plain: blocks.all(|block| matches!(block, Block::Paragraph(_) | Block::List { .. })),
        }
    }

    fn introduction(&self, width: u16) -> (Vec<Lines>, Lines) {
        let question = self.step.predict.iter().flat_map(|prediction| self.question(prediction, width));
        (
            self.prose(&self.step.before, Style::new(), width),
            question.chain(self.challenge_status(width)).collect(),
        )
    }

    /// Keeps the introduction above the explanation, where there is room.
    pub fn words_with_history(&self, width: u16, height: u16) -> Words {
        let words = self.words(width);
        let before = self.prose(&self.step.before, self.theme.faint(), width);
        let is_wanted = self.beat == Beat::Explain && !words.prose.starts_with(&before);
        let both = [before, words.prose.clone(), vec![words.fixed.clone()]].concat();
        if is_wanted && joined(both.clone(), true).len() <= height.into() {
            return Words { prose: both, fixed: Vec::new(), ..words };
        }
        words
    }

    fn question(&self, prediction: &Prediction, width: u16) -> Lines {
        let mut lines = wrap(
            &[span("Predict: ", self.theme.figure()), span(&prediction.ask, self.theme.strong())],
            width,
            2,
        );
        let choices = (1..).zip(&prediction.choices).map(|(number, choice)| {
            [span(format!(" {number} "), self.theme.selected()), plain(format!(" {choice}   "))]
        });
        let in_a_row = Line::from_iter(choices.clone().flatten());
        if in_a_row.width() <= usize::from(width) && (!self.presenting || self.step.code_view().is_some()) {
            lines.push(in_a_row);
        } else {
            lines.extend(choices.flat_map(|choice| wrap(&choice, width, 4)));
        }
        lines
    }

    /// Its paragraphs, and any note on whether they apply.
    fn explanation(&self, width: u16) -> (Vec<Lines>, Lines) {
        let Self { step, theme, .. } = *self;
        let after = self.prose(&step.after, Style::new(), width);
        // A Try is about whatever is on stage.
        let invitation = self.filled(&step.invitation.labelled("Try:"), self.staging, theme.faint(), width);
        let note = |text: &str| wrap(&[span(text, theme.caution())], width, 0);
        let Some(own) = self.left_behind.or(self.staging) else {
            return ([after, invitation].concat(), Vec::new());
        };
        if step.challenge.is_some() {
            return ([vec![vec![span("Recap", theme.figure()).into()]], after].concat(), Vec::new());
        }
        let (now, baseline) = (own.now.run, own.baseline.as_ref().and_then(|lane| lane.run));
        if now.into_iter().chain(baseline).any(Run::is_unrecorded) {
            return ([after, invitation].concat(), note("No recorded run stands behind these words."));
        }
        let mut needed = now.filter(|_| !step.expects_no_result()).into_iter().chain(baseline);
        if needed.any(|run| run.failure.is_some()) {
            let why = "A run of this step gave no result, so there is nothing to explain. r tries again.";
            return (self.prose(&step.before, theme.faint(), width), note(why));
        }
        let result = step.predict.as_ref().map(|asked| self.prediction_result(asked, own, width));
        let invitation = if self.presenting || own.is_unusual() { Vec::new() } else { invitation };
        let elsewhere = self.left_behind.and(self.staging).map(|staging| match staging.now.job.edited {
            true => "These words are about the original kernel, not your copy; o runs it.",
            false => "These words are about the step's own setting, not yours; r brings it back.",
        });
        let notes = own.is_unusual().then_some(words::UNUSUAL_WARNING).into_iter().chain(elsewhere);
        ([Vec::from_iter(result), after, invitation].concat(), notes.flat_map(note).collect())
    }

    /// The prediction against the run.
    fn prediction_result(&self, prediction: &Prediction, staging: &Staging, width: u16) -> Lines {
        let theme = self.theme;
        let Some(Answer { at, choice, measured }) = staging.answer() else {
            let has_ended = staging.settled_scene().is_some();
            let why = if has_ended { "This run does not measure what was asked." } else { "Measuring…" };
            return vec![span(why, theme.faint()).into()];
        };
        let (label, tone) = match self.answer {
            Some(said) if said == at => ("✓ You were right:".into(), Tone::Good),
            Some(said) => {
                (format!("✗ You said \"{}\". The answer:", prediction.choices[said]), Tone::Neutral)
            }
            None => ("The answer:".into(), Tone::Good),
        };
        let parts = [
            span(label, theme.tone(tone)),
            span(format!(" {choice}."), theme.strong()),
            plain(" Measured: "),
            span(words::unbroken(&measured), theme.figure()),
        ];
        wrap(&parts, width, 2)
    }

    pub fn challenge_status(&self, width: u16) -> Lines {
        let Some((challenge, staging)) = self.step.challenge.as_ref().zip(self.staging) else {
            return Vec::new();
        };
        if self.beat == Beat::Solution {
            let (job, own) = (&staging.now.job, &staging.own);
            let changed = Pick::of(&job.variant.name, &job.params.differing_from(&own.params));
            let solution = labelled(span("Solution:", self.theme.figure()), &changed.describe(), width);
            return [wrap(&self.goals(challenge, staging), width, 2), solution].concat();
        }
        if staging.is_solved() {
            let next =
                if self.step.is_exercise { "Your kernel is right." } else { "Press space for the recap." };
            return labelled(span(" ✓ Solved ", self.theme.tone(Tone::Good).reversed()), next, width);
        }
        let mut lines = wrap(&self.goals(challenge, staging), width, 2);
        let solution = &challenge.solution;
        let solution = match self.step.is_exercise {
            true => format!("turn variant to {} and compare its code with yours.", solution.variant),
            false => solution.describe(),
        };
        // Pressing on past the solution comes round to the first hint.
        if let Some(asked) = self.hints.checked_sub(1) {
            let at = asked % (challenge.hints.len() + 1);
            let (label, text) = challenge
                .hints
                .get(at)
                .map_or(("Solution:".into(), solution), |hint| (format!("Hint {}:", at + 1), hint.clone()));
            lines.extend(labelled(span(label, self.theme.figure()), &text, width));
        }
        lines
    }

    fn goals(&self, challenge: &Challenge, staging: &Staging) -> Vec<Span<'static>> {
        let mark = |met: Option<bool>, text: String| {
            let (sign, tone) = match met {
                Some(true) => ('✓', Tone::Good),
                Some(false) => ('✗', Tone::Bad),
                None => ('…', Tone::Neutral),
            };
            [span(format!("  {sign}\u{a0}"), self.theme.tone(tone)), plain(text.replace(' ', "\u{a0}"))]
        };
        let scene = staging.scene();
        let mut spans = vec![span("Goal", self.theme.figure())];
        let not_run =
            scene.and_then(|scene| scene.now.failure.as_ref()).is_some_and(|failure| failure.cause.is_skip());
        let valid = scene.filter(|scene| scene.now.has_ended() && !not_run).map(|scene| scene.now.passed());
        spans.extend(mark(valid, if not_run { "valid (not run)" } else { "valid" }.into()));
        for goal in &challenge.goal {
            // A wrong run earns nothing, so its figures are not held against the goals.
            let scene = scene.filter(|scene| scene.now.passed());
            let met = scene.and_then(|scene| goal.holds(&scene));
            let value = scene.and_then(|scene| scene.fact(&goal.fact)).filter(|_| met == Some(false));
            let now = value.map(|fact| format!(" (now {})", fact.alone.unwrap_or(fact.text)));
            spans.extend(mark(met, format!("{}{}", goal.describe(), now.unwrap_or_default())));
        }
        let moved = challenge.moved(&staging.own.params, &staging.now.job.params);
        if !moved.is_empty() {
            spans.extend(mark(Some(false), format!("put back {}", text::list(moved))));
        }
        spans
    }
}
