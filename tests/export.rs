//! Every export compiles and links with nvcc. The ignored test also runs them, and needs a GPU.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use cuda_lessons::launch::job::{Job, Linking};
use cuda_lessons::lesson::Course;
use cuda_lessons::lesson::step::Pick;
use cuda_lessons::report::export::{export, file_name};
use rayon::prelude::*;

/// nvcc, and the parts that it wants in the same tree.
const PACKAGES: [&str; 5] = [
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
];

static TOOLKIT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvcc-13.0");
    if !folder.exists() {
        let staging = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:", "--target"];
        let status = Command::new("python3").args(pip).arg(staging.path()).args(PACKAGES).status();
        assert!(status.unwrap().success(), "pip could not install nvcc");
        fs::rename(staging.keep(), &folder).unwrap();
    }
    folder.join("nvidia/cu13")
});

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

/// Exports into `folder` and runs the nvcc line of the file's own header, as `adapt` rewrites it.
fn build(job: &Job, folder: &Path, adapt: impl Fn(&str) -> String) -> Output {
    let text = export(job).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix("//   nvcc ")).unwrap();
    fs::write(folder.join(file_name(job)), &text).unwrap();
    let mut nvcc = Command::new(TOOLKIT.join("bin/nvcc"));
    nvcc.args(shlex::split(&adapt(line)).unwrap()).arg("-L").arg(TOOLKIT.join("lib"));
    nvcc.current_dir(folder).output().unwrap()
}

#[test]
fn every_variant_compiles_and_links() {
    let (course, folder) = (Course::load(None).unwrap(), tempfile::tempdir().unwrap());
    let entries = course.lessons.iter().flat_map(|lesson| lesson.entries.iter().map(move |e| (lesson, e)));
    let settings = ["", "dtype=i32 op=min data=ramp", "dtype=f64 op=max cache=warm maxblocks=7"];
    let jobs = entries.zip(settings.iter().cycle()).map(|((lesson, entry), settings)| {
        lesson.job(&Pick::of(&entry.variant.name, &settings.parse().unwrap()))
    });
    // A borrowed variant is the same program under another name.
    let mut seen = HashSet::new();
    let jobs: Vec<_> = jobs.filter(|job| seen.insert(job.code_hash())).collect();

    LazyLock::force(&TOOLKIT);
    jobs.par_iter().for_each(|job| {
        let output = build(job, folder.path(), |line| line.replace("-O2 -arch=native", "-arch=sm_90"));
        let (name, printed) = (job.setting().describe(), printed(&output));
        match job.unit().linking {
            Linking::WithoutRuntime => assert!(printed.contains("Undefined reference"), "{name}: {printed}"),
            _ => assert!(output.status.success() && printed.is_empty(), "{name}: {printed}"),
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn one_export_per_lesson_validates() {
    let folder = tempfile::tempdir().unwrap();
    for lesson in Course::load(None).unwrap().lessons {
        let entry = lesson.entry("tuned").unwrap_or(&lesson.entries[0]);
        let job = lesson.job(&Pick::of(&entry.variant.name, &Default::default()));
        let built = build(&job, folder.path(), str::to_string);
        assert!(built.status.success(), "{}", printed(&built));
        let ran = Command::new(folder.path().join(file_name(&job)).with_extension("")).output().unwrap();
        assert!(ran.status.success(), "{}: {}", lesson.name, printed(&ran));
    }
}

fn command(folder: &Path, words: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuda-lessons"));
    let output =
        command.arg("export").args(shlex::split(words).unwrap()).current_dir(folder).output().unwrap();
    (output.status.code(), printed(&output))
}

#[test]
fn only_a_named_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let text = || fs::read_to_string(folder.path().join("atomics-tuned.cu")).unwrap();
    let (status, said) = command(folder.path(), "atomics --n 1001 --iterations 7");
    assert_eq!(status, Some(0), "{said}");
    assert!(text().contains(said.lines().last().unwrap()) && text().contains("iterations = 7;"));

    assert_eq!(command(folder.path(), "atomics --n 2002").0, Some(2));
    assert!(text().contains("n = 1001;"));
    assert_eq!(command(folder.path(), "atomics --n 2002 --out atomics-tuned.cu").0, Some(0));
    assert!(text().contains("n = 2002;"));
}

#[test]
fn what_cannot_be_exported_says_why() {
    let folder = tempfile::tempdir().unwrap();
    for (words, status, hint) in [
        ("showdown", 2, "--variant"),
        ("blocks --set rows=2", 2, "no knob `rows`"),
        ("blocks --out .", 2, "not a plain file"),
        ("work-stealing --variant histogram --set leader_thread=1023", 3, "leader_thread is 1023"),
    ] {
        let (code, said) = command(folder.path(), words);
        assert!(code == Some(status) && said.contains(hint), "{words}: {code:?} {said}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
