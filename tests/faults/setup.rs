//! `setup` with the real pip and uv, on a local folder of tiny wheels that have the pinned names.

use std::fs;
use std::io::{Cursor, Write};
use std::process::Command;

use cuda_lessons::toolkit::install::packages;

use crate::sandbox::Sandbox;

const SETUP: &str = "setup --cuda 13";
const READY: &str = "NVRTC 13.0 is ready";
const PARTS: [&str; 8] = [
    "lib/libnvrtc.so.13",
    "lib/libnvrtc-builtins.so.13.0",
    "lib/libnvJitLink.so.13",
    "lib/libcudadevrt.a",
    "include/cooperative_groups.h",
    "include/crt/host_defines.h",
    "include/cuda/std/version",
    "include/cub/version.cuh",
];

fn write_wheels(sandbox: &Sandbox, mut parts: &[&str]) {
    for package in packages(13) {
        let (name, version) = package.split_once("==").unwrap();
        let stem = format!("{}-{version}", name.replace('-', "_"));
        let about = [
            ("METADATA", format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")),
            ("WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".into()),
            ("RECORD", String::new()),
        ];
        let about = about.map(|(file, text)| (format!("{stem}.dist-info/{file}"), text));
        // The first wheel holds every part.
        let contents = std::mem::take(&mut parts).iter();
        let contents =
            contents.map(|part| (format!("nvidia/cu13/{part}"), "#define CUB_VERSION 300001".into()));
        let mut wheel = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (file, text) in contents.chain(about) {
            wheel.start_file(file, zip::write::SimpleFileOptions::default()).unwrap();
            wheel.write_all(text.as_bytes()).unwrap();
        }
        sandbox.write(&format!("wheels/{stem}-py3-none-any.whl"), wheel.finish().unwrap().into_inner());
    }
}

/// Only the user's own pip.conf leads to the wheels, so every success shows that it was honoured.
fn with_pip(settings: &str, parts: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new("absent").with("PATH", std::env::var("PATH").unwrap());
    write_wheels(&sandbox, parts);
    sandbox.write("pins.txt", "nvidia-cuda-nvrtc==1.0");
    sandbox.write("pip.conf", format!("[install]\nno-index = true\nfind-links = wheels\n{settings}"));
    sandbox.with("PIP_CONFIG_FILE", "pip.conf").with("HOME", std::env::var("HOME").unwrap_or_default())
}

#[track_caller]
fn assert_installs(sandbox: &Sandbox) {
    sandbox.run(SETUP).expect(0, &[READY]);
    assert!(!sandbox.path("elsewhere").exists());
    assert!(!sandbox.path("home/cuda-13/nvidia/cu13").join(PARTS[0]).is_symlink());
}

#[test]
fn variables_about_where_packages_go_do_not_apply() {
    let variables = [
        ("PIP_USER", "1"),
        ("PIP_REQUIRE_VIRTUALENV", "true"),
        ("PIP_REQUIRE_VENV", "true"),
        ("PIP_PREFIX", "elsewhere"),
        ("PIP_ROOT", "elsewhere"),
        ("PIP_TARGET", "elsewhere"),
        ("PIP_CONSTRAINT", "pins.txt"),
        ("PIP_NO_BINARY", ":all:"),
    ];
    let sandbox = with_pip("", &PARTS);
    assert_installs(&variables.into_iter().fold(sandbox, |sandbox, (name, value)| sandbox.with(name, value)));
}

#[test]
fn nor_do_the_same_settings_in_pip_conf() {
    let settings = "user = true\nprefix = elsewhere\nroot = elsewhere\ntarget = elsewhere\ndry-run = true\n\
                    constraint = pins.txt\nrequirement = pins.txt\n[global]\nrequire-virtualenv = true\n";
    assert_installs(&with_pip(settings, &PARTS));
}

#[test]
#[ignore = "needs uv on the PATH"]
fn nor_do_those_of_uv() {
    let sandbox = Sandbox::new("absent").with("PATH", "bin").with("UV_CACHE_DIR", "uv-cache");
    let said = |program: &str, words: [&str; 2]| {
        String::from_utf8(Command::new(program).args(words).output().unwrap().stdout).unwrap()
    };
    fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(said("sh", ["-c", "command -v uv"]).trim(), sandbox.path("bin/uv")).unwrap();
    let python = said("python3", ["-c", "import sys; print(sys.executable)"]);

    write_wheels(&sandbox, &PARTS);
    sandbox.write("pins.txt", "nvidia-cuda-nvrtc==1.0");
    sandbox.write(
        "uv.toml",
        "no-index = true\nfind-links = ['wheels']\nlink-mode = 'symlink'\n[pip]\ntarget = 'elsewhere'\n",
    );
    let sandbox = sandbox.with("UV_PYTHON", python.trim());
    assert_installs(&sandbox.with("UV_CONSTRAINT", "pins.txt").with("UV_OVERRIDE", "pins.txt"));
}

#[test]
fn an_incomplete_folder_is_kept_and_a_failure_leaves_it_alone() {
    let sandbox = with_pip("", &PARTS[1..]);
    sandbox.write("home/cuda-13/notes.txt", "mine");
    sandbox.run(SETUP).expect(3, &["parts of the compiler are missing"]);
    assert!(sandbox.path("home/cuda-13/notes.txt").exists());

    write_wheels(&sandbox, &PARTS);
    sandbox.run(SETUP).expect(0, &["kept as", "cuda-13.set-aside-1", READY]);
    assert_eq!(fs::read(sandbox.path("home/cuda-13.set-aside-1/notes.txt")).unwrap(), b"mine");
}
