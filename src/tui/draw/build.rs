//! How the cubin was made, what the compiler and linker said, and what the kernel printed.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::Painter;
use super::panel::Caption;
use super::text::{plain, put, span, wrap, wrap_plain};
use crate::report::build::{logs, stages};
use crate::report::words::Tone;
use crate::run::{Build, Run};
use crate::text::quantity::bytes;

pub fn length(run: &Run) -> i32 {
    logs(run).iter().map(|log| log.lines().count() as i32).sum::<i32>() + 4
}

impl Painter<'_> {
    fn recipe(self, build: &Build, width: u16) -> Vec<Line<'static>> {
        let lines = stages(&self.app.job(), build).into_iter().flat_map(|stage| {
            let mut spans =
                vec![span(format!("{:<8}", stage.name), self.theme.faint()), plain(stage.command)];
            spans.extend(
                stage.output_bytes.map(|size| span(format!(" → {}", bytes(size)), self.theme.figure())),
            );
            wrap(&spans, width, 8)
        });
        lines.collect()
    }

    pub(super) fn build(self, area: Rect, buffer: &mut Buffer) -> Caption {
        let Some(run) = self.app.run() else { return self.nothing_yet(area, buffer) };
        let (area, bad) = (area.inner(Margin::new(1, 0)), self.theme.tone(Tone::Bad).not_bold());
        let mut lines = run.build.as_ref().map(|build| self.recipe(build, area.width)).unwrap_or_default();
        for (log, style) in logs(run).into_iter().zip([bad, bad, self.theme.caution(), Style::new()]) {
            lines.extend(wrap_plain(log, style, area.width));
        }
        if lines.is_empty() {
            return self.nothing_yet(area, buffer);
        }
        let hidden = lines.len().saturating_sub(area.height.into());
        put(buffer, area, &lines[(self.app.visit.scroll.max(0) as usize).min(hidden)..]);
        self.caption(if hidden > 0 { "[ ] scroll" } else { "" })
    }
}
