//! Rows of labelled boxes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::panel::{Caption, faint_caption};
use super::text::{put, span, write};
use crate::outcome::trace::Phase;
use crate::report::numbered::{Diagram, Labelled, Room};
use crate::run::raster::Ink;
use crate::tui::theme::Theme;

pub fn room(area: Rect) -> Room {
    Room { width: area.width.into(), height: area.height.into() }
}

/// Only the first `revealed` of its width is drawn, from 0 to 1.
pub fn draw(diagram: &Diagram, revealed: f64, theme: &Theme, area: Rect, buffer: &mut Buffer) -> Caption {
    let Diagram { rows, gutter, ticks, note } = diagram;
    let legend = diagram.legend();
    let (height, axis) = (usize::from(area.height), usize::from(!ticks.is_empty()));
    let spacing = if rows.len() * 2 + axis + usize::from(!legend.is_empty()) <= height + 1 { 2 } else { 1 };
    let across = f64::from(area.width.saturating_sub(*gutter as u16)) * revealed;
    let plot = Rect { x: area.x + *gutter as u16, width: across.ceil() as u16, ..area };
    let edge = if theme.ascii { "|" } else { "▏" };
    for (index, row) in rows.iter().enumerate() {
        let y = index * spacing;
        write(buffer, area, 0, y, &row.label, Style::new());
        write(buffer, plot, row.alive.start, y, &"─".repeat(row.alive.len()), theme.faint());
        // Rows that touch are told apart by their shade.
        let is_odd = spacing == 1 && index % 2 == 1;
        // A far edge gives way to whichever box starts there.
        for Labelled { columns, phase, .. } in
            row.boxes.iter().filter(|it| !row.alive.contains(&it.columns.end))
        {
            write(buffer, plot, columns.end, y, edge, outline(*phase, is_odd, theme));
        }
        for Labelled { columns, text, phase, .. } in &row.boxes {
            let text = format!("{edge}{text:0$}", columns.len() - 1);
            write(buffer, plot, columns.start, y, &text, filled(*phase, is_odd, theme));
        }
    }
    let below = (rows.len() * spacing + 1).saturating_sub(spacing);
    for (x, label) in ticks {
        write(buffer, area, gutter + x, below, &format!("└{label}"), theme.faint());
    }
    if below + axis < height {
        let y = (below + axis + 1).min(height - 1) as u16;
        put(buffer, Rect { y: area.y + y, height: 1, ..area }, &[keys(&legend, theme, area.width.into())]);
        return faint_caption(note, theme);
    }
    let note = span(note, theme.faint());
    Some(keys(&legend, theme, usize::from(area.width).saturating_sub(note.width())) + note)
}

/// As many as fit in `width`, each with a gap after it.
fn keys(legend: &[&Labelled], theme: &Theme, width: usize) -> Line<'static> {
    let mut line = Line::default();
    for Labelled { text, meaning, phase, .. } in legend {
        let key = [span(text, filled(*phase, false, theme)), span(format!(" = {meaning}  "), theme.faint())];
        if line.width() + key[0].width() + key[1].width() <= width {
            line.extend(key);
        }
    }
    line
}

fn outline(phase: Option<Phase>, is_odd: bool, theme: &Theme) -> Style {
    match phase {
        None => Style::new(),
        Some(Phase::Working) if !is_odd => theme.ink(Ink::EvenWave).0,
        Some(phase) => theme.ink(Ink::Phase(phase)).0,
    }
}

fn filled(phase: Option<Phase>, is_odd: bool, theme: &Theme) -> Style {
    match (phase, outline(phase, is_odd, theme).fg) {
        (None, _) => Style::reset(),
        (_, Some(colour)) => Style::reset().patch(theme.marked(colour)),
        (_, None) => Style::reset().reversed(),
    }
}
