//! Lessons as instructors write them: on screen, in the handout and under `check --lint`.

mod common;

use std::fs;
use std::path::Path;

use common::stage::{PLAIN, RECORDINGS, Stage, flowed};
use cuda_lessons::lesson::{Course, lint};
use cuda_lessons::report::handout::Handout;
use cuda_lessons::tui::message::Message;
use cuda_lessons::tui::theme::Theme;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const BORROWED: &str = "borrow = [{ name = 'sum', from = 'atomics/tuned' }, { name = 'spin', from = 'blocks/busy' }, \
    { name = 'cpu', from = 'two-stage/cpu-finish' }]";

fn written() -> Course {
    Course::load(Some(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/written"))).unwrap()
}

/// The course with one more lesson, which has these variants and steps.
fn course_with(variants: &str, steps: &str) -> anyhow::Result<Course> {
    let folder = tempfile::tempdir()?;
    let manifest = format!("format = 1\nname = 'own'\ntitle = 'Own'\nsummary = ''\nminutes = 1\n{variants}");
    fs::write(folder.path().join("lesson.toml"), manifest)?;
    fs::write(folder.path().join("steps.md"), steps)?;
    Course::load(Some(folder.path()))
}

#[test]
fn markdown_on_screen() {
    let stage = Stage::in_last_lesson(written());
    insta::assert_snapshot!("markdown", stage.sized(80, 36, &PLAIN));
    assert!(!stage.sized(80, 36, &Theme { ascii: true, ..PLAIN }).replace("? keys", "").contains('?'));
}

#[test]
fn markdown_in_the_handout() {
    let mut course = written();
    let lessons = course.lessons.split_off(course.lessons.len() - 1);
    let course = Course { lessons, ..course };
    let page =
        Handout { course: &course, recordings: &RECORDINGS, instructor: true, command_options: &[] }.page();
    for markup in [
        "<em>sectors</em>",
        "href=\"https://example.org/guide\">the guide</a>",
        "<h5>The levels</h5>",
        "<td class=\"ranged-right\">256 kB</td>",
        "<ol start=\"9\"><li><p>Load</p><ul><li><p>from <code>in</code></p><ul><li><p>twice",
        "<s>guess</s>",
        "<span class=\"keyword\">for</span>",
        "thread   0   1   2\n       ┌───┬",
        "That is all.",
    ] {
        assert!(page.contains(markup), "{markup}");
    }
    assert!(!page.contains("HIDDEN") && !page.contains("href=\"javascript"));
}

#[test]
fn space_shows_every_line_of_every_step_and_the_choices_stay_in_view() {
    for (size, presenting) in [((72, 22), false), ((80, 24), false), ((120, 22), false), ((72, 22), true)] {
        let (mut stage, mut seen) = (Stage::in_last_lesson(written()), String::new());
        stage.app.presenting = presenting;
        stage.app.update(Message::Resized(size.0, size.1));
        while stage.app.overlay.is_none() {
            let screen = stage.sized(size.0, size.1, &PLAIN);
            assert!(!stage.app.is_asking() || screen.contains("2  yes"), "{screen}");
            seen += &screen;
            stage.keys(" ");
        }
        for words in [
            "A warp reads",
            "└───┴───┴───┘",
            "end of the text",
            "An exercise between",
            "The last word",
            "│ Time",
            "That is all",
        ] {
            assert!(seen.contains(words), "{words} at {size:?}");
        }
    }
}

#[test]
fn prose_scrolls_both_ways_and_then_the_view_does() {
    for (down, up) in [("]", "["), ("↓", "↑"), (" ", "⌫")] {
        let mut stage = Stage::in_last_lesson(written());
        let opening = stage.keys(">>").screen();
        assert!(opening.contains("more lines") && !opening.contains("The last word"), "{opening}");
        assert_ne!(stage.keys(down).screen(), opening);
        assert_eq!(stage.keys(up).screen(), opening);
    }
    let mut stage = Stage::in_last_lesson(written());
    assert!(stage.keys(">>]]]]").screen().contains("The last word") && stage.app.visit.scroll > 0);
}

#[test]
fn nothing_is_lost_from_a_wide_table_or_a_long_line() {
    let cells = |word: &str| (0..9).map(|column| format!("|{word}-in-column-{column}")).collect::<String>();
    let steps = format!(
        "# Wide\n{}|\n{}|\n{}|\n```\n{}END\n```",
        cells("head"),
        "|-".repeat(9),
        cells("cell"),
        "x".repeat(100)
    );
    let screen = flowed(&Stage::in_last_lesson(course_with("", &steps).unwrap()).screen());
    assert!(screen.contains("head-in-column-8: cell-in-column-8") && screen.contains("xEND"), "{screen}");
}

#[test]
fn lint_names_the_line_of_what_cannot_work() {
    let predict = "[predict]\nask = 'Is it {n}?'\nchoices = ['a', 'b']\nby = 'versus'\nbounds = [1]";
    for (settings, prose, line, hint) in [
        ("run = 'sum'", "One\n{versus}", 6, "no `against`"),
        ("run = 'sum'", "| a |\n|---|\n| {pinned.time} |", 7, "no `against`"),
        ("run = 'sum'\nassumes = ['wall_saved > 0']", "", 4, "no `against`"),
        (&format!("run = 'sum'\n{predict}"), "", 7, "no `against`"),
        (&format!("run = 'sum'\n{predict}"), "", 5, "only in prose"),
        (
            "run = 'sum'\nchallenge = { goal = ['range > 1'], hints = [], solution = 'sum' }",
            "",
            4,
            "`compare`",
        ),
        ("run = 'sum'", "{time_per_round}", 5, "the knob `rounds`"),
        ("run = 'sum'", "{skew}", 5, "the knob `skew`"),
        ("run = 'sum'", "{children}", 5, "device runtime"),
        ("run = 'spin'", "{peak}", 5, "`spin` lacks"),
        ("run = 'sum'\nagainst = 'cpu'", "{gpu_saved}", 6, "`cpu` lacks"),
        ("run = 'sum'\nagainst = 'spin'", "", 4, "another workload"),
        ("", "{time}", 5, "no `run`"),
        ("", "## Note", 5, "After, Try, Notes"),
        ("", "<!-- unfinished\n# Lost", 5, "hides all"),
        ("", "<details>", 5, "use Markdown"),
    ] {
        let course = course_with(BORROWED, &format!("# Step\n```toml\n{settings}\n```\n{prose}")).unwrap();
        let faults = lint(course.lesson("own").unwrap());
        let place = format!("steps.md:{line}: ");
        assert!(
            faults.iter().any(|fault| fault.contains(&place) && fault.contains(hint)),
            "{hint}: {faults:?}"
        );
    }
    let unmarked = course_with(BORROWED, "# Step\n```\nrun = 'sum'\n```").unwrap();
    assert!(lint(unmarked.lesson("own").unwrap())[0].contains("steps.md:2: this block is shown as code"));
    assert_eq!(written().lessons.iter().flat_map(lint).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_cannot_be_read_gives_its_line() {
    for (steps, hint) in [
        ("# Step\n```toml\nagainst = 'sum'\n```".into(), "steps.md:1: `against` needs a `run`"),
        (format!("# Step\n{} deep", ">".repeat(50_000)), "steps.md:2: lists and quotations nest"),
    ] {
        assert!(format!("{:#}", course_with(BORROWED, &steps).err().unwrap()).contains(hint), "{hint}");
    }
}

const MARKDOWN: &str = "\n;\n\n;# A\n;## After\n;### ;- ;1. ;  ;> ;|;|-|-|\n;| a | b |\n;```\n;```c\n;*;**;~~;`;[a](b);\
    <!--;-->;<br>;{time};漢字漢字漢字;\t;\u{1b}[2J;word ;---\n";

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_or_key_breaks_a_step_without_a_run(
        pieces in prop::collection::vec(prop::sample::select(MARKDOWN.split(';').collect::<Vec<_>>()), 0..60),
        keys in "[ ⌫←→↑↓\t\n⎋1efghilopsxcdDEIRrw\\[\\]]{20}",
        (width, height) in (72..140u16, 22..40u16),
    ) {
        let Ok(course) = course_with("", &format!("# First\n{}", pieces.concat())) else { return Ok(()) };
        let mut stage = Stage::in_last_lesson(course);
        for key in keys.chars() {
            let screen = stage.sized(width, height, &PLAIN);
            prop_assert!(!screen.contains(|c: char| c.is_control() && c != '\n'));
            stage.keys(&key.to_string());
        }
    }
}

#[test]
fn shared_memory_may_be_a_formula() {
    let block = |shared: &str| -> anyhow::Result<_> {
        let variant = format!(
            "[[variant]]\nname = 'sum'\nabout = ''\nfile = 'atomics/per_element.cu'\nworkload = 'reduce'\n\
             launches = [{{ kernel = 'per_element', grid = 'one', threads = 64, shared = '{shared}' }}]"
        );
        let job =
            Stage::in_last_lesson(course_with(&variant, "# Sum\n```toml\nrun = 'sum'\n```\nText.")?).job();
        job.variant.launches[0].block(&job.params).map_err(|failure| anyhow::anyhow!(failure.message))
    };
    assert_eq!(block("3 * threads * sizeof(T)").unwrap(), (64, 768));
    assert_eq!(block("per-warp").unwrap(), (64, 8));
    for (shared, words) in
        [("n", "0 to 49,152"), ("8 / (n - n)", "0 to 49,152"), ("per-thraed", "per-thread")]
    {
        assert!(format!("{:#}", block(shared).unwrap_err()).contains(words), "{shared}");
    }
}
