//! A sheet, up to the row that has been stepped or played to.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::code::coloured;
use super::panel::Caption;
use super::text::{fit, plain, put, span};
use crate::report::sheet::{Pen, Sheet, SheetRow};
use crate::report::words::Tone;
use crate::text::quantity::counted;
use crate::tui::playhead::Playhead;
use crate::tui::theme::Theme;

/// A row's source line goes beside it if there is this much room.
const ROOM_FOR_SOURCE: usize = 28;

/// The row that the view opens on.
fn resting(sheet: &Sheet) -> usize {
    sheet.fault.unwrap_or(sheet.rows.len() - 1)
}

pub fn scroll_range(sheet: &Sheet) -> (i32, i32) {
    (-(resting(sheet) as i32), (sheet.rows.len() - 1 - resting(sheet)) as i32)
}

fn style(pen: Pen, theme: &Theme) -> Style {
    match pen {
        Pen::Plain => Style::new(),
        Pen::Faint => theme.faint(),
        Pen::Written => theme.strong(),
        Pen::Moving => theme.accent(),
        Pen::Barrier => theme.caution(),
        Pen::Bad => theme.tone(Tone::Bad),
    }
}

pub fn draw(
    sheet: &Sheet,
    scroll: i32,
    playhead: &Playhead,
    theme: &Theme,
    area: Rect,
    buffer: &mut Buffer,
) -> Caption {
    let (count, height) = (sheet.rows.len(), usize::from(area.height).saturating_sub(1).max(1));
    let cursor = match playhead.is_playing() {
        true => (playhead.time * count as f64) as usize,
        false => resting(sheet).saturating_add_signed(scroll as isize),
    };
    let (cursor, is_moving) = (cursor.min(count - 1), playhead.is_playing() || scroll != 0);
    let top = (cursor + 1).saturating_sub(height);
    let end = if is_moving { cursor + 1 } else { count };

    let widest = sheet.rows.iter().skip(top).take(height).map(SheetRow::width).max().unwrap_or(0) + 2;
    let is_beside = widest + ROOM_FOR_SOURCE <= area.width.into();
    let code = |row: &SheetRow| {
        row.source.iter().flat_map(|(_, text)| coloured(text, theme)).flatten().collect::<Vec<_>>()
    };
    let line =
        |row: &SheetRow| Line::from_iter(row.pieces().map(|(text, pen)| span(text, style(pen, theme))));
    let rows = sheet.rows[..end].iter().enumerate().skip(top).take(height).map(|(at, row)| {
        let mut spans = line(row).spans;
        if is_beside && (at == top || sheet.rows[at - 1].source != row.source) {
            spans.extend([plain(" ".repeat(widest - row.width()))].into_iter().chain(code(row)));
        }
        fit(spans, area.width)
    });
    put(buffer, area, &[line(&sheet.header)].into_iter().chain(rows).collect::<Vec<_>>());
    if is_moving {
        super::text::write(buffer, area, 4, 1 + cursor - top, "▸", theme.accent());
    }

    // The source goes beside its rows, or else under them, or else on the frame.
    let numbered = |row: &SheetRow, is_lit: bool| {
        let number = row.source.as_ref().map_or(String::new(), |(number, _)| format!("{number:>3}  "));
        [vec![span(number, if is_lit { theme.accent() } else { theme.faint() })], code(row)].concat()
    };
    let (now, spare) = (&sheet.rows[cursor], height.saturating_sub(count + 1));
    let mut lines: Vec<_> = sheet.rows.iter().filter(|row| row.source.is_some() && !is_beside).collect();
    lines.sort_by_key(|row| &row.source);
    lines.dedup_by_key(|row| &row.source);
    if lines.len() > spare {
        lines.retain(|row| row.source == now.source && spare > 0 && (is_moving || sheet.fault.is_some()));
    }
    let listed =
        lines.iter().map(|row| fit(numbered(row, is_moving && row.source == now.source), area.width));
    let below = Rect { y: area.y + count.min(height) as u16 + 2, height: spare as u16, ..area };
    put(buffer, below.intersection(area), &listed.collect::<Vec<_>>());

    let caption = if is_moving && !is_beside && lines.is_empty() && now.source.is_some() {
        numbered(now, true)
    } else {
        let above = (top > 0).then(|| format!("{} above", counted(top as u64, "row")));
        let notes = sheet.notes.iter().cloned().chain(above).enumerate();
        notes
            .map(|(at, note)| span(if at == 0 { note } else { format!(", {note}") }, theme.faint()))
            .collect()
    };
    Some(fit(caption, area.width.saturating_sub(2)))
}
