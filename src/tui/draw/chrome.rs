//! The header and the footer.

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::text::{Lines, plain, put, span, wrap_plain};
use crate::launch::device::Device;
use crate::lesson::Lesson;
use crate::report::words::{self, Tone};
use crate::run::Origin;
use crate::tui::keys::{self, Action, Offer};
use crate::tui::theme::Theme;

pub struct Footer<'a> {
    pub notice: Option<&'a str>,
    /// The installer's latest line.
    pub installing: Option<&'a str>,
    pub keys: Vec<Offer>,
    pub typing: bool,
    /// Time spent presenting, and time planned.
    pub pace: Option<(Duration, Duration)>,
}

fn minutes(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

/// Whether this is live, and on which card. It is on every screen.
fn badge(card: Option<(Origin, &Device)>, roomy: bool, theme: &Theme) -> Line<'static> {
    let Some((origin, device)) = card else { return span("starting the GPU…", theme.faint()).into() };
    let tone = if origin == Origin::Live { Tone::Good } else { Tone::Neutral };
    Line::from(vec![
        span(format!(" {} ", words::origin(origin)), theme.tone(tone).reversed()),
        span(format!(" {}", if roomy { device.title() } else { device.model() }), theme.faint()),
    ])
}

pub fn header(
    step: Option<(&Lesson, usize)>,
    card: Option<(Origin, &Device)>,
    theme: &Theme,
    area: Rect,
    buffer: &mut Buffer,
) {
    let title = Line::from(match step {
        None => {
            vec![span("cuda-lessons", theme.figure()), span("  how work is launched on a GPU", theme.faint())]
        }
        Some((lesson, index)) => {
            let taught = lesson.taught();
            let count = if index < taught && !lesson.entries.iter().any(|entry| entry.variant.is_own_file) {
                format!(" {}/{taught}  ", index + 1)
            } else {
                " ".into()
            };
            let title = span(&lesson.steps[index].title, theme.strong());
            vec![span(&lesson.title, theme.figure()), span(count, theme.faint()), title]
        }
    });
    let badge = badge(card, title.width() + badge(card, true, theme).width() + 2 <= area.width.into(), theme);
    let room = area.width.saturating_sub(badge.width() as u16);
    put(buffer, Rect { width: room.saturating_sub(1), ..area }, &[title]);
    put(buffer, Rect { x: area.x + room, width: area.width - room, ..area }, &[badge]);
}

impl Footer<'_> {
    pub fn lines(&self, theme: &Theme, width: u16) -> Lines {
        let installing = self.installing.map(|line| format!("Installing NVIDIA's compiler: {line}"));
        let installing: String = installing.unwrap_or_default().chars().take(width.into()).collect();
        let mut lines = wrap_plain(self.notice.unwrap_or(&installing), theme.caution(), width);
        lines.truncate(4);
        // A short notice takes the keys' place, so that the screen does not jump.
        if lines.len() != 1 {
            lines.push(self.key_line(theme, width));
        }
        lines
    }

    fn key_line(&self, theme: &Theme, width: u16) -> Line<'static> {
        let pace = self.pace.map(|(spent, planned)| {
            let (word, style) =
                if spent > planned { ("over", theme.caution()) } else { ("of", theme.faint()) };
            span(format!("{} {word} {}", minutes(spent), minutes(planned)), style)
        });
        let key =
            |(label, brief): Offer| [span(label, theme.accent()), span(format!(" {brief}  "), theme.faint())];
        let always = keys::offers(&[Action::Help, Action::Quit]).into_iter().filter(|_| !self.typing);
        let mut end = Line::from_iter(always.flat_map(key).chain(pace));
        if let Some(last) = end.spans.last_mut() {
            last.content = last.content.trim_end().to_string().into();
        }
        let mut line = Line::default();
        for pair in self.keys.iter().copied().map(key) {
            if line.width() + pair[0].width() + pair[1].width() + end.width() <= width.into() {
                line.spans.extend(pair);
            }
        }
        line.spans.push(plain(" ".repeat(usize::from(width).saturating_sub(line.width() + end.width()))));
        line.spans.extend(end.spans);
        line
    }
}
