//! The Mandelbrot image that the GPU wrote, beside a map of how each part was settled.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::Line;

use super::panel::{Caption, faint_caption};
use super::text::span;
use crate::knob::Knob;
use crate::outcome::picture::{Picture, Pixel};
use crate::report::chart::{escape_shade, tile_shade};
use crate::run::Run;
use crate::tui::theme::Theme;

/// A palette colour, and a character for screens without one.
type Look = (u8, char);

const ESCAPE_RAMP: [Look; 10] = [
    (17, ' '),
    (18, ' '),
    (19, '.'),
    (26, '.'),
    (33, ':'),
    (39, ':'),
    (123, '+'),
    (229, '+'),
    (220, '*'),
    (208, '*'),
];
/// Two tones per level, laid like a chessboard so that the tiles show.
const FILLED: [[u8; 2]; 5] = [[22, 28], [29, 35], [30, 37], [31, 38], [74, 117]];
const COMPUTED: u8 = 208;

fn escape_look(pixel: Pixel, _: f64, _: f64) -> Look {
    escape_shade(pixel).map_or((16, '#'), |shade| ESCAPE_RAMP[shade])
}

fn tile_look(pixel: Pixel, x: f64, y: f64) -> Look {
    let (level, tone) = tile_shade(pixel, x, y);
    if pixel.filled { (FILLED[level][tone], ['0', '1', '2', '3', '4'][level]) } else { (COMPUTED, '#') }
}

pub fn draw(run: &Run, theme: &Theme, area: Rect, buffer: &mut Buffer) -> Caption {
    let picture = run.picture.as_ref()?;
    // The set is its own mirror image, so a low view shows the top half twice as large.
    let room = (area.width - 3) / 2;
    let halved = room > area.height * 3;
    let width = room.min(area.height * if halved { 4 } else { 2 });
    let height = (width / if halved { 4 } else { 2 }).clamp(1, area.height);
    let left = Rect::new(
        area.x + (area.width - 2 * width - 2) / 2,
        area.y + (area.height - height) / 2,
        width,
        height,
    );
    let extent = if halved { 0.5 } else { 1.0 };
    image(picture, escape_look, extent, theme, left, buffer);
    let part = if halved { "top half; " } else { "" };
    if run.setting.params.given(Knob::Depth).is_none() {
        return faint_caption(format!("{part}every pixel computed"), theme);
    }
    image(picture, tile_look, extent, theme, Rect { x: left.right() + 2, ..left }, buffer);
    let key = |colour, mark| {
        if theme.has_pixels() {
            span('█', Style::new().fg(Color::Indexed(colour)))
        } else {
            span(mark, Style::new())
        }
    };
    let faint = |text: &str| span(text, theme.faint());
    Some(Line::from(vec![
        faint(part),
        faint("tiles: "),
        key(FILLED[0][1], '0'),
        key(FILLED[2][1], '2'),
        key(FILLED[4][1], '4'),
        faint(" filled, by depth  "),
        key(COMPUTED, '#'),
        faint(" computed"),
    ]))
}

fn image(
    picture: &Picture,
    look: fn(Pixel, f64, f64) -> Look,
    extent: f64,
    theme: &Theme,
    area: Rect,
    buffer: &mut Buffer,
) {
    for position in area.positions() {
        let at = |down: f64| {
            let x = (f64::from(position.x - area.x) + 0.5) / f64::from(area.width);
            let y = (f64::from(position.y - area.y) + down) / f64::from(area.height) * extent;
            look(picture.at(x, y), x, y)
        };
        match theme.has_pixels() {
            true => buffer[position]
                .set_char('▀')
                .set_fg(Color::Indexed(at(0.25).0))
                .set_bg(Color::Indexed(at(0.75).0)),
            false => buffer[position].set_char(at(0.5).1),
        };
    }
}
