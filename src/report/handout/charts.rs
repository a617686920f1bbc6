//! Bars across variants, and lines across a knob.

use maud::{Markup, html};

use super::staging::Staging;
use super::svg::percent;
use super::text::lane_name;
use crate::report::chart::{Ranking, Sweep};
use crate::report::words;
use crate::run::Run;
use crate::text::quantity::time;

const MOST_LABELS: usize = 9;
const GRID_LINES: u32 = 4;

pub fn compare(staging: &Staging) -> Markup {
    let mut runs = Vec::from_iter(&staging.compared);
    let ranking = Ranking::of(&runs, staging.step.clock);
    runs.sort_by_key(|run| ranking.order(Some(run)));
    html! {
        table.bars {
            @for run in runs {
                @let present = run.setting == staging.now.run.setting;
                tr.present[present] {
                    th scope="row" { @if present { "▸ " } (run.setting.variant) }
                    @if let Some(summary) = run.summary(ranking.clock) {
                        @let share = (summary.median_us / ranking.longest_us).max(0.004);
                        td.bar {
                            svg height="14" aria-hidden="true" {
                                rect width=(percent(share)) height="14" rx="2" {}
                            }
                        }
                        td.time { (time(summary.median_us)) }
                        td {
                            @match ranking.best {
                                _ if !run.passed() => span.bad { "✗ wrong" },
                                Some(best) if best != summary => (summary.versus(&best)),
                                _ => span.good { "fastest" },
                            }
                        }
                    } @else {
                        td.faint colspan="3" { (words::standing(run).headline) }
                    }
                }
            }
        }
        p.legend { "Median " (ranking.clock.name()) "; shorter is faster" }
    }
}

pub fn sweep(staging: &Staging) -> Option<Markup> {
    let (knob, lines) = staging.swept.as_ref()?;
    let runs: Vec<Vec<&Run>> = lines.iter().map(Vec::from_iter).collect();
    let values = lines.iter().flatten().map(|run| run.setting.params.get(*knob)).collect();
    let Sweep { clock, series, low, high, marks } = Sweep::of(*knob, values, &runs, staging.step.clock)?;
    let down = |height: f64| percent((high - height) / (high - low));
    let looks = [("now", "●"), ("pinned", "○")];
    Some(html! {
        svg.plot.sweep height="210" role="img" aria-label={ (clock.name()) " against " (knob) } {
            @for height in (0..=GRID_LINES).map(|line| low + (high - low) * f64::from(line) / f64::from(GRID_LINES)) {
                line.rule x2="100%" y1=(down(height)) y2=(down(height)) {}
                text.side x="-9" y=(down(height)) dy="4" { (time(height.exp())) }
            }
            @for (x, label) in marks.iter().step_by(marks.len().div_ceil(MOST_LABELS)) {
                text x=(percent(*x)) y="100%" dy="20" text-anchor="middle" { (label) }
            }
            @for (points, (class, _)) in series.iter().zip(looks).rev() {
                g class=(class) {
                    @for pair in points.windows(2) {
                        line x1=(percent(pair[0].0)) y1=(down(pair[0].1)) x2=(percent(pair[1].0)) y2=(down(pair[1].1)) {}
                    }
                    @for &(x, height, valid) in points {
                        @if valid {
                            circle cx=(percent(x)) cy=(down(height)) r="4" {}
                        } @else {
                            text.wrong x=(percent(x)) y=(down(height)) dy="6" text-anchor="middle" { "✗" }
                        }
                    }
                }
            }
        }
        p.legend {
            @for (lane, (class, mark)) in [&staging.now].into_iter().chain(&staging.pinned).zip(looks) {
                span { span class=(class) { (mark) } " " (lane_name(lane)) }
            }
            @if series.iter().flatten().any(|point| !point.2) { span.bad { "✗ wrong" } }
            span { (clock.name()) ", on a log scale, against " code { (knob) } }
        }
    })
}
