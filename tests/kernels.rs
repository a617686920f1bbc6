//! Every kernel compiles and links, with no GPU.

mod common;

use cuda_lessons::code::source::{File, Source};
use cuda_lessons::data::buffer::Launches;
use cuda_lessons::gpu::tracer::TraceArgument;
use cuda_lessons::gpu::watcher::WatchLog;
use cuda_lessons::launch::job::{Job, Logging, Unit};
use cuda_lessons::launch::recipe::Linking;
use cuda_lessons::lesson::files::Folder;
use cuda_lessons::lesson::step::Pick;
use cuda_lessons::lesson::{Course, files};
use cuda_lessons::outcome::failure::Cause;
use cuda_lessons::outcome::trace::{Phase, TraceEntry};
use cuda_lessons::toolkit::compiler::{Compiler, OLDEST_TARGET};
use cuda_lessons::toolkit::discover::Installation;
use cuda_lessons::watch::log::Event;
use cuda_lessons::watch::rewrite::{Depth, rewrite};
use rayon::prelude::*;
use strum::IntoEnumIterator;

fn jobs(settings: &str) -> Vec<Job> {
    let (course, settings) = (Course::load(None).unwrap(), settings.parse().unwrap());
    let lessons = course.lessons.iter().filter(|lesson| lesson.name != "showdown");
    lessons
        .flat_map(|lesson| {
            lesson.entries.iter().map(|entry| lesson.job(&Pick::of(&entry.variant.name, &settings)))
        })
        .collect()
}

fn build_everything(major: u32, target: Option<u32>, settings: &str) {
    let compiler = common::compiler(major);
    let target = target.or(compiler.targets().into_iter().max()).unwrap();
    compiler.build(&files::harness(), target).unwrap();
    jobs(settings).par_iter().filter(|job| job.variant.needs <= target).for_each(|job| {
        let (name, unit) = (job.setting().describe(), job.unit());
        let image = compiler.build(&unit, target).unwrap_or_else(|failure| panic!("{name}: {failure}"));
        // CUB 2.8 warns about its own deprecations.
        let theirs = compiler.installation.root.to_string_lossy();
        let mut warnings = image.build.warnings.lines().filter(|line| line.contains("): warning"));
        assert_eq!(warnings.find(|line| !line.starts_with(&*theirs)), None, "{name}");
        if unit.linking != Linking::WithoutRuntime {
            for copy in [job.traced_unit(), unit.with(Logging::Threads)] {
                let built = |other: &Unit| {
                    if *other == unit { Ok(image.clone()) } else { compiler.build(other, target) }
                };
                let logging = compiler
                    .build_from(&copy, target, &built)
                    .unwrap_or_else(|failure| panic!("{name}: {failure}"));
                assert!(
                    logging.register_class() <= image.register_class()
                        || job.source.files().any(|file| file.text.contains("__launch_bounds__")),
                    "{name}"
                );
            }
        }
        match unit.linking {
            Linking::WithoutRuntime => {
                assert!(image.build.link_error.unwrap().contains("Undefined reference"), "{name}")
            }
            _ => assert!(image.cubin.starts_with(b"\x7fELF"), "{name}"),
        }
    });
}

#[test]
fn cuda_12_for_the_oldest_target() {
    build_everything(12, Some(OLDEST_TARGET), "dtype=f64 op=max");
}

#[test]
fn cuda_13_for_the_newest_target() {
    build_everything(13, None, "dtype=i32 op=min");
}

#[test]
fn cuda_13_for_hopper() {
    build_everything(13, Some(90), "");
}

#[test]
fn stealing_uses_the_hardware_from_sm_100() {
    let stealers: Vec<_> = jobs("")
        .into_iter()
        .filter(|job| job.source.headers.iter().any(|file| file.name == "steal.cuh"))
        .collect();
    assert_eq!(stealers.len(), 2);
    for compiler in [12, 13].map(common::compiler) {
        for job in &stealers {
            let cancels = |target| {
                compiler.build(&job.unit(), target).unwrap().ptx.contains("clusterlaunchcontrol.try_cancel")
            };
            assert!(cancels(100) && !cancels(90), "{}", job.variant.name);
        }
    }
}

#[test]
fn a_timeline_knows_a_launch_by_the_line_that_was_written() {
    let text = "__global__ void child() {}\nextern \"C\" __global__ void parent() {\n  child<<<1, 1>>>();\n}";
    let source = Source { main: File { name: "own.cu".into(), text: text.into() }, headers: Vec::new() };
    let unit = Unit { source: source.into(), linking: Linking::WithRuntime, ..files::harness() };
    for major in [12, 13] {
        let plain = common::compiler(major).build(&unit, 90).unwrap();
        let (ptx, _) = rewrite(&plain.ptx, "", Depth::Blocks).unwrap();
        assert!(ptx.contains("probe_child, (3, "), "CUDA {major}");
    }
}

fn cause_of_failing(compiler: &Compiler, target: u32, text: &str, linking: Linking) -> Option<Cause> {
    let source = Source { main: File { name: "own.cu".into(), text: text.into() }, headers: Vec::new() };
    let unit = Unit { source: source.into(), linking, ..files::harness() };
    compiler.build(&unit, target).err().map(|failure| failure.cause)
}

#[test]
fn a_missing_part_is_told_from_a_mistake() {
    let bare = Installation { includes: Vec::new(), nvjitlink: None, ..common::installation(13) };
    let bare = Compiler::load(bare).unwrap();
    for (text, linking, cause) in [
        ("// #include <cub/cub.cuh>", Linking::None, None),
        ("#include <cub/cub.cuh>", Linking::None, Some(Cause::NoCompiler)),
        ("#include <cooperative_groups.h>", Linking::None, Some(Cause::NoCompiler)),
        ("#include <cuda/atomic>", Linking::None, Some(Cause::NoCompiler)),
        ("", Linking::WithRuntime, Some(Cause::NoCompiler)),
        ("#include <stdio.h>", Linking::None, None),
        ("#include <no_such.h>", Linking::None, Some(Cause::Source)),
        ("#error cannot open source file", Linking::None, Some(Cause::Source)),
    ] {
        assert_eq!(cause_of_failing(&bare, 90, text, linking), cause, "{text}");
    }

    let (whole, undefined) = (common::compiler(13), "__device__ void f(); __global__ void k() { f(); }");
    assert_eq!(cause_of_failing(&whole, 90, undefined, Linking::WithRuntime), Some(Cause::Source));
    assert_eq!(cause_of_failing(&whole, 87, "", Linking::WithRuntime), Some(Cause::Unsupported));
}

#[test]
#[cfg(target_os = "linux")]
fn headers_parsed_ahead_change_neither_the_code_nor_the_lines_of_errors() {
    let (compiler, folder) = (common::compiler(13), tempfile::tempdir().unwrap());
    let job = jobs("dtype=f64").into_iter().find(|job| job.variant.name == "barrier").unwrap();
    let lines = |ptx: &str| {
        ptx.lines().filter(|line| line.contains(".loc\t1 ")).map(String::from).collect::<Vec<_>>()
    };
    let slow = compiler.build(&job.unit(), 90).unwrap();
    compiler.expect_edits(&job.unit(), 90, folder.path());
    let is_held =
        |entry: std::fs::DirEntry| entry.path().read_link().is_ok_and(|to| to.starts_with(folder.path()));
    assert!(std::fs::read_dir("/proc/self/fd").unwrap().flatten().any(is_held));
    assert!(!folder.path().join("headers.pch").exists());

    let quick = compiler.build(&job.unit(), 90).unwrap();
    assert_eq!((&*quick.build.warnings, quick.ptx.lines().count()), ("", slow.ptx.lines().count()));
    assert!(!lines(&slow.ptx).is_empty() && lines(&quick.ptx) == lines(&slow.ptx));
    assert_eq!(compiler.build(&job.traced_unit(), 90).unwrap().build.warnings, "");

    let mut broken = (*job.source).clone();
    broken.main.text = "#include <cooperative_groups.h>\n\n#error here".into();
    let failure = compiler.build(&Unit { source: broken.into(), ..job.unit() }, 90).err().unwrap();
    assert!(failure.message.contains("barrier.cu(3): "), "{failure}");
}

#[test]
fn kernels_fit_the_screen() {
    for file in jobs("").iter().flat_map(|job| job.source.files()) {
        assert!(file.text.lines().all(|line| line.chars().count() <= 72), "{}", file.name);
    }
}

/// The compiler holds each struct and enum that crosses to the card to the host's idea of it.
#[test]
fn the_host_and_the_kernels_agree_on_layouts() {
    macro_rules! layout {
        ($rust:ty, $cuda:literal, $($field:ident = $path:literal),*) => {
            [format!("sizeof({}) == {}", $cuda, size_of::<$rust>()),
             $(format!("__INTADDR__(&(({}*)0)->{}) == {}", $cuda, $path, std::mem::offset_of!($rust, $field))),*].to_vec()
        };
    }
    let claims = [
        layout!(
            TraceArgument,
            "Trace",
            entries = "log.entries",
            counts = "log.counts",
            queues = "log.queues",
            queue_length = "log.queue_length",
            launch = "launch"
        ),
        layout!(
            TraceEntry,
            "TraceEntry",
            start = "start",
            end = "end",
            launch = "launch",
            block = "block",
            other = "other",
            sm_and_phase = "sm_and_phase"
        ),
        layout!(
            Event,
            "Event",
            address = "address",
            value = "value",
            site = "site",
            launch = "launch",
            block = "block",
            thread = "thread",
            flags = "flags",
            got = "got",
            time = "time",
            sm = "sm"
        ),
        layout!(
            WatchLog,
            "WatchLog",
            events = "events",
            counts = "counts",
            capacity = "capacity",
            buffer_count = "buffer_count",
            stagger_ns = "stagger_ns",
            buffers = "buffers"
        ),
        layout!(Launches, "Launches", limit = "limit", asked = "asked", refused = "refused"),
        Phase::iter()
            .map(|phase| format!("{} == {}", phase.to_string().to_uppercase(), phase as u32))
            .collect(),
    ];
    let definitions =
        format!("#include \"children.cuh\"\n{}", include_str!("../kernels/instruments/watch.cu"));
    let text =
        claims.concat().iter().fold(definitions, |text, claim| text + &format!("static_assert({claim});\n"));
    let source = Source::gather(File { name: "layouts.cu".into(), text }, &|name| {
        Folder::built_in_lessons()[0].kernel(name)
    });
    common::compiler(13).build(&Unit { source: source.unwrap().into(), ..files::harness() }, 90).unwrap();
}
