//! Lesson text as lines.

use pulldown_cmark::Alignment;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::code::coloured;
use super::text::{Lines, cut, joined, plain, span, wrap};
use crate::lesson::prose::{Block, Piece, Prose, Role};
use crate::report::words;
use crate::run::facts::Scene;
use crate::text::printable;
use crate::tui::theme::Theme;

const COLUMN_GAP: &str = " │ ";
/// Deep lists stop indenting here, and a table whose columns would be narrower becomes a list.
const LEAST_WIDTH: u16 = 12;

#[derive(Clone, Copy)]
pub struct Typesetter<'a> {
    pub scene: Option<&'a Scene<'a>>,
    pub base: Style,
    pub theme: &'a Theme,
}

/// The longest line of code or of a diagram.
pub fn unbreakable_width(prose: &Prose) -> usize {
    let widths = prose.blocks().into_iter().filter_map(|block| match block {
        Block::Verbatim { text, .. } => printable(text).lines().map(str::width).max(),
        _ => None,
    });
    widths.max().unwrap_or(0)
}

/// Sets lines in by `first`, and then by `rest`.
fn indented(
    first: Span<'static>,
    rest: Span<'static>,
    width: u16,
    lines: impl FnOnce(u16) -> Lines,
) -> Lines {
    let inner = width.saturating_sub(first.width() as u16);
    if inner < LEAST_WIDTH {
        return lines(width);
    }
    let mut lines = lines(inner);
    for (index, line) in lines.iter_mut().enumerate() {
        line.spans.insert(0, if index == 0 { first.clone() } else { rest.clone() });
    }
    lines
}

impl Typesetter<'_> {
    /// The lines of each block. A list with long items counts as a block for each.
    pub fn blocks(self, prose: &Prose, width: u16) -> Vec<Lines> {
        prose.0.iter().flat_map(|block| self.block(block, 0, width)).collect()
    }

    fn nested(self, prose: &Prose, depth: usize, width: u16) -> Lines {
        prose.0.iter().flat_map(|block| self.block(block, depth, width)).flatten().collect()
    }

    fn block(self, block: &Block, depth: usize, width: u16) -> Vec<Lines> {
        let theme = self.theme;
        vec![match block {
            Block::Paragraph(pieces) => self.passage(pieces, width),
            Block::Heading(pieces) => {
                Self { base: self.base.bold().underlined(), ..self }.passage(pieces, width)
            }
            Block::List { first, items } => {
                let digits = first.map_or(0, |first| (first + items.len() as u64 - 1).to_string().len());
                let items = (0..).zip(items).map(|(index, item)| {
                    let mark = first.map_or(["• ", "– "][depth % 2].into(), |first| {
                        format!("{:>digits$}. ", first + index)
                    });
                    let hang = plain(" ".repeat(mark.width()));
                    indented(span(mark, theme.accent()), hang, width, |width| {
                        self.nested(item, depth + 1, width)
                    })
                });
                let items: Vec<Lines> = items.collect();
                if first.is_none() && items.iter().any(|item| item.len() > 1) {
                    return items;
                }
                items.concat()
            }
            Block::Quote(quoted) => {
                let bar = span("│ ", theme.faint());
                indented(bar.clone(), bar, width, |width| joined(self.blocks(quoted, width), true))
            }
            Block::Table { columns, rows } => self.table(columns, rows, width),
            Block::Verbatim { text, is_cuda } => self.verbatim(text, *is_cuda, width),
            Block::Rule => vec![span("─".repeat(width.into()), theme.faint()).into()],
        }]
    }

    fn piece(self, piece: &Piece) -> Span<'static> {
        let (text, look) = (piece.filled(self.scene), &piece.look);
        let (text, style) = match piece.role {
            Role::Plain | Role::Break => (text, self.base),
            Role::Code => (text, self.theme.code()),
            Role::Fact => (words::unbroken(&text), self.theme.figure()),
            Role::Address => (text, self.theme.faint()),
        };
        let modifiers = [
            (look.strong, Modifier::BOLD),
            (look.italic, Modifier::ITALIC),
            (look.struck, Modifier::CROSSED_OUT),
            (look.link.is_some(), Modifier::UNDERLINED),
        ];
        span(
            text,
            style.add_modifier(
                modifiers.into_iter().filter_map(|(on, modifier)| on.then_some(modifier)).collect(),
            ),
        )
    }

    fn passage(self, pieces: &[Piece], width: u16) -> Lines {
        let lines = pieces.split(|piece| piece.role == Role::Break);
        lines
            .flat_map(|line| wrap(&Vec::from_iter(line.iter().map(|piece| self.piece(piece))), width, 0))
            .collect()
    }

    /// Set in where there is room. A line that is too long goes on after a mark.
    fn verbatim(self, text: &str, is_cuda: bool, width: u16) -> Lines {
        let source: Lines = match is_cuda {
            true => coloured(text, self.theme).into_iter().map(Line::from).collect(),
            false => printable(text).lines().map(|line| span(line, self.base).into()).collect(),
        };
        let fits = source.iter().all(|line| line.width() + 2 <= width.into());
        let mut lines = Vec::new();
        for line in source {
            let is_whole = line.width() <= width.into();
            lines.push(Line::from(if fits { "  " } else { "" }));
            for piece in line.spans {
                for part in if is_whole { vec![&*piece.content] } else { cut(&piece.content, 1) } {
                    if lines.last().is_some_and(|last: &Line| last.width() + part.width() > width.into()) {
                        lines.push(span("› ", self.theme.caution()).into());
                    }
                    lines.last_mut().expect("never empty").push_span(span(part, piece.style));
                }
            }
        }
        lines
    }

    /// The widest columns give way, and their cells wrap.
    fn table(self, columns: &[Alignment], rows: &[Vec<Vec<Piece>>], width: u16) -> Lines {
        let head = Self { base: self.base.bold(), ..self };
        let natural = |column: usize| {
            rows.iter()
                .flat_map(|row| self.passage(&row[column], width))
                .map(|line| line.width())
                .max()
                .unwrap_or(0)
        };
        let natural: Vec<usize> = (0..columns.len()).map(natural).collect();
        let room = usize::from(width).saturating_sub(COLUMN_GAP.width() * (columns.len() - 1));
        let fits = |cap: &u16| natural.iter().map(|&own| own.min((*cap).into())).sum::<usize>() <= room;
        let Some(cap) = (LEAST_WIDTH..=width).rev().find(fits) else {
            let field = |(name, value): (&Vec<Piece>, &Vec<Piece>)| {
                let name = name.iter().map(|piece| head.piece(piece)).chain([plain(": ")]);
                wrap(&Vec::from_iter(name.chain(value.iter().map(|piece| self.piece(piece)))), width, 2)
            };
            return joined(
                rows[1..].iter().map(|row| rows[0].iter().zip(row).flat_map(field).collect()).collect(),
                true,
            );
        };
        let widths: Vec<usize> = natural.iter().map(|&own| own.min(cap.into())).collect();

        let mut lines = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let cells: Vec<Lines> =
                row.iter().map(|cell| if index == 0 { head } else { self }.passage(cell, cap)).collect();
            for y in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let padded = cells.iter().zip(&widths).zip(columns).map(|((cell, own), alignment)| {
                    let words = cell.get(y).cloned().unwrap_or_default();
                    let spare = own.saturating_sub(words.width());
                    let left = match alignment {
                        Alignment::None | Alignment::Left => 0,
                        Alignment::Center => spare / 2,
                        Alignment::Right => spare,
                    };
                    [vec![plain(" ".repeat(left))], words.spans, vec![plain(" ".repeat(spare - left))]]
                        .concat()
                });
                lines.push(Line::from(Vec::from_iter(padded).join(&span(COLUMN_GAP, self.theme.faint()))));
            }
            if index == 0 {
                let rule = Vec::from_iter(widths.iter().map(|&own| "─".repeat(own))).join("─┼─");
                lines.push(span(rule, self.theme.faint()).into());
            }
        }
        lines
    }
}
