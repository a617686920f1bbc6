//! Building a kit, with no GPU. Each test compiles one small lesson.

mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use cuda_lessons::lesson::step::Pick;
use cuda_lessons::lesson::{Course, files};
use cuda_lessons::store::write_atomically;
use cuda_lessons::toolkit::kit::Kit;

const MANIFEST: &str = r#"
format = 1
name = "mine"
title = "Mine"
summary = "One kernel."
minutes = 1

[[variant]]
name = "first"
about = "copies the first element"
file = "first.cu"
workload = "reduce"
launches = [{ kernel = "first", grid = "one" }]

[[variant]]
name = "too-new"
about = "is left out"
file = "blocks/busy.cu"
workload = "spin"
launches = [{ kernel = "busy", grid = "one" }]
needs = 90
"#;
const KERNEL: &str =
    "#include \"lesson.cuh\"\nextern \"C\" __global__ void first(T* in, T* out) { *out = *in; }";

/// Runs `pack` in `folder`, with CUDA 13 first in the search and 12 after it.
fn pack(folder: &Path, words: &str) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_cuda-lessons"))
        .arg("pack")
        .args(words.split(' '))
        .current_dir(folder)
        .env("CUDA_LESSONS_HOME", folder.join("home"))
        .env("CUDA_PATH", common::installation(13).root)
        .env("CUDA_HOME", common::installation(12).root)
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_kit_holds_own_lessons_at_every_type_and_operator() {
    let folder = tempfile::tempdir().unwrap();
    let steps = "# First\n\n```toml\nrun = \"first\"\n```\n\nLook.\n";
    for (name, text) in [("lesson.toml", MANIFEST), ("first.cu", KERNEL), ("steps.md", steps)] {
        write_atomically(&folder.path().join(name), text.as_bytes()).unwrap();
    }
    // The kit lands inside the lesson's own folder, and must not copy itself.
    let (status, said) = pack(folder.path(), "--lessons . --only mine --target sm_80 --out kit");
    assert!(status == Some(0) && said.contains("driver 525 or newer for sm_80"), "{said}");

    let made = folder.path().join("kit");
    assert_eq!(made.join("lessons").read_dir().unwrap().count(), 3);
    let (kit, course) = (Kit::within(&made, 86).unwrap(), Course::load(Some(&made.join("lessons"))).unwrap());
    let unit = |variant, settings: &str| {
        course.lesson("mine").unwrap().job(&Pick::of(variant, &settings.parse().unwrap())).unit()
    };
    for dtype in ["i32", "f32", "f64"] {
        for op in ["sum", "min", "max"] {
            assert!(kit.image(&unit("first", &format!("dtype={dtype} op={op}"))).is_some(), "{dtype} {op}");
        }
    }
    assert_eq!(kit.image(&files::harness()).unwrap().build.compiler, "NVRTC 12.9");
    assert_eq!(kit.image(&unit("too-new", "")), None);

    let listed = Command::new(made.join("cuda-lessons"))
        .args(["list", "--lessons", "lessons"])
        .current_dir(&made)
        .output();
    assert!(String::from_utf8(listed.unwrap().stdout).unwrap().contains("too-new"));
}

#[test]
fn only_an_untouched_kit_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let into =
        |out: &str, target: u32| pack(folder.path(), &format!("--only blocks --target {target} --out {out}"));
    let made = folder.path().join("kit");
    assert_eq!((into("kit", 80).0, into("kit", 90).0), (Some(0), Some(0)));
    assert!(Kit::within(&made, 80).is_none());

    let (status, said) = into("kit", 55);
    assert!(status == Some(3) && said.contains("choose from: sm_60"), "{said}");
    fs::write(made.join("notes.txt"), "mine").unwrap();
    assert!(into("kit", 80).1.contains("also holds notes.txt"));
    assert!(into(".", 80).1.contains("is not a kit"));
    assert!(Kit::within(&made, 90).is_some() && made.join("notes.txt").exists());
}
