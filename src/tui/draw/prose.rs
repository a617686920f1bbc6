//! Lesson text as lines.

use ratatui::style::Style;

use super::text::{Lines, span, wrap};
use crate::lesson::prose::{Prose, Role};
use crate::report::words;
use crate::run::facts::Scene;
use crate::tui::theme::Theme;

/// The lines of each paragraph.
pub fn blocks(prose: &Prose, scene: Option<&Scene>, base: Style, theme: &Theme, width: u16) -> Vec<Lines> {
    let paragraphs = prose.0.iter().map(|paragraph| {
        let pieces = paragraph.pieces.iter().map(|piece| {
            let text = piece.filled(scene);
            match piece.role {
                Role::Plain => span(text, base),
                Role::Strong => span(text, base.patch(theme.strong())),
                Role::Code => span(text, theme.code()),
                Role::Fact => span(words::unbroken(&text), theme.figure()),
            }
        });
        let bullet = paragraph.bullet.then(|| span("• ", theme.accent()));
        wrap(
            &bullet.into_iter().chain(pieces).collect::<Vec<_>>(),
            width,
            if paragraph.bullet { 2 } else { 0 },
        )
    });
    paragraphs.collect()
}
