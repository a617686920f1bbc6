//! Where NVIDIA's compiler may be installed, and which parts each place holds.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use strum::IntoEnumIterator;

use super::feature::Feature;
use crate::store;

/// Folders under an installation's root, across toolkits, Jetson, Debian, conda, Windows and wheels.
const LIBRARY_FOLDERS: [&str; 14] = [
    "lib64",
    "lib",
    "targets/*/lib",
    "lib/*-linux-gnu",
    "bin",
    "bin/x64",
    "bin/x86_64",
    "lib/x64",
    "Library/bin",
    "Library/lib",
    "cuda_*/lib",
    "cuda_*/lib/x64",
    "cuda_*/bin",
    "nvjitlink/[lb]i[bn]",
];
const INCLUDE_FOLDERS: [&str; 4] = ["include", "targets/*/include", "Library/include", "cuda_*/include"];
const SYSTEM_ROOTS: [&str; 6] = [
    "/usr/local/cuda",
    "/usr/local/cuda-*",
    "/opt/cuda",
    "/opt/nvidia/hpc_sdk/*/*/cuda",
    "/usr",
    "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*",
];
/// From the folder that pip puts programs in to their packages: in a virtual environment or a user's
/// own, under Debian's Python, the first two on Windows, and after `--target`.
const PACKAGE_FOLDERS: [&str; 5] =
    ["lib*/python3*/site-packages", "lib/python3*/dist-packages", "Lib/site-packages", "site-packages", ""];
/// Values of `CUB_VERSION`, which numbers libcu++ too. Earlier CUB includes the host's headers.
const CUB_FOR_NVRTC: u32 = 200_400;
const CCCL_WITH_LAUNCH_CONTROL: u32 = 200_800;

#[derive(Clone, Debug, PartialEq)]
pub struct Installation {
    pub root: PathBuf,
    /// Major and minor.
    pub version: (u32, u32),
    pub nvrtc: PathBuf,
    pub builtins: PathBuf,
    pub nvjitlink: Option<PathBuf>,
    pub device_runtime: Option<PathBuf>,
    pub includes: Vec<PathBuf>,
}

/// Where to look, beyond the environment and the system.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The folder that `setup` installs under.
    pub installed: PathBuf,
    pub extra_includes: Vec<PathBuf>,
}

/// Matches of `pattern` under `folder`, highest name first.
fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let mut paths: Vec<_> = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().collect();
    paths.reverse();
    paths
}

/// The roots within a folder of Python packages: CUDA 13 has its own, 12 shares `nvidia`.
pub fn wheel_roots(packages: &Path) -> Vec<PathBuf> {
    [matching(packages, "nvidia/cu[0-9]*"), matching(packages, "nvidia")].concat()
}

/// The roots that `setup` made in `folder`.
fn setup_roots(folder: &Path) -> Vec<PathBuf> {
    matching(folder, "cuda-[0-9][0-9]").iter().flat_map(|folder| wheel_roots(folder)).collect()
}

/// The folder that this program really is in, though pipx and uv start it through a link.
pub fn program_folder() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.parent()?.into())
}

/// The roots that came with the program in `folder`: from `setup --shared`, or from a wheel's extra.
fn roots_beside(folder: &Path) -> Vec<PathBuf> {
    // Above any other folder, such as a kit in /tmp, the files may be anyone's.
    let prefix = folder.parent().filter(|_| folder.ends_with("bin") || folder.ends_with("Scripts"));
    let mut packages = Vec::from_iter(
        prefix.iter().flat_map(|prefix| PACKAGE_FOLDERS.map(|it| matching(prefix, it))).flatten(),
    );
    // A virtual environment's `lib64` is a link to its `lib`.
    packages.dedup_by_key(|packages| packages.canonicalize().ok());
    setup_roots(folder)
        .into_iter()
        .chain(packages.iter().flat_map(|packages| wheel_roots(packages)))
        .collect()
}

fn python_roots(python: &str) -> Vec<PathBuf> {
    let output = Command::new(python).args(["-c", "import sys; print(*sys.path, sep='\\n')"]).output();
    let paths = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    paths.lines().filter(|line| !line.is_empty()).flat_map(|line| wheel_roots(Path::new(line))).collect()
}

impl Search {
    /// Installations in order of preference. Lazy, since asking Python takes a moment.
    pub fn installations(&self) -> impl Iterator<Item = Installation> + '_ {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let named = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(variable);
        let named = named.flat_map(|root| [vec![root.clone()], wheel_roots(&root)].concat());
        let beside = program_folder().into_iter().flat_map(|folder| roots_beside(&folder));
        let ours = setup_roots(&self.installed).into_iter().chain(beside);
        let system = SYSTEM_ROOTS.into_iter().flat_map(|pattern| matching(Path::new(""), pattern));
        let python = ["python3", "python"].into_iter().flat_map(python_roots);
        let roots = named.chain(ours).chain(variable("CONDA_PREFIX")).chain(system).chain(python);
        roots.filter_map(|root| Installation::at(&root, &self.extra_includes))
    }
}

impl Installation {
    pub fn at(root: &Path, extra_includes: &[PathBuf]) -> Option<Self> {
        let folders: Vec<_> = LIBRARY_FOLDERS.iter().flat_map(|folder| matching(root, folder)).collect();
        let find = |patterns: [&str; 2]| {
            folders
                .iter()
                .flat_map(|folder| patterns.map(|pattern| matching(folder, pattern)))
                .flatten()
                .next()
        };
        let builtins = find(["libnvrtc-builtins.so.*.*", "nvrtc-builtins64_*.dll"])?;
        let version = version_of(builtins.file_name()?.to_str()?)?;
        let major = version.0;
        let includes = extra_includes
            .iter()
            .cloned()
            .chain(INCLUDE_FOLDERS.iter().flat_map(|folder| matching(root, folder)));
        Some(Self {
            root: root.into(),
            version,
            // CUDA 11 calls its library 11.2, and is worth finding to say that it is too old.
            nvrtc: find([&format!("libnvrtc.so.{major}*"), &format!("nvrtc64_{major}?_0.dll")])?,
            builtins,
            nvjitlink: find([&format!("libnvJitLink.so.{major}"), &format!("nvJitLink_{major}0_0.dll")]),
            device_runtime: find(["libcudadevrt.a", "cudadevrt.lib"]),
            includes: includes
                .flat_map(|folder| [folder.join("cccl"), folder])
                .filter(|folder| folder.is_dir())
                .collect(),
        })
    }

    pub fn name(&self) -> String {
        format!("NVRTC {}.{}", self.version.0, self.version.1)
    }

    fn header(&self, name: &str) -> Option<PathBuf> {
        self.includes.iter().map(|folder| folder.join(name)).find(|path| path.exists())
    }

    /// Read from the headers, which are often packaged apart from NVRTC.
    fn cccl_version(&self) -> Option<u32> {
        let text = store::read_text(&self.header("cub/version.cuh")?).ok()?;
        text.split_once("#define CUB_VERSION ")?.1.split_whitespace().next()?.parse().ok()
    }

    /// Whether the files for `feature` are here, and new enough.
    pub fn holds(&self, feature: Feature) -> bool {
        let has_all = |names: &[&str]| names.iter().all(|name| self.header(name).is_some());
        match feature {
            Feature::CudaHeaders => has_all(&["cooperative_groups.h", "crt/host_defines.h"]),
            Feature::Libcudacxx => has_all(&["cuda/std/version"]),
            Feature::Cub => self.cccl_version() >= Some(CUB_FOR_NVRTC),
            Feature::LaunchControl => self.cccl_version() >= Some(CCCL_WITH_LAUNCH_CONTROL),
            Feature::GraphWhile => self.version >= (12, 4),
            Feature::Linker => self.nvjitlink.is_some(),
            Feature::DeviceRuntime | Feature::RuntimeForTarget => self.device_runtime.is_some(),
        }
    }

    pub fn is_complete(&self) -> bool {
        Feature::iter().all(|feature| self.holds(feature))
    }
}

/// From `libnvrtc-builtins.so.12.9.86` or `nvrtc-builtins64_129.dll`.
fn version_of(builtins: &str) -> Option<(u32, u32)> {
    let (major, minor) = match builtins.split_once(".so.") {
        Some((_, dotted)) => dotted.split_once('.')?,
        None => builtins.split_once('_')?.1.split_at_checked(2)?,
    };
    Some((major.parse().ok()?, minor.split('.').next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[&str]) -> tempfile::TempDir {
        let root = tempfile::Builder::new().prefix("cuda [é] ").tempdir().unwrap();
        files.iter().for_each(|file| store::write_atomically(&root.path().join(file), b"").unwrap());
        root
    }

    #[test]
    fn jetson_headers_split_across_targets() {
        let root = tree(&[
            "targets/aarch64-linux/lib/libnvrtc.so.12",
            "targets/aarch64-linux/lib/libnvrtc-builtins.so.12.6.68",
            "targets/aarch64-linux/include/cooperative_groups.h",
            "targets/sbsa-linux/include/crt/host_defines.h",
            "odd/cccl/cuda/std/version",
        ]);
        let version = root.path().join("odd/cccl/cub/version.cuh");
        store::write_atomically(&version, b"#define CUB_VERSION 200500 // 2.5").unwrap();
        let found = Installation::at(root.path(), &[root.path().join("odd")]).unwrap();
        assert_eq!(found.version, (12, 6));
        let held: Vec<_> = Feature::iter().filter(|&feature| found.holds(feature)).collect();
        assert_eq!(held, [Feature::CudaHeaders, Feature::Libcudacxx, Feature::Cub, Feature::GraphWhile]);
    }

    #[test]
    fn packages_are_found_from_the_program_that_came_with_them() {
        for (programs, packages) in [
            ("venv/bin", "venv/lib/python3.12/site-packages"),
            ("rocky/bin", "rocky/lib64/python3.9/site-packages"),
            ("usr/local/bin", "usr/local/lib/python3.12/dist-packages"),
            ("venv/Scripts", "venv/Lib/site-packages"),
            ("Python312/Scripts", "Python312/site-packages"),
            ("target/bin", "target"),
            ("kit", "kit/cuda-13"),
        ] {
            let root = tree(&[&format!("{programs}/cuda-lessons"), &format!("{packages}/nvidia/cu13/lib/a")]);
            let found = roots_beside(&root.path().join(programs));
            assert_eq!(found.first(), Some(&root.path().join(packages).join("nvidia/cu13")), "{programs}");
        }
        let strangers = tree(&["kit/cuda-lessons", "nvidia/cu13/lib/a"]);
        assert!(roots_beside(&strangers.path().join("kit")).is_empty());
    }

    #[test]
    fn windows_toolkit() {
        let root =
            tree(&["bin/x64/nvrtc64_130_0.dll", "bin/x64/nvrtc-builtins64_130.dll", "lib/x64/cudadevrt.lib"]);
        let found = Installation::at(root.path(), &[]).unwrap();
        assert_eq!((found.version, found.device_runtime.is_some()), ((13, 0), true));
    }
}
