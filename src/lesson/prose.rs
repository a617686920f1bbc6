//! Lesson text, with gaps that the run on screen fills.

use pulldown_cmark::Alignment;

use crate::run::facts::Scene;

/// Stands for a figure that has not been measured yet.
pub const UNMEASURED: &str = "…";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prose(pub Vec<Block>);

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Paragraph(Vec<Piece>),
    Heading(Vec<Piece>),
    /// `first` is the first item's number, in a numbered list.
    List {
        first: Option<u64>,
        items: Vec<Prose>,
    },
    Quote(Prose),
    /// The first row is the head, and every row has a cell for each column.
    Table {
        columns: Vec<Alignment>,
        rows: Vec<Vec<Vec<Piece>>>,
    },
    /// Code or a diagram, whose lines and spaces are kept.
    Verbatim {
        text: String,
        is_cuda: bool,
    },
    Rule,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub role: Role,
    /// For `Role::Fact`, the fact's name.
    pub text: String,
    pub look: Look,
    /// In the file that it came from.
    pub line: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    Code,
    Fact,
    /// Where the link before it leads.
    Address,
    /// The end of a line within a paragraph.
    Break,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    pub strong: bool,
    pub italic: bool,
    pub struck: bool,
    pub link: Option<String>,
}

impl Piece {
    pub fn filled(&self, scene: Option<&Scene>) -> String {
        match self.role {
            Role::Fact => {
                scene.and_then(|scene| scene.fact(&self.text)).map_or(UNMEASURED.into(), |fact| fact.text)
            }
            Role::Address => format!(" ({})", self.text),
            _ => self.text.clone(),
        }
    }
}

impl Prose {
    /// One paragraph, in which only backquotes have a meaning.
    pub fn of_sentences(text: &str) -> Self {
        let parts = text.split('`').zip([Role::Plain, Role::Code].into_iter().cycle());
        let pieces = parts.map(|(text, role)| Piece { role, text: text.into(), ..Piece::default() });
        Self(vec![Block::Paragraph(pieces.collect())])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each block, followed by those within it.
    pub fn blocks(&self) -> Vec<&Block> {
        let mut blocks = Vec::new();
        for block in &self.0 {
            blocks.push(block);
            match block {
                Block::List { items, .. } => blocks.extend(items.iter().flat_map(Self::blocks)),
                Block::Quote(quoted) => blocks.extend(quoted.blocks()),
                _ => {}
            }
        }
        blocks
    }

    /// Each paragraph, heading and cell.
    fn passages(&self) -> impl Iterator<Item = &Vec<Piece>> {
        self.blocks().into_iter().flat_map(|block| match block {
            Block::Paragraph(pieces) | Block::Heading(pieces) => vec![pieces],
            Block::Table { rows, .. } => rows.iter().flatten().collect(),
            Block::List { .. } | Block::Quote(_) | Block::Verbatim { .. } | Block::Rule => Vec::new(),
        })
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.passages().flatten()
    }

    /// Without styles or code blocks, a passage to a line.
    pub fn text(&self, scene: Option<&Scene>) -> String {
        let line = |pieces: &Vec<Piece>| pieces.iter().map(|piece| piece.filled(scene)).collect::<String>();
        self.passages().map(line).collect::<Vec<_>>().join("\n")
    }

    /// With a bold label before its first words.
    #[must_use]
    pub fn labelled(&self, label: &str) -> Self {
        let look = Look { strong: true, ..Look::default() };
        let (label, mut blocks) =
            (Piece { text: format!("{label} "), look, ..Piece::default() }, self.0.clone());
        match blocks.first_mut() {
            Some(Block::Paragraph(pieces)) => pieces.insert(0, label),
            Some(_) => blocks.insert(0, Block::Paragraph(vec![label])),
            None => {}
        }
        Self(blocks)
    }
}
