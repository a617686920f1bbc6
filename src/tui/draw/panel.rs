//! The frame around a view, with its tabs and its caption.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Widget};

use super::Painter;
use super::text::{self, plain, span};
use crate::lesson::step::View;
use crate::run::Run;

/// A view draws itself, and returns a caption for the frame's lower edge.
pub type Caption = Line<'static>;

impl Painter<'_> {
    fn tabs(self, current: View, with_others: bool, width: u16) -> Line<'static> {
        let tab = |view: View| match view == current {
            true if with_others => span(format!(" {view} "), self.theme.selected()),
            true => span(format!(" {view} "), self.theme.strong()),
            false => span(format!(" {view} "), self.theme.faint()),
        };
        let all = Line::from_iter(self.app.views().into_iter().map(tab));
        if with_others && all.width() + 2 <= width.into() { all } else { Line::from(tab(current)) }
    }

    pub(super) fn panel(self, view: View, with_tabs: bool, area: Rect, buffer: &mut Buffer) {
        if area.height < 3 || area.width < 20 {
            return;
        }
        let frame = Block::bordered().border_type(BorderType::Rounded).border_style(self.theme.faint());
        let inner = frame.inner(area);
        frame.render(area, buffer);
        text::put(buffer, Rect { y: area.y, height: 1, ..inner }, &[self.tabs(view, with_tabs, area.width)]);
        let mut caption = match view {
            View::Timeline | View::Text => self.timeline(inner, buffer),
            View::Grid => self.grid(inner, buffer),
            View::Code => self.code(inner, buffer),
            View::Compare => self.compare(inner, buffer),
            View::Sweep => self.sweep(inner, buffer),
            View::Balance => self.balance(inner, buffer),
            View::Tree => self.tree(inner, buffer),
            View::Picture => self.picture(inner, buffer),
            View::Build => self.build(inner, buffer),
        };
        if caption.width() > 0 {
            caption.spans.insert(0, plain(" "));
            caption.spans.push(plain(" "));
            let width = inner.width.min(caption.width() as u16);
            text::put(buffer, Rect::new(inner.right() - width, inner.bottom(), width, 1), &[caption]);
        }
    }

    pub(super) fn caption(self, text: impl Into<String>) -> Caption {
        Line::from(span(text, self.theme.faint()))
    }

    /// Says in the middle of an empty view why it is empty.
    pub(super) fn nothing_yet(self, area: Rect, buffer: &mut Buffer) -> Caption {
        let why = match self.app.run() {
            Some(Run { status: Some(status), .. }) => format!("{status}…"),
            Some(Run { failure: None, verdict: Some(verdict), .. }) if verdict.passed => {
                "nothing was logged to show here".into()
            }
            Some(_) => "no blocks to show; the reason is below".into(),
            None => "waiting…".into(),
        };
        let x = usize::from(area.width).saturating_sub(why.chars().count()) / 2;
        text::write(
            buffer,
            area,
            x,
            usize::from(area.height.saturating_sub(1)) / 2,
            &why,
            self.theme.faint(),
        );
        Caption::default()
    }
}
