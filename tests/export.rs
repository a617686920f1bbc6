//! Every export compiles and links with nvcc. The ignored test also runs them, and needs a GPU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use cuda_lessons::knob::Knob;
use cuda_lessons::knob::params::Params;
use cuda_lessons::launch::job::Job;
use cuda_lessons::launch::recipe::Linking;
use cuda_lessons::lesson::Course;
use cuda_lessons::protocol::Task;
use cuda_lessons::report::export::{export, file_name};
use cuda_lessons::runner::WorkerCommand;
use cuda_lessons::runner::blocking::Worker;
use rayon::prelude::*;

const OWN_LESSONS: [&str; 2] = ["docs/example-workload", "tests/fixtures/workloads"];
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
    let adapted = adapt(line);
    // A line for the card at hand goes to that machine's own nvcc, if it has one.
    let is_own = adapted == line && Command::new("nvcc").arg("--version").output().is_ok();
    let mut nvcc = Command::new(if is_own { "nvcc".into() } else { TOOLKIT.join("bin/nvcc") });
    nvcc.args(shlex::split(&adapted).unwrap())
        .args((!is_own).then(|| format!("-L{}", TOOLKIT.join("lib").display())));
    nvcc.current_dir(folder).output().unwrap()
}

/// Every variant of the course and of the example lessons. A borrowed one is the same program again.
fn jobs(settings: &[&str]) -> Vec<Job> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let own = |folder| Course::load(Some(&root.join(folder))).unwrap().lessons.pop().unwrap();
    let lessons: Vec<_> =
        Course::load(None).unwrap().lessons.into_iter().chain(OWN_LESSONS.map(own)).collect();
    let entries = lessons.iter().flat_map(|lesson| lesson.entries.iter().map(move |entry| (lesson, entry)));
    let jobs = entries.filter(|(_, entry)| entry.variant.lender.is_none()).zip(settings.iter().cycle());
    let jobs = jobs.map(|((lesson, entry), settings)| {
        let fixed = entry.variant.fixed.iter().map(|fixed| (fixed.knob, fixed.value)).collect();
        entry.job(&lesson.name, &settings.parse::<Params>().unwrap().merged(&fixed))
    });
    jobs.collect()
}

#[test]
fn exports_are_short_and_hold_no_tracing() {
    for job in jobs(&[""]) {
        let text = export(&job).unwrap();
        let wide = text.lines().find(|line| line.chars().count() > 80 && !line.contains("nvcc"));
        assert!(!text.contains("Trace") && !text.contains("Span") && wide.is_none(), "{wide:?} in\n{text}");
        assert!(
            (&*job.lesson, &*job.variant.name) != ("atomics", "per-element") || text.lines().count() < 100,
            "{text}"
        );
    }
}

#[test]
fn every_variant_compiles_and_links() {
    let folder = tempfile::tempdir().unwrap();
    let jobs = jobs(&["", "dtype=i32 op=min data=ramp", "dtype=f64 op=max cluster=2 maxblocks=7"]);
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
fn every_export_validates_on_the_course_s_own_grid() {
    let folder = tempfile::tempdir().unwrap();
    let jobs = jobs(&[
        "n=1,000,003 rows=5003 size=512",
        "n=2^24 dtype=i32 op=max size=512",
        "n=70,001 dtype=f64 op=min cluster=2 size=512",
    ]);
    let jobs: Vec<_> = jobs
        .into_iter()
        .filter(|job| job.variant.recipe.linking() != Linking::WithoutRuntime)
        .map(|job| {
            let usual = job.variant.workload.defaults.get(Knob::N);
            job.at(&Params::from_iter([(Knob::N, job.params.get(Knob::N).min(usual))]))
        })
        .collect();
    jobs.par_iter().for_each(|job| {
        let built = build(job, folder.path(), str::to_string);
        assert!(built.status.success(), "{}", printed(&built));
    });
    let words = [env!("CARGO_BIN_EXE_cuda-lessons"), "worker"].map(Into::into).into();
    let mut worker = Worker::connect(WorkerCommand { words, remote: false }, Vec::new(), &|_| ()).unwrap();
    for job in jobs {
        let run = worker.run(&job, Task::Check { repeats: 1 }, &|_| ());
        let ran = Command::new(folder.path().join(file_name(&job)).with_extension("")).output().unwrap();
        let (name, said) = (job.setting().describe(), printed(&ran));
        assert!(
            said.contains(&format!(", {} blocks:", run.launches[0].blocks)),
            "{name}: {said} {:?}",
            run.launches
        );
        let may_be_wrong = job.variant.flaw.is_some() && matches!(ran.status.code(), Some(0 | 1));
        assert!(may_be_wrong || (ran.status.success() && run.passed()), "{name}: {said} {:?}", run.verdict);
    }
}

fn command(folder: &Path, words: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuda-lessons"));
    let output = command
        .env("CUDA_LESSONS_HOME", folder)
        .arg("export")
        .args(shlex::split(words).unwrap())
        .current_dir(folder)
        .output()
        .unwrap();
    (output.status.code(), printed(&output))
}

#[test]
fn only_a_named_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let text = || fs::read_to_string(folder.path().join("atomics-tuned.cu")).unwrap();
    let (status, said) = command(folder.path(), "atomics --n 1001 --iterations 7");
    assert_eq!(status, Some(0), "{said}");
    assert!(text().contains(said.lines().last().unwrap()) && text().contains("ms(7);"));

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
        ("blocks --edited", 2, "no edited copy"),
        ("blocks --out .", 2, "not a plain file"),
        ("work-stealing --variant histogram --set leader_thread=1023", 3, "leader_thread is 1023"),
    ] {
        let (code, said) = command(folder.path(), words);
        assert!(code == Some(status) && said.contains(hint), "{words}: {code:?} {said}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
