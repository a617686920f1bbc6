//! `lesson.toml`, and putting a lesson together from it.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::files::{Folder, MANIFEST};
use super::step::Step;
use super::{Entry, Lesson, markdown};
use crate::launch::variant::Variant;
use crate::text;

const FORMAT: u32 = 1;
pub const STEPS: &str = "steps.md";

#[derive(Deserialize)]
struct Versioned {
    format: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "format")]
    _format: u32,
    name: Spanned<String>,
    title: String,
    summary: String,
    minutes: u16,
    #[serde(default)]
    borrow: Vec<Spanned<Borrowed>>,
    #[serde(default)]
    variant: Vec<Spanned<Variant>>,
}

/// A variant of an earlier lesson, under a name for this one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Borrowed {
    name: String,
    /// `lesson/variant`.
    from: String,
}

/// Parses TOML that starts on `first_line` of `file`.
pub fn parse_toml<T: DeserializeOwned>(file: &str, first_line: usize, toml: &str) -> Result<T> {
    toml::from_str(toml).map_err(|error| {
        let line = first_line - 1 + text::line_at(toml, error.span().map_or(0, |span| span.start));
        anyhow!("{file}:{line}: {}", error.message())
    })
}

/// Names become file names and command-line words.
fn check_name(name: &str) -> Result<()> {
    let plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    ensure!(
        plain && (1..=32).contains(&name.len()) && !name.starts_with('-'),
        "the name `{name}` must be 1 to 32 of a-z, 0-9 and -"
    );
    Ok(())
}

/// A lesson on disk may replace a built-in one, but a copied folder must not silently replace its original.
fn check_lesson_name(name: &str, earlier: &[Lesson]) -> Result<()> {
    match earlier.iter().find(|known| known.name == name && matches!(known.folder, Folder::Disk(_))) {
        Some(twin) => bail!("{} is called `{name}` too", twin.folder.label(MANIFEST)),
        None => check_name(name),
    }
}

pub fn load(folder: Folder, earlier: &[Lesson]) -> Result<Lesson> {
    let (file, toml) = (folder.label(MANIFEST), folder.read(MANIFEST)?);
    let place = |offset: usize| format!("{file}:{}", text::line_at(&toml, offset));
    let Versioned { format } = parse_toml(&file, 1, &toml)?;
    ensure!(
        *format.get_ref() == FORMAT,
        "{}: this release reads format {FORMAT}; update cuda-lessons",
        place(format.span().start)
    );
    let manifest: Manifest = parse_toml(&file, 1, &toml)?;
    check_lesson_name(manifest.name.get_ref(), earlier).with_context(|| place(manifest.name.span().start))?;

    let borrowed =
        manifest.borrow.iter().map(|borrowed| (borrowed.span().start, borrow(borrowed.get_ref(), earlier)));
    let own =
        manifest.variant.iter().map(|variant| (variant.span().start, entry(variant.get_ref(), &folder)));
    let mut entries: Vec<Entry> = Vec::new();
    for (offset, entry) in borrowed.chain(own) {
        let checked = entry.and_then(|entry| {
            let name = &entry.variant.name;
            check_name(name)?;
            ensure!(
                entries.iter().all(|known| known.variant.name != *name),
                "there are two variants called `{name}`"
            );
            Ok(entry)
        });
        entries.push(checked.with_context(|| place(offset))?);
    }

    let Manifest { name, title, summary, minutes, .. } = manifest;
    let mut lesson = Lesson {
        name: name.into_inner(),
        title,
        summary,
        minutes: minutes.into(),
        entries,
        steps: Vec::new(),
        folder,
    };
    let file = lesson.folder.label(STEPS);
    for chapter in markdown::chapters(&file, &lesson.folder.read(STEPS)?)? {
        let step = Step::new(&file, chapter, &lesson)?;
        lesson.steps.push(step);
    }
    ensure!(
        lesson.taught() > 0,
        "{file}:1: a lesson needs a step that is not an exercise, under a `# Title` line"
    );
    Ok(lesson)
}

fn entry(variant: &Variant, folder: &Folder) -> Result<Entry> {
    let source = folder.source(&variant.file)?;
    let knobs = variant.checked_knobs(&source)?;
    Ok(Entry { variant: Arc::new(variant.clone()), source: Arc::new(source), knobs })
}

fn borrow(borrowed: &Borrowed, earlier: &[Lesson]) -> Result<Entry> {
    let (lesson, variant) = borrowed.from.split_once('/').context("`from` is written lesson/variant")?;
    let found = earlier.iter().find(|known| known.name == lesson);
    let entry = found
        .ok_or_else(|| text::unknown("lesson", lesson, earlier.iter().map(|known| &known.name)))?
        .entry(variant)?;
    let variant = Variant { name: borrowed.name.clone(), ..Variant::clone(&entry.variant) };
    Ok(Entry { variant: Arc::new(variant), ..entry.clone() })
}
