//! Splits Markdown into chapters: a title, a TOML block and named stretches of prose.

use anyhow::{Context, Result, bail};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::prose::{Paragraph, Prose, Role};
use crate::model::text;

#[derive(Default)]
pub struct Chapter {
    pub title: String,
    pub line: usize,
    pub toml: String,
    pub toml_line: usize,
    pub before: Prose,
    pub after: Prose,
    pub invitation: Prose,
    pub notes: Prose,
}

#[derive(Default)]
struct Reader {
    chapters: Vec<Chapter>,
    section: String,
    /// Text not yet added to `paragraph`; the parser may split it anywhere.
    text: String,
    paragraph: Paragraph,
    strong: bool,
}

pub fn chapters(file: &str, markdown: &str) -> Result<Vec<Chapter>> {
    let mut reader = Reader::default();
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let line = || text::line_at(markdown, range.start);
        reader.read(event, &line).with_context(|| format!("{file}:{}", line()))?;
    }
    Ok(reader.chapters)
}

impl Reader {
    fn chapter(&mut self) -> Result<&mut Chapter> {
        self.chapters.last_mut().context("the file must begin with a `# Title` line")
    }

    fn prose(&mut self) -> Result<&mut Prose> {
        let section = self.section.clone();
        let chapter = self.chapter()?;
        Ok(match section.as_str() {
            "" => &mut chapter.before,
            "after" => &mut chapter.after,
            "try" => &mut chapter.invitation,
            "notes" => &mut chapter.notes,
            other => return Err(text::unknown("section", other, ["After", "Try", "Notes"])),
        })
    }

    fn flush(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.text);
        if text.is_empty() {
            Ok(())
        } else {
            self.paragraph.push(if self.strong { Role::Strong } else { Role::Plain }, &text)
        }
    }

    /// Everything since the block began, as bare text.
    fn take_heading(&mut self) -> String {
        let pieces = std::mem::take(&mut self.paragraph).pieces;
        pieces.into_iter().map(|piece| piece.text).collect::<String>() + &std::mem::take(&mut self.text)
    }

    fn read(&mut self, event: Event, line: &dyn Fn() -> usize) -> Result<()> {
        match event {
            Event::Text(text) | Event::InlineHtml(text) => self.text += &text,
            Event::SoftBreak | Event::HardBreak => self.text.push(' '),
            Event::Code(code) => {
                self.flush()?;
                self.paragraph.push(Role::Code, &code)?;
            }
            Event::Start(Tag::Strong | Tag::Emphasis) | Event::End(TagEnd::Strong | TagEnd::Emphasis) => {
                self.flush()?;
                self.strong = matches!(event, Event::Start(_));
            }
            Event::Start(Tag::Item) => self.paragraph.bullet = true,
            Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                self.flush()?;
                let paragraph = std::mem::take(&mut self.paragraph);
                if !paragraph.pieces.is_empty() {
                    self.prose()?.0.push(paragraph);
                }
            }
            Event::End(TagEnd::Heading(HeadingLevel::H1)) => {
                let title = self.take_heading();
                self.chapters.push(Chapter { title, line: line(), toml_line: line(), ..Chapter::default() });
                self.section.clear();
            }
            Event::End(TagEnd::Heading(_)) => {
                self.section = self.take_heading().to_lowercase();
                self.prose()?;
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
                if &*language == "toml" && self.chapter()?.toml.is_empty() =>
            {
                self.chapter()?.toml_line = line() + 1;
            }
            Event::End(TagEnd::CodeBlock) => self.chapter()?.toml = std::mem::take(&mut self.text),
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::List(_)) | Event::End(_) => {}
            _ => bail!(
                "a step may hold one ```toml block, paragraphs, lists, **bold** and `code`, and nothing else"
            ),
        }
        Ok(())
    }
}
