//! Lesson text, with gaps that the run on screen fills.

use anyhow::{Context, Result};

use crate::run::facts::{self, Scene};

/// Stands for a figure that has not been measured yet.
pub const UNMEASURED: &str = "…";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prose(pub Vec<Paragraph>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paragraph {
    pub bullet: bool,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub role: Role,
    /// For `Role::Fact`, the fact's name.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A term where it is defined.
    Strong,
    Code,
    Fact,
}

impl Paragraph {
    /// Adds text in which `{name}` quotes a fact.
    pub fn push(&mut self, role: Role, mut text: &str) -> Result<()> {
        while let Some((before, rest)) = text.split_once('{').filter(|_| role != Role::Code) {
            let (name, after) =
                rest.split_once('}').context("a `{` is not closed; put literal braces in backticks")?;
            facts::check_name(name)?;
            self.pieces.push(Piece { role, text: before.into() });
            self.pieces.push(Piece { role: Role::Fact, text: name.into() });
            text = after;
        }
        self.pieces.push(Piece { role, text: text.into() });
        Ok(())
    }
}

impl Piece {
    pub fn filled(&self, scene: Option<&Scene>) -> String {
        match self.role {
            Role::Fact => {
                scene.and_then(|scene| scene.fact(&self.text)).map_or(UNMEASURED.into(), |fact| fact.text)
            }
            _ => self.text.clone(),
        }
    }
}

impl Prose {
    pub fn plain(text: &str) -> Self {
        Self(vec![Paragraph { bullet: false, pieces: vec![Piece { role: Role::Plain, text: text.into() }] }])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.0.iter().flat_map(|paragraph| &paragraph.pieces)
    }

    /// Without styles, a paragraph to a line.
    pub fn text(&self, scene: Option<&Scene>) -> String {
        let lines = self
            .0
            .iter()
            .map(|paragraph| paragraph.pieces.iter().map(|piece| piece.filled(scene)).collect::<String>());
        lines.collect::<Vec<_>>().join("\n")
    }
}
