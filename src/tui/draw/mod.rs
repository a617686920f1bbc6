//! Drawing a frame from the app's state.

mod balance;
mod build;
mod chrome;
mod code;
mod compare;
mod grid;
mod knobs;
mod menu;
mod narration;
mod overlay;
mod panel;
mod picture;
mod results;
mod sweep;
mod text;
mod timeline;
mod tree;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use self::text::put;
use super::app::{App, Beat, Overlay};
use super::theme::Theme;
use crate::lesson::step::View;

pub const SMALLEST: (u16, u16) = (72, 22);
/// From here on, prose and code sit beside the picture.
const WIDE: u16 = 120;
/// From here on, a second view fits under the first.
const TALL: u16 = 38;
const COMFORTABLE_WIDTH: u16 = 84;

/// What every part of the drawing reads.
#[derive(Clone, Copy)]
struct Painter<'a> {
    app: &'a App,
    theme: &'a Theme,
}

/// Whether `wide` has room for a kernel under any step's prose.
pub fn has_code_beside(width: u16, height: u16) -> bool {
    width >= 190 && height >= 30
}

/// How far the present view can scroll from where it opens.
pub fn scroll_range(app: &App) -> (i32, i32) {
    match app.visit.view {
        View::Tree => {
            (0, app.run().and_then(|run| run.trace.as_ref()).map_or(0, |trace| trace.grids.len() as i32 - 1))
        }
        View::Build => (0, app.run().map_or(0, build::length)),
        _ => code::scroll_range(app),
    }
}

pub fn draw(frame: &mut Frame, app: &App, theme: &Theme) {
    let (area, painter) = (frame.area(), Painter { app, theme });
    let buffer = frame.buffer_mut();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let message = format!(
            "Too small: {}x{}. The course needs {}x{}. q quits.",
            area.width, area.height, SMALLEST.0, SMALLEST.1
        );
        put(buffer, area, &text::wrap_plain(&message, Style::new(), area.width));
    } else {
        painter.screen(area.inner(Margin::new(1, 0)), buffer);
    }
    theme.finish(buffer);
}

fn rows(lines: &[Line]) -> u16 {
    lines.len().min(1000) as u16
}

impl Painter<'_> {
    fn screen(self, area: Rect, buffer: &mut Buffer) {
        let footer = self.footer(area.width);
        let [header, body, bottom] =
            Layout::vertical([Length(1), Fill(1), Length(rows(&footer))]).areas(area);
        self.header(header, buffer);
        put(buffer, bottom, &footer);
        let app = self.app;
        match &app.overlay {
            Some(Overlay::Menu { lesson, step }) => self.menu(*lesson, *step, body, buffer),
            Some(Overlay::Help) => self.help(body, buffer),
            Some(Overlay::Glossary { selected }) => self.glossary(*selected, body, buffer),
            Some(Overlay::Command) => self.command(body, buffer),
            _ if app.step().view == View::Text => self.prose_alone(body, buffer),
            _ if app.presenting => self.presented(body, buffer),
            _ if app.visit.full_screen && !app.is_asking() => self.stage(body, buffer, app.visit.view, None),
            _ if area.width + 2 >= WIDE => self.wide(body, buffer),
            _ => self.narrow(body, buffer),
        }
    }

    fn prose_alone(self, area: Rect, buffer: &mut Buffer) {
        let width = area.width.min(COMFORTABLE_WIDTH).saturating_sub(if self.app.presenting { 8 } else { 0 });
        let airy = self.narration(width, true);
        let mut lines = if rows(&airy) + 2 <= area.height { airy } else { self.narration(width, false) };
        if self.app.presenting && self.app.beat == Beat::Explain {
            lines.push(Line::default());
            lines.extend(self.results(width));
        }
        let top = area.height.saturating_sub(rows(&lines)).div_ceil(3);
        put(
            buffer,
            Rect::new(area.x + (area.width - width) / 2, area.y + top, width, area.height - top),
            &lines,
        );
    }

    fn presented(self, area: Rect, buffer: &mut Buffer) {
        match self.app.beat {
            Beat::Intro | Beat::Explain => self.prose_alone(area, buffer),
            Beat::Code => self.panel(View::Code, false, area, buffer),
            Beat::Result => {
                let goal = self.challenge_status(area.width);
                let [top, rest] = Layout::vertical([Length(rows(&goal)), Fill(1)]).areas(area);
                put(buffer, top, &goal);
                self.stage(rest, buffer, self.app.visit.view, None);
            }
        }
    }

    fn narrow(self, area: Rect, buffer: &mut Buffer) {
        let lines = self.narration(area.width, area.height > 30);
        let gap = u16::from(area.height >= rows(&lines) + 16);
        let [_, prose, _, stage] =
            Layout::vertical([Length(gap), Length(rows(&lines)), Length(gap), Fill(1)]).areas(area);
        put(buffer, prose, &lines);
        self.stage(stage, buffer, self.app.visit.view, None);
    }

    fn wide(self, area: Rect, buffer: &mut Buffer) {
        let area = Rect { y: area.y + 1, height: area.height - 1, ..area };
        let text_width = (area.width * 2 / 5).clamp(46, 79);
        let [left, _, right] = Layout::horizontal([Length(text_width), Length(2), Fill(1)]).areas(area);
        let lines = self.narration_with_history(left.width, left.height);
        let [prose, _, rest] = Layout::vertical([Length(rows(&lines)), Length(1), Fill(1)]).areas(left);
        put(buffer, prose, &lines);

        let view = self.app.visit.view;
        let code_beside = rest.height >= 8 && rest.width >= 74 && !self.app.is_asking();
        if code_beside && view != View::Code {
            self.panel(View::Code, false, rest, buffer);
        }
        let second = match view {
            _ if area.height < TALL || self.app.is_asking() => None,
            View::Timeline if self.app.pinned_job().is_none() => Some(View::Grid),
            View::Timeline | View::Sweep | View::Picture => None,
            _ => Some(View::Timeline),
        };
        self.stage(right, buffer, view, second);
    }

    /// The knobs, one or two views, and the results.
    fn stage(self, area: Rect, buffer: &mut Buffer, view: View, second: Option<View>) {
        if self.app.is_asking() {
            return self.panel(View::Code, false, area, buffer);
        }
        let (knobs, results) =
            (self.knobs(area.width, if area.height > 24 { 2 } else { 1 }), self.results(area.width));
        let [top, views, bottom] =
            Layout::vertical([Length(rows(&knobs)), Fill(1), Length(rows(&results))]).areas(area);
        put(buffer, top, &knobs);
        put(buffer, bottom, &results);
        let share = match (view, second) {
            (_, None) => 0,
            (View::Timeline | View::Compare | View::Build, Some(View::Timeline)) => views.height * 3 / 5,
            _ => views.height * 2 / 5,
        };
        let [first_area, second_area] = Layout::vertical([Fill(1), Length(share)]).areas(views);
        self.panel(view, true, first_area, buffer);
        if let Some(second) = second {
            self.panel(second, false, second_area, buffer);
        }
    }
}
