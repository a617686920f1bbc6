//! The record of what a command put in a folder, which tells its files from the user's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{read_file, write_atomically};

const FILE: &str = "inventory.json";
const FORMAT: u32 = 1;
const LARGEST: u64 = 16_000_000;

#[derive(Serialize, Deserialize)]
pub struct Inventory {
    format: u32,
    /// By path within the folder. Only a plain file has a checksum.
    files: BTreeMap<String, Option<String>>,
}

impl Inventory {
    /// What is in `folder` now. Links are listed, and not followed.
    fn take(folder: &Path) -> Result<Self> {
        let (mut files, mut pending) = (BTreeMap::new(), vec![(folder.to_path_buf(), String::new())]);
        while let Some((inner, prefix)) = pending.pop() {
            for entry in fs::read_dir(&inner).with_context(|| format!("cannot read {}", inner.display()))? {
                let entry = entry?;
                let (path, kind) = (entry.path(), entry.file_type()?);
                let name = format!("{prefix}{}", entry.file_name().display());
                if kind.is_dir() {
                    pending.push((path, name + "/"));
                } else if name != FILE {
                    files.insert(name, kind.is_file().then(|| checksum(&path)).transpose()?);
                }
            }
        }
        Ok(Self { format: FORMAT, files })
    }

    /// Records all that is in `folder` as ours.
    pub fn write(folder: &Path) -> Result<()> {
        write_atomically(&folder.join(FILE), &serde_json::to_vec_pretty(&Self::take(folder)?)?)
    }

    /// None if `folder` has no record, or one that is damaged or from a newer release.
    pub fn read(folder: &Path) -> Option<Self> {
        let stored: Self = serde_json::from_slice(&read_file(&folder.join(FILE), LARGEST).ok()?).ok()?;
        (stored.format == FORMAT).then_some(stored)
    }

    /// The files in `folder` that were added or edited after this record.
    pub fn changes(&self, folder: &Path) -> Result<Vec<String>> {
        let now = Self::take(folder)?.files.into_iter();
        Ok(now.filter(|(name, sum)| self.files.get(name) != Some(sum)).map(|(name, _)| name).collect())
    }
}

fn checksum(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    let hashed = File::open(path).and_then(|file| Ok(hasher.update_reader(file)?.finalize()));
    Ok(hashed.with_context(|| format!("cannot read {}", path.display()))?.to_string())
}
