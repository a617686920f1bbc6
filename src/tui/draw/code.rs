//! The very text that was compiled, with the step's lines in focus.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Painter;
use super::panel::Caption;
use super::text::{put, span};
use crate::code::source::{Source, marker};
use crate::outcome::failure::Cause;
use crate::report::listing::{Syntax, highlighted, usual_focus};
use crate::report::words::Tone;
use crate::text::printable;
use crate::tui::app::App;

/// The kernel's file, then the headers that it includes, as one run of rows.
struct Listing {
    source: Arc<Source>,
    rows: Vec<Row>,
    focus: Range<usize>,
    is_error: bool,
}

#[derive(Clone, Copy)]
struct Row {
    file: usize,
    /// From 0; None for the two rows that head a header.
    line: Option<usize>,
}

/// The line that a compiler's `file(12): error` or our own `file:12:` points at.
fn error_line(message: &str, file: &str) -> Option<usize> {
    let line = message.lines().find(|line| line.starts_with(file) && !line.contains("warning"))?;
    let digits: String = line[file.len()..].chars().skip(1).take_while(char::is_ascii_digit).collect();
    digits.parse::<usize>().ok()?.checked_sub(1)
}

fn listing(app: &App) -> Listing {
    let job = app.job();
    let source = &job.source;
    let failure =
        app.run().and_then(|run| run.failure.as_ref()).filter(|failure| failure.cause == Cause::Source);
    let error = failure.and_then(|failure| error_line(&failure.message, &source.main.name));
    let named = || {
        app.step()
            .focus
            .as_ref()
            .and_then(|name| source.region(name))
            .filter(|(file, _)| !job.edited || **file == source.main)
    };
    let (lit_file, lit) = error
        .map(|line| (&source.main, line..line + 1))
        .or_else(named)
        .unwrap_or_else(|| usual_focus(source));

    let (mut rows, mut focus) = (Vec::new(), 0..0);
    for (index, file) in source.files().enumerate() {
        rows.extend([Row { file: index, line: None }; 2].into_iter().filter(|_| index > 0));
        let start = rows.len();
        let lines = file.text.lines().enumerate().filter(|(_, text)| marker(text).is_none());
        rows.extend(lines.map(|(line, _)| Row { file: index, line: Some(line) }));
        if file.name == lit_file.name {
            let row_of = |line: usize| start + rows[start..].partition_point(|row| row.line < Some(line));
            focus = row_of(lit.start)..row_of(lit.end);
        }
    }
    Listing { source: source.clone(), rows, focus, is_error: error.is_some() }
}

pub fn scroll_range(app: &App) -> (i32, i32) {
    let Listing { rows, focus, .. } = listing(app);
    (-(focus.start as i32), (rows.len() - focus.start) as i32)
}

impl Painter<'_> {
    fn highlighted(self, text: &str) -> Vec<Vec<Span<'static>>> {
        let style = |syntax| match syntax {
            Syntax::Plain => Style::new(),
            Syntax::Comment => self.theme.comment(),
            Syntax::Literal => self.theme.caution(),
            Syntax::Keyword => self.theme.keyword(),
            Syntax::BuiltIn => self.theme.accent(),
        };
        let lines = highlighted(text).into_iter();
        lines.map(|line| line.into_iter().map(|(syntax, text)| span(text, style(syntax))).collect()).collect()
    }

    pub(super) fn code(self, area: Rect, buffer: &mut Buffer) -> Caption {
        let Listing { source, rows, focus, is_error } = listing(self.app);
        let (files, height, scroll) =
            (Vec::from_iter(source.files()), usize::from(area.height), self.app.visit.scroll);
        // It opens with the focus in the middle, but shows no more of other files than it must.
        let lit_file = rows.get(focus.start).map_or(0, |row| row.file);
        let (begin, end) = (
            rows.partition_point(|row| row.file < lit_file),
            rows.partition_point(|row| row.file <= lit_file),
        );
        let centred = focus.start.saturating_sub(height.saturating_sub(focus.len()).div_ceil(2));
        let opening = centred.min(end.saturating_sub(height)).max(begin);
        let top = opening.saturating_add_signed(scroll as isize).min(rows.len().saturating_sub(1));

        let mut highlighted = HashMap::new();
        let lines = rows.iter().enumerate().skip(top).take(height).map(|(index, row)| {
            let file = files[row.file];
            let Some(line) = row.line else {
                let is_title = rows.get(index + 1).is_some_and(|next| next.line.is_some());
                return Line::from_iter(
                    is_title.then(|| span(format!("─── {} ───", file.name), self.theme.faint())),
                );
            };
            let lit = focus.contains(&index);
            let (mark, style) = match (lit, is_error) {
                (true, true) => ('✗', self.theme.tone(Tone::Bad)),
                (true, false) => ('▌', self.theme.accent()),
                (false, _) => (' ', self.theme.faint()),
            };
            // Dimming the rest only helps where there is little room to find the mark.
            let dimmed = !lit && !focus.is_empty() && !is_error && height < 20 && scroll == 0;
            let spans = highlighted
                .entry(row.file)
                .or_insert_with(|| self.highlighted(&printable(&file.text)))
                .get(line);
            let code = spans
                .into_iter()
                .flatten()
                .map(|piece| if dimmed { piece.clone().style(self.theme.faint()) } else { piece.clone() });
            Line::from_iter([span(format!("{:>3}{mark}", line + 1), style)].into_iter().chain(code))
        });
        put(buffer, area, &lines.collect::<Vec<_>>());
        let shown = rows.get(top).map_or(0, |row| row.file);
        let whose = if self.app.job().edited && shown == 0 { "your copy of " } else { "" };
        self.caption(format!("{whose}{}   [ ] scroll", files[shown].name))
    }
}
