//! The row of knobs.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Painter;
use super::text::{plain, span};
use crate::knob::Knob;
use crate::tui::app::Overlay;

impl Painter<'_> {
    fn dial(self, dial: Option<Knob>) -> Vec<Span<'static>> {
        let (app, theme) = (self.app, self.theme);
        let (job, home) = (app.original_job(), app.lesson().job(&app.step().run));
        let (name, value, changed) = match dial {
            None => ("variant".into(), job.variant.name.clone(), job.variant.name != home.variant.name),
            Some(knob) => (
                knob.to_string(),
                knob.show(job.params.get(knob)),
                home.params.given(knob).is_some_and(|own| own != job.params.get(knob)),
            ),
        };
        let name = span(format!("{name} "), theme.faint());
        match &app.overlay {
            Some(Overlay::Typing(input)) if dial == app.visit.selected => {
                let chars: Vec<char> = input.value().chars().chain([' ']).collect();
                let (before, rest) = chars.split_at(input.cursor().min(chars.len() - 1));
                let typed = |chars: &[char]| span(String::from_iter(chars), theme.figure().underlined());
                vec![name, typed(before), span(rest[0], theme.selected()), typed(&rest[1..]), plain("  ")]
            }
            _ if dial == app.visit.selected => {
                vec![name, span(format!("‹{value}›"), theme.selected()), plain("  ")]
            }
            _ => vec![name, span(value, if changed { theme.figure() } else { Style::new() }), plain("  ")],
        }
    }

    /// Up to `rows` lines of knobs, scrolled to hold the selected one.
    pub(super) fn knobs(self, width: u16, rows: usize) -> Vec<Line<'static>> {
        let (mut lines, mut selected_line) = (vec![Line::default()], 0);
        for dial in self.app.dials() {
            let spans = Line::from(self.dial(dial));
            if lines.last().is_some_and(|line| line.width() + spans.width() + 3 > width.into()) {
                lines.push(Line::default());
            }
            if dial == self.app.visit.selected {
                selected_line = lines.len() - 1;
            }
            lines.last_mut().expect("never empty").spans.extend(spans);
        }
        let first = (selected_line + 1).saturating_sub(rows);
        let more = lines.len() > first + rows;
        let mut shown: Vec<_> = lines.into_iter().skip(first).take(rows).collect();
        if first > 0 {
            shown[0].spans.insert(0, span("↑ ", self.theme.faint()));
        }
        shown
            .last_mut()
            .filter(|_| more)
            .into_iter()
            .for_each(|line| line.spans.push(span("↓", self.theme.faint())));
        shown
    }
}
