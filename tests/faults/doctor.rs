//! Each kind of machine is told apart, and given its next step.

use std::os::unix::fs::symlink;

use cuda_lessons::toolkit::discover::Search;

use crate::sandbox::{Sandbox, TWO_RUNS};

const RECORDINGS: &str = "atomics              plays recordings";

#[test]
fn each_fault_of_the_driver_has_its_next_step() {
    for (driver, problem, next_step) in [
        ("absent", "No NVIDIA driver", "--via \"ssh HOST\""),
        ("stub", "the toolkit's stub", "LD_LIBRARY_PATH"),
        ("cards=0", "finds no device", "nvidia-smi"),
        ("version=11080", "too old: it supports CUDA 11.8", "driver 525"),
        ("arch=52", "sm_60 or newer", "--device"),
        ("full", "no memory left", "--device"),
    ] {
        let sandbox = Sandbox::new(driver).with("PATH", "");
        sandbox.run("doctor").expect(3, &[problem, next_step, RECORDINGS, "✓ NVRTC 13.0"]);
        assert_eq!(sandbox.run(TWO_RUNS).expect(3, &[problem]).stdout, "", "no recording is swapped in");
    }
}

#[test]
fn wsl_and_slurm_have_their_own_advice() {
    for driver in ["absent", "cards=0"] {
        Sandbox::new(driver)
            .with("PATH", "")
            .with("WSL_DISTRO_NAME", "Ubuntu")
            .run("doctor")
            .expect(3, &["driver in Windows"]);

        let cluster = Sandbox::new(driver);
        cluster.write("bin/srun", "");
        let bin = cluster.path("bin");
        let cluster = cluster.with("PATH", bin.display());
        cluster.run("doctor").expect(3, &["Slurm login node", "--via \"srun --gpus=1\""]);
        cluster.with("SLURM_JOB_ID", 7).run("doctor").expect(3, &["This Slurm job has no GPU"]);
    }
}

#[test]
fn a_missing_compiler_is_told_from_an_unsuitable_one() {
    // No compiler knows this card, so one installed on the tester's machine cannot come to the rescue.
    let doctor = |driver: &str, root: &str| {
        let sandbox = Sandbox::new(&format!("arch=990 {driver}"));
        for library in ["old/lib64/libnvrtc.so.11.2", "old/lib64/libnvrtc-builtins.so.11.8"] {
            sandbox.write(library, "");
        }
        for library in ["broken/lib/libnvrtc.so.12", "broken/lib/libnvrtc-builtins.so.12.4"] {
            sandbox.write(library, "");
        }
        let finished = if root.is_empty() { sandbox } else { sandbox.with("CUDA_PATH", root) }.run("doctor");
        finished.expect(3, &["✓ Stand-in 0", "run `cuda-lessons setup`", RECORDINGS]);
        finished
    };
    doctor("", "").expect(3, &["cannot compile for sm_990"]);
    doctor("version=12020", "").expect(3, &["too new for this driver (CUDA 12.2)"]);
    doctor("", "old").expect(3, &["NVRTC 11.8 in old is older than CUDA 12"]);
    doctor("", "broken").expect(3, &["NVRTC 12.4 in broken does not load"]);
    let machine_has_one = Search::default().installations().next().is_some();
    assert!(doctor("", "nowhere").stdout.contains("no CUDA compiler was found") || machine_has_one);
}

/// Makes a toolkit of NVRTC 13 and some of its other parts.
fn partial_toolkit(sandbox: &Sandbox, root: &str, parts: &[&str]) {
    let whole = crate::common::installation(13).root;
    std::fs::create_dir_all(sandbox.path(root).join("lib")).unwrap();
    for part in ["lib/libnvrtc.so.13", "lib/libnvrtc-builtins.so.13.0"].iter().chain(parts) {
        symlink(whole.join(part), sandbox.path(root).join(part)).unwrap();
    }
}

#[test]
fn each_kernel_goes_to_a_partial_toolkit_that_can_build_it() {
    let sandbox = Sandbox::new("").with("CUDA_PATH", "links").with("CUDA_HOME", "headers");
    partial_toolkit(&sandbox, "links", &["lib/libnvJitLink.so.13", "lib/libcudadevrt.a"]);
    partial_toolkit(&sandbox, "headers", &["include"]);
    for variant in ["two-stage --variant cub-block", "dynamic-parallelism --variant one-child"] {
        // The kernel is launched, but this driver does not compute its answer.
        sandbox.run(&format!("run {variant} --iterations 2")).expect(1, &["WRONG"]);
    }
}

#[test]
fn a_partial_toolkit_in_cuda_path_is_passed_over_for_that_of_setup() {
    let sandbox = Sandbox::new("absent").with("CUDA_PATH", "bare");
    partial_toolkit(&sandbox, "bare", &[]);
    let machine_has_one = Search::default().installations().next().is_some();
    let before = sandbox.run("doctor").stdout;
    assert!(before.contains("– NVRTC 13.0 in bare lacks the CUDA headers") || machine_has_one, "{before}");

    std::fs::create_dir_all(sandbox.path("home")).unwrap();
    symlink(crate::common::installation(12).root.parent().unwrap(), sandbox.path("home/cuda-12")).unwrap();
    sandbox.run("doctor").expect(3, &["✓ NVRTC 12.9"]);
}

#[test]
fn each_lesson_says_what_it_can_do() {
    Sandbox::new("no-children").run("doctor").expect(
        1,
        &[
            "✓ supports CUDA 13.0",
            "one-child: MPS does not allow device-side launches",
            // This driver's kernels write nothing.
            "blocks               ✗ 0 of 2 variants run live",
        ],
    );
}

#[test]
fn device_counts_among_the_visible_cards() {
    let run = |visible: &str, device: u32| {
        let sandbox = Sandbox::new("sums cards=3").with("CUDA_VISIBLE_DEVICES", visible);
        sandbox.run(&format!("{TWO_RUNS} --device {device}"))
    };
    run("0,1,2", 1).expect(0, &["LIVE  Stand-in 1"]);
    run("2,0", 0).expect(0, &["LIVE  Stand-in 2"]);
    run("2", 1).expect(3, &["There is no device 1: the driver sees 1 card"]);
    run("", 0).expect(3, &["CUDA_VISIBLE_DEVICES=\"\"", "Unset it"]);
}
