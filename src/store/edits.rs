//! The learner's own copies of kernels: plain files, which nothing overwrites once they are changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Home, read_text, write_atomically};
use crate::code::source::File;

/// The fingerprint of every kernel of release 0.1.0, which kept no record of what it copied.
const UNRECORDED_ORIGINALS: &str = include_str!("unrecorded-originals.txt");
/// A bound on how deep a header's name goes, since links may go round in a circle.
const DEEPEST: usize = 4;

#[derive(Clone, Debug)]
pub struct Edits {
    pub folder: PathBuf,
}

/// The text of each changed file of one variant, or why it cannot be read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EditedFiles {
    pub main: Option<Result<String, String>>,
    pub headers: BTreeMap<String, Result<String, String>>,
}

/// By `(lesson, variant)`.
pub type Copies = BTreeMap<(String, String), EditedFiles>;

/// Where one file's copy is kept.
struct Slot {
    path: PathBuf,
    /// Holds the fingerprint of the text that the copy began as.
    record: PathBuf,
    label: String,
}

impl Edits {
    pub fn new(home: &Home) -> Self {
        Self { folder: home.data.join("kernels") }
    }

    pub fn path(&self, lesson: &str, variant: &str) -> PathBuf {
        self.folder.join(lesson).join(format!("{variant}.cu"))
    }

    fn main_slot(&self, lesson: &str, variant: &str) -> Slot {
        let path = self.path(lesson, variant);
        Slot {
            record: path.with_file_name(format!(".{variant}.original")),
            path,
            label: format!("{lesson}/{variant}"),
        }
    }

    fn header_slot(&self, lesson: &str, variant: &str, name: &str) -> Slot {
        let path = self.folder.join(lesson).join(variant).join(name);
        let record =
            path.with_file_name(format!(".{}.original", path.file_name().unwrap_or_default().display()));
        Slot { path, record, label: format!("{lesson}/{variant}") }
    }

    /// The path of the copy, made afresh from `original` unless the learner has changed it.
    pub fn ensure(&self, lesson: &str, variant: &str, original: &str) -> Result<PathBuf> {
        self.main_slot(lesson, variant).ensure(original)
    }

    /// The same for a header. Each variant has its own copy, so that an edit changes no other.
    pub fn ensure_header(&self, lesson: &str, variant: &str, original: &File) -> Result<PathBuf> {
        self.header_slot(lesson, variant, &original.name).ensure(&original.text)
    }

    /// The copies that the learner has changed.
    pub fn read_all(&self) -> Copies {
        let mut copies = Copies::new();
        for parts in files_under(&self.folder, 2 + DEEPEST) {
            match &Vec::from_iter(parts.iter().map(String::as_str))[..] {
                [lesson, file] => {
                    let Some(variant) = file.strip_suffix(".cu") else { continue };
                    let Some(text) = self.main_slot(lesson, variant).changed() else { continue };
                    copies.entry((lesson.to_string(), variant.into())).or_default().main = Some(text);
                }
                [lesson, variant, name @ ..] => {
                    let name = name.join("/");
                    let Some(text) = self.header_slot(lesson, variant, &name).changed() else { continue };
                    copies
                        .entry((lesson.to_string(), variant.to_string()))
                        .or_default()
                        .headers
                        .insert(name, text);
                }
                _ => {}
            }
        }
        copies
    }
}

/// Each file that is not hidden, as the parts of its path from `folder`.
fn files_under(folder: &Path, depth: usize) -> Vec<Vec<String>> {
    let entries = folder.read_dir().into_iter().flatten().flatten().filter(|_| depth > 0);
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let within = |name: String| {
        let path = folder.join(&name);
        let is_folder = !name.ends_with(".cu") && path.is_dir();
        let inner = if is_folder { files_under(&path, depth - 1) } else { vec![Vec::new()] };
        inner.into_iter().map(move |rest| [vec![name.clone()], rest].concat())
    };
    names.filter(|name| !name.starts_with('.')).flat_map(within).collect()
}

impl Slot {
    fn fingerprint(&self, text: &str) -> String {
        blake3::hash(format!("{}\n{text}", self.label).as_bytes()).to_hex()[..24].into()
    }

    fn is_untouched(&self, text: &str) -> bool {
        let own = self.fingerprint(text);
        match read_text(&self.record) {
            Ok(recorded) => recorded == own,
            Err(_) => UNRECORDED_ORIGINALS.lines().any(|known| known == own),
        }
    }

    fn changed(&self) -> Option<Result<String, String>> {
        let copy = read_text(&self.path).map_err(|error| format!("{error:#}"));
        (!copy.as_ref().is_ok_and(|text| self.is_untouched(text))).then_some(copy)
    }

    fn ensure(self, original: &str) -> Result<PathBuf> {
        let is_unchanged = |text: String| text == original || self.is_untouched(&text);
        if !self.path.try_exists()? || read_text(&self.path).is_ok_and(is_unchanged) {
            if read_text(&self.path).ok().is_none_or(|text| text != original) {
                write_atomically(&self.path, original.as_bytes())?;
            }
            write_atomically(&self.record, self.fingerprint(original).as_bytes())?;
        }
        Ok(self.path)
    }
}
