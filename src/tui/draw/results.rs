//! The times and the verdict, under the view.

use ratatui::text::{Line, Span};

use super::Painter;
use super::text::{column, fit, plain, span, wrap};
use crate::outcome::stats::Clock;
use crate::report::words::{self, Tone, gist, name_beside};
use crate::run::{Origin, Run};
use crate::text::quantity;

const SPARK_SAMPLES: usize = 10;

impl Painter<'_> {
    fn sparkline(self, samples: &[f32]) -> Span<'static> {
        let newest = &samples[samples.len().saturating_sub(SPARK_SAMPLES)..];
        let (least, most) =
            newest.iter().fold((f32::MAX, 0f32), |(least, most), &us| (least.min(us), most.max(us)));
        // The scale spans at least a tenth of the time, so that steady samples look steady.
        let range = (most - least).max(least / 10.0);
        span(
            format!(
                "  {}",
                String::from_iter(newest.iter().map(|us| column(f64::from((us - least) / range).max(0.01))))
            ),
            self.theme.accent(),
        )
    }

    fn timing(
        self,
        lead: Span<'static>,
        run: Option<&Run>,
        against: Option<&Run>,
        clock: Clock,
        width: u16,
    ) -> Line<'static> {
        let theme = self.theme;
        let Some((run, summary)) = run.and_then(|run| Some((run, run.summary(clock)?))) else {
            let state = run.map_or("waiting".into(), |run| {
                run.status.clone().unwrap_or_else(|| match &run.failure {
                    Some(failure) => failure.cause.headline().into(),
                    None => "not timed".into(),
                })
            });
            return Line::from(vec![lead, span(format!("  {state}"), theme.faint())]);
        };
        let versus = against
            .and_then(|other| words::versus(run, other, clock))
            .map(|versus| span(format!("  {versus}"), theme.figure()));
        let parts = [
            Some(lead),
            Some(span(format!(" {:>9}", quantity::time(summary.median_us)), theme.strong())),
            Some(span(if clock == Clock::Gpu { " GPU" } else { " wall" }, theme.faint())),
            (!run.passed()).then(|| span(" ✗", theme.tone(Tone::Bad))),
            versus,
            Some(span(format!("  {}", words::spread(&summary)), theme.faint())),
            words::bandwidth(run, clock).map(|rate| plain(format!("  {rate}"))),
            Some(self.sparkline(run.samples_on(clock))),
        ];
        fit(parts.into_iter().flatten(), width)
    }

    pub(super) fn results(self, width: u16) -> Vec<Line<'static>> {
        let (app, theme) = (self.app, self.theme);
        let (job, pinned_job, run, pinned) = (app.job(), app.pinned_job(), app.run(), app.pinned_run());
        let clock = Run::shared_clock(run.into_iter().chain(pinned), app.visit.clock);
        let mut lines = Vec::new();
        let name = name_beside(&job, pinned_job.as_ref());
        if let Some(pinned_job) = &pinned_job {
            let pinned_name = name_beside(pinned_job, Some(&job));
            let room = name.len().max(pinned_name.len());
            lines.push(self.timing(
                span(format!("pinned {pinned_name:<room$}"), theme.faint()),
                pinned,
                None,
                clock,
                width,
            ));
            lines.push(self.timing(plain(format!("now    {name:<room$}")), run, pinned, clock, width));
        } else if run.is_none_or(|run| !run.has_ended() || run.summary(clock).is_some()) {
            lines.push(self.timing(plain(name), run, None, clock, width));
        }

        let remarks = [
            app.edit()
                .and_then(|edit| edit.as_ref().err())
                .map(|error| format!("Your copy is not in use: {error}")),
            app.edit()
                .filter(|edit| edit.is_ok() && !job.edited)
                .map(|_| "You have an edited copy; o runs it.".into()),
            app.obstacle()
                .flatten()
                .filter(|_| app.lost_gpu)
                .map(|failure| format!("{failure} R reconnects.")),
            app.stand_in_reason().map(|failure| format!("Recorded, because {failure}")),
            run.filter(|run| run.origin == Origin::Stale).map(|_| words::STALE_WARNING.into()),
            run.filter(|run| run.is_noisy()).map(|_| format!("Warning: {}", words::NOISE_WARNING)),
            run.and_then(|run| run.printed.lines().next())
                .map(|line| format!("printf: {line} (all in the Build view)")),
            app.visit.continuous.then(|| "Sampling until you press c.".into()),
        ];
        lines.extend(
            remarks
                .into_iter()
                .flatten()
                .flat_map(|remark| wrap(&[span(remark, theme.caution())], width, 2).into_iter().take(2)),
        );
        let standing = run.map(words::standing);
        let verdict = standing.map(|standing| {
            wrap(
                &[
                    span(format!("{}  ", standing.headline), theme.tone(standing.tone)),
                    plain(gist(&standing.reason)),
                ],
                width,
                2,
            )
        });
        lines.extend(verdict.unwrap_or(vec![Line::default()]).into_iter().take(3));
        lines
    }
}
