//! Bars across variants, fastest first.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::Painter;
use super::panel::Caption;
use super::text::{bar, plain, put, span};
use crate::report::chart::Ranking;
use crate::report::words::{self, Tone};
use crate::run::Run;
use crate::text::quantity;

impl Painter<'_> {
    pub(super) fn compare(self, area: Rect, buffer: &mut Buffer) -> Caption {
        let (app, theme, area) = (self.app, self.theme, area.inner(Margin::new(1, 0)));
        let (jobs, present) = (app.compared_jobs(), app.job());
        let runs: Vec<&Run> = jobs.iter().filter_map(|job| app.run_of(job)).collect();
        let ranking @ Ranking { clock, longest_us, best } = Ranking::of(&runs, app.visit.clock);
        let mut rows: Vec<_> = jobs
            .iter()
            .map(|job| (job, app.run_of(job)))
            .map(|(job, run)| (job, run, run.and_then(|run| run.summary(clock))))
            .collect();
        // Rows hold still until every time is in.
        if !app.runs.is_busy() {
            rows.sort_by_key(|&(_, run, _)| ranking.order(run));
        }

        let name_width = jobs
            .iter()
            .map(|job| job.variant.name.len().max(if job.edited { 9 } else { 0 }))
            .max()
            .unwrap_or(0);
        let bar_width = usize::from(area.width).saturating_sub(name_width + 33);
        let lines = rows.iter().map(|&(job, run, summary)| {
            let (pointer, style, ink) = if *job == present {
                ('▸', theme.strong(), theme.accent())
            } else {
                (' ', Style::new(), theme.faint())
            };
            let name = span(
                format!(
                    "{pointer} {:<name_width$} ",
                    if job.edited { "your copy" } else { &job.variant.name }
                ),
                style,
            );
            let (Some(run), Some(summary)) = (run, summary) else {
                let state = run.map_or("waiting".into(), |run| {
                    run.status.clone().unwrap_or_else(|| words::standing(run).headline)
                });
                return Line::from(vec![name, span(state, theme.faint())]);
            };
            let remark = match best {
                _ if !run.passed() => span("✗ wrong", theme.tone(Tone::Bad)),
                Some(best) if best == summary => span("fastest", theme.tone(Tone::Good)),
                Some(best) => plain(summary.versus(&best)),
                None => plain(""),
            };
            let length =
                span(format!("{:<bar_width$}", bar(summary.median_us / longest_us * bar_width as f64)), ink);
            Line::from(vec![
                name,
                length,
                span(format!(" {:>9}  ", quantity::time(summary.median_us)), style),
                remark,
            ])
        });
        let mut lines: Vec<_> = lines.collect();
        let height = usize::from(area.height);
        let hidden = lines.len().saturating_sub(height);
        let first = rows
            .iter()
            .position(|(job, ..)| **job == present)
            .unwrap_or(0)
            .saturating_sub(height / 2)
            .min(hidden);
        lines = lines.into_iter().skip(first).take(height).collect();
        if lines.len() * 2 <= height + 1 {
            lines = lines.into_iter().flat_map(|line| [Line::default(), line]).skip(1).collect();
        }
        let top = (height.saturating_sub(lines.len()) / 2) as u16;
        put(buffer, Rect { y: area.y + top, height: area.height - top, ..area }, &lines);
        let more = if hidden > 0 { format!("{hidden} more with f; ") } else { String::new() };
        self.caption(format!("{more}median {}; shorter is faster", clock.name()))
    }
}
