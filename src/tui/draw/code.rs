//! Files of code, one after another, opened at the lines in focus.

use std::collections::HashMap;
use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::panel::{Caption, faint_caption};
use super::text::{put, span};
use crate::report::listing::{Listing, highlighted, shown_lines};
use crate::report::words::Tone;
use crate::text::printable;
use crate::tui::theme::Theme;

#[derive(Clone, Copy)]
struct Row {
    file: usize,
    /// From 0; None for the two rows that head a later file.
    line: Option<usize>,
}

/// Every row, and those in focus.
fn rows(listing: &Listing) -> (Vec<Row>, Range<usize>) {
    let (mut rows, mut focus) = (Vec::new(), 0..0);
    for (index, file) in listing.files.iter().enumerate() {
        rows.extend([Row { file: index, line: None }; 2].into_iter().filter(|_| index > 0));
        let start = rows.len();
        rows.extend(shown_lines(file).map(|line| Row { file: index, line: Some(line) }));
        if index == listing.focus.file {
            let row_of = |line: usize| start + rows[start..].partition_point(|row| row.line < Some(line));
            focus = row_of(listing.focus.lines.start)..row_of(listing.focus.lines.end);
        }
    }
    (rows, focus)
}

pub fn scroll_range(listing: &Listing) -> (i32, i32) {
    let (rows, focus) = rows(listing);
    (-(focus.start as i32), (rows.len() - focus.start) as i32)
}

/// The place among the listing's files of the one that the view has been scrolled to.
pub fn file_on_screen(listing: &Listing, scroll: i32) -> usize {
    let (rows, focus) = rows(listing);
    rows.get(focus.start.saturating_add_signed(scroll as isize)).or(rows.last()).map_or(0, |row| row.file)
}

/// The pieces of each line.
pub fn coloured(code: &str, theme: &Theme) -> Vec<Vec<Span<'static>>> {
    let line =
        |pieces: Vec<_>| pieces.into_iter().map(|(syntax, text)| span(text, theme.syntax(syntax))).collect();
    highlighted(&printable(code)).into_iter().map(line).collect()
}

pub fn draw(listing: &Listing, scroll: i32, theme: &Theme, area: Rect, buffer: &mut Buffer) -> Caption {
    let ((rows, focus), height, is_error) =
        (rows(listing), usize::from(area.height), !listing.faults.is_empty());
    // It opens with the focus in the middle, but shows no more of other files than it must.
    let begin = rows.partition_point(|row| row.file < listing.focus.file);
    let end = rows.partition_point(|row| row.file <= listing.focus.file);
    let centred = focus.start.saturating_sub(height.saturating_sub(focus.len()).div_ceil(2));
    let opening = centred.min(end.saturating_sub(height)).max(begin);
    let top = opening.saturating_add_signed(scroll as isize).min(rows.len().saturating_sub(1));

    let mut of_files = HashMap::new();
    let lines = rows.iter().enumerate().skip(top).take(height).map(|(index, row)| {
        let file = &listing.files[row.file];
        let Some(line) = row.line else {
            let is_title = rows.get(index + 1).is_some_and(|next| next.line.is_some());
            return Line::from_iter(is_title.then(|| span(format!("─── {} ───", file.name), theme.faint())));
        };
        let lit = focus.contains(&index);
        let (mark, style) = match () {
            () if listing.faults.contains(&(row.file, line)) => ('✗', theme.tone(Tone::Bad)),
            () if lit && !is_error => ('▌', theme.accent()),
            () => (' ', theme.faint()),
        };
        // Dimming the rest only helps where there is little room to find the mark.
        let dimmed = !lit && !focus.is_empty() && !is_error && height < 20 && scroll == 0;
        let spans = of_files.entry(row.file).or_insert_with(|| coloured(&file.text, theme)).get(line);
        let code = spans.into_iter().flatten().cloned();
        let code = code.map(|piece| if dimmed { piece.style(theme.faint()) } else { piece });
        let number = if listing.is_numbered { format!("{:>3}", line + 1) } else { String::new() };
        Line::from_iter([span(format!("{number}{mark}"), style)].into_iter().chain(code))
    });
    put(buffer, area, &lines.collect::<Vec<_>>());
    let shown = rows.get(top).map_or(0, |row| row.file);
    let whose = if listing.copies.contains(&shown) { "your copy of " } else { "" };
    faint_caption(format!("{whose}{}   [ ] scroll", listing.files.get(shown)?.name), theme)
}
