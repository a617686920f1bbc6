//! The help, the glossary and the reopening command.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Padding, Widget};

use super::text::{plain, put, span, wrap_plain};
use super::{COMFORTABLE_WIDTH, Painter};
use crate::lesson::Term;
use crate::tui::keys::BINDINGS;

const TERM_WIDTH: usize = 20;

impl Painter<'_> {
    /// Draws a centred frame with room for `rows` lines, and returns that room.
    fn dialog(self, title: &str, rows: u16, area: Rect, buffer: &mut Buffer) -> Rect {
        let area = area.centered(
            Length(area.width.min(COMFORTABLE_WIDTH + 12)),
            Length(area.height.min(rows.saturating_add(2))),
        );
        let frame = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.theme.faint())
            .padding(Padding::horizontal(1));
        let inner = frame.inner(area);
        frame.title(span(format!(" {title} "), self.theme.figure().not_dim())).render(area, buffer);
        inner
    }

    pub(super) fn help(self, area: Rect, buffer: &mut Buffer) {
        let lines: Vec<_> = BINDINGS
            .iter()
            .map(|key| {
                Line::from(vec![span(format!("{:<6}", key.label), self.theme.figure()), plain(key.help)])
            })
            .collect();
        let (first, second) = lines.split_at(lines.len().div_ceil(2) + 1);
        let [left, right] =
            Layout::horizontal([Fill(1); 2]).areas(self.dialog("Keys", first.len() as u16, area, buffer));
        put(buffer, left, first);
        put(buffer, right, second);
    }

    /// The terms that this step uses come first.
    pub(super) fn glossary(self, first: usize, area: Rect, buffer: &mut Buffer) {
        let step = self.app.step();
        let words =
            |text: &str| format!(" {}", text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
        let on_screen = words(&format!("{} {}", step.before.text(None), step.after.text(None)));
        let is_used = |term: &Term| on_screen.contains(&words(&term.name));
        let mut terms: Vec<&Term> = self.app.course.glossary.iter().collect();
        terms.sort_by_key(|term| !is_used(term));

        let inner = self.dialog("Glossary: this step's terms first", area.height, area, buffer);
        let lines = terms.iter().skip(first).take(inner.height.into()).flat_map(|term| {
            let style = if is_used(term) { self.theme.figure() } else { self.theme.strong() };
            let meaning =
                self.prose(&term.meaning, None, Style::new(), inner.width - TERM_WIDTH as u16).concat();
            meaning.into_iter().enumerate().map(move |(row, mut line)| {
                line.spans.insert(
                    0,
                    span(format!("{:<TERM_WIDTH$}", if row == 0 { &term.name } else { "" }), style),
                );
                line
            })
        });
        put(buffer, inner, &lines.collect::<Vec<_>>());
    }

    pub(super) fn command(self, area: Rect, buffer: &mut Buffer) {
        let mut lines =
            wrap_plain(&self.app.command(), self.theme.strong(), area.width.min(COMFORTABLE_WIDTH) - 4);
        lines.insert(0, Line::default());
        lines.extend(
            self.app.visit.pinned.iter().map(|_| self.caption("It does not include your pinned run.")),
        );
        let inner = self.dialog("To open this screen, type", lines.len() as u16 + 1, area, buffer);
        put(buffer, inner, &lines);
    }
}
