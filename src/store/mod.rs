//! The user's files: where they live and how they are read and written.

pub mod edits;
pub mod progress;

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;

use crate::text;
use crate::text::quantity;

/// The limit for a lesson, kernel or progress file.
pub const LARGEST_TEXT: u64 = 256_000;

#[derive(Clone, Debug)]
pub struct Home {
    /// Progress, edited kernels and the installed compiler.
    pub data: PathBuf,
    /// Compiled kernels; safe to delete.
    pub cache: PathBuf,
}

impl Home {
    pub fn find() -> Result<Self> {
        if let Some(folder) = std::env::var_os("CUDA_LESSONS_HOME").filter(|folder| !folder.is_empty()) {
            return Ok(Self::at(Path::new(&folder)));
        }
        let base = etcetera::choose_base_strategy().context("no home folder; set CUDA_LESSONS_HOME")?;
        Ok(Self { data: base.data_dir().join("cuda-lessons"), cache: base.cache_dir().join("cuda-lessons") })
    }

    pub fn at(folder: &Path) -> Self {
        Self { data: folder.into(), cache: folder.join("cache") }
    }
}

/// Readers see the old file or the new one, never part of either.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Unlike tempfile's own, a file made this way gets the usual permissions.
        let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Reads everything, unless that is more than `limit` bytes.
pub fn read_limited(from: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "larger than the limit of {}", quantity::bytes(limit));
    Ok(bytes)
}

pub fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        ensure!(fs::metadata(path)?.is_file(), "not a plain file");
        read_limited(fs::File::open(path)?, limit)
    };
    read().with_context(|| path.display().to_string())
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read_file(path, LARGEST_TEXT)?;
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let fault = valid.find('\0').or((valid.len() < bytes.len()).then_some(valid.len()));
    ensure!(
        fault.is_none(),
        "{}:{}: not UTF-8 text; save the file as UTF-8",
        path.display(),
        text::line_at(valid, fault.unwrap_or(0))
    );
    Ok(text::normalise(valid))
}
