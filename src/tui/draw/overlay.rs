//! The help, the glossary and the reopening command.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Padding, Widget};

use super::prose::Typesetter;
use super::text::{COMFORTABLE_WIDTH, plain, put, span, wrap_plain};
use crate::lesson::Term;
use crate::lesson::step::Step;
use crate::tui::keys::BINDINGS;
use crate::tui::theme::Theme;

const TERM_WIDTH: usize = 20;

/// Draws a centred frame with room for `rows` lines, and returns that room.
fn dialog(title: &str, rows: u16, theme: &Theme, area: Rect, buffer: &mut Buffer) -> Rect {
    let area = area.centered(
        Length(area.width.min(COMFORTABLE_WIDTH + 12)),
        Length(area.height.min(rows.saturating_add(2))),
    );
    let frame = theme.frame().padding(Padding::horizontal(1));
    let inner = frame.inner(area);
    frame.title(span(format!(" {title} "), theme.figure().not_dim())).render(area, buffer);
    inner
}

pub fn help(theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let lines: Vec<_> = BINDINGS
        .iter()
        .map(|key| Line::from(vec![span(format!("{:<6}", key.label), theme.figure()), plain(key.help)]))
        .collect();
    let (first, second) = lines.split_at(lines.len().div_ceil(2) + 1);
    let [left, right] =
        Layout::horizontal([Fill(1); 2]).areas(dialog("Keys", first.len() as u16, theme, area, buffer));
    put(buffer, left, first);
    put(buffer, right, second);
}

/// The terms that this step uses come first.
pub fn glossary(terms: &[Term], step: &Step, first: usize, theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let words = |text: &str| format!(" {}", text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    let on_screen = words(&format!("{} {}", step.before.text(None), step.after.text(None)));
    let is_used = |term: &Term| on_screen.contains(&words(&term.name));
    let mut terms: Vec<&Term> = terms.iter().collect();
    terms.sort_by_key(|term| !is_used(term));

    let inner = dialog("Glossary: this step's terms first", area.height, theme, area, buffer);
    let lines = terms.iter().skip(first).take(inner.height.into()).flat_map(|term| {
        let style = if is_used(term) { theme.figure() } else { theme.strong() };
        let meaning = Typesetter { scene: None, base: Style::new(), theme }
            .blocks(&term.meaning, inner.width - TERM_WIDTH as u16)
            .concat();
        meaning.into_iter().enumerate().map(move |(row, mut line)| {
            line.spans
                .insert(0, span(format!("{:<TERM_WIDTH$}", if row == 0 { &term.name } else { "" }), style));
            line
        })
    });
    put(buffer, inner, &lines.collect::<Vec<_>>());
}

pub fn command(command: &str, has_pin: bool, theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let mut lines = wrap_plain(command, theme.strong(), area.width.min(COMFORTABLE_WIDTH) - 4);
    lines.insert(0, Line::default());
    lines.extend(has_pin.then(|| span("It does not include your pinned run.", theme.faint()).into()));
    let inner = dialog("To open this screen, type", lines.len() as u16 + 1, theme, area, buffer);
    put(buffer, inner, &lines);
}
