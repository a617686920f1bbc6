//! Bars across variants, fastest first.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::panel::{Caption, faint_caption};
use super::text::{bar, put, span};
use crate::report::results::{Bar, Comparison};
use crate::tui::theme::Theme;

const CUT: &str = "//██";

fn drawn(timed: &Bar, width: usize) -> String {
    match width.checked_sub(CUT.chars().count()).filter(|_| timed.is_cut) {
        Some(before) => bar(before as f64) + CUT,
        None => bar(timed.share * width as f64),
    }
}

pub fn draw(comparison: &Comparison, theme: &Theme, area: Rect, buffer: &mut Buffer) -> Caption {
    let rows = &comparison.rows;
    let (area, height) = (area.inner(Margin::new(1, 0)), usize::from(area.height));
    let name_width = rows.iter().map(|row| row.name.len()).max()?;
    let bar_width = usize::from(area.width).saturating_sub(name_width + 33);
    let hidden = rows.len().saturating_sub(height);
    let first = rows.iter().position(|row| row.is_present)?.saturating_sub(height / 2).min(hidden);
    let lines = rows.iter().skip(first).take(height).map(|row| {
        let (pointer, style, ink) = if row.is_present {
            ('▸', theme.strong(), theme.accent())
        } else {
            (' ', Style::new(), theme.faint())
        };
        let name = span(format!("{pointer} {:<name_width$} ", row.name), style);
        Line::from(match &row.bar {
            Err(state) => vec![name, span(state, theme.faint())],
            Ok(timed) => vec![
                name,
                span(format!("{:<bar_width$}", drawn(timed, bar_width)), ink),
                span(format!(" {:>9}  ", timed.time), style),
                span(&timed.remark, timed.tone.map_or(Style::new(), |tone| theme.tone(tone))),
            ],
        })
    });
    let mut lines: Vec<_> = lines.collect();
    if lines.len() * 2 <= height + 1 {
        lines = lines.into_iter().flat_map(|line| [Line::default(), line]).skip(1).collect();
    }
    let top = (height.saturating_sub(lines.len()) / 2) as u16;
    put(buffer, Rect { y: area.y + top, height: area.height - top, ..area }, &lines);
    let more = if hidden > 0 { format!("{hidden} more with f; ") } else { String::new() };
    faint_caption(format!("{more}{}", comparison.legend()), theme)
}
