//! Code, and the views that are only words.

use maud::{Markup, html};

use crate::launch::job::Job;
use crate::report::build;
use crate::report::listing::{Listing, Syntax, highlighted, shown_lines};
use crate::report::results::ResultRow;
use crate::report::sheet::{Pen, Sheet};
use crate::report::staging::Role;
use crate::report::words::{self, Standing, Tone};
use crate::run::Run;
use crate::text::quantity::{bytes, counted, percent};

pub fn coloured(line: &[(Syntax, &str)]) -> Markup {
    html! {
        @for &(syntax, text) in line {
            @if syntax == Syntax::Plain { (text) } @else { span class=(<&str>::from(syntax)) { (text) } }
        }
        "\n"
    }
}

/// The lines in focus; with the rest of their file if that is the first, and the `whole` is wanted.
pub fn code(Listing { files, focus, is_numbered, .. }: &Listing, whole: bool) -> Markup {
    let file = &files[focus.file];
    let lines = highlighted(&file.text);
    let shown = shown_lines(file).filter(|line| (whole && focus.file == 0) || focus.lines.contains(line));
    html! {
        figure.listing {
            figcaption { (file.name) }
            pre { code {
                @for line in shown {
                    span.line.focus[focus.lines.contains(&line)] data-line=[is_numbered.then_some(line + 1)] {
                        (coloured(lines.get(line).map_or(&[], Vec::as_slice)))
                    }
                }
            } }
        }
    }
}

pub fn launches(run: &Run) -> Markup {
    html! {
        dl.details {
            @for launch in &run.launches {
                dt { code { (launch.kernel) } }
                dd {
                    strong { (words::launch(launch)) } "; " (words::needs(launch)) br;
                    (launch.capacity_arithmetic(&run.device)) " resident; "
                    (percent(launch.occupancy(&run.device))) " occupancy; "
                    (counted(launch.waves(&run.device), "wave"))
                }
            }
        }
    }
}

pub fn build_log(job: &Job, run: &Run) -> Markup {
    html! {
        dl.details {
            @for stage in run.build.iter().flat_map(|built| build::stages(job, built)) {
                dt { (stage.name) }
                dd { code { (stage.command) } @if let Some(size) = stage.output_bytes { " → " (bytes(size)) } }
            }
        }
        @for log in build::logs(run) {
            @if !log.is_empty() { pre.log { (log.trim_end()) } }
        }
    }
}

pub fn lane_name(role: Option<Role>, name: &str) -> Markup {
    html! { @if let Some(role) = role { span.role { (role) } " " } b { (name) } }
}

/// Each run's time, and the verdict on the step's own.
pub fn results(rows: &[ResultRow], standing: &Standing) -> Markup {
    html! {
        dl.details.results {
            @for ResultRow { lane, timing } in rows {
                dt { (lane_name(lane.role, &lane.name)) }
                @match timing {
                    Err(state) => dd.faint { (state) },
                    Ok(timing) => dd {
                        strong { (timing.time) } " " (timing.clock.name())
                        @if timing.is_wrong { " " span.bad { "✗ wrong" } }
                        @if let Some(versus) = &timing.versus { ", " span.fact { (versus) } }
                        " " span.faint { "(" (timing.spread) @if let Some(rate) = &timing.bandwidth { "; " (rate) } ")" }
                    },
                }
            }
            dt.good[standing.tone == Tone::Good].bad[standing.tone == Tone::Bad] { (standing.headline) }
            dd { (words::gist(&standing.reason)) }
        }
    }
}

pub const SHEET_WIDTH: usize = 84;

pub fn sheet(sheet: &Sheet) -> Markup {
    let class = |pen| match pen {
        Pen::Plain => None,
        Pen::Faint => Some("faint"),
        Pen::Written => Some("written"),
        Pen::Moving => Some("built-in"),
        Pen::Barrier => Some("caution"),
        Pen::Bad => Some("bad"),
    };
    html! {
        pre.sheet {
            @for row in [&sheet.header].into_iter().chain(&sheet.rows) {
                @for (text, pen) in row.pieces() { span class=[class(pen)] { (text) } }
                "\n"
            }
            span.faint { (sheet.notes.join(", ")) }
        }
    }
}
