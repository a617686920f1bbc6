//! The header and the footer.

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::Painter;
use super::text::{self, plain, span};
use crate::lesson::step::View;
use crate::report::words::{self, Tone};
use crate::run::Origin;
use crate::tui::app::{Beat, Connection, Overlay};
use crate::tui::keys::{self, Action};

fn minutes(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

impl Painter<'_> {
    /// Whether this is live, and on which card. It is on every screen.
    fn badge(self, roomy: bool) -> Vec<Span<'static>> {
        let (app, theme) = (self.app, self.theme);
        let (label, tone, device) = match &app.connection {
            _ if app.plays_recordings() => {
                (words::origin(Origin::Recorded), Tone::Neutral, &app.recordings.device)
            }
            Connection::Live(machine) => (words::origin(Origin::Live), Tone::Good, &machine.device),
            _ => return vec![span("starting the GPU…", theme.faint())],
        };
        let card = if roomy { device.title() } else { device.model() };
        vec![span(format!(" {label} "), theme.tone(tone).reversed()), span(format!(" {card}"), theme.faint())]
    }

    pub(super) fn header(self, area: Rect, buffer: &mut Buffer) {
        let (app, theme) = (self.app, self.theme);
        let title = if matches!(app.overlay, Some(Overlay::Menu { .. })) || app.began.is_none() {
            vec![span("cuda-lessons", theme.figure()), span("  how work is launched on a GPU", theme.faint())]
        } else {
            let count = if app.in_exercise() {
                " ".into()
            } else {
                format!(" {}/{}  ", app.step_index + 1, app.lesson().taught())
            };
            vec![
                span(&app.lesson().title, theme.figure()),
                span(count, theme.faint()),
                span(&app.step().title, theme.strong()),
            ]
        };
        let title = Line::from(title);
        let badge = Line::from(
            self.badge(title.width() + Line::from(self.badge(true)).width() + 2 <= area.width.into()),
        );
        let room = area.width.saturating_sub(badge.width() as u16);
        text::put(buffer, Rect { width: room.saturating_sub(1), ..area }, &[title]);
        text::put(buffer, Rect { x: area.x + room, width: area.width - room, ..area }, &[badge]);
    }

    fn offered_keys(self) -> Vec<(&'static str, &'static str)> {
        use Action::*;
        let app = self.app;
        let named = |action: Action, brief| (keys::binding(action).label, brief);
        let usual = |actions: &[Action]| {
            actions.iter().map(|&action| named(action, keys::binding(action).brief)).collect::<Vec<_>>()
        };
        let mut offered = match &app.overlay {
            Some(Overlay::Menu { .. }) => vec![
                named(Enter, "start"),
                named(Up, "choose"),
                named(Left, "steps"),
                named(Glossary, "glossary"),
            ],
            Some(Overlay::Glossary { .. }) => vec![named(Up, "scroll"), named(Escape, "close")],
            Some(Overlay::Typing(_)) => return vec![named(Enter, "run it"), named(Escape, "leave it")],
            Some(Overlay::Help | Overlay::Command) => return vec![named(Escape, "close")],
            None if app.is_asking() => vec![
                (
                    ["1-2", "1-3", "1-4"]
                        [app.step().predict.as_ref().map_or(0, |asked| asked.choices.len() - 2)],
                    "answer",
                ),
                named(Next, "skip"),
                named(Back, "back"),
                named(Glossary, "glossary"),
            ],
            None if !app.shows_knobs() => usual(&[Next, Back, Menu]),
            None if app.arrows_navigate() => usual(&[Next, Back, Up, NextView, SlowMotion, Menu]),
            None if app.visit.playhead.inspecting => {
                vec![named(Left, "time"), named(Up, "SM"), named(ZoomIn, "zoom"), named(Escape, "leave")]
            }
            None if app.in_exercise() => usual(&[Edit, Hint, NextView, ScrollUp, Next, Original]),
            None if app.step().challenge.is_some() && app.beat < Beat::Explain => {
                usual(&[Up, Left, Hint, Next, NextView, Reset])
            }
            None if app.step().challenge.is_some() && app.lesson().taught() < app.lesson().steps.len() => {
                usual(&[Next, Exercise, Back, Menu])
            }
            None if app.visit.view == View::Code => {
                usual(&[Next, Up, Left, NextView, ScrollUp, Edit, Glossary, FullScreen, Menu])
            }
            None => usual(&[
                Next, Up, Left, NextView, Pin, Glossary, Inspect, SlowMotion, FullScreen, Clock, Edit, Menu,
            ]),
        };
        if app.lacks_compiler() {
            offered.insert(0, named(Install, "install the compiler"));
        }
        offered
    }

    pub(super) fn footer(self, width: u16) -> Vec<Line<'static>> {
        let (app, theme) = (self.app, self.theme);
        let installing = app
            .installing
            .as_ref()
            .map(|line| format!("Installing NVIDIA's compiler: {line}").chars().take(width.into()).collect());
        let notice = app.notice.clone().or(installing).unwrap_or_default();
        let mut lines: Vec<_> =
            text::wrap_plain(&notice, theme.caution(), width).into_iter().take(4).collect();
        // A short notice takes the keys' place, so that the screen does not jump.
        if lines.len() != 1 {
            lines.push(self.key_line(width));
        }
        lines
    }

    fn key_line(self, width: u16) -> Line<'static> {
        let (app, theme) = (self.app, self.theme);
        let pace = app.pace().filter(|_| app.presenting).map(|(spent, planned)| {
            let (word, style) =
                if spent > planned { ("over", theme.caution()) } else { ("of", theme.faint()) };
            span(format!("{} {word} {}", minutes(spent), minutes(planned)), style)
        });
        let key = |(label, brief): (&str, &str)| {
            [span(label, theme.accent()), span(format!(" {brief}  "), theme.faint())]
        };
        let typing = matches!(app.overlay, Some(Overlay::Typing(_)));
        let always = [Action::Help, Action::Quit]
            .map(keys::binding)
            .into_iter()
            .filter(|_| !typing)
            .flat_map(|binding| key((binding.label, binding.brief)));
        let mut end = Line::from_iter(always.chain(pace.clone()));
        if let (None, Some(last)) = (pace, end.spans.last_mut()) {
            last.content = last.content.trim_end().to_string().into();
        }
        let mut line = Line::default();
        for pair in self.offered_keys().into_iter().map(key) {
            if line.width() + pair[0].width() + pair[1].width() + end.width() <= width.into() {
                line.spans.extend(pair);
            }
        }
        line.spans.push(plain(" ".repeat(usize::from(width).saturating_sub(line.width() + end.width()))));
        line.spans.extend(end.spans);
        line
    }
}
