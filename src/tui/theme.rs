//! Styles by role. Colours are mid-tones that read on light and dark backgrounds, and never true colour.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};
use ratatui::widgets::{Block, BorderType};

use crate::outcome::trace::Phase;
use crate::report::listing::Syntax;
use crate::report::words::Tone;
use crate::run::raster::Ink;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    None,
    Sixteen,
    Many,
}

#[derive(Clone, Copy, Debug)]
pub struct Theme {
    pub colours: Colours,
    pub ascii: bool,
}

impl Theme {
    pub fn from_environment(ascii: bool) -> Self {
        let colours = if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            Colours::None
        } else if crossterm::style::available_color_count() >= 256 {
            Colours::Many
        } else {
            Colours::Sixteen
        };
        Self { colours, ascii }
    }

    /// Whether a cell can be two pixels, told apart by colour.
    pub fn has_pixels(&self) -> bool {
        self.colours == Colours::Many && !self.ascii
    }

    fn coloured(&self, indexed: u8, basic: Color) -> Style {
        match self.colours {
            Colours::None => Style::new(),
            Colours::Sixteen => Style::new().fg(basic),
            Colours::Many => Style::new().fg(Color::Indexed(indexed)),
        }
    }

    pub fn faint(&self) -> Style {
        if self.colours == Colours::Many { self.coloured(244, Color::Reset) } else { Style::new().dim() }
    }

    pub fn accent(&self) -> Style {
        self.coloured(33, Color::LightBlue)
    }

    pub fn strong(&self) -> Style {
        Style::new().bold()
    }

    /// A measured figure within prose.
    pub fn figure(&self) -> Style {
        self.accent().bold()
    }

    pub fn selected(&self) -> Style {
        self.accent().reversed().bold()
    }

    pub fn code(&self) -> Style {
        self.coloured(30, Color::LightBlue)
    }

    pub fn syntax(&self, syntax: Syntax) -> Style {
        match syntax {
            Syntax::Plain => Style::new(),
            Syntax::Comment => self.coloured(65, Color::Green),
            Syntax::Literal => self.caution(),
            Syntax::Keyword => self.coloured(134, Color::Magenta),
            Syntax::BuiltIn => self.accent(),
        }
    }

    pub fn frame(&self) -> Block<'static> {
        Block::bordered().border_type(BorderType::Rounded).border_style(self.faint())
    }

    pub fn caution(&self) -> Style {
        self.coloured(166, Color::Magenta)
    }

    pub fn tone(&self, tone: Tone) -> Style {
        match tone {
            Tone::Good => self.coloured(34, Color::Green).bold(),
            Tone::Bad => self.coloured(196, Color::Red).bold(),
            Tone::Neutral => self.caution().bold(),
        }
    }

    /// Its colour, and the character that says the same without colour.
    pub fn ink(&self, ink: Ink) -> (Style, char) {
        let (indexed, basic, mark) = match ink {
            Ink::Phase(Phase::Working) => (33, Color::LightBlue, '█'),
            Ink::EvenWave => (74, Color::Cyan, '/'),
            Ink::Phase(Phase::Waiting) => (172, Color::Yellow, '~'),
            Ink::Phase(Phase::Atomic) => (167, Color::Red, '+'),
            Ink::Phase(Phase::Finishing) => (35, Color::Green, '='),
            Ink::Phase(Phase::Prologue) => (178, Color::Yellow, 'p'),
            Ink::Phase(Phase::Child) => (135, Color::Magenta, 'c'),
            Ink::Phase(Phase::Stolen) => (170, Color::LightMagenta, 's'),
            Ink::Phase(Phase::Cancelled) => (245, Color::Red, 'x'),
        };
        (self.coloured(indexed, basic), mark)
    }

    /// A dark character on a patch of colour, which reads on any background.
    pub fn marked(&self, colour: Color) -> Style {
        self.coloured(236, Color::Black).bg(colour)
    }

    /// The last pass over a frame.
    pub fn finish(&self, buffer: &mut Buffer) {
        if self.ascii {
            for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
                cell.set_char(ascii(cell.symbol().chars().next().unwrap_or('?')));
            }
        }
    }
}

fn ascii(symbol: char) -> char {
    match symbol {
        '─' | '━' | '–' | '—' | '−' => '-',
        '│' | '▌' | '▐' => '|',
        '═' => '=',
        '║' | '┃' => '|',
        '\u{2504}'..='\u{257f}' | '✓' => '+',
        '█' | '■' | '▉' | '▊' | '▋' | '▇' | '▆' => '#',
        '▅' | '▄' | '▍' | '▎' => ':',
        '·' | '…' | '▂' | '▃' | '\u{2800}'..='\u{28ff}' => '.',
        '▏' | '▕' => ',',
        '▁' => '_',
        '●' | '•' | '◆' => '*',
        '○' => 'o',
        '×' | '✗' => 'x',
        'µ' => 'u',
        '±' => '~',
        '←' | '‹' | '◀' | '◄' => '<',
        '→' | '›' | '▸' | '▶' | '►' => '>',
        '↑' | '▲' => '^',
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '↓' | '▼' => 'v',
        '\u{a0}' => ' ',
        _ => '?',
    }
}
