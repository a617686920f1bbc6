//! The learner's own copies of kernels: plain files that nothing overwrites.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::{Home, read_text, write_atomically};

#[derive(Clone, Debug)]
pub struct Edits {
    folder: PathBuf,
}

/// The text of each copy, or why it cannot be read, by `(lesson, variant)`.
pub type Copies = BTreeMap<(String, String), Result<String, String>>;

impl Edits {
    pub fn new(home: &Home) -> Self {
        Self { folder: home.data.join("kernels") }
    }

    pub fn path(&self, lesson: &str, variant: &str) -> PathBuf {
        self.folder.join(lesson).join(format!("{variant}.cu"))
    }

    /// The path of the copy, made from `original` if there is none yet.
    pub fn ensure(&self, lesson: &str, variant: &str, original: &str) -> Result<PathBuf> {
        let path = self.path(lesson, variant);
        if !path.try_exists()? {
            write_atomically(&path, original.as_bytes())?;
        }
        Ok(path)
    }

    pub fn read_all(&self) -> Copies {
        let entries =
            |folder: &PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let files = entries(&self.folder).flat_map(|lesson| entries(&lesson));
        let copies = files.filter_map(|path| {
            let lesson = path.parent()?.file_name()?.to_str()?;
            let variant = path.file_name()?.to_str()?.strip_suffix(".cu")?;
            Some(((lesson.into(), variant.into()), read_text(&path).map_err(|error| format!("{error:#}"))))
        });
        copies.collect()
    }
}
