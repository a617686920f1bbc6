//! Wrapping and placing styled text.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::printable;

pub const COMFORTABLE_WIDTH: u16 = 84;

pub type Lines = Vec<Line<'static>>;

pub fn rows(lines: &[Line]) -> u16 {
    lines.len().min(1000) as u16
}

/// One after another; with blank lines between them if `airy`.
pub fn joined(mut blocks: Vec<Lines>, airy: bool) -> Lines {
    blocks.retain(|block| !block.is_empty());
    if airy { blocks.join(&Line::default()) } else { blocks.concat() }
}

pub fn span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

pub fn plain(text: impl Into<String>) -> Span<'static> {
    Span::raw(text.into())
}

/// Draws lines from the top; if some do not fit, the last cell says so.
pub fn put(buffer: &mut Buffer, area: Rect, lines: &[Line]) {
    let area = area.intersection(buffer.area);
    for (y, line) in (area.top()..area.bottom()).zip(lines) {
        buffer.set_line(area.x, y, line, area.width);
        if !area.is_empty()
            && (line.width() > area.width.into()
                || (y + 1 == area.bottom() && lines.len() > area.height.into()))
        {
            buffer[(area.right() - 1, y)].set_char('…');
        }
    }
}

/// Writes at a column and row of `area`, if that is within it.
pub fn write(buffer: &mut Buffer, area: Rect, x: usize, y: usize, text: &str, style: Style) {
    if x < area.width.into() && y < area.height.into() {
        buffer.set_stringn(area.x + x as u16, area.y + y as u16, text, usize::from(area.width) - x, style);
    }
}

/// Into parts of at most `width` columns, or of one character where that is wider.
pub fn cut(text: &str, width: usize) -> Vec<&str> {
    let (mut parts, mut start, mut used) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        let own = character.width().unwrap_or(0);
        if used + own > width && own > 0 && at > start {
            parts.push(&text[start..at]);
            (start, used) = (at, 0);
        }
        used += own;
    }
    parts.push(&text[start..]);
    parts
}

/// Breaks at spaces, keeping styles. Lines after the first are indented by `hang`.
pub fn wrap(spans: &[Span], width: u16, hang: usize) -> Lines {
    // A word may be made of several spans, as in a figure followed by a comma.
    let mut words: Vec<Vec<Span<'static>>> = vec![Vec::new()];
    for piece in spans {
        for part in printable(&piece.content).replace('\n', " ").split_inclusive(' ') {
            for chunk in cut(part, usize::from(width).saturating_sub(hang)) {
                words.last_mut().expect("never empty").push(span(chunk, piece.style));
                if chunk.ends_with(' ') || chunk.len() < part.len() {
                    words.push(Vec::new());
                }
            }
        }
    }
    let (mut lines, mut used) = (vec![Line::default()], 0);
    for word in words {
        let text: String = word.iter().map(|piece| &*piece.content).collect();
        if used > hang && used + text.trim_end().width() > width.into() && !text.trim().is_empty() {
            lines.push(Line::from(" ".repeat(hang)));
            used = hang;
        }
        used += text.width();
        lines.last_mut().expect("never empty").spans.extend(word);
    }
    for line in &mut lines {
        while let Some(last) = line.spans.pop() {
            if !last.content.trim_end().is_empty() {
                line.spans.push(span(last.content.trim_end(), last.style));
                break;
            }
        }
    }
    lines
}

pub fn wrap_plain(text: &str, style: Style, width: u16) -> Lines {
    text.lines().flat_map(|line| wrap(&[span(line, style)], width, 0)).collect()
}

/// As many of `parts` as fit on a line, in order.
pub fn fit(parts: impl IntoIterator<Item = Span<'static>>, width: u16) -> Line<'static> {
    let mut line = Line::default();
    for part in parts {
        if line.width() + part.width() <= width.into() {
            line.spans.push(part);
        }
    }
    line
}

/// A bar `cells` long, to an eighth of a cell, and never invisible.
pub fn bar(cells: f64) -> String {
    let eighths = ((cells * 8.0).round() as usize).clamp(1, 8 * 1000);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// A cell filled from the bottom to `share` of its height.
pub fn column(share: f64) -> &'static str {
    [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][((share * 8.0).ceil() as usize).min(8)]
}
