//! Tests that need a real card: `cargo test --release --test gpu -- --ignored --test-threads 1`.

mod common;

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use common::promises;
use common::pty::Pty;
use common::stage::{COURSE, Stage};
use cuda_lessons::launch::recipe::Way;
use cuda_lessons::lesson::step::View;
use cuda_lessons::runner::WorkerCommand;
use cuda_lessons::runner::blocking::Worker;
use cuda_lessons::store::write_atomically;
use serde_json::Value;
use tempfile::TempDir;

/// A home folder of its own, with the machine's driver and compiler.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        // A compiler from `setup` lives in the user's own folder.
        #[cfg(unix)]
        for name in ["cuda-12", "cuda-13"] {
            std::os::unix::fs::symlink(
                cuda_lessons::store::Home::find().unwrap().data.join(name),
                home.0.path().join(name),
            )
            .unwrap();
        }
        home
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cuda-lessons"));
        command.args(arguments.split(' ')).env("CUDA_LESSONS_HOME", self.0.path()).current_dir(&self.0);
        command
    }

    fn edit(&self, lesson: &str, variant: &str, from: &str, to: &str) {
        let original = &COURSE.lesson(lesson).unwrap().entry(variant).unwrap().source.main.text;
        assert!(original.contains(from), "{from}");
        self.save(lesson, variant, &original.replace(from, to));
    }

    fn save(&self, lesson: &str, variant: &str, text: &str) {
        let path = self.0.path().join("kernels").join(lesson).join(format!("{variant}.cu"));
        write_atomically(&path, text.as_bytes()).unwrap();
    }

    fn runs(&self, arguments: &str) -> Vec<Value> {
        json(&self.command(&format!("{arguments} --json")).output().unwrap())
    }
}

fn json(output: &Output) -> Vec<Value> {
    let runs: Vec<_> = String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(!runs.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    runs
}

fn passed(run: &Value) -> bool {
    run["validation"]["passed"] == true
}

#[test]
#[ignore = "needs a GPU"]
fn every_variant_gives_its_expected_verdict() {
    let output = Home::new().command("check --thorough").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    println!("{printed}");
    assert!(output.status.success());
}

#[test]
#[ignore = "needs a GPU"]
fn a_broken_edit_never_passes_and_costs_only_its_own_run() {
    let home = Home::new();
    let first = "if (blockIdx.x + threadIdx.x == 0)";
    for (line, phrase) in [
        (format!("{first} out[1ull << 36] = 0;"), "not its own"),
        (format!("{first} out[1] = 0;"), "past the end of `out`"),
        (format!("{first} __trap();"), "trapped"),
        ("return;".into(), "got 0"),
        (format!("{first} if (n > 5) const_cast<T*>(in)[5] += 1000;"), "changed its input"),
        // It ends by itself, in about two seconds.
        (
            format!("{first} for (long long t = clock64(); clock64() - t < 4000000000;) {{}}"),
            "still running after 1 s",
        ),
    ] {
        home.edit("atomics", "grid-stride", "T sum = 0;", &format!("T sum = 0; {line}"));
        let mut command =
            home.command("run atomics --edited --variant grid-stride --variant tuned --n 100000 --json");
        let output = command.env("CUDA_LESSONS_DEADLINE", "1").output().unwrap();
        let runs = json(&output);
        assert!(!passed(&runs[0]) && runs[0].to_string().contains(phrase), "{line}: {}", runs[0]);
        assert!(passed(&runs[1]) && output.status.code() == Some(1), "{line}: {}", runs[1]);
    }
    home.edit("atomics", "grid-stride", "size_t n", "float n");
    assert!(
        home.runs("run atomics --edited --variant grid-stride")[0]["error"]
            .as_str()
            .unwrap()
            .contains("must have an integer type")
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_flood_of_printf_is_shown_and_cut() {
    let home = Home::new();
    home.edit("atomics", "grid-stride", "T sum = 0;", "T sum = 0; printf(\"thread %u\\n\", threadIdx.x);");
    let run = &home.runs("run atomics --edited --variant grid-stride --n 100000")[0];
    assert!(passed(run), "{} {}", run["error"], run["validation"]);
    let printed = run["printed"].as_str().unwrap();
    assert!(printed.starts_with("thread ") && printed.ends_with("more bytes not shown]"));
}

#[test]
#[ignore = "needs a GPU"]
fn each_exercise_fails_until_it_is_mended() {
    let home = Home::new();
    for (lesson, number, solution) in common::exercises() {
        let mut pty = Pty::start(&home.command(&format!("{} --step {number}", lesson.name)), 80, 24);
        pty.shows(&["LIVE", "✗ wrong"]);
        home.save(&lesson.name, &lesson.steps[number - 1].run.as_ref().unwrap().variant, &solution);
        pty.shows(&["Solved", "your copy"]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn eight_copies_share_a_card_and_a_cache() {
    let home = Home::new();
    let start = |_| {
        home.command("run atomics --variant per-block --variant tuned --iterations 150 --json")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let copies: Vec<_> = (0..8).map(start).collect();
    let runs: Vec<_> = copies.into_iter().flat_map(|copy| json(&copy.wait_with_output().unwrap())).collect();
    assert!(runs.len() == 16 && runs.iter().all(passed));
    let alone = &home.runs("run atomics --variant per-block")[0];
    let wall = |run: &Value| run["wall"]["median_us"].as_f64().unwrap();
    let suffered: Vec<_> = runs.iter().filter(|run| wall(run) > 4.0 * wall(alone)).collect();
    println!(
        "{} of 16 suffered, {} warned",
        suffered.len(),
        runs.iter().filter(|run| run["noisy"] == true).count()
    );
    assert!(suffered.iter().all(|run| run["noisy"] == true));
}

#[test]
#[ignore = "needs a GPU"]
fn every_way_of_deciding_ranks_graphs_that_settle_slowly() {
    let home = Home::new();
    let star = (1..50_000).map(|leaf| format!("0 {leaf}\n{leaf} 0\n"));
    let chain = (0..3000).map(|vertex| format!("{vertex} {}\n", vertex + 1));
    for (edges, first) in [(String::from_iter(star), Some("0")), (String::from_iter(chain), None)] {
        write_atomically(&home.0.path().join("edges.txt"), edges.as_bytes()).unwrap();
        for run in home.runs("run pagerank --graph edges.txt --iterations 1") {
            let ranking = &run["ranking"];
            assert!(passed(&run) && ranking["residuals"].as_array().unwrap().len() > 20, "{run}");
            assert!(first.is_none_or(|first| ranking["top"][0]["vertex"] == first), "{run}");
        }
    }
}

/// Enough edges to keep hubs, with slots to spare and with too few.
#[test]
#[ignore = "needs a GPU"]
fn ranks_are_right_with_hubs_in_shared_memory() {
    let sweep = "sweep pagerank --variant tuned --n 3000017 --iterations 1";
    for run in Home::new().runs(&format!("{sweep} --over vertices --values 1000 4097 1000003")) {
        assert!(passed(&run), "{run}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn huge_and_slow_launches_are_right_or_refused() {
    let home = Home::new();
    for run in home.runs("sweep showdown --over n --values 2_147_483_653 --iterations 1") {
        assert!(passed(&run) || run["skipped"].is_string(), "{run}");
    }
    let refusal = |arguments: &str| home.runs(arguments)[0]["skipped"].as_str().unwrap().to_string();
    assert!(refusal("run atomics --variant tuned --n 2^36 --set dtype=f64").contains("× 8 bytes"));
    assert!(
        refusal("run atomics --variant grid-stride --n 2^28 --maxblocks 1 --threads 32")
            .contains("the limit is 1 s")
    );
}

/// Saving is refused while anything is running, which makes it a way to ask.
fn wait_for_runs(pty: &mut Pty) {
    let answered = |pty: &Pty| ["Saved", "Still running"].iter().any(|answer| pty.text().contains(answer));
    loop {
        let saved = pty.press("d").until("an answer", answered).text().contains("Saved");
        // A key with no meaning clears the answer.
        pty.press("z").until("the keys to return", |pty| pty.text().contains("q quit") && !answered(pty));
        if saved {
            return;
        }
        pty.listen(Duration::from_millis(50));
    }
}

/// Set `SCREENS` to a file to keep every screen, with its colours.
#[test]
#[ignore = "needs a GPU"]
fn the_whole_course_runs_live() {
    let (home, mut screens) = (Home::new(), Vec::new());
    let mut pty = Pty::start(&home.command("blocks"), 80, 24);
    let mut doubts = Vec::new();
    for lesson in &COURSE.lessons {
        for step in &lesson.steps[..lesson.taught()] {
            pty.shows(&[&step.title, " LIVE "]);
            if step.challenge.is_none() && !step.after.is_empty() {
                pty.press(" ");
            }
            if step.view != View::Text {
                wait_for_runs(&mut pty);
            }
            let text = pty.text();
            assert!(!text.contains("WRONG") && !text.contains("no result"), "{text}");
            doubts.extend(text.contains("usual way").then_some(text));
            screens.extend(
                pty.parser
                    .screen()
                    .rows_formatted(0, 80)
                    .flat_map(|row| format!("{row}\x1b[m\n").into_bytes()),
            );
            pty.press(">");
        }
    }
    pty.shows(&["That was the last step"]);
    if let Some(path) = std::env::var_os("SCREENS") {
        write_atomically(Path::new(&path), &screens).unwrap();
    }
    // The screen owns up to these, and on other cards they are no defect.
    println!("{} steps went against their text\n{}", doubts.len(), doubts.join("\n"));
}

/// Prints each promise that a step breaks, and each answer that is not the recording's.
fn walk_the_course_on(sms: u32) {
    // Through `env`, since a local worker would be this test's own binary.
    let command = WorkerCommand::remote("env", env!("CARGO_BIN_EXE_cuda-lessons"), 0, Some(sms), &[]);
    let worker = Worker::connect(command.unwrap(), COURSE.units_from(0), &|_| ()).unwrap();
    if worker.machine.device.sms < sms {
        return println!("this card has fewer than {sms} SMs");
    }
    assert_eq!(worker.machine.device.sms, sms, "the card was not divided");
    let (mut stage, exercises, mut count) = (Stage::live(worker), common::exercises(), 0);
    stage.app.iterations = 9;
    for (index, lesson) in COURSE.lessons.iter().enumerate() {
        for (number, step) in (1..).zip(&lesson.steps) {
            let say = |what: &str| println!("{sms} SMs, {} {number} `{}`: {what}", lesson.name, step.title);
            let mut recorded = Stage::at(&lesson.name, number);
            stage.app.go_to(index, number - 1);
            stage.settle();
            if let Some(why) = stage.app.stand_in_reason() {
                say(&format!("note: it plays its recording, because {why}"));
                continue;
            }
            let answers = stage.app.staging().zip(recorded.app.staging());
            if let Some((here, there)) = answers.and_then(|(here, there)| here.answer().zip(there.answer()))
                && here.at != there.at
            {
                say(&format!(
                    "note: the answer is `{}` ({}), not `{}`",
                    here.choice, here.measured, there.choice
                ));
            }
            let mut broken = promises::explanation(&stage);
            // Child grids run on the whole card, so they are no match for kernels that are confined.
            let escapes = |pick| lesson.job(pick).variant.recipe.has(Way::DeviceLaunch);
            if step.compare.iter().any(escapes) && !step.run.iter().any(escapes) {
                broken.drain(..).for_each(|what| say(&format!("note: beside child grids, it {what}")));
            }
            broken.extend(promises::invitation(&mut stage, &mut recorded));
            match exercises.iter().find(|(own, at, _)| own.name == lesson.name && *at == number) {
                Some((.., solution)) => {
                    let variant = stage.app.own_pick().variant;
                    let copy = lesson.edited(lesson.entry(&variant).unwrap(), solution).unwrap();
                    stage.app.edits.insert((lesson.name.clone(), variant), Ok(copy));
                    stage.settle();
                    broken.extend(promises::unsolved(&stage, "model solution"));
                }
                None => broken.extend(promises::challenge(&mut stage)),
            }
            broken.iter().for_each(|what| say(what));
            count += broken.len();
        }
        println!("{sms} SMs, {}: walked", lesson.name);
    }
    assert_eq!(count, 0, "promises were broken, as listed above");
}

#[test]
#[ignore = "needs a GPU"]
fn the_course_keeps_its_promises_on_16_sms() {
    walk_the_course_on(16);
}

#[test]
#[ignore = "needs a GPU"]
fn the_course_keeps_its_promises_on_40_sms() {
    walk_the_course_on(40);
}

/// The name of each says whether it is right.
#[test]
#[ignore = "needs a GPU"]
fn plain_kernels_are_valid_only_if_they_are_right() {
    let files = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/plain/*.cu")).unwrap();
    let files: Vec<_> = files.flatten().collect();
    let rows = json(&Home::new().command("check --json").args(&files).output().unwrap());
    assert_eq!(rows.len(), files.len());
    for (file, row) in files.iter().zip(rows) {
        let is_right = file.file_name().unwrap().to_string_lossy().starts_with("right-");
        assert_eq!(row["verdict"], if is_right { "valid" } else { "wrong" }, "{row}");
    }
}
