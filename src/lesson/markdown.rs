//! Splits Markdown into chapters: a title, a TOML block and named stretches of prose.

use std::iter::Peekable;

use anyhow::{Context, Result, ensure};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, OffsetIter, Options, Parser, Tag, TagEnd};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator};

use super::prose::{Block, Look, Piece, Prose, Role};
use crate::run::facts;
use crate::text;

const DEEPEST: usize = 32;
const CUDA_LANGUAGES: [&str; 6] = ["cuda", "cu", "cuh", "cpp", "c++", "c"];

#[derive(Default)]
pub struct Chapter {
    pub title: String,
    pub origin: Origin,
    pub before: Prose,
    pub after: Prose,
    pub invitation: Prose,
    pub notes: Prose,
}

/// How a chapter was written, for messages that point at a line.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub line: usize,
    /// Its first line and its text.
    pub toml: Option<(usize, String)>,
    /// What was read, but hardly as its author meant; by line.
    pub doubts: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Display, EnumIter, EnumString)]
#[strum(ascii_case_insensitive)]
enum Section {
    After,
    Try,
    Notes,
}

struct Reader<'a> {
    events: Peekable<OffsetIter<'a>>,
    line_ends: Vec<usize>,
    /// Of what is being read.
    line: usize,
    chapters: Vec<Chapter>,
    section: Option<Section>,
}

pub fn chapters(file: &str, markdown: &str) -> Result<Vec<Chapter>> {
    // Typing `#` with Option on a Mac easily makes the next space a no-break one, hiding the heading.
    let markdown = &markdown.replace("#\u{a0}", "# ");
    let parser = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut reader = Reader {
        events: parser.into_offset_iter().peekable(),
        line_ends: markdown.match_indices('\n').map(|(at, _)| at).collect(),
        line: 1,
        chapters: Vec::new(),
        section: None,
    };
    while reader.events.peek().is_some() {
        reader.read_top_block().with_context(|| format!("{file}:{}", reader.line))?;
    }
    Ok(reader.chapters)
}

fn is_inline(event: &Event) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    let is_look = |tag| matches!(tag, Emphasis | Strong | Strikethrough | Link | Image);
    match event {
        Event::Start(tag) => is_look(tag.to_end()),
        Event::End(tag) => is_look(*tag),
        other => !matches!(other, Event::Rule | Event::Html(_)),
    }
}

fn bare(pieces: &[Piece]) -> String {
    let words = pieces.iter().filter(|piece| piece.role != Role::Address);
    words.map(|piece| &*piece.text).collect::<String>().trim().into()
}

impl<'a> Reader<'a> {
    fn next_if(&mut self, wanted: impl Fn(&Event) -> bool) -> Option<Event<'a>> {
        let (event, range) = self.events.next_if(|(event, _)| wanted(event))?;
        self.line = 1 + self.line_ends.partition_point(|&end| end < range.start);
        Some(event)
    }

    /// The next event within the present element; at its end, takes that end.
    fn next_within(&mut self) -> Option<Event<'a>> {
        self.next_if(|_| true).filter(|event| !matches!(event, Event::End(_)))
    }

    fn chapter(&mut self) -> Result<&mut Chapter> {
        self.chapters.last_mut().context("the file must begin with a `# Title` line")
    }

    fn doubt(&mut self, doubt: impl Into<String>) {
        if let Some(chapter) = self.chapters.last_mut() {
            chapter.origin.doubts.push((self.line, doubt.into()));
        }
    }

    fn read_top_block(&mut self) -> Result<()> {
        let block = match self.next_within() {
            Some(Event::Start(Tag::Heading { level, .. })) => self.heading(level)?,
            Some(event) => self.block(event, 0)?,
            None => None,
        };
        let (Some(block), section) = (block, self.section) else { return Ok(()) };
        let chapter = self.chapter()?;
        let prose = match section {
            None => &mut chapter.before,
            Some(Section::After) => &mut chapter.after,
            Some(Section::Try) => &mut chapter.invitation,
            Some(Section::Notes) => &mut chapter.notes,
        };
        prose.0.push(block);
        Ok(())
    }

    /// Begins a chapter or a section, or else is a subheading.
    fn heading(&mut self, level: HeadingLevel) -> Result<Option<Block>> {
        let (line, pieces) = (self.line, self.inline());
        self.next_within();
        let title = bare(&pieces);
        if level == HeadingLevel::H1 {
            ensure!(!title.is_empty(), "a `#` line needs a title");
            self.chapters.push(Chapter {
                title,
                origin: Origin { line, ..Origin::default() },
                ..Chapter::default()
            });
            self.section = None;
        } else if let Ok(section) = title.parse() {
            self.chapter()?;
            self.section = Some(section);
        } else {
            // As a subheading, a misspelt section would show the answer or the notes too soon.
            let word = title.to_lowercase();
            let is_near = |name: String| {
                strsim::osa_distance(&word, &name) <= 1 || (word.starts_with(&name) && !word.contains(' '))
            };
            if level == HeadingLevel::H2
                && Section::iter().any(|section| is_near(section.to_string().to_lowercase()))
            {
                let sections = text::list(Section::iter());
                self.doubt(format!(
                    "`{title}` is not one of the sections {sections}; for a subheading, write ###"
                ));
            }
            return Ok(Some(Block::Heading(self.with_facts(pieces)?)));
        }
        Ok(None)
    }

    /// The block that `start` begins; None for one that shows nothing.
    fn block(&mut self, start: Event, depth: usize) -> Result<Option<Block>> {
        ensure!(depth <= DEEPEST, "lists and quotations nest {DEEPEST} deep at most");
        Ok(match start {
            Event::Start(Tag::Heading { .. }) => Some(Block::Heading(self.passage()?)),
            Event::Start(Tag::BlockQuote(_)) => Some(Block::Quote(self.contents(depth)?)),
            Event::Start(Tag::List(first)) => {
                let mut items = Vec::new();
                while self.next_within().is_some() {
                    items.push(self.contents(depth)?);
                }
                Some(Block::List { first, items })
            }
            Event::Start(Tag::Table(columns)) => {
                let mut rows = Vec::new();
                while self.next_within().is_some() {
                    let mut cells = Vec::new();
                    while self.next_within().is_some() {
                        cells.push(self.passage()?);
                    }
                    cells.resize(columns.len(), Vec::new());
                    rows.push(cells);
                }
                Some(Block::Table { columns, rows })
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => self.code(&language)?,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => self.code("")?,
            Event::Start(Tag::HtmlBlock) => self.html()?,
            Event::Rule => Some(Block::Rule),
            _ => Some(self.passage()?).filter(|pieces| !pieces.is_empty()).map(Block::Paragraph),
        })
    }

    /// All that is within a list's item or a quotation.
    fn contents(&mut self, depth: usize) -> Result<Prose> {
        let mut blocks = Vec::new();
        loop {
            // In a tight list, an item's words are not marked as a paragraph.
            let words = self.inline();
            if !words.is_empty() {
                blocks.push(Block::Paragraph(self.with_facts(words)?));
            }
            let Some(start) = self.next_within() else { return Ok(Prose(blocks)) };
            blocks.extend(self.block(start, depth + 1)?);
        }
    }

    fn raw_text(&mut self) -> String {
        let (line, mut raw) = (self.line, String::new());
        while let Some(Event::Text(text) | Event::Html(text)) = self.next_within() {
            raw += &text;
        }
        self.line = line;
        raw
    }

    /// A chapter's first `toml` block is its settings.
    fn code(&mut self, language: &str) -> Result<Option<Block>> {
        let (text, first_line) = (self.raw_text(), self.line + 1);
        let toml = &mut self.chapter()?.origin.toml;
        if language == "toml" && toml.as_ref().is_none_or(|(_, text)| text.is_empty()) {
            *toml = Some((first_line, text));
            return Ok(None);
        }
        let sets_run = |line: &str| line.split_once('=').is_some_and(|(key, _)| key.trim() == "run");
        if toml.is_none() && text.lines().any(sets_run) {
            self.doubt("this block is shown as code; a step's settings open with ```toml");
        }
        let is_cuda = CUDA_LANGUAGES.iter().any(|name| name.eq_ignore_ascii_case(language));
        Ok(Some(Block::Verbatim { text: text.trim_end().into(), is_cuda }))
    }

    /// Comments are hidden, and anything else stays text.
    fn html(&mut self) -> Result<Option<Block>> {
        let (raw, mut shown) = (self.raw_text(), String::new());
        let mut rest = raw.as_str();
        while let Some((before, comment)) = rest.split_once("<!--") {
            shown += before;
            let after = comment.split_once("-->").map(|(_, after)| after);
            if after.is_none() {
                self.doubt("this comment has no `-->`, so it hides all that follows");
            }
            rest = after.unwrap_or_default();
        }
        let text = (shown + rest).split_whitespace().collect::<Vec<_>>().join(" ");
        if text.starts_with('<') {
            self.doubt("HTML is shown as it is written; use Markdown");
        }
        let pieces = self.with_facts(vec![Piece { text, line: self.line, ..Piece::default() }])?;
        Ok((!pieces.is_empty()).then_some(Block::Paragraph(pieces)))
    }

    /// The words of a paragraph, heading or cell.
    fn passage(&mut self) -> Result<Vec<Piece>> {
        let pieces = self.inline();
        self.next_within();
        self.with_facts(pieces)
    }

    /// Words and their looks, up to the next edge of a block.
    fn inline(&mut self) -> Vec<Piece> {
        let (mut pieces, mut look, mut outer) = (Vec::<Piece>::new(), Look::default(), Vec::new());
        while let Some(event) = self.next_if(is_inline) {
            let (role, text) = match event {
                Event::Start(tag) => {
                    outer.push(look.clone());
                    match tag {
                        Tag::Strong => look.strong = true,
                        Tag::Emphasis => look.italic = true,
                        Tag::Strikethrough => look.struck = true,
                        Tag::Link { dest_url, .. } => look.link = Some(dest_url.into_string()),
                        _ => self.doubt("an image shows only as its description; draw it in a fenced block"),
                    }
                    continue;
                }
                Event::End(tag) => {
                    let link = std::mem::replace(&mut look, outer.pop().unwrap_or_default()).link;
                    let is_news = |link: &String| pieces.last().is_none_or(|last| last.text != *link);
                    let Some(address) = link.filter(|link| tag == TagEnd::Link && is_news(link)) else {
                        continue;
                    };
                    (Role::Address, address)
                }
                Event::InlineHtml(html) if html.starts_with("<!--") => continue,
                Event::InlineHtml(html) if ["<br>", "<br/>", "<br />"].contains(&&*html) => {
                    (Role::Break, " ".into())
                }
                Event::HardBreak => (Role::Break, " ".into()),
                Event::Code(code) => (Role::Code, code.into_string()),
                Event::Text(text) | Event::InlineHtml(text) => (Role::Plain, text.into_string()),
                _ => (Role::Plain, " ".into()),
            };
            // The parser may split text anywhere, even within a fact's name.
            match pieces.last_mut() {
                Some(last)
                    if [role, last.role] == [Role::Plain; 2]
                        && last.look == look
                        && last.line == self.line =>
                {
                    last.text += if last.text.ends_with(' ') { text.trim_start_matches(' ') } else { &text };
                }
                _ => pieces.push(Piece { role, text, look: look.clone(), line: self.line }),
            }
        }
        pieces
    }

    /// Makes a piece of each `{name}`, which quotes a fact.
    fn with_facts(&mut self, written: Vec<Piece>) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for piece in written {
            self.line = piece.line;
            if piece.role == Role::Plain && piece.text.contains("<!--") {
                self.doubt("this comment is shown; end it within the paragraph, or begin a line with it");
            }
            let part = |role, text: &str| Piece {
                role,
                text: text.into(),
                look: piece.look.clone(),
                line: piece.line,
            };
            let mut rest = piece.text.as_str();
            while let Some((before, after)) = rest.split_once('{').filter(|_| piece.role == Role::Plain) {
                let (name, after) =
                    after.split_once('}').context("a `{` is not closed; put literal braces in backticks")?;
                facts::check_name(name)?;
                pieces.extend([part(Role::Plain, before), part(Role::Fact, name)]);
                rest = after;
            }
            pieces.push(part(piece.role, rest));
        }
        pieces.retain(|piece| !piece.text.is_empty());
        Ok(pieces)
    }
}
