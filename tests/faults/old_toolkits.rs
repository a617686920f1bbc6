//! Toolkits older than those of `setup`, fetched from conda-forge.
//!
//! They need `micromamba`, and a machine with no toolkit of its own to come to the rescue.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_lessons::launch::recipe::Linking;
use cuda_lessons::lesson::step::Pick;
use cuda_lessons::lesson::{Course, distinct_units, files};
use cuda_lessons::outcome::failure::Cause;
use cuda_lessons::toolkit::compiler::Compiler;
use cuda_lessons::toolkit::discover::Installation;

use crate::common;
use crate::sandbox::{Sandbox, TWO_RUNS};

const CUB: &str = "run two-stage --variant cub-block --n 1000 --iterations 2";

fn toolkit(version: &str) -> PathBuf {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("conda-cuda-{version}"));
    if !root.join("complete").exists() {
        let crt = if version == "12.0" { "cuda-nvcc-dev_linux-64" } else { "cuda-crt-dev_linux-64" };
        // Each is pinned, since the solver would otherwise take a newer nvJitLink.
        let packages =
            ["cuda-nvrtc", "libnvjitlink", "cuda-cudart-dev", "cuda-cudart-static", "cuda-cccl", crt];
        let mut create = Command::new("micromamba");
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel=conda-forge",
            "--prefix",
        ]);
        create.arg(&root).args(packages.map(|package| format!("{package}={version}")));
        assert!(create.status().expect("micromamba is on the PATH").success());
        fs::write(root.join("complete"), "").unwrap();
    }
    root
}

/// Builds every variant, and returns the files of those that say to run `setup` instead.
fn needing_setup(version: &str, target: u32) -> Vec<String> {
    let compiler = Compiler::load(Installation::at(&toolkit(version), &[]).unwrap()).unwrap();
    compiler.build(&files::harness(), target).unwrap();
    let (course, mut refused) = (Course::load(None).unwrap(), Vec::new());
    let jobs = course.lessons.iter().flat_map(|lesson| {
        lesson.entries.iter().map(|entry| lesson.job(&Pick::of(&entry.variant.name, &Default::default())))
    });
    for unit in distinct_units(jobs.filter(|job| job.variant.needs <= target), true) {
        let file = &unit.source.main.name;
        match compiler.build(&unit, target) {
            Ok(image) if unit.linking == Linking::WithoutRuntime => {
                let error = image.build.link_error.unwrap();
                assert!(error.lines().next().unwrap().contains("__cudaCDP2LaunchDevice"), "{error}");
            }
            Ok(image) => assert!(image.cubin.starts_with(b"\x7fELF"), "{file}"),
            Err(failure) => {
                assert_eq!(failure.cause, Cause::NoCompiler, "{file}: {failure}");
                assert!(failure.message.ends_with("run `cuda-lessons setup`"), "{file}: {failure}");
                refused.push(file.clone());
            }
        }
    }
    refused.dedup();
    refused
}

#[test]
#[ignore = "needs micromamba"]
fn cuda_12_0_and_12_4_build_all_but_cub_and_newer_graphs() {
    let (cub, graph_while) = ("two-stage/cub_block.cu", "pagerank/graph_while.cu");
    assert_eq!(needing_setup("12.0", 60), [cub, graph_while]);
    assert_eq!(needing_setup("12.0", 90), [cub, graph_while]);
    assert_eq!(needing_setup("12.4", 89), [cub]);
}

#[test]
#[ignore = "needs micromamba"]
fn cuda_12_8_builds_all_but_blackwells_stealing() {
    assert_eq!(needing_setup("12.8", 75), [""; 0]);
    assert_eq!(needing_setup("12.8", 120), ["work-stealing/cancel.cu", "work-stealing/histogram.cu"]);
}

#[test]
#[ignore = "needs micromamba"]
fn setup_mends_what_the_toolkit_in_cuda_path_lacks() {
    let stealing = "run work-stealing --variant cancel --iterations 2";
    for (version, arch, run, lack) in [
        ("12.0", 80, CUB, "CUB"),
        ("12.4", 90, CUB, "CUB"),
        ("12.8", 120, stealing, "cluster launch control"),
    ] {
        let sandbox = Sandbox::new(&format!("sums arch={arch} version=12080"));
        let sandbox = sandbox.with("CUDA_PATH", toolkit(version).display()).with("PATH", "");
        sandbox.run(TWO_RUNS).expect(0, &["✓ valid"]);
        sandbox.run(run).expect(3, &[&format!("NVRTC {version} lacks {lack}"), "run `cuda-lessons setup`"]);

        // What `setup` would download, without the wait.
        symlink(common::installation(12).root.parent().unwrap(), sandbox.path("home/cuda-12")).unwrap();
        sandbox.run("setup").expect(0, &["NVRTC 12.9 is ready"]);
        // The kernel is launched, but this driver does not compute its answer.
        sandbox.run(run).expect(1, &["WRONG"]);
    }
}

#[test]
#[ignore = "needs micromamba"]
fn doctor_and_pack_name_what_is_lacking() {
    let sandbox = Sandbox::new("arch=80").with("CUDA_PATH", toolkit("12.4").display()).with("PATH", "");
    sandbox.run("doctor").expect(1, &["– NVRTC 12.4 in", "cub-block: NVRTC 12.4 lacks CUB"]);
    sandbox.run("pack --target 80").expect(3, &["lacks CUB", "run `cuda-lessons setup --cuda 12`"]);

    // Only Blackwell needs more than 12.8.
    let newer = Sandbox::new("absent").with("CUDA_PATH", toolkit("12.8").display()).with("PATH", "");
    newer.run("doctor").expect(3, &["✓ NVRTC 12.8"]);
}
