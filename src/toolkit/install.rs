//! Installing NVIDIA's own Python packages into a folder of ours, without root.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::discover::{Installation, wheel_roots};
use super::installer;
use crate::launch::device::Device;
use crate::store;

const CUDA_12: &[&str] = &[
    "nvidia-cuda-nvrtc-cu12==12.9.86",
    "nvidia-nvjitlink-cu12==12.9.86",
    "nvidia-cuda-runtime-cu12==12.9.79",
    "nvidia-cuda-cccl-cu12==12.9.27",
    "nvidia-cuda-nvcc-cu12==12.9.86",
];
const CUDA_13: &[&str] = &[
    "nvidia-cuda-nvrtc==13.0.88",
    "nvidia-nvjitlink==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cuda-crt==13.0.88",
];

/// CUDA 13 needs a driver of its own generation and sm_75.
pub fn major_for(device: Option<&Device>) -> u32 {
    if device.is_some_and(|device| device.driver < 13_000 || device.arch < 75) { 12 } else { 13 }
}

/// Each as `name==version`.
pub fn packages(major: u32) -> &'static [&'static str] {
    if major == 12 { CUDA_12 } else { CUDA_13 }
}

pub struct Installed {
    pub installation: Installation,
    /// Where an incomplete folder that was in the way is now. It may hold the user's own files.
    pub set_aside: Option<PathBuf>,
}

fn complete_in(folder: &Path) -> Option<Installation> {
    let mut found = wheel_roots(folder).into_iter().filter_map(|root| Installation::at(&root, &[]));
    found.find(Installation::is_complete)
}

/// Installs CUDA `major` under `data`, unless it is there. `progress` gets the installer's lines.
pub fn install(data: &Path, major: u32, progress: &mut dyn FnMut(&str)) -> Result<Installed> {
    let folder = data.join(format!("cuda-{major}"));
    let mut set_aside = None;
    if complete_in(&folder).is_none() {
        let staging = fs::create_dir_all(data).and_then(|()| tempfile::tempdir_in(data));
        let staging = staging.with_context(|| format!("cannot write to {}", data.display()))?;
        let staged = installer::unpack(packages(major), staging.path(), progress)?;
        ensure!(complete_in(&staged).is_some(), "the installer ended, but parts of the compiler are missing");

        // Another copy of the program may have finished first.
        if complete_in(&folder).is_none() {
            if folder.symlink_metadata().is_ok() {
                set_aside = Some(store::set_aside(&folder)?);
            }
            fs::rename(&staged, &folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
    }
    let installation = complete_in(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    Ok(Installed { installation, set_aside })
}
