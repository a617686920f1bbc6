//! Times the real binary through a pseudo-terminal, and prints a Markdown table. Needs Linux and a GPU.

#[path = "../tests/common/pty.rs"]
#[allow(dead_code)] // The tests use the rest.
mod pty;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use cuda_lessons::store::edits::Edits;
use cuda_lessons::store::{Home, write_atomically};
use pty::Pty;

const TUNED: &str = "atomics --step 8 --variant tuned --view timeline";
const RESULT: [&str; 2] = ["✓ valid", " GPU  "];

fn open(home: &Path, arguments: &str, (cols, rows): (u16, u16)) -> Pty {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuda-lessons"));
    Pty::start(command.args(arguments.split(' ')).env("CUDA_LESSONS_HOME", home), cols, rows)
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1e3
}

fn report(what: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    println!(
        "| {what} | {:.1} ms (worst of {}: {:.1}) |",
        times[times.len() / 2],
        times.len(),
        times[times.len() - 1]
    );
}

fn quiet(pty: &mut Pty) -> &mut Pty {
    while pty.listen(Duration::from_millis(400)) {}
    pty
}

fn proc_text(id: u32, file: &str) -> String {
    fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default()
}

fn worker_of(ui: u32) -> u32 {
    let mut ids =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.find(|&id| stat(id, 1) == u64::from(ui)).unwrap()
}

/// A field of `/proc/ID/stat`, counting from the state.
fn stat(id: u32, index: usize) -> u64 {
    proc_text(id, "stat")
        .rsplit(") ")
        .next()
        .and_then(|rest| rest.split(' ').nth(index)?.parse().ok())
        .unwrap_or(0)
}

fn megabytes(id: u32, field: &str) -> u64 {
    let status = proc_text(id, "status");
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000
}

/// The share of a core that both processes use over `seconds`, in percent.
fn load(pty: &Pty, seconds: u64) -> f64 {
    let ids = [pty.id(), worker_of(pty.id())];
    let ticks = || ids.iter().map(|&id| stat(id, 11) + stat(id, 12)).sum::<u64>();
    let before = ticks();
    std::thread::sleep(Duration::from_secs(seconds));
    (ticks() - before) as f64 / seconds as f64
}

/// Turns the selected knob to each value in turn, timing until its result shows.
fn turns(pty: &mut Pty, values: impl Iterator<Item = u64>, pause: bool) -> Vec<f64> {
    let time = |value: u64| {
        pty.press(&value.to_string()).shows(&["run it"]);
        if pause {
            quiet(pty);
        }
        milliseconds(|| _ = pty.press("\r").shows(&[&format!("‹{value}›"), RESULT[0], RESULT[1]]))
    };
    values.map(time).collect()
}

fn select<'a>(pty: &'a mut Pty, knob: &str) -> &'a mut Pty {
    while !quiet(pty).text().contains(&format!("{knob} ‹")) {
        pty.press("↓");
    }
    pty
}

/// The times to the first result and to the full verdict. Each save of a right kernel prints a new
/// number, which shows when its run has arrived.
fn edits(home: &Path, lesson: &str, solution: &str) -> (Vec<f64>, Vec<f64>) {
    let mut pty = open(home, &format!("{lesson} --step 12"), (80, 24));
    while load(pty.shows(&["✗"]), 1) > 20.0 {}
    let (before, kernel) = solution.rsplit_once("__global__").unwrap();
    let save = |count: u32| {
        quiet(&mut pty);
        let print = format!("{{ if (blockIdx.x + threadIdx.x == 0) printf(\"save {count}\");");
        let text = format!("{before}__global__{}", kernel.replacen('{', &print, 1));
        write_atomically(&Edits::new(&Home::at(home)).path(lesson, "from-scratch"), text.as_bytes()).unwrap();
        let printed = format!("printf: save {count}");
        let first = milliseconds(|| _ = pty.shows(&[&printed]));
        (first, first + milliseconds(|| _ = pty.shows(&[&printed, "✓ valid"])))
    };
    (0..5).map(save).unzip()
}

fn main() {
    let home = tempfile::tempdir().unwrap();
    let (home, small) = (home.path(), (80, 24));
    let until = |home: &Path, phrases: &[&str]| {
        let mut kept = None;
        milliseconds(|| _ = kept.insert(open(home, TUNED, small)).shows(phrases))
    };
    println!("| What | Measured |\n|---|---|");
    report(
        "start to first validated result, no cache",
        (0..3).map(|_| until(tempfile::tempdir().unwrap().path(), &RESULT)).collect(),
    );

    let mut pty = open(home, "two-stage --step 10", small);
    pty.shows(&["LIVE"]);
    std::thread::sleep(Duration::from_secs(5));
    report(
        "next lesson, 5 s into a first start, to its first result",
        vec![milliseconds(|| _ = pty.press("> ").shows(&["grid.sync 1/10", "✗ wrong", "GPU ✗"]))],
    );
    while load(&pty, 1) > 20.0 {}
    println!("| idle, interface and worker together | {:.1}% of a core |", load(&pty, 5));
    drop(pty);

    report("start to first frame", (0..5).map(|_| until(home, &["Run it again", "Timeline"])).collect());
    report("start to first validated result, warm cache", (0..5).map(|_| until(home, &RESULT)).collect());

    let mut pty = open(home, TUNED, small);
    report(
        "knob to validated result and first timing, 2^25, same data",
        turns(select(pty.shows(&RESULT), "threads"), [256, 512].into_iter().cycle().take(8), true),
    );
    report("the same, on new data", turns(select(&mut pty, "seed"), 2..10, true));
    drop(pty);

    let mut pty = open(home, "work-stealing --step 3 --variant cancel --view timeline", (200, 50));
    quiet(pty.shows(&["binned", "faster"]).press("i"));
    let mut key = |_| {
        let before = pty.text();
        let time = milliseconds(|| _ = pty.press("↓").until("a new frame", |pty| pty.text() != before));
        while pty.listen(Duration::from_millis(20)) {}
        time
    };
    report("key to frame, 200x50, two of the largest traces", (0..50).map(&mut key).collect());
    let [peak, files] = ["VmHWM", "RssFile"].map(|field| megabytes(pty.id(), field));
    println!(
        "| interface's peak memory, there | {peak} MB, of which {files} are its mapped program and libraries |"
    );
    drop(pty);

    for (lesson, solution) in [
        ("atomics", include_str!("../tests/fixtures/solutions/atomics/from-scratch.cu")),
        ("grid-sync", include_str!("../tests/fixtures/solutions/grid-sync/from-scratch.cu")),
    ] {
        let (first, full) = edits(home, lesson, solution);
        report(&format!("saving an edit of `{lesson}` to its first result"), first);
        report("the same, to its full verdict", full);
    }

    let mut pty = open(home, &format!("{TUNED} --n 2^30"), small);
    println!(
        "| worker's peak host memory, 2^30 elements | {} MB |",
        megabytes(worker_of(pty.shows(&RESULT).id()), "VmHWM")
    );
    drop(pty);

    let mut pty = open(home, &format!("{TUNED} --n 65536 --iterations 1"), small);
    select(pty.shows(&RESULT), "seed");
    let mut memory_after = |runs: u64| {
        turns(&mut pty, (2..900).cycle().take(runs as usize), false);
        format!("{} + {} MB", megabytes(pty.id(), "VmRSS"), megabytes(worker_of(pty.id()), "VmRSS"))
    };
    println!(
        "| interface + worker after 100 runs, and after 1,000 more | {}, {} |",
        memory_after(100),
        memory_after(1000)
    );
}
