//! Ready-made kernels beside the binary, for machines that have only a driver.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::compiler::best_target;
use super::image::{Image, LARGEST_IMAGE};
use crate::model::job::Unit;
use crate::store::read_limited;

/// The folder beside the binary. It holds `sm_NN.zip`, with an image per `Unit::key`.
pub const FOLDER: &str = "cubins";

pub struct Kit {
    archive: PathBuf,
}

pub fn archive_name(target: u32) -> String {
    format!("sm_{target}.zip")
}

impl Kit {
    pub fn beside_binary(arch: u32) -> Option<Self> {
        Self::within(std::env::current_exe().ok()?.parent()?, arch)
    }

    pub fn within(folder: &Path, arch: u32) -> Option<Self> {
        let path = |target: u32| folder.join(FOLDER).join(archive_name(target));
        let target = best_target((arch / 10 * 10..=arch).filter(|&target| path(target).is_file()), arch)?;
        Some(Self { archive: path(target) })
    }

    pub fn image(&self, unit: &Unit) -> Option<Image> {
        let mut archive = zip::ZipArchive::new(File::open(&self.archive).ok()?).ok()?;
        Image::decode(&read_limited(archive.by_name(&unit.key()).ok()?, LARGEST_IMAGE).ok()?)
    }
}
