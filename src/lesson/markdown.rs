//! Splits Markdown into chapters: a title, a TOML block and named stretches of prose.

use anyhow::{Context, Result, bail, ensure};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::prose::{Paragraph, Prose, Role};
use crate::text;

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
    // Typing `#` with Option on a Mac easily makes the next space a no-break one, hiding the heading.
    let markdown = &markdown.replace("#\u{a0}", "# ");
    let (mut reader, mut blamed) = (Reader::default(), 0);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let line = || text::line_at(markdown, range.start);
        // Text is checked once it ends, so its faults belong to the line where it began.
        if reader.text.is_empty() {
            blamed = range.start;
        }
        reader.read(event, &line).with_context(|| format!("{file}:{}", text::line_at(markdown, blamed)))?;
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

    fn end_paragraph(&mut self) -> Result<()> {
        self.flush()?;
        let paragraph = std::mem::take(&mut self.paragraph);
        if !paragraph.pieces.is_empty() {
            self.prose()?.0.push(paragraph);
        }
        Ok(())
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
            // In a tight list, only the start of the next block ends an item's text.
            Event::End(TagEnd::Paragraph | TagEnd::Item)
            | Event::Start(Tag::List(_) | Tag::Heading { .. }) => self.end_paragraph()?,
            Event::End(TagEnd::Heading(HeadingLevel::H1)) => {
                let title = self.take_heading();
                ensure!(!title.is_empty(), "a `#` line needs a title");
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
                self.end_paragraph()?;
                self.chapter()?.toml_line = line() + 1;
            }
            Event::End(TagEnd::CodeBlock) => self.chapter()?.toml = std::mem::take(&mut self.text),
            Event::Start(Tag::Paragraph) | Event::End(_) => {}
            _ => bail!(
                "a step may hold one ```toml block, paragraphs, lists, **bold** and `code`, and nothing else"
            ),
        }
        Ok(())
    }
}
