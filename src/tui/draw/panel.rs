//! The frame around a view, with its tabs and its caption.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::text::{plain, put, span, write};
use crate::lesson::step::View;
use crate::run::Run;
use crate::tui::theme::Theme;

/// A view draws itself and returns words for the frame's lower edge, or None if it has nothing to show.
pub type Caption = Option<Line<'static>>;

pub fn faint_caption(text: impl Into<String>, theme: &Theme) -> Caption {
    Some(span(text, theme.faint()).into())
}

/// Returns the room inside, if there is any.
pub fn frame(current: View, tabs: &[View], theme: &Theme, area: Rect, buffer: &mut Buffer) -> Option<Rect> {
    if area.height < 3 || area.width < 20 {
        return None;
    }
    let lit = if tabs.is_empty() { theme.strong() } else { theme.selected() };
    let tab = |&view: &View| span(format!(" {view} "), if view == current { lit } else { theme.faint() });
    let all = Line::from_iter(tabs.iter().map(tab));
    let title =
        if (1..usize::from(area.width) - 1).contains(&all.width()) { all } else { tab(&current).into() };
    let inner = theme.frame().inner(area);
    theme.frame().render(area, buffer);
    put(buffer, Rect { y: area.y, height: 1, ..inner }, &[title]);
    Some(inner)
}

pub fn caption(mut caption: Line<'static>, inner: Rect, buffer: &mut Buffer) {
    if caption.width() > 0 {
        caption.spans.insert(0, plain(" "));
        caption.spans.push(plain(" "));
        let width = inner.width.min(caption.width() as u16);
        put(buffer, Rect::new(inner.right() - width, inner.bottom(), width, 1), &[caption]);
    }
}

/// Says in the middle of an empty view why it is empty.
pub fn why_empty(view: View, run: Option<&Run>, theme: &Theme, inner: Rect, buffer: &mut Buffer) {
    let why = match run {
        Some(Run { status: Some(status), .. }) => format!("{status}…"),
        Some(Run { failure: None, .. }) if view == View::Threads => {
            "threads are shown for a small input, in up to 16 blocks".into()
        }
        Some(Run { untraced: Some(why), .. }) => format!("not traced: {why}"),
        Some(run) if run.passed() => "there is nothing to show in this view".into(),
        Some(_) => "no blocks to show; the reason is below".into(),
        None => "waiting…".into(),
    };
    let x = usize::from(inner.width).saturating_sub(why.chars().count()) / 2;
    write(buffer, inner, x, usize::from(inner.height) / 2, &why, theme.faint());
}
