//! The layout: which widgets show, where, and what each is given.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::chrome::{self, Footer};
use super::menu::Menu;
use super::narration::Narration;
use super::pane::Pane;
use super::text::{self, COMFORTABLE_WIDTH, put, rows};
use super::timeline::Timeline;
use super::{
    balance, build, code, compare, grid, knobs, overlay, panel, picture, results, sheet, sweep, tree,
};
use crate::lesson::step::View;
use crate::report::ranks;
use crate::report::spread;
use crate::report::staging::Staging;
use crate::tui::app::{App, Overlay};
use crate::tui::theme::{Colours, Theme};

pub const SMALLEST: (u16, u16) = (72, 22);
/// From here on, prose and code sit beside the picture.
const WIDE: u16 = 120;
/// A kernel's 72 columns, with their line numbers and frame.
const CODE_WIDTH: u16 = 78;
/// From here on, the prose's column is wide enough to have the code under it.
const WIDE_FOR_CODE: u16 = CODE_WIDTH + SMALLEST.0 + 4;
/// From here on, a second view fits under the first.
const TALL: u16 = 38;
/// What prose above a view leaves for it, and for the knobs and results.
const LEAST_VIEW: u16 = 7;
const KNOBS_AND_RESULTS: u16 = 4;

struct Screen<'a> {
    app: &'a App,
    staging: Option<Staging<'a>>,
    left_behind: Option<Staging<'a>>,
    theme: &'a Theme,
}

/// Where a step's words go.
#[derive(Clone, Copy)]
enum WordsAt {
    Alone,
    Above,
    Beside,
}

/// Whether there is room for a kernel beside the picture, under any step's prose.
pub fn has_code_beside((width, height): (u16, u16)) -> bool {
    width >= WIDE_FOR_CODE && height >= 30
}

/// How far the present view can scroll from where it opens.
pub fn view_scroll_range(app: &App) -> (i32, i32) {
    let Some(staging) = app.staging().filter(|_| app.step().view != View::Text) else { return (0, 0) };
    match app.visit.view {
        View::Tree => (0, staging.traced().last().map_or(0, |lane| lane.trace.grids.len() as i32 - 1)),
        View::Build => (0, staging.now.run.map_or(0, build::length)),
        View::Threads => {
            let sheet = staging.sheet(app.visit.of_threads, usize::from(app.size.0).saturating_sub(4));
            sheet.map_or((0, 0), |sheet| sheet::scroll_range(&sheet))
        }
        View::Host => code::scroll_range(&staging.host_listing()),
        _ => code::scroll_range(&staging.listing()),
    }
}

/// How many lines the step's words can scroll by, and how many make a page.
pub fn prose_scroll(app: &App) -> (usize, usize) {
    let screen = Screen::new(app, &Theme { colours: Colours::None, ascii: false });
    // Room is left for the footer's one line and the header.
    let (width, height) = (app.size.0.max(SMALLEST.0) - 2, app.size.1.max(SMALLEST.1) - 2);
    screen.words(Rect::new(1, 1, width, height)).map_or((0, 0), |(pane, ..)| (pane.hidden(), pane.page()))
}

pub fn draw(frame: &mut Frame, app: &App, theme: &Theme) {
    let (area, buffer) = (frame.area(), frame.buffer_mut());
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let message = format!(
            "Too small: {}x{}. The course needs {}x{}. q quits.",
            area.width, area.height, SMALLEST.0, SMALLEST.1
        );
        put(buffer, area, &text::wrap_plain(&message, Style::new(), area.width));
    } else {
        Screen::new(app, theme).draw(area.inner(Margin::new(1, 0)), buffer);
    }
    theme.finish(buffer);
}

impl<'a> Screen<'a> {
    fn new(app: &'a App, theme: &'a Theme) -> Self {
        Self { app, staging: app.staging(), left_behind: app.left_behind(), theme }
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let Self { app, theme, .. } = *self;
        let mut footer = Footer {
            notice: app.notice.as_deref(),
            installing: app.installing.as_deref(),
            keys: Vec::new(),
            typing: matches!(app.overlay, Some(Overlay::Typing(_))),
            pace: app.pace().filter(|_| app.presenting),
        };
        let [header, body, bottom] =
            Layout::vertical([Length(1), Fill(1), Length(rows(&footer.lines(theme, area.width)))])
                .areas(area);
        let words = self.words(body);
        footer.keys =
            app.offered_keys(words.as_ref().is_some_and(|(pane, ..)| app.visit.prose_scroll < pane.hidden()));
        let in_menu = matches!(app.overlay, Some(Overlay::Menu { .. })) || app.began.is_none();
        chrome::header((!in_menu).then(|| (app.lesson(), app.step_index)), app.card(), theme, header, buffer);
        put(buffer, bottom, &footer.lines(theme, area.width));
        match app.overlay {
            Some(Overlay::Menu { lesson, step }) => {
                let (lessons, progress, source) =
                    (&app.course.lessons[..], &app.progress, app.source_of_runs());
                Menu { lessons, progress, chosen: lesson, step, source, theme }.draw(body, buffer);
            }
            Some(Overlay::Help) => overlay::help(theme, body, buffer),
            Some(Overlay::Glossary { selected }) => {
                overlay::glossary(&app.course.glossary, app.step(), selected, theme, body, buffer);
            }
            Some(Overlay::Command) => {
                overlay::command(&app.command(), app.visit.pinned.is_some(), theme, body, buffer)
            }
            _ => self.step(words, body, buffer),
        }
    }

    fn narration(&self) -> Narration<'_> {
        let Self { app, theme, .. } = *self;
        Narration {
            step: app.step(),
            staging: self.staging.as_ref(),
            left_behind: self.left_behind.as_ref(),
            beat: app.beat,
            presenting: app.presenting,
            answer: app.visit.answer,
            hints: app.visit.hints,
            theme,
        }
    }

    /// The step's words and the area that they take, unless the view has the screen.
    fn words(&self, body: Rect) -> Option<(Pane, WordsAt, Rect)> {
        let (app, narration) = (self.app, self.narration());
        let side = if body.width + 2 >= WIDE_FOR_CODE { CODE_WIDTH } else { (body.width * 2 / 5).max(46) };
        let needed = narration.unbreakable_width();
        let place = match () {
            _ if app.shows_words_alone() => WordsAt::Alone,
            _ if app.visit.full_screen && !app.is_asking() => return None,
            _ if body.width + 2 >= WIDE && needed <= side.max(body.width - SMALLEST.0) => WordsAt::Beside,
            _ => WordsAt::Above,
        };
        let (pane, x, top, width);
        match place {
            WordsAt::Alone => {
                let usual = body.width.min(COMFORTABLE_WIDTH) - if app.presenting { 8 } else { 0 };
                width = usual.max(needed).min(body.width);
                pane = Pane::new(&narration.words(width), true, body.height - 1);
                (x, top) = ((body.width - width) / 2, body.height.saturating_sub(pane.height()).div_ceil(3));
            }
            WordsAt::Above => {
                let below = LEAST_VIEW + if app.shows_code_alone() { 0 } else { KNOBS_AND_RESULTS };
                let most = body.height.saturating_sub(below.max(body.height / 3));
                pane = Pane::new(&narration.words(body.width), body.height > 30, most);
                (x, top, width) = (0, u16::from(body.height >= pane.height() + 16), body.width);
            }
            WordsAt::Beside => {
                (x, top, width) = (0, 1, side.max(needed));
                pane =
                    Pane::new(&narration.words_with_history(width, body.height - 1), true, body.height - 1);
            }
        }
        let area = Rect::new(body.x + x, body.y + top, width, pane.height()).intersection(body);
        Some((pane, place, area))
    }

    fn step(&self, words: Option<(Pane, WordsAt, Rect)>, body: Rect, buffer: &mut Buffer) {
        let app = self.app;
        if let Some((pane, _, area)) = &words {
            put(buffer, *area, &pane.lines(app.visit.prose_scroll, self.theme));
        }
        let Some(staging) = &self.staging else { return };
        let below = |y: u16, area: Rect| Rect { y, height: body.bottom().saturating_sub(y), ..area };
        match words {
            Some((_, WordsAt::Alone, _)) => {}
            Some((_, WordsAt::Above, area)) => {
                self.stage(staging, None, below(area.bottom() + (area.y - body.y), body), buffer);
            }
            Some((_, WordsAt::Beside, area)) => {
                let (view, rest) = (app.visit.view, below(area.bottom() + 1, area));
                let code = staging.step.code_view().unwrap_or(View::Code);
                if rest.height >= 8 && rest.width >= CODE_WIDTH && !app.shows_code_alone() && view != code {
                    self.panel(staging, code, false, rest, buffer);
                }
                let right =
                    below(area.y, Rect { x: area.right() + 2, width: body.width - area.width - 2, ..body });
                let second = match view {
                    _ if right.height < TALL || app.presenting => None,
                    _ if staging.now.run.is_some_and(|run| run.failure.is_some()) => None,
                    View::Threads if app.views().contains(&View::Tree) => Some(View::Tree),
                    View::Timeline if staging.pinned.is_none() => Some(View::Grid),
                    View::Timeline | View::Sweep | View::Picture => None,
                    _ => Some(View::Timeline),
                };
                self.stage(staging, second, right, buffer);
            }
            None => {
                let goal =
                    if app.presenting { self.narration().challenge_status(body.width) } else { Vec::new() };
                put(buffer, body, &goal);
                self.stage(staging, None, below(body.y + rows(&goal), body), buffer);
            }
        }
    }

    fn results(&self, staging: &Staging, width: u16) -> Vec<Line<'static>> {
        let standing = staging.standing(self.app.visit.view);
        results::lines(&staging.results(), &self.app.remarks(staging), standing, self.theme, width)
    }

    /// The knobs, one or two views, and the results.
    fn stage(&self, staging: &Staging, second: Option<View>, area: Rect, buffer: &mut Buffer) {
        let (app, view) = (self.app, self.app.visit.view);
        if app.shows_code_alone() {
            return self.panel(staging, staging.step.code_view().unwrap_or(View::Code), false, area, buffer);
        }
        let typed = if let Some(Overlay::Typing(input)) = &app.overlay { Some(input) } else { None };
        let (job, own, selected, theme) = (&staging.now.job, &staging.own, app.visit.selected, self.theme);
        let knobs = knobs::Knobs { dials: app.dials(), selected, typed, job, own, theme };
        // A projector's picture takes the knobs' row until they are wanted.
        let is_wanted = !app.presenting
            || app.visit.picking
            || typed.is_some()
            || staging.step.challenge.is_some()
            || !staging.is_at_home();
        let knobs = if is_wanted {
            knobs.lines(area.width, if area.height > 24 { 2 } else { 1 })
        } else {
            Vec::new()
        };
        let results = self.results(staging, area.width);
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
        self.panel(staging, view, true, first_area, buffer);
        if let Some(second) = second {
            self.panel(staging, second, false, second_area, buffer);
        }
    }

    fn panel(&self, staging: &Staging, view: View, with_tabs: bool, area: Rect, buffer: &mut Buffer) {
        let (theme, playhead, scroll) = (self.theme, &self.app.visit.playhead, self.app.visit.scroll);
        let (lanes, run) = (&staging.traced()[..], staging.now.run);
        // A run too large for a close-up is seen on the card's scale, and its tab says so.
        let is_large = run.is_some_and(|run| run.close_up.is_none() && run.trace.is_some())
            && !staging.now.job.is_small();
        let view = if view == View::Threads && is_large { View::Timeline } else { view };
        let tabs = if with_tabs { self.app.views() } else { Vec::new() };
        let Some(area) = panel::frame(view, &tabs, theme, area, buffer) else { return };
        let caption = match view {
            View::Timeline | View::Text => Timeline { lanes, playhead, theme }.draw(area, buffer),
            View::Grid => grid::Grid { run, lanes, playhead, theme }.draw(area, buffer),
            View::Threads => staging
                .sheet(self.app.visit.of_threads, area.width.into())
                .and_then(|sheet| sheet::draw(&sheet, scroll, playhead, theme, area, buffer)),
            View::Answers => run
                .and_then(|run| spread::sheet(run, area.width.into(), area.height.into()))
                .and_then(|sheet| sheet::draw(&sheet, 0, &Default::default(), theme, area, buffer)),
            View::Host => code::draw(&staging.host_listing(), scroll, theme, area, buffer),
            View::Code => code::draw(&staging.listing(), scroll, theme, area, buffer),
            View::Compare => compare::draw(&staging.comparison(), theme, area, buffer),
            View::Sweep => staging.sweep().and_then(|sweep| sweep::draw(&sweep, theme, area, buffer)),
            View::Balance => balance::draw(lanes, theme, area, buffer),
            View::Tree => {
                staging.grid_names().and_then(|names| tree::draw(&names, scroll, theme, area, buffer))
            }
            View::Picture => run.and_then(|run| match &run.ranking {
                Some(ranking) => ranks::sheet(ranking, area.width.into(), area.height.into())
                    .and_then(|sheet| sheet::draw(&sheet, 0, &Default::default(), theme, area, buffer)),
                None => picture::draw(run, theme, area, buffer),
            }),
            View::Build => {
                run.and_then(|run| build::draw(&staging.now.job, run, scroll, theme, area, buffer))
            }
        };
        match caption {
            Some(caption) => panel::caption(caption, area, buffer),
            None => panel::why_empty(view, run, theme, area, buffer),
        }
    }
}
