//! CUDA as people write it is understood as they meant it, and compiles, with no GPU.

mod common;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::stage::{COURSE, RECORDINGS, Stage};
use cuda_lessons::code::advice;
use cuda_lessons::code::device::{DeviceCode, without_host_code};
use cuda_lessons::code::source::{File, Source};
use cuda_lessons::knob::Knob;
use cuda_lessons::launch::grid::Grid;
use cuda_lessons::launch::job::Job;
use cuda_lessons::launch::plan::{KernelFacts, Plan};
use cuda_lessons::launch::program::Program;
use cuda_lessons::launch::recipe::Way;
use cuda_lessons::lesson::own_file::OwnFile;
use cuda_lessons::lesson::step::Pick;
use cuda_lessons::lesson::understand::Told;
use cuda_lessons::outcome::verdict::{Finding, FindingKind, Verdict};
use cuda_lessons::report::export::export;
use cuda_lessons::report::words;
use cuda_lessons::run::Run;
use cuda_lessons::toolkit::compiler::Compiler;
use cuda_lessons::tui::message::{Effect, Message};
use proptest::prelude::*;
use proptest::sample::Index;
use strum::IntoEnumIterator;

static COMPILER: LazyLock<Compiler> = LazyLock::new(|| common::compiler(13));

fn corpus() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/plain");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|end| end == "cu")));
    paths.sort();
    paths
}

fn job_at(path: &Path, told: Told) -> Job {
    let file = OwnFile::new(path, None, told, &COURSE).unwrap();
    let entry = file.entry(file.read(None).unwrap());
    file.lesson(entry.clone()).job(&Pick::of(&entry.variant.name, &file.told.settings))
}

fn own(text: &str, told: Told) -> Job {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("my.cu"), text).unwrap();
    job_at(&folder.path().join("my.cu"), told)
}

fn copy(text: &str) -> Job {
    let lesson = COURSE.lesson("atomics").unwrap();
    let edit = lesson.edited(lesson.entry("grid-stride").unwrap(), text).unwrap();
    lesson.edited_job(&edit, &"grid-stride".parse().unwrap())
}

/// All that was decided about the launch, on one line.
fn launch(job: &Job) -> String {
    let (variant, launch) = (&job.variant, &job.variant.launches[0]);
    let binding = &job.bindings().unwrap_or_else(|failure| panic!("{failure}"))[0];
    let offers = Vec::from_iter(binding.parameters.iter().map(|bound| bound.offer.as_str()));
    let grid = match &launch.grid {
        Grid::Formula(formula) => formula.to_string(),
        named => named.to_string(),
    };
    let ways = Way::iter().filter(|&way| variant.recipe.has(way)).map(|way| format!(" {way}"));
    let cleared = variant.clear.iter().map(|name| format!(" clear:{name}"));
    let (threads, shared) = launch.block(&job.params).unwrap();
    format!(
        "{}<<<{grid}, {threads}, {shared}>>>({}) {}{}",
        binding.instance(launch, &job.params),
        offers.join(", "),
        job.params.dtype(),
        String::from_iter(ways.chain(cleared))
    )
}

/// The first line of why the job cannot run.
fn refusal(job: &Job) -> String {
    let failure =
        COMPILER.build(&job.unit(), 90).and_then(|_| Program::new(job)).err().expect("it is refused");
    failure.message.lines().next().unwrap().into()
}

#[test]
fn the_corpus_is_understood() {
    let line = |path: &PathBuf| {
        let job = job_at(path, Told::default());
        format!("{}\n    {}\n", job.source.main.name, launch(&job))
    };
    insta::assert_snapshot!(String::from_iter(corpus().iter().map(line)));
}

#[test]
fn the_corpus_compiles_and_exports() {
    let faults = corpus().into_iter().filter_map(|path| {
        let job = job_at(&path, Told::default());
        let device = DeviceCode::of(&job.source, &job.unit().instances);
        assert_eq!(device.source.main.text.lines().count(), job.source.main.text.lines().count());
        assert_eq!(export(&job).unwrap().matches("int main(").count(), 1, "{}", path.display());
        let built = Program::new(&job).and_then(|_| COMPILER.build(&job.unit(), 90));
        let said = built.map_or_else(|failure| failure.message, |image| image.build.warnings);
        (!said.is_empty()).then(|| format!("{}: {said}\n", path.display()))
    });
    let faults = String::from_iter(faults);
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn every_standard_name_compiles_beside_the_toolkits_headers() {
    let ours =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/src/code/standard.cuh")).unwrap();
    let items = cuda_lessons::code::items::items(&ours);
    let names = items.iter().flat_map(|item| item.names()).filter(|name| *name != "numeric_limits");
    let sized =
        |name| if name == "cudaGraphSetConditional" { format!("&{name}") } else { String::from(name) };
    let uses = String::from_iter(names.map(|name| format!("static_assert(sizeof({}));\n", sized(name))));
    let limits = "static_assert(std::numeric_limits<unsigned>::max() == UINT_MAX);
        static_assert(std::numeric_limits<double>::lowest() == -DBL_MAX);
        static_assert(std::numeric_limits<size_t>::min() == 0);";
    for compiler in [12, 13].map(common::compiler) {
        for includes in
            ["", "#include <cooperative_groups.h>\n#include <cuda/std/limits>\n#include <cuda/atomic>"]
        {
            let job = copy(&format!("{includes}\n__global__ void k(float* out) {{\n{uses}{limits}\n}}"));
            compiler.build(&job.unit(), 90).unwrap_or_else(|failure| panic!("{failure}"));
        }
    }
}

#[test]
fn a_copy_keeps_its_variants_grid_and_is_fitted_otherwise() {
    let fixture = |name: &str| corpus().into_iter().find(|path| path.ends_with(name)).unwrap();
    let of = |name| launch(&copy(&std::fs::read_to_string(fixture(name)).unwrap()));
    assert_eq!(of("right-interleaved.cu"), "reduce0<<<resident, 256, 1024>>>(in, partials, n) i32 per-block");
    assert_eq!(of("right-whole-program.cu"), "total<<<resident, 256, 1024>>>(in, n, out) f32 clear:out");
}

#[test]
fn each_doubt_names_the_flag_that_settles_it() {
    let kernel = |name: &str| {
        format!("__global__ void {name}(const float* x, int n, float* y) {{ *y = x[threadIdx.x]; }}\n")
    };
    let bind = |name: &str, what: &str| Told { bind: [(name.into(), what.into())].into(), ..Told::default() };
    for (text, flag, told) in [
        (kernel("a") + &kernel("b"), "--kernel a", Told { kernel: Some("b".into()), ..Told::default() }),
        (
            "__global__ void k(float* p, float* q, int n) { float *x = p, *y = q; }".into(),
            "--bind p=in",
            bind("p", "in"),
        ),
        (format!("template <int A, int BLOCK> {}", kernel("k")), "--bind A=4", bind("A", "4")),
        (
            format!("#define BLOCK_SIZE 64\n#define THREADS 128\n{}", kernel("k")),
            "--threads 64",
            Told { settings: "threads=64".parse().unwrap(), ..Told::default() },
        ),
    ] {
        let message = refusal(&own(&text, Told::default()));
        assert!(message.starts_with("my.cu:") && message.contains(flag), "{message}");
        assert!(own(&text, told).bindings().is_ok(), "{text}");
    }
}

#[test]
fn what_cannot_be_judged_is_refused_with_its_cause() {
    for (text, cause) in [
        ("int main() {}", "there is no kernel"),
        ("__global__ void k(const int* x, int* y) { *y = *x; }", "takes no length"),
        (
            "__global__ void k(float* x, int n, float* y) { x[n] += x[1]; *y = x[0]; }",
            "leave its input alone",
        ),
        ("__global__ void k(const int* x, int n, long long* y) { *y = *x; }", "long long*"),
    ] {
        let message = refusal(&own(text, Told::default()));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn common_walls_get_a_line_of_advice() {
    let around = |top: &str, line: &str| {
        format!("{top}\n__global__ void k(const float* in, int n, float* out) {{\n{line}\n}}")
    };
    let child = "__global__ void child() {}";
    for (job, advice) in [
        (copy(&around("", "cudaDeviceSynchronize();")), "cannot wait"),
        (own(&around(child, "child<<<1, 1>>>(); cudaDeviceSynchronize();"), Told::default()), "cannot wait"),
        (copy(&around(child, "child<<<1, 1>>>();")), "`device-launch`"),
        (
            copy(&around("#include <cooperative_groups.h>", "cooperative_groups::this_grid().sync();")),
            "`cooperative`",
        ),
        (copy(&around("#include <vector>", "std::vector<float> v(n);")), "`std::vector`"),
        (copy(&around("#include <iostream>", "std::cout << n;")), "use printf"),
        (copy(&around("#include <stdlib.h>", "*out = rand();")), "`rand`"),
        (copy(&around("float twice(float x) { return 2 * x; }", "*out = twice(*in);")), "Mark it __device__"),
        (copy(&around("int scale = 2;", "*out = scale;")), "host's variable"),
    ] {
        let message = refusal(&job);
        assert!(message.contains(".cu:3: ") && message.contains(advice), "{message}");
    }
}

#[test]
fn a_slip_in_a_whole_program_is_reported_at_its_own_line() {
    let text = "#include <cstdint>\nint main() {\n}\n__global__ void k(const float* in, uint32_t n, float* out) {\n*out = nothing;\n}";
    assert!(refusal(&own(text, Told::default())).starts_with("my.cu(5): error"));
}

#[test]
fn an_unchanged_copy_is_launched_as_its_variant_is() {
    for lesson in &COURSE.lessons {
        for entry in &lesson.entries {
            assert_eq!(lesson.edited(entry, &entry.source.main.text).unwrap().variant, entry.variant);
            assert_eq!(without_host_code(&entry.source), *entry.source);
        }
    }
}

#[test]
fn a_templates_other_types_are_not_the_elements() {
    let text = "template <class T, class Index, class Sum = unsigned int>
        __global__ void k(const T* x, Index n, T* y) { *y = Sum(x[threadIdx.x]); }";
    let job = own(text, Told::default());
    assert!(launch(&job).starts_with("k<float, size_t, unsigned int><<<one"), "{}", launch(&job));
    COMPILER.build(&job.unit(), 90).unwrap();
}

#[test]
fn a_grid_that_could_launch_too_many_children_is_refused() {
    let text = "__global__ void child() {}
        __global__ void k(const float* x, int n, float* y) { *y = x[blockIdx.x + threadIdx.x]; child<<<1, 1>>>(); }";
    let facts = [KernelFacts { blocks_per_sm: 8, ..KernelFacts::default() }];
    let plan = |n| Plan::new(&own(text, Told::default()).with(Knob::N, n), &RECORDINGS.device, &facts);
    assert!(plan(2048).is_ok());
    assert!(plan(2049).err().unwrap().message.contains("may be pending"));
}

#[test]
fn findings_are_marked_and_the_failing_case_is_one_key_away() {
    let path = corpus().into_iter().find(|path| path.ends_with("right-whole-program.cu")).unwrap();
    let file = OwnFile::new(&path, None, Told::default(), &COURSE).unwrap();
    let course = COURSE.of_only(file.lesson(file.entry(file.read(None).unwrap())));
    let mut stage = Stage::in_last_lesson(course);
    let Some(Effect::Compile { id, job }) =
        stage.effects.drain(..).find(|effect| matches!(effect, Effect::Compile { .. }))
    else {
        panic!("it is not compiled")
    };
    let finding = Finding {
        kind: FindingKind::Race,
        file: job.source.main.name.clone(),
        lines: vec![38, 41],
        message: "they race".into(),
    };
    let verdict = Verdict {
        findings: vec![finding],
        case: Some("n=33".parse().unwrap()),
        ..Verdict::new(false, 1.0, 1.0, "they race".into())
    };
    let run = Run { verdict: Some(verdict), status: None, ..Run::starting(&job) };
    let report = words::report(&run);
    assert!(report.contains(&("finding", "right-whole-program.cu:38,41: they race".into())));
    assert!(report.contains(&("case", "to see it fail, add --set n=33".into())));
    stage.app.update(Message::Delivered { id, run: run.into() });
    let screen = stage.keys("\t\t").screen();
    assert!([" 38✗", " 39 ", " 41✗", "v failing case"].iter().all(|mark| screen.contains(mark)), "{screen}");
    assert_eq!(stage.keys("v").job().params.get(Knob::N), 33);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]
    /// As a file is while it is being typed.
    #[test]
    fn a_file_with_a_piece_missing_is_never_a_crash(which: Index, from: Index, length in 0..200usize) {
        let text = std::fs::read_to_string(which.get(&corpus())).unwrap();
        let from = from.index(text.len());
        let text = format!("{}{}", &text[..from], text.get(from + length..).unwrap_or_default());
        let file = OwnFile::new("my.cu".as_ref(), None, Told::default(), &COURSE).unwrap();
        let source = Source { main: File { name: "my.cu".into(), text }, headers: Vec::new() };
        let entry = file.entry(source);
        advice::on_failure(&entry.source, &[], false);
        let lines = |source: &Source| source.main.text.matches('\n').count();
        prop_assert_eq!(lines(&DeviceCode::of(&entry.source, &[]).source), lines(&entry.source));
    }
}
