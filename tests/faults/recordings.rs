//! Recording files that are old, newer, damaged or built to be huge.

use std::fs;
use std::io::{Cursor, Read, Write};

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
