//! The very text that was compiled, with the step's lines in focus.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Painter;
use super::panel::Caption;
use super::text::{put, span};
use crate::model::failure::Cause;
use crate::model::lexer::{self, Token};
use crate::model::source::{File, marker};
use crate::model::text::printable;
use crate::report::words::Tone;
use crate::tui::app::App;

const KEYWORDS: &str = "asm auto bool break class const constexpr continue do double else enum extern false float for if \
    inline int long namespace return size_t sizeof static struct template true unsigned using void volatile while T \
    __global__ __device__ __shared__";
const BUILT_IN: [&str; 8] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "atomic", "__", "cuda", "sync"];

struct Listing {
    file: File,
    /// Lines of the file, from 0.
    focus: Range<usize>,
    is_error: bool,
}

/// The line that a compiler's `file(12): error` or our own `file:12:` points at.
fn error_line(message: &str, file: &str) -> Option<usize> {
    let line = message.lines().find(|line| line.starts_with(file) && !line.contains("warning"))?;
    let digits: String = line[file.len()..].chars().skip(1).take_while(char::is_ascii_digit).collect();
    digits.parse::<usize>().ok()?.checked_sub(1)
}

fn listing(app: &App) -> Listing {
    let source = app.job().source;
    let failure =
        app.run().and_then(|run| run.failure.as_ref()).filter(|failure| failure.cause == Cause::Source);
    if let Some(line) = failure.and_then(|failure| error_line(&failure.message, &source.main.name)) {
        return Listing { file: source.main.clone(), focus: line..line + 1, is_error: true };
    }
    let named = app.step().focus.as_ref().and_then(|name| source.region(name));
    let own = || {
        source
            .main
            .text
            .lines()
            .filter_map(marker)
            .find_map(|name| Some((&source.main, source.main.region(name)?)))
    };
    let (file, focus) = named
        .filter(|(file, _)| !app.job().edited || **file == source.main)
        .or_else(own)
        .unwrap_or((&source.main, 0..0));
    Listing { file: file.clone(), focus, is_error: false }
}

pub fn scroll_range(app: &App) -> (i32, i32) {
    let Listing { file, focus, .. } = listing(app);
    (-(focus.start as i32), file.text.lines().count() as i32 - focus.start as i32)
}

impl Painter<'_> {
    fn highlighted(self, text: &str) -> Vec<Vec<Span<'static>>> {
        let (theme, mut lines, mut done) = (self.theme, vec![Vec::new()], 0);
        for (token, range) in lexer::tokens(text) {
            let word = &text[range.clone()];
            let style = match token {
                Token::Comment => theme.comment(),
                Token::Text | Token::Number => theme.caution(),
                Token::Directive => theme.keyword(),
                Token::Word if KEYWORDS.split_whitespace().any(|keyword| keyword == word) => theme.keyword(),
                Token::Word if BUILT_IN.iter().any(|start| word.starts_with(start)) => theme.accent(),
                Token::Word | Token::Symbol => Style::new(),
            };
            for (index, part) in text[done..range.end].split('\n').enumerate() {
                lines.extend((index > 0).then(Vec::new));
                lines.last_mut().expect("never empty").push(span(part, style));
            }
            done = range.end;
        }
        lines
    }

    pub(super) fn code(self, area: Rect, buffer: &mut Buffer) -> Caption {
        let Listing { file, focus, is_error } = listing(self.app);
        let text = printable(&file.text);
        let numbered = self.highlighted(&text).into_iter().zip(text.lines()).enumerate();
        let visible: Vec<_> = numbered
            .filter(|(_, (_, raw))| marker(raw).is_none())
            .map(|(number, (spans, _))| (number, spans))
            .collect();

        let height = usize::from(area.height);
        let before = visible.iter().filter(|(number, _)| *number < focus.start).count();
        let centred = before.saturating_sub(height.saturating_sub(focus.len()).div_ceil(2));
        let last_page = visible.len().saturating_sub(height);
        let top = centred.min(last_page).saturating_add_signed(self.app.visit.scroll as isize).min(last_page);
        let lines = visible.iter().skip(top).take(height).map(|(number, spans)| {
            let lit = focus.contains(number);
            let (mark, style) = match (lit, is_error) {
                (true, true) => ('✗', self.theme.tone(Tone::Bad)),
                (true, false) => ('▌', self.theme.accent()),
                (false, _) => (' ', self.theme.faint()),
            };
            // Dimming the rest only helps where there is little room to find the mark.
            let dimmed = !lit && !focus.is_empty() && !is_error && height < 20 && self.app.visit.scroll == 0;
            let code = spans
                .iter()
                .map(|piece| if dimmed { piece.clone().style(self.theme.faint()) } else { piece.clone() });
            Line::from_iter([span(format!("{:>3}{mark}", number + 1), style)].into_iter().chain(code))
        });
        put(buffer, area, &lines.collect::<Vec<_>>());
        let whose = if self.app.job().edited { "your copy of " } else { "" };
        let more = if last_page > 0 { "   [ ] scroll" } else { "" };
        self.caption(format!("{whose}{}{more}", file.name))
    }
}
