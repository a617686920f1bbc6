//! Where the learner is and what they have done, shared safely between copies of the program.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Home, LARGEST_TEXT, read_file, set_aside, write_atomically};
use crate::text;

const FORMAT: u32 = 1;

/// Steps are named by title, so that adding one does not shift the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub place: Option<Bookmark>,
    /// Finished steps, by lesson.
    pub done: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub lesson: String,
    pub step: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    #[serde(flatten)]
    progress: Progress,
}

impl Progress {
    pub fn is_done(&self, lesson: &str, step: &str) -> bool {
        self.done.get(lesson).is_some_and(|steps| steps.contains(step))
    }

    pub fn finish(&mut self, lesson: &str, step: &str) {
        self.done.entry(lesson.into()).or_default().insert(step.into());
    }
}

pub struct ProgressFile {
    path: PathBuf,
}

impl ProgressFile {
    pub fn new(home: &Home) -> Self {
        Self { path: home.data.join("progress.json") }
    }

    /// The stored progress, and a notice if the file had to be set aside.
    pub fn load(&self) -> Result<(Progress, Option<String>)> {
        match self.read()? {
            Some(progress) => Ok((progress, None)),
            None => {
                let _lock = self.lock()?;
                self.read_or_set_aside()
            }
        }
    }

    /// Adds to what other copies have saved. Returns a notice as `load` does.
    pub fn save(&self, progress: &Progress) -> Result<Option<String>> {
        let _lock = self.lock()?;
        let (mut merged, notice) = self.read_or_set_aside()?;
        merged.place = progress.place.clone().or(merged.place);
        for (lesson, steps) in &progress.done {
            steps.iter().for_each(|step| merged.finish(lesson, step));
        }
        write_atomically(
            &self.path,
            &serde_json::to_vec_pretty(&Stored { format: FORMAT, progress: merged })?,
        )?;
        Ok(notice)
    }

    fn lock(&self) -> Result<fs::File> {
        let path = self.path.with_extension("lock");
        let lock = || {
            fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
            let file = fs::File::create(&path)?;
            // Some cluster file systems have no locks; saving without one beats not saving.
            drop(file.lock());
            std::io::Result::Ok(file)
        };
        lock().with_context(|| format!("cannot write {}", path.display()))
    }

    /// None for a file that is damaged, or from a newer release.
    fn read(&self) -> Result<Option<Progress>> {
        if !self.path.exists() {
            return Ok(Some(Progress::default()));
        }
        if fs::metadata(&self.path)?.len() > LARGEST_TEXT {
            return Ok(None);
        }
        let json = text::normalise(&String::from_utf8_lossy(&read_file(&self.path, LARGEST_TEXT)?));
        let stored = serde_json::from_str::<Stored>(&json).ok();
        Ok(stored.filter(|stored| stored.format == FORMAT).map(|stored| stored.progress))
    }

    fn read_or_set_aside(&self) -> Result<(Progress, Option<String>)> {
        if let Some(progress) = self.read()? {
            return Ok((progress, None));
        }
        let aside = set_aside(&self.path)?;
        let notice =
            format!("Progress was damaged or from a newer release; it is kept as {}", aside.display());
        Ok((Progress::default(), Some(notice)))
    }
}
