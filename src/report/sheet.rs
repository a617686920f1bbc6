//! A picture made of characters, which the screen and the handout both paint.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pen {
    Plain,
    Faint,
    Written,
    /// A value on its way from one column to another.
    Moving,
    Barrier,
    Bad,
}

#[derive(Clone, Debug, Default)]
pub struct SheetRow {
    pub(super) marks: Vec<(char, Pen)>,
    /// The number and text of the line that did it.
    pub source: Option<(u32, String)>,
}

pub struct Sheet {
    pub header: SheetRow,
    pub rows: Vec<SheetRow>,
    /// The row of the first mistake.
    pub fault: Option<usize>,
    /// Which run this is, and what is left out.
    pub notes: Vec<String>,
}

impl SheetRow {
    pub(super) fn put(&mut self, x: usize, text: &str, pen: Pen) {
        let end = x + text.chars().count();
        self.marks.resize(self.marks.len().max(end), (' ', Pen::Plain));
        self.marks.splice(x..end, text.chars().map(|mark| (mark, pen)));
    }

    pub fn width(&self) -> usize {
        self.marks.len()
    }

    pub fn pieces(&self) -> impl Iterator<Item = (String, Pen)> {
        let piece = |run: &[(char, Pen)]| (run.iter().map(|(mark, _)| mark).collect(), run[0].1);
        self.marks.chunk_by(|a, b| a.1 == b.1).map(piece)
    }
}
