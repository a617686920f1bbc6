//! Recording files that are old, newer, damaged or built to be huge.

use std::fs;
use std::io::{Cursor, Read, Write};

use cuda_lessons::knob::Knob;
use cuda_lessons::launch::grid::Grid;
use cuda_lessons::launch::job::Job;
use cuda_lessons::lesson::Course;
use cuda_lessons::outcome::verdict::Verdict;
use cuda_lessons::run::Run;
use cuda_lessons::runner::recordings::{LARGEST_ENTRY, LARGEST_FILE, Recorder};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::FIXTURES;
use crate::sandbox::{Finished, Sandbox};

const REPLAY: &str = "run atomics --variant per-block --recording made.zip";

fn made_up_recording() -> Vec<u8> {
    let job = Course::load(None).unwrap().lesson("atomics").unwrap().job(&"per-block".parse().unwrap());
    let run = Run { verdict: Some(Verdict::new(true, 1.0, 1.0, "REASON".into())), ..Run::starting(&job) };
    let mut recorder = Recorder::new(run.device.clone());
    recorder.add(&job, &run).unwrap();
    recorder.finish().unwrap()
}

fn replay(recording: &[u8]) -> Finished {
    let sandbox = Sandbox::new("absent");
    sandbox.write("made.zip", recording);
    sandbox.run(REPLAY)
}

/// Replays the recording with `from` replaced by `to` inside it.
fn replay_altered(from: &str, to: &str) -> Finished {
    let mut original = ZipArchive::new(Cursor::new(made_up_recording())).unwrap();
    let mut altered = ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["index.json", "0.json"] {
        let mut json = String::new();
        original.by_name(name).unwrap().read_to_string(&mut json).unwrap();
        altered.start_file(name, SimpleFileOptions::default()).unwrap();
        altered.write_all(json.replacen(from, to, 1).as_bytes()).unwrap();
    }
    replay(&altered.finish().unwrap().into_inner())
}

/// The fixture is one real run, cut from the built-in recording.
#[test]
fn a_format_1_recording_still_plays() {
    let file = format!("{}/{FIXTURES}/recording.zip", env!("CARGO_MANIFEST_DIR"));
    let setting = "atomics --variant tuned --n 65536 --threads 512";
    let finished = Sandbox::new("absent").run(&format!("run {setting} --json --trace --recording '{file}'"));
    assert_eq!(finished.expect(0, &[r#""source":"recorded""#]).passes(), [true]);
    let run = &finished.json()[0];
    assert!(run["timing"]["median_us"].as_f64().unwrap() > 0.0);
    assert_eq!(run["trace"].as_array().unwrap().len(), run["launches"][0]["blocks"]);
}

#[test]
fn damaged_and_newer_recordings_are_named() {
    let whole = made_up_recording();
    replay(&whole).expect(0, &["RECORDED", "REASON"]);
    for bytes in [&whole[..whole.len() / 2], b"", b"<html>404</html>"] {
        replay(bytes).expect(2, &["made.zip", "not a recording"]);
    }
    replay_altered("\"format\":1", "\"format\":2").expect(2, &["format 2", "update cuda-lessons"]);
    replay_altered("\"f32\"", "\"f16\"").expect(2, &["index.json", "i32, f32, f64"]);
    replay_altered("\"passed\":true", "\"passed\":").expect(3, &["the recording is damaged"]);
    replay_altered("\"code\":\"", "\"code\":\"0").expect(0, &["The code has changed"]);
}

#[test]
fn sizes_are_limited_before_and_after_decompression() {
    let padding = " ".repeat(LARGEST_ENTRY as usize);
    replay_altered("REASON", &padding).expect(3, &["limit of 8.00 MB"]);
    replay_altered("\"runs\":", &format!("\"runs\":{padding}")).expect(2, &["limit of 8.00 MB"]);

    let sandbox = Sandbox::new("absent");
    fs::File::create(sandbox.path("made.zip")).unwrap().set_len(1000 * LARGEST_FILE).unwrap();
    sandbox.run(REPLAY).expect(2, &["limit of 64.0 MB"]);
}

#[test]
fn control_characters_in_a_recording_stay_text() {
    replay_altered("REASON", r"\u001b[2J\u0007").expect(0, &["\u{fffd}[2J\u{fffd}"]);
}

#[test]
fn record_never_overwrites_a_file_of_another_kind() {
    let sandbox = Sandbox::new("");
    sandbox.write("thesis.tex", "years of work");
    sandbox.run("record --all --out thesis.tex").expect(2, &["not a recording"]);
    assert_eq!(fs::read_to_string(sandbox.path("thesis.tex")).unwrap(), "years of work");
}

/// A lesson that takes the place of every built-in one, so that recording it is quick.
fn with_small_course(driver: &str) -> Sandbox {
    let sandbox = Sandbox::new(driver);
    let names = Course::load(None).unwrap().lessons.into_iter().map(|lesson| lesson.name);
    for (folder, name) in names.map(|name| ("small", name)).chain([("mine", "mine".into())]) {
        let manifest = format!(
            "format = 1\nname = '{name}'\ntitle = ''\nsummary = ''\nminutes = 1\n[[variant]]\nname = 'only'\nabout = ''\n\
             file = 'atomics/per_block.cu'\nworkload = 'reduce'\nclear = ['out']\ndefaults = {{ n = 1000 }}\n\
             launches = [{{ kernel = 'per_block', grid = 'thread-per-item' }}]\nflaw = 'race'"
        );
        for root in [folder, "mine"] {
            sandbox.write(&format!("{root}/{name}/lesson.toml"), &manifest);
            sandbox.write(
                &format!("{root}/{name}/steps.md"),
                "# A\n```toml\nrun = 'only'\nturn = 'n=2000'\n```\nB",
            );
        }
    }
    sandbox
}

#[test]
fn record_adds_to_a_file_and_loses_none_of_it() {
    let sandbox = with_small_course("sums");
    sandbox.run("record --lessons mine").expect(0, &["0 kept"]);
    sandbox.run("record --lessons small").expect(0, &["as it was"]);
    sandbox.run("record --lessons small --all").expect(0, &["2 kept"]);
    sandbox.run("check --lessons mine --recording recording.zip").expect(0, &["whole and fresh"]);

    let before = fs::read(sandbox.path("recording.zip")).unwrap();
    let sandbox = sandbox.with("STAND_IN_DRIVER", "sums cards=2");
    sandbox.run("record --lessons small --device 1").expect(2, &["another card (Stand-in 0"]);
    let sandbox = sandbox.with("STAND_IN_DRIVER", "sums free=1000");
    sandbox.run("record --lessons small --all").expect(3, &["left out", "no memory left", "as it was"]);
    assert_eq!(fs::read(sandbox.path("recording.zip")).unwrap(), before);
}

#[test]
fn a_changed_grid_rule_or_input_makes_a_recording_stale() {
    let job = Course::load(None).unwrap().lesson("atomics").unwrap().job(&"per-block".parse().unwrap());
    let mut variant = (*job.variant).clone();
    variant.launches[0].grid = Grid::Resident;
    let regridded = Job { variant: variant.into(), ..job.clone() };
    assert_ne!(regridded.code_hash(), job.code_hash());
    // Neither the kernel nor the host code mentions the seed.
    assert_ne!(job.with(Knob::Seed, 2).code_hash(), job.code_hash());
}

#[test]
fn a_borrowed_variant_plays_its_lender_s_recording() {
    let example = format!("{}/docs/example-lesson", env!("CARGO_MANIFEST_DIR"));
    let replay = format!("run coalescing --variant side-by-side --recorded --json --lessons '{example}'");
    let finished = Sandbox::new("absent").run(&replay);
    assert_eq!(finished.expect(0, &[r#""variant":"side-by-side""#]).passes(), [true]);
}
