//! `--lessons DIR` as editors save it and as authors get it wrong.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use cuda_lessons::lesson::Course;

use crate::FIXTURES;
use crate::common;
use crate::sandbox::Sandbox;

const LINT: &str = "check --lint --lessons 'mes leçons'";

fn fixture(save: &dyn Fn(String) -> String) -> Sandbox {
    let sandbox = Sandbox::new("sums");
    sandbox.copy_in(&format!("{FIXTURES}/lesson"), "mes leçons/one", save);
    sandbox
}

/// The fixture, with one mistake made in whichever file holds `right`.
fn mistaken(right: &str, wrong: &str) -> Sandbox {
    fixture(&|text| text.replacen(right, wrong, 1))
}

#[test]
fn the_documented_example_lints_and_compiles() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/example-lesson");
    let lint = format!("check coalescing --lint --lessons '{}'", example.display());
    Sandbox::new("absent").run(&lint).expect(0, &["1 lesson read without errors"]);

    let course = Course::load(Some(&example)).unwrap();
    let (lesson, compiler) = (course.lesson("coalescing").unwrap(), common::compiler(13));
    for (_, run) in lesson.running_steps() {
        assert_eq!(compiler.build(&lesson.job(run).unit(), 90).unwrap().build.warnings, "");
    }
}

#[test]
fn format_1_reads_the_same_however_an_editor_saved_it() {
    let editors: [fn(String) -> String; 5] = [
        |text| text,
        |text| text.replace("# ", "#\u{a0}"),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace('\n', "\r"),
        |text| text.trim_end().replace('\n', " \n"),
    ];
    let hashes = editors.map(|save| {
        let sandbox = fixture(&save);
        // The stand-in adds only floats, so the lesson's own kernel gets no further than the first stage.
        sandbox
            .run("run fixture --lessons 'mes leçons' --n 99 --iterations 1")
            .expect(1, &["✓ valid", "right here, but with", "dtype="]);
        let course = Course::load(Some(&sandbox.path("mes leçons"))).unwrap();
        let lesson = course.lesson("fixture").unwrap();
        let (step, run) = lesson.running_steps().next().unwrap();
        assert_eq!((&*lesson.title, &*step.title), ("Réduction", "Première étape"));
        assert_eq!(step.before.text(None), "It takes …, or …:\none\nwithin one");
        assert_eq!(lesson.entry_of(run).source.region("sum").unwrap().1, 5..7);
        lesson.job(run).code_hash()
    });
    assert!(hashes.iter().all(|hash| *hash == hashes[0]));
}

#[test]
fn other_encodings_are_named() {
    let sandbox = fixture(&|text| text);
    let utf16: Vec<u8> = "\u{feff}# Title".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, place) in [(&utf16[..], "steps.md:1"), (b"# Title\n\ncaf\xe9", "steps.md:3")] {
        sandbox.write("mes leçons/one/steps.md", bytes);
        sandbox.run(LINT).expect(2, &[place, "save the file as UTF-8"]);
    }
}

#[test]
fn mistakes_give_file_and_line() {
    for (right, wrong, place, hint) in [
        ("format = 1", "format = 2", "lesson.toml:1", "update cuda-lessons"),
        ("\"fixture\"", "\"../up\"", "lesson.toml:2", "a-z, 0-9 and -"),
        ("minutes", "minuts", "lesson.toml:5", "minutes"),
        ("\"reduce\"", "\"sort\"", "lesson.toml:11", "histogram"),
        ("\"2^10\"", "\"-1\"", "lesson.toml:14", "negative"),
        ("somme_é.cu", "absent.cu", "lesson.toml:7", "absent.cu"),
        ("atomics/per-warp", "atomics/none", "lesson.toml:16", "per-warp"),
        ("T* out)", "T* out, float scale)", "somme_é.cu:4", "nothing to pass for `float scale`"),
        ("size_t n, T*", "double n, T*", "somme_é.cu:4", "an integer type"),
        ("clear = [\"out\"]", "clear = [\"in\"]", "lesson.toml:7", "would wipe the input `in`"),
        ("clear = [\"out\"]", "clear = [\"bins\"]", "lesson.toml:7", "which workload `reduce` lacks"),
        (
            "clear =",
            "recipe = \"launch-per-round\"\nclear =",
            "lesson.toml:7",
            "does not suit workload `reduce`",
        ),
        ("clear =", "recipe = \"cpu-finish\"\nclear =", "lesson.toml:7", "takes `partials`"),
        ("clear =", "recipe = [\"graph\", \"alternating\"]\nclear =", "lesson.toml:7", "do not mix"),
        ("thread-per-item", "thread-per-row", "lesson.toml:12", "unknown grid"),
        ("thread-per-item", "n / rows", "lesson.toml:7", "`rows`"),
        ("block_reduce(", "block_reduse(", "lesson.toml:7", "somme_é.cu(6): error"),
        ("focus = \"sum\"", "host = \"graph\"", "steps.md:1", "clear, grid, launch, library"),
        ("own.cuh", "lost.cuh", "somme_é.cu:2", "lost.cuh"),
        ("threads=64", "threads=65", "steps.md:4", "multiple of 32"),
        ("focus = \"sum\"", "focus = \"sun\"", "steps.md:1", "// [sun]"),
        ("{time}", "{tiem}", "steps.md:9", "gpu_time"),
        ("## After", "## Afterwards", "steps.md:15", "After, Try, Notes"),
        ("Voilà.", "![picture](p.png)", "steps.md:17", "an image"),
        ("# Première étape", "#", "steps.md:1", "needs a title"),
    ] {
        mistaken(right, wrong).run(LINT).expect(2, &[&format!("{place}:"), hint]);
    }
}

#[test]
fn a_copied_folder_does_not_replace_its_original() {
    let sandbox = fixture(&|text| text);
    sandbox.copy_in(&format!("{FIXTURES}/lesson"), "mes leçons/two", &|text| text);
    sandbox.run(LINT).expect(2, &["two/lesson.toml:2", "one/lesson.toml is called `fixture` too"]);
}

#[test]
fn nothing_outside_the_folder_can_be_named() {
    for (right, wrong) in [
        ("somme_é.cu", "../beside.cu"),
        ("somme_é.cu", "/beside.cu"),
        ("own.cuh", "../beside.cu"),
        ("own.cuh", "link.cuh"),
        ("\"own.cuh\"", "</beside.cu>"),
        ("\"own.cuh\"", "<cub/../../beside.cu>"),
        ("\"own.cuh\"", "A_MACRO"),
    ] {
        let sandbox = mistaken(right, wrong);
        sandbox.write("mes leçons/beside.cu", "");
        symlink("../beside.cu", sandbox.path("mes leçons/one/link.cuh")).unwrap();
        sandbox.run(LINT).expect(2, &["outside"]);
    }
}

#[test]
fn huge_and_endless_files_are_refused_unread() {
    let sandbox = fixture(&|text| text);
    let steps = sandbox.path("mes leçons/one/steps.md");
    fs::File::create(&steps).unwrap().set_len(1 << 36).unwrap();
    sandbox.run(LINT).expect(2, &["steps.md", "limit of 256 kB"]);

    fs::remove_file(&steps).unwrap();
    assert!(sandbox.program("mkfifo").arg(&steps).status().unwrap().success());
    sandbox.run(LINT).expect(2, &["steps.md", "not a plain file"]);
}

#[test]
fn control_characters_in_lessons_and_compiler_messages_stay_text() {
    let titled = mistaken("Réduction", r"\u001b[2J\u009b\u202eX");
    titled.run("list --lessons 'mes leçons'").expect(0, &["\u{fffd}[2J\u{fffd}\u{fffd}X"]);
    titled.run("list --json --lessons 'mes leçons'").expect(0, &[r"\u001b[2J"]);

    let broken = mistaken("T of_block", "nonsense /* \x1b[2J */ of_block");
    broken.run("run fixture --variant own --lessons 'mes leçons'").expect(2, &["somme_é.cu(6)", "nonsense"]);
}

#[test]
fn declared_workloads_compile_and_name_their_mistakes() {
    let with = |right: &str, wrong: &str| {
        let sandbox = Sandbox::new("absent");
        sandbox.copy_in("docs/example-workload", "mes leçons", &|text| text.replacen(right, wrong, 1));
        sandbox.run(LINT)
    };
    with("", "").expect(0, &["2 variants compiled"]);
    for (right, wrong, hint) in [
        ("role = \"output\"", "role = \"scratch\"", "whose role is `output`"),
        ("length = \"n\"", "length = \"m\"", "may use only `n`"),
        ("length = \"n\"", "length = \"n^2\"", "`^` is not one of"),
        ("type = \"int\"", "type = \"char\"", "`unsigned`"),
        ("name = \"sums\"", "name = \"out\"", "is taken"),
        ("reference = {", "referee = {", "needs `reference"),
        ("size_t n, int* out) {\n  int sum", "size_t n) {\n  int sum", "does not take the output `out`"),
    ] {
        with(right, wrong).expect(2, &["lesson.toml:7:", hint]);
    }
}

#[test]
fn a_lesson_that_turns_op_on_a_borrowed_sum_opens_and_its_run_says_why_not() {
    let sandbox = Sandbox::new("sums");
    let borrow = |name: &str| format!("[[borrow]]\nname = '{name}'\nfrom = 'atomics/{name}'\n");
    let head = "format = 1\nname = 'peaks'\ntitle = 'Peaks'\nsummary = 'Maxima.'\nminutes = 5\n";
    sandbox.write(
        "mes leçons/lesson.toml",
        format!("{head}{}{}", borrow("per-warp"), borrow("tuned")).as_bytes(),
    );
    let steps = "# Largest\n\n```toml\nrun = 'per-warp op=max'\nfocus = 'warp-reduce'\nturn = 'op=min|sum'\n```\n\nIt is {got}.\n";
    sandbox.write("mes leçons/steps.md", steps.as_bytes());
    sandbox.run(LINT).expect(0, &["read without errors"]);
    let run = "run peaks --lessons 'mes leçons' --variant per-warp --n 1000 --iterations 1";
    sandbox.run(run).expect(0, &["✓ valid"]);
    sandbox
        .run(&format!("{run} --set op=max"))
        .expect(3, &["only adds", "`tuned` of atomics takes any operator"]);
}
