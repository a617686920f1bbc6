//! Words in a space that they may not fit: the prose scrolls, and what is asked stays in view.

use ratatui::text::Line;

use super::text::{Lines, joined, span};
use crate::text::quantity::counted;
use crate::tui::theme::Theme;

/// However much is asked, this much prose shows.
const LEAST_WINDOW: usize = 2;

pub struct Words {
    /// By paragraph.
    pub prose: Vec<Lines>,
    pub fixed: Lines,
    /// Only paragraphs and lists, which can do without blank lines between them.
    pub is_plain: bool,
}

pub struct Pane {
    prose: Lines,
    fixed: Lines,
    /// How many lines of the prose show at once.
    window: usize,
}

impl Pane {
    /// Blank lines part the paragraphs if that is wanted and fits, or if it must scroll anyway.
    pub fn new(words: &Words, airy: bool, most_rows: u16) -> Self {
        let whole = |airy| joined([&words.prose[..], std::slice::from_ref(&words.fixed)].concat(), airy);
        let spacings = if words.is_plain { &[airy, false][..] } else { &[true] };
        if let Some(prose) = spacings.iter().copied().map(whole).find(|all| all.len() <= most_rows.into()) {
            return Self { window: prose.len(), prose, fixed: Vec::new() };
        }
        let (prose, fixed) = (joined(words.prose.clone(), true), words.fixed.clone());
        let window =
            usize::from(most_rows).saturating_sub(fixed.len() + 1).max(LEAST_WINDOW).min(prose.len());
        Self { prose, fixed, window }
    }

    pub fn hidden(&self) -> usize {
        self.prose.len() - self.window
    }

    /// A page keeps one line of the page before.
    pub fn page(&self) -> usize {
        self.window.saturating_sub(1).max(1)
    }

    pub fn height(&self) -> u16 {
        (self.window + usize::from(self.hidden() > 0) + self.fixed.len()).min(1000) as u16
    }

    pub fn lines(&self, scroll: usize, theme: &Theme) -> Lines {
        let first = scroll.min(self.hidden());
        let above = (first > 0).then(|| format!("↑ {}: [   ", counted(first as u64, "line")));
        let below = (first < self.hidden())
            .then(|| format!("↓ {}: ] or space", counted((self.hidden() - first) as u64, "more line")));
        let signs = Line::from_iter(above.into_iter().chain(below).map(|sign| span(sign, theme.caution())));
        let signs = (self.hidden() > 0).then_some(signs);
        self.prose[first..][..self.window].iter().cloned().chain(signs).chain(self.fixed.clone()).collect()
    }
}
