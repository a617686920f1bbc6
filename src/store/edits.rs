//! The learner's own copies of kernels: plain files, which nothing overwrites once they are changed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::{Home, read_text, write_atomically};

/// The fingerprint of every kernel of release 0.1.0, which kept no record of what it copied.
const UNRECORDED_ORIGINALS: &str = include_str!("unrecorded-originals.txt");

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

    /// Holds the fingerprint of the text that the copy began as.
    fn record_path(&self, lesson: &str, variant: &str) -> PathBuf {
        self.folder.join(lesson).join(format!(".{variant}.original"))
    }

    fn is_untouched(&self, lesson: &str, variant: &str, text: &str) -> bool {
        let own = fingerprint(lesson, variant, text);
        match read_text(&self.record_path(lesson, variant)) {
            Ok(recorded) => recorded == own,
            Err(_) => UNRECORDED_ORIGINALS.lines().any(|known| known == own),
        }
    }

    /// The path of the copy, made afresh from `original` unless the learner has changed it.
    pub fn ensure(&self, lesson: &str, variant: &str, original: &str) -> Result<PathBuf> {
        let path = self.path(lesson, variant);
        let is_unchanged = |text: String| text == original || self.is_untouched(lesson, variant, &text);
        if !path.try_exists()? || read_text(&path).is_ok_and(is_unchanged) {
            if read_text(&path).ok().is_none_or(|text| text != original) {
                write_atomically(&path, original.as_bytes())?;
            }
            let record = fingerprint(lesson, variant, original);
            write_atomically(&self.record_path(lesson, variant), record.as_bytes())?;
        }
        Ok(path)
    }

    /// The copies that the learner has changed.
    pub fn read_all(&self) -> Copies {
        let entries =
            |folder: &PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let files = entries(&self.folder).flat_map(|lesson| entries(&lesson));
        let copies = files.filter_map(|path| {
            let lesson = path.parent()?.file_name()?.to_str()?;
            let variant = path.file_name()?.to_str()?.strip_suffix(".cu")?;
            let copy = read_text(&path).map_err(|error| format!("{error:#}"));
            let untouched = copy.as_ref().is_ok_and(|text| self.is_untouched(lesson, variant, text));
            (!untouched).then(|| ((lesson.into(), variant.into()), copy))
        });
        copies.collect()
    }
}

fn fingerprint(lesson: &str, variant: &str, text: &str) -> String {
    blake3::hash(format!("{lesson}/{variant}\n{text}").as_bytes()).to_hex()[..24].into()
}
