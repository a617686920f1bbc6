//! Prose, code, and the views that are only words.

use maud::{Markup, html};

use super::staging::{Lane, Staging};
use crate::code::source::marker;
use crate::lesson::prose::{Paragraph, Prose, Role};
use crate::lesson::step::View;
use crate::report::build;
use crate::report::listing::{Syntax, highlighted, usual_focus};
use crate::report::words::{self, Tone};
use crate::run::Run;
use crate::run::facts::Scene;
use crate::text::quantity::{bytes, counted, percent, time};

pub fn prose(prose: &Prose, scene: Option<&Scene>) -> Markup {
    let words = |paragraph: &Paragraph| {
        html! {
            @for piece in &paragraph.pieces {
                @let text = piece.filled(scene);
                @match piece.role {
                    Role::Plain => (text),
                    Role::Strong => strong { (text) },
                    Role::Code => code { (text) },
                    Role::Fact if scene.and_then(|scene| scene.fact(&piece.text)).is_none() => {
                        span.unfilled { "[not recorded]" }
                    }
                    Role::Fact => span.fact { (words::unbroken(&text)) },
                }
            }
        }
    };
    html! {
        @for group in prose.0.chunk_by(|a, b| a.bullet && b.bullet) {
            @if group[0].bullet {
                ul { @for item in group { li { (words(item)) } } }
            } @else {
                p { (words(&group[0])) }
            }
        }
    }
}

/// The lines in focus, or the whole file if the step is about the code.
pub fn code(staging: &Staging) -> Option<Markup> {
    let (source, whole) = (&staging.job.source, staging.step.view == View::Code);
    let named = staging.step.focus.as_ref().and_then(|name| source.region(name));
    let (file, focus) = named.or_else(|| whole.then(|| usual_focus(source)))?;
    let shown = |number: &usize| (whole && *file == source.main) || focus.contains(number);
    let lines = highlighted(&file.text).into_iter().zip(file.text.lines()).enumerate();
    let lines = lines.filter(|(number, (_, raw))| shown(number) && marker(raw).is_none());
    Some(html! {
        figure.listing {
            figcaption { (file.name) }
            pre { code {
                @for (number, (pieces, _)) in lines {
                    span.line.focus[focus.contains(&number)] data-line=(number + 1) {
                        @for (syntax, text) in pieces {
                            @if syntax == Syntax::Plain { (text) } @else { span class=(<&str>::from(syntax)) { (text) } }
                        }
                        "\n"
                    }
                }
            } }
        }
    })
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

pub fn build_log(staging: &Staging) -> Markup {
    let run = &staging.now.run;
    html! {
        dl.details {
            @for stage in run.build.iter().flat_map(|built| build::stages(&staging.job, built)) {
                dt { (stage.name) }
                dd { code { (stage.command) } @if let Some(size) = stage.output_bytes { " → " (bytes(size)) } }
            }
        }
        @for log in build::logs(run) {
            @if !log.is_empty() { pre.log { (log.trim_end()) } }
        }
    }
}

pub fn lane_name(lane: &Lane) -> Markup {
    html! { @if let Some(role) = lane.role { span.role { (role) } " " } b { (lane.name) } }
}

/// Each run's time, and the verdict on the step's own.
pub fn results(staging: &Staging) -> Markup {
    let clock = Run::shared_clock(staging.lanes().map(|lane| &lane.run), staging.step.clock);
    let baseline = staging.pinned.as_ref().and_then(|lane| words::versus(&staging.now.run, &lane.run, clock));
    let timing = |lane: &Lane, versus: Option<&String>| {
        let summary = lane.run.summary(clock)?;
        Some(html! {
            dt { (lane_name(lane)) }
            dd {
                strong { (time(summary.median_us)) } " " (clock.name())
                @if !lane.run.passed() { " " span.bad { "✗ wrong" } }
                @if let Some(versus) = versus { ", " span.fact { (versus) } }
                " " span.faint {
                    "(" (words::spread(&summary))
                    @if let Some(rate) = words::bandwidth(&lane.run, clock) { "; " (rate) } ")"
                }
            }
        })
    };
    let pinned = staging.pinned.as_ref().and_then(|lane| timing(lane, None));
    let standing = words::standing(&staging.now.run);
    html! {
        dl.details.results {
            @for row in pinned.into_iter().chain(timing(&staging.now, baseline.as_ref())) { (row) }
            dt.good[standing.tone == Tone::Good].bad[standing.tone == Tone::Bad] { (standing.headline) }
            dd { (words::gist(&standing.reason)) }
        }
    }
}
