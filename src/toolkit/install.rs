//! Installing NVIDIA's own Python packages into a folder of ours, without root.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::discover::{Installation, wheel_roots};
use crate::launch::device::Device;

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

fn complete_in(folder: &Path) -> Option<Installation> {
    let mut found = wheel_roots(folder).into_iter().filter_map(|root| Installation::at(&root, &[]));
    found.find(|installation| installation.missing().is_empty())
}

fn installer() -> Result<Command> {
    let candidates: [&[&str]; 4] =
        [&["python3", "-m", "pip"], &["python", "-m", "pip"], &["py", "-m", "pip"], &["uv", "pip"]];
    let command = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).arg("install").stdin(Stdio::null());
        command
    };
    let works =
        |words: &&[&str]| command(words).arg("--help").output().is_ok_and(|output| output.status.success());
    let words = candidates
        .into_iter()
        .find(works)
        .context("installing needs pip or uv, and neither is on the PATH")?;
    Ok(command(words))
}

/// Installs CUDA `major` under `data`, unless it is there. `progress` gets the installer's lines.
pub fn install(data: &Path, major: u32, progress: &mut dyn FnMut(&str)) -> Result<Installation> {
    let folder = data.join(format!("cuda-{major}"));
    if let Some(installation) = complete_in(&folder) {
        return Ok(installation);
    }
    let staging = std::fs::create_dir_all(data).and_then(|()| tempfile::tempdir_in(data));
    let staging = staging.with_context(|| format!("cannot write to {}", data.display()))?;
    let staged = staging.path().join("packages");

    let (output, writer) = std::io::pipe()?;
    let mut child = installer()?
        .args(["--no-deps", "--only-binary", ":all:", "--target"])
        .arg(&staged)
        .args(if major == 12 { CUDA_12 } else { CUDA_13 })
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let mut last = String::new();
    for line in BufReader::new(output).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).trim().to_string();
        if !line.is_empty() {
            progress(&line);
            last = line;
        }
    }
    ensure!(child.wait()?.success(), "the installer failed: {last}");

    // Another copy of the program may have finished first.
    if complete_in(&folder).is_none() {
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        std::fs::rename(&staged, &folder)?;
    }
    complete_in(&folder).context("the packages were installed, but parts of the compiler are missing")
}
