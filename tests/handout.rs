//! The handout, written by the real program.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use cuda_lessons::lesson::Course;
use cuda_lessons::lesson::prose::{Prose, Role};
use cuda_lessons::lesson::step::Step;
use cuda_lessons::outcome::failure::Cause;
use cuda_lessons::run::Run;
use cuda_lessons::runner::recordings::{Recorder, Recordings};
use maud::html;
use tempfile::{TempDir, tempdir};

const HOSTILE: &str = "x\"><script>alert(1)</script>\u{1b}[2J\u{9b}";

static COURSE: LazyLock<Course> = LazyLock::new(|| Course::load(None).unwrap());
static ATTENDEE: LazyLock<String> = LazyLock::new(|| page(&tempdir().unwrap(), &[]));
static INSTRUCTOR: LazyLock<String> = LazyLock::new(|| page(&tempdir().unwrap(), &["--instructor"]));

fn handout(folder: &Path, options: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuda-lessons"));
    command.arg("handout").args(options).current_dir(folder).output().unwrap()
}

fn page(folder: &TempDir, options: &[&str]) -> String {
    let output = handout(folder.path(), &[options, &["--out", "page.html"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::read_to_string(folder.path().join("page.html")).unwrap()
}

fn escaped(text: &str) -> String {
    html! { (text) }.into_string()
}

fn article<'a>(page: &'a str, lesson: &str, number: usize) -> &'a str {
    let (_, rest) = page.split_once(&format!("id=\"{lesson}.{number}\"")).unwrap();
    rest.split_once("</article>").unwrap().0
}

/// Each built-in step, with its part of the page.
fn steps(page: &str) -> impl Iterator<Item = (&'static Step, &str)> {
    COURSE.lessons.iter().flat_map(move |lesson| {
        (1..).zip(&lesson.steps).map(move |(number, step)| (step, article(page, &lesson.name, number)))
    })
}

fn holds(article: &str, prose: &Prose) -> bool {
    prose.pieces().all(|piece| piece.role == Role::Fact || article.contains(&escaped(&piece.text)))
}

/// A folder with the lesson `own`, which has `text` wherever text can go.
fn own_lesson(minutes: u32, text: &str) -> TempDir {
    let (folder, quoted) = (tempdir().unwrap(), toml::Value::from(text));
    let manifest = format!(
        "format = 1\nname = 'own'\ntitle = {quoted}\nsummary = {quoted}\nminutes = {minutes}\n\
         [[variant]]\nname = 'busy'\nabout = {quoted}\nfile = 'busy.cu'\nworkload = 'spin'\n\
         launches = [{{ kernel = 'busy', grid = 'waves', shared = 'knob' }}]\n"
    );
    let steps = format!(
        "# {text}\n\n```toml\nrun = 'busy'\nfocus = 'odd'\n[predict]\nask = {quoted}\n\
         choices = [{quoted}, {quoted}]\nby = 'time'\nbounds = [1]\n```\n\n{text} `{text}`\n\n\
         ## After\n\n{{time}} **{text}**\n\n## Notes\n\n{text}\n"
    );
    let busy = &COURSE.lesson("blocks").unwrap().entries[0].source.main.text;
    let kernel = format!("{busy}// [odd]\n// {text}\n// [/odd]\n");
    for (name, text) in [("lesson.toml", manifest), ("steps.md", steps), ("busy.cu", kernel)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn the_page_stands_alone() {
    for page in [&*ATTENDEE, &*INSTRUCTOR] {
        for outside in ["<script", "<link", "<img", " src=", "@import", "://"] {
            assert!(!page.contains(outside), "{outside}");
        }
        for (opening, closing) in [("href=\"", '"'), ("url(", ')')] {
            for rest in page.split(opening).skip(1) {
                let id =
                    rest.split_once(closing).unwrap().0.strip_prefix('#').expect("a link within the page");
                assert_eq!(page.matches(&format!("id=\"{id}\"")).count(), 1, "{id}");
            }
        }
        assert!(page.len() < 4_000_000, "{} bytes", page.len());
    }
}

#[test]
fn every_step_and_term_is_there_with_its_facts_filled() {
    for (step, article) in steps(&ATTENDEE) {
        let whole = [&step.before, &step.after, &step.invitation].iter().all(|prose| holds(article, prose));
        assert!(whole && article.contains(&escaped(&step.title)), "{}", step.title);
        assert!(
            !article.contains("not recorded") && !article.contains("The recording lacks"),
            "{}",
            step.title
        );
        assert!(!article.replace("NaN (unset memory)", "").contains("NaN"), "{}", step.title);
        assert!(step.focus.is_none() || article.contains("line focus"), "{}", step.title);
    }
    assert!(COURSE.glossary.iter().all(|term| holds(&ATTENDEE, &term.meaning)));
    assert!(ATTENDEE.contains(&Recordings::embedded().unwrap().device.title()));
}

#[test]
fn answers_are_covered_and_only_the_instructor_gets_solutions() {
    for (page, told) in [(&*ATTENDEE, false), (&*INSTRUCTOR, true)] {
        assert_eq!(page.contains("120-minute plan"), told);
        for (step, article) in steps(page) {
            let (asks, title) = (step.predict.is_some(), &step.title);
            let (open, outcome) = article.split_once("class=\"outcome\"").unwrap();
            assert!(!open.contains("The answer:") && outcome.contains("Measured:") == asks, "{title}");
            assert_eq!(article.contains("class=\"right\""), told && asks, "{title}");
            assert_eq!(article.contains("<details"), !told && asks, "{title}");
            assert_eq!(article.contains("Solution:"), told && step.challenge.is_some(), "{title}");
            assert!(step.notes.is_empty() || holds(article, &step.notes) == told, "{title}");
            for hint in step.challenge.iter().flat_map(|challenge| &challenge.hints) {
                assert_eq!(article.contains(&escaped(hint)), told, "{title}");
            }
        }
    }
}

#[test]
fn no_ratio_is_given_for_or_against_a_wrong_run() {
    for (lesson, number) in [("two-stage", 10), ("atomics", 12)] {
        let article = article(&ATTENDEE, lesson, number);
        assert!(
            article.contains("✗ wrong") && !article.contains("× faster") && !article.contains("× slower")
        );
    }
}

#[test]
fn hostile_text_stays_text_and_doubtful_runs_are_marked() {
    let (folder, lesson) = (own_lesson(30, HOSTILE), COURSE.lesson("blocks").unwrap());
    let mut device = Recordings::embedded().unwrap().device;
    device.name = HOSTILE.into();
    let (mut recorder, mut job) =
        (Recorder::new(device), lesson.job(lesson.running_steps().next().unwrap().1));
    // Other code under the same setting makes the recording stale.
    job.source = COURSE.lesson("atomics").unwrap().entries[0].source.clone();
    recorder.add(&job, &Run::failed(&job, Cause::Refused.because(HOSTILE))).unwrap();
    fs::write(folder.path().join("own.zip"), recorder.finish().unwrap()).unwrap();

    let page = page(&folder, &["--instructor", "--lessons", ".", "--recording", "own.zip"]);
    assert!(!page.contains("<script") && !page.contains("x\">&lt;"));
    assert_eq!(page.chars().find(|&c| c.is_control() && c != '\n'), None);
    let shown = "x&quot;&gt;&lt;script&gt;alert(1)&lt;/script&gt;\u{fffd}[2J\u{fffd}";
    let (stale, own) = (article(&page, "blocks", 1), article(&page, "own", 1));
    assert!(stale.contains(shown) && stale.contains("The code has changed"), "{stale}");
    assert_eq!(own.matches(shown).count(), 9, "{own}");
    assert!(own.contains("[not recorded]") && own.contains("no recording of this setting"), "{own}");
    assert!(own.contains("cuda-lessons own --step 1 --lessons . --recording own.zip"));

    let taught: u32 = COURSE.lessons.iter().map(|lesson| lesson.minutes).sum();
    assert!(page.contains(&format!("runs {} minutes over", 4 + taught + 30 + 10 - 120)));
    assert!(!INSTRUCTOR.contains("Ends late"));
}

#[test]
fn a_file_is_replaced_only_when_named() {
    let folder = tempdir().unwrap();
    let usual = folder.path().join("handout.html");
    fs::write(&usual, "mine").unwrap();
    let refused = handout(folder.path(), &[]);
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("--out handout.html"));
    assert_eq!(fs::read_to_string(&usual).unwrap(), "mine");

    assert!(handout(folder.path(), &["--out", "handout.html"]).status.success());
    assert!(fs::read_to_string(&usual).unwrap() == *ATTENDEE);
}
