//! The Mandelbrot image that the GPU wrote, beside a map of how each part was settled.

use maud::{Markup, html};

use super::svg::{self, key};
use crate::knob::Knob;
use crate::outcome::picture::{Picture, Pixel};
use crate::report::chart::{escape_shade, tile_shade};
use crate::run::Run;

const SIDE: usize = 192;

pub fn mandelbrot(run: &Run) -> Option<Markup> {
    let picture = run.picture.as_deref()?;
    let subdivided = run.setting.params.given(Knob::Depth).is_some();
    Some(html! {
        div.pair {
            (image(picture, "The image", |pixel, _, _| ("escape", escape_shade(pixel).unwrap_or(10), 0)))
            @if subdivided {
                (image(picture, "How each tile was settled", |pixel, x, y| {
                    let (depth, tone) = tile_shade(pixel, x, y);
                    if pixel.filled { ("filled", depth, tone) } else { ("computed", 0, 0) }
                }))
            }
        }
        p.legend {
            @if subdivided {
                (key("filled-0", "pale: filled from its border"))
                (key("filled-3", "filled, after more splits"))
                (key("computed-0", "dark: computed pixel by pixel"))
            } @else {
                "Every pixel computed"
            }
        }
    })
}

/// A kind of pixel, its shade, and which of two tones.
type Look = (&'static str, usize, usize);

fn image(picture: &Picture, about: &str, look: fn(Pixel, f64, f64) -> Look) -> Markup {
    let centre = |cell: usize| (cell as f64 + 0.5) / SIDE as f64;
    let paths =
        svg::paths(SIDE, SIDE, |x, y| Some(look(picture.at(centre(x), centre(y)), centre(x), centre(y))));
    html! {
        div {
            p { (about) }
            svg.cells viewBox={ "0 0 " (SIDE) " " (SIDE) } role="img" aria-label=(about) {
                @for ((kind, shade, tone), path) in paths {
                    path class={ (kind) "-" (shade) @if tone == 1 { " odd" } } d=(path) {}
                }
            }
        }
    }
}
