//! Time across one knob, on logarithmic axes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use ratatui::widgets::canvas::{self, Canvas};

use super::Painter;
use super::panel::Caption;
use super::results::name_beside;
use super::text::{span, write};
use crate::model::knob::Knob;
use crate::model::quantity;
use crate::model::run::Run;
use crate::report::words::Tone;

const GUTTER: u16 = 10;

/// Where a value lies from 0 to 1: by logarithm, or evenly for words and where there is a 0.
fn across(knob: Knob, values: &[u64], value: u64) -> f64 {
    let place = |value: u64| match values
        .iter()
        .all(|&value| knob.number(value).is_some_and(|number| number > 0.0))
    {
        true => (value as f64).ln(),
        false => values.partition_point(|&other| other < value) as f64,
    };
    match (values.first(), values.last()) {
        (Some(&first), Some(&last)) if first < last => {
            (place(value) - place(first)) / (place(last) - place(first))
        }
        _ => 0.5,
    }
}

impl Painter<'_> {
    pub(super) fn sweep(self, area: Rect, buffer: &mut Buffer) -> Caption {
        let (app, theme, lines) = (self.app, self.theme, self.app.sweep_lines());
        let Some(knob) = app.sweep_knob().filter(|_| area.height >= 3) else {
            return self.caption("there is no knob to sweep");
        };
        let mut values: Vec<u64> = lines.iter().flatten().map(|job| job.params.get(knob)).collect();
        values.sort_unstable();
        values.dedup();
        let runs: Vec<Vec<&Run>> =
            lines.iter().map(|jobs| jobs.iter().filter_map(|job| app.run_of(job)).collect()).collect();
        let clock = Run::shared_clock(runs.iter().flatten().copied(), app.visit.clock);
        let point = |run: &&Run| {
            Some((
                across(knob, &values, run.setting.params.get(knob)),
                run.summary(clock)?.median_us.max(0.001).ln(),
                run.passed(),
            ))
        };
        let series: Vec<Vec<(f64, f64, bool)>> =
            runs.iter().map(|runs| runs.iter().filter_map(point).collect()).collect();
        let Some((low, high)) = series
            .iter()
            .flatten()
            .map(|point| (point.1, point.1))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        else {
            return self.nothing_yet(area, buffer);
        };
        // At least a factor of two, so that noise does not look like a trend.
        let spare = (2f64.ln() - (high - low)).max(0.0) / 2.0;
        let (low, high) = (low - spare, high + spare);

        let plot =
            Rect { x: area.x + GUTTER + 1, width: area.width - GUTTER - 4, height: area.height - 1, ..area };
        let (last_x, last_y) = (f64::from(plot.width - 1), f64::from(plot.height - 1));
        let looks = [("●", theme.accent()), ("○", theme.caution())];
        // Half a cell of margin puts the lines through the middles of the marks.
        let (pad_x, pad_y) = (0.25 / last_x, (high - low) * 0.375 / last_y.max(1.0));
        let canvas = Canvas::default()
            .x_bounds([-pad_x, 1.0 + pad_x])
            .y_bounds([low - pad_y, high + pad_y])
            .paint(|context| {
                for (points, (_, style)) in series.iter().zip(looks).rev() {
                    for pair in points.windows(2) {
                        context.draw(&canvas::Line::new(
                            pair[0].0,
                            pair[0].1,
                            pair[1].0,
                            pair[1].1,
                            style.fg.unwrap_or(Color::Reset),
                        ));
                    }
                }
            });
        canvas.render(plot, buffer);
        for (points, (mark, style)) in series.iter().zip(looks).rev() {
            for &(x, y, valid) in points {
                let (mark, style) = if valid { (mark, style) } else { ("✗", theme.tone(Tone::Bad)) };
                write(
                    buffer,
                    plot,
                    (x * last_x).round() as usize,
                    ((high - y) / (high - low) * last_y).round() as usize,
                    mark,
                    style,
                );
            }
        }
        for row in 0..plot.height {
            let us = (high - (high - low) * f64::from(row) / last_y.max(1.0)).exp();
            let label = if (plot.height - 1 - row).is_multiple_of(3) || row == 0 {
                format!("{:>9}┤", quantity::time(us))
            } else {
                format!("{:>10}", '│')
            };
            write(buffer, area, 0, row.into(), &label, theme.faint());
        }
        let mut free_from = 0;
        for &value in &values {
            let label = if knob == Knob::N && value.is_power_of_two() {
                format!("2^{}", value.ilog2())
            } else {
                knob.show(value)
            };
            let centre = usize::from(GUTTER + 1) + (across(knob, &values, value) * last_x).round() as usize;
            let x = centre
                .saturating_sub(label.len() / 2)
                .min(usize::from(area.width).saturating_sub(label.len()));
            if x >= free_from {
                write(buffer, area, x, plot.height.into(), &label, theme.faint());
                free_from = x + label.len() + 1;
            }
        }
        self.sweep_caption(
            knob,
            clock.name(),
            values.len(),
            runs.iter().flatten().filter(|run| run.failure.is_some()).count(),
        )
    }

    fn sweep_caption(self, knob: Knob, clock: &str, values: usize, missing: usize) -> Caption {
        let (job, pinned, theme) = (self.app.job(), self.app.pinned_job(), self.theme);
        let mut spans = vec![span(format!("● {}  ", name_beside(&job, pinned.as_ref())), theme.accent())];
        spans.extend(
            pinned.map(|pinned| span(format!("○ {}  ", name_beside(&pinned, Some(&job))), theme.caution())),
        );
        let note = match (values, missing) {
            (1, _) => "; only one value is recorded".into(),
            (_, 0) => String::new(),
            _ => format!("; {missing} did not run"),
        };
        spans.push(span(format!("{clock} against {knob}{note}"), theme.faint()));
        Line::from(spans)
    }
}
