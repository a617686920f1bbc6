//! The course overview.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::text::{plain, put, span, wrap, wrap_plain};
use crate::lesson::Lesson;
use crate::report::words::Tone;
use crate::store::progress::Progress;
use crate::tui::theme::Theme;

const WELCOME: &str = "Predict what a GPU will do, run the real kernel, and see where and when each block ran. No CUDA knowledge is needed.";

/// The part of `lines` that fits `height` and holds line `wanted`.
fn around<'a>(lines: &'a [Line<'static>], wanted: usize, height: u16) -> &'a [Line<'static>] {
    let first = (wanted + 1).saturating_sub(height.into()).min(lines.len());
    &lines[first..lines.len().min(first + usize::from(height))]
}

pub struct Menu<'a> {
    pub lessons: &'a [Lesson],
    pub progress: &'a Progress,
    pub chosen: usize,
    pub step: Option<usize>,
    /// Where runs come from: a headline and its explanation.
    pub source: (Tone, &'static str, String),
    pub theme: &'a Theme,
}

impl Menu<'_> {
    fn lesson_line(&self, number: usize, lesson: &Lesson, style: Style) -> Line<'static> {
        let taught = &lesson.steps[..lesson.taught()];
        let done = taught.iter().filter(|step| self.progress.is_done(&lesson.name, &step.title)).count();
        let progress = match done {
            0 => span(format!(" {:>2} min", lesson.minutes), self.theme.faint()),
            _ if done == taught.len() => span(" ✓ done", self.theme.tone(Tone::Good)),
            _ => span(format!(" {:>6}", format!("{done}/{}", taught.len())), self.theme.accent()),
        };
        let pointer = if style == Style::new() { ' ' } else { '▸' };
        Line::from(vec![span(format!("{pointer}{number} {:<20.20} ", lesson.title), style), progress])
    }

    pub fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let Self { lessons, chosen, step, source: (tone, lead, ref text), theme, .. } = *self;
        let area = area.centered(Length(area.width.min(100)), Length(area.height.min(26)));
        let welcome = wrap_plain(WELCOME, Style::new(), area.width);
        let source =
            wrap(&[span(format!("{lead} "), theme.tone(tone)), span(text, theme.faint())], area.width, 0);
        let rows = [
            Length(1),
            Length(welcome.len() as u16),
            Length(u16::from(area.height > 22)),
            Fill(1),
            Length(source.len().min(4) as u16),
        ];
        let [_, top, _, middle, bottom] = Layout::vertical(rows).areas(area);
        put(buffer, top, &welcome);
        put(buffer, bottom, &source);

        let [left, right] = Layout::horizontal([Length(32), Fill(1)]).areas(middle);
        let left = left.inner(Margin::new(0, 1));
        let spacing = if lessons.len() * 2 <= usize::from(left.height) + 1 { 2 } else { 1 };
        let lines = lessons.iter().enumerate().flat_map(|(index, lesson)| {
            let style = match (index == chosen, step) {
                (false, _) => Style::new(),
                (true, None) => theme.selected(),
                (true, Some(_)) => theme.figure(),
            };
            [self.lesson_line(index + 1, lesson, style), Line::default()].into_iter().take(spacing)
        });
        put(buffer, left, around(&lines.collect::<Vec<_>>(), chosen * spacing, left.height));

        let lesson = &lessons[chosen];
        let inner = right.inner(Margin::new(2, 1));
        theme.frame().render(right, buffer);
        let mut lines = wrap_plain(&lesson.summary, theme.strong(), inner.width);
        lines.extend((lines.len() + lesson.steps.len() < inner.height.into()).then(Line::default));
        let first_step = lines.len();
        lines.extend(lesson.steps.iter().enumerate().map(|(index, listed)| {
            let done = if self.progress.is_done(&lesson.name, &listed.title) {
                span("✓", theme.tone(Tone::Good))
            } else {
                plain(" ")
            };
            let (pointer, style) =
                if step == Some(index) { ('▸', theme.selected()) } else { (' ', Style::new()) };
            Line::from(vec![
                done,
                span(format!("{:>2}", index + 1), theme.faint()),
                span(format!("{pointer}{}", listed.title), style),
            ])
        }));
        put(buffer, inner, around(&lines, step.map_or(0, |step| first_step + step), inner.height));
    }
}
