//! Who launched whom, and when.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::panel::{Caption, faint_caption};
use super::text::write;
use super::timeline::Window;
use crate::outcome::trace::{Phase, Trace};
use crate::report::chart::depth_first;
use crate::run::raster::Ink;
use crate::text::quantity::counted;
use crate::tui::theme::Theme;

const LABELS: u16 = 30;

pub fn draw(trace: &Trace, scroll: i32, theme: &Theme, area: Rect, buffer: &mut Buffer) -> Caption {
    if area.height < 2 || area.width <= LABELS + 10 {
        return None;
    }
    let (order, rows) = (depth_first(&trace.grids), usize::from(area.height - 1));
    let first = (scroll.max(0) as usize).min(order.len().saturating_sub(rows));
    let plot = Rect { x: area.x + LABELS, width: area.width - LABELS - 1, height: area.height - 1, ..area };
    let window = Window { from: 0.0, to: trace.end_ns.max(1).into() };
    for (y, &(number, depth)) in order.iter().skip(first).take(rows).enumerate() {
        let grid = &trace.grids[number];
        let branch =
            if depth == 0 { String::new() } else { format!("{}└ ", " ".repeat((depth - 1).min(8))) };
        let label = format!(" {branch}grid {number}, {}", counted(grid.blocks.into(), "block"));
        write(buffer, Rect { width: LABELS - 1, ..area }, 0, y, &label, Style::new());
        lifetime(trace, number, window, theme, Rect { y: plot.y + y as u16, height: 1, ..plot }, buffer);
    }
    window.axis(theme, Rect { y: plot.bottom(), height: 1, ..plot }, buffer);
    let more = if order.len() > rows { "   [ ] scroll" } else { "" };
    let grids = counted(order.len() as u64, "grid");
    faint_caption(format!("◆ launched  · pending  bar: running   {grids}{more}"), theme)
}

fn lifetime(trace: &Trace, number: usize, window: Window, theme: &Theme, row: Rect, buffer: &mut Buffer) {
    let grid = &trace.grids[number];
    let column = |ns: u32| (window.column(ns.into(), row.width) as usize).min(usize::from(row.width) - 1);
    let phase = trace
        .spans
        .iter()
        .find(|span| span.launch as usize == number)
        .map_or(Phase::Child, |span| span.phase);
    let style = theme.ink(Ink::Phase(phase)).0;
    if let Some(parent) = grid.parent {
        (column(parent.at_ns)..column(grid.start_ns))
            .for_each(|x| write(buffer, row, x, 0, "·", theme.faint()));
        write(buffer, row, column(parent.at_ns), 0, "◆", theme.caution());
    }
    (column(grid.start_ns)..=column(grid.end_ns)).for_each(|x| write(buffer, row, x, 0, "▆", style));
}
