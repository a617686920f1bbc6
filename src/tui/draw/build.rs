//! How the cubin was made, what the compiler and linker said, and what the kernel printed.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::panel::{Caption, faint_caption};
use super::text::{plain, put, span, wrap, wrap_plain};
use crate::launch::job::Job;
use crate::report::build::{logs, stages};
use crate::report::words::Tone;
use crate::run::{Build, Run};
use crate::text::quantity::bytes;
use crate::tui::theme::Theme;

pub fn length(run: &Run) -> i32 {
    logs(run).iter().map(|log| log.lines().count() as i32).sum::<i32>() + 4
}

fn recipe(job: &Job, build: &Build, theme: &Theme, width: u16) -> Vec<Line<'static>> {
    let lines = stages(job, build).into_iter().flat_map(|stage| {
        let mut spans = vec![span(format!("{:<8}", stage.name), theme.faint()), plain(stage.command)];
        spans.extend(stage.output_bytes.map(|size| span(format!(" → {}", bytes(size)), theme.figure())));
        wrap(&spans, width, 8)
    });
    lines.collect()
}

pub fn draw(job: &Job, run: &Run, scroll: i32, theme: &Theme, area: Rect, buffer: &mut Buffer) -> Caption {
    let (area, bad) = (area.inner(Margin::new(1, 0)), theme.tone(Tone::Bad).not_bold());
    let mut lines = run.build.as_ref().map(|build| recipe(job, build, theme, area.width)).unwrap_or_default();
    for (log, style) in logs(run).into_iter().zip([bad, bad, theme.caution(), Style::new()]) {
        lines.extend(wrap_plain(log, style, area.width));
    }
    let hidden = lines.len().saturating_sub(area.height.into());
    put(buffer, area, &lines[(scroll.max(0) as usize).min(hidden)..]);
    faint_caption(if hidden > 0 { "[ ] scroll" } else { "" }, theme).filter(|_| !lines.is_empty())
}
