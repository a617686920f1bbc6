//! Lesson text as HTML.

use maud::{Markup, html};
use pulldown_cmark::Alignment;

use super::text::coloured;
use crate::lesson::prose::{Block, Piece, Prose, Role};
use crate::report::listing::highlighted;
use crate::report::words;
use crate::run::facts::Scene;

/// A link to anything else could run a script, or would lead nowhere from a page that stands alone.
const FOLLOWED_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub fn prose(text: &Prose, scene: Option<&Scene>) -> Markup {
    html! { @for part in &text.0 { (block(part, scene)) } }
}

fn block(block: &Block, scene: Option<&Scene>) -> Markup {
    let words = |pieces: &[Piece]| html! { @for one in pieces { (piece(one, scene)) } };
    let listed = |items: &[Prose]| html! { @for item in items { li { (prose(item, scene)) } } };
    let class = |alignment: &Alignment| match alignment {
        Alignment::None | Alignment::Left => None,
        Alignment::Center => Some("centred"),
        Alignment::Right => Some("ranged-right"),
    };
    html! {
        @match block {
            Block::Paragraph(pieces) => p { (words(pieces)) },
            Block::Heading(pieces) => h5 { (words(pieces)) },
            Block::List { first: None, items } => ul { (listed(items)) },
            Block::List { first: Some(first), items } => ol start=(first) { (listed(items)) },
            Block::Quote(quoted) => blockquote { (prose(quoted, scene)) },
            Block::Table { columns, rows } => div.table {
                table {
                    @for (index, row) in rows.iter().enumerate() {
                        tr {
                            @for (cell, alignment) in row.iter().zip(columns) {
                                @if index == 0 {
                                    th class=[class(alignment)] { (words(cell)) }
                                } @else {
                                    td class=[class(alignment)] { (words(cell)) }
                                }
                            }
                        }
                    }
                }
            },
            Block::Verbatim { text, is_cuda } => pre.verbatim {
                code { @if *is_cuda { @for line in highlighted(text) { (coloured(&line)) } } @else { (text) } }
            },
            Block::Rule => hr;,
        }
    }
}

fn piece(piece: &Piece, scene: Option<&Scene>) -> Markup {
    let (text, look) = (piece.filled(scene), &piece.look);
    let is_followed = |address: &str| FOLLOWED_SCHEMES.iter().any(|scheme| address.starts_with(scheme));
    let mut markup = html! {
        @match piece.role {
            Role::Plain => (text),
            Role::Code => code { (text) },
            Role::Fact if scene.and_then(|scene| scene.fact(&piece.text)).is_none() => span.unfilled { "[not recorded]" },
            Role::Fact => span.fact { (words::unbroken(&text)) },
            Role::Address => span.faint.printed-only[is_followed(&piece.text)] { (text) },
            Role::Break => br;,
        }
    };
    if look.strong {
        markup = html! { strong { (markup) } };
    }
    if look.italic {
        markup = html! { em { (markup) } };
    }
    if look.struck {
        markup = html! { s { (markup) } };
    }
    match look.link.as_deref().filter(|address| is_followed(address)) {
        Some(address) => html! { a.link href=(address) { (markup) } },
        None => markup,
    }
}
