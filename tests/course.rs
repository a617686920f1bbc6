//! The built-in course: every step fits a projector, and its words agree with its recordings.

mod common;

use common::stage::{COURSE, Stage, flowed};
use cuda_lessons::code::source::marker;
use cuda_lessons::lesson::prose::{Block, UNMEASURED};
use cuda_lessons::lesson::step::View;
use cuda_lessons::report::staging::Staging;
use cuda_lessons::tui::app::Beat;

fn each_step(mut test: impl FnMut(&str, Stage)) {
    for lesson in &COURSE.lessons {
        for number in 1..=lesson.steps.len() {
            test(&format!("{} step {number}", lesson.name), Stage::at(&lesson.name, number));
        }
    }
}

fn assert_whole(name: &str, stage: &Stage) {
    let (app, step, screen) = (&stage.app, stage.app.step(), stage.screen());
    assert!(screen.contains("RECORDED") && screen.contains(&step.title), "{name}\n{screen}");
    assert!(
        !screen
            .lines()
            .any(|line| line.chars().count() > 77 && line.trim_end_matches(['│', '╯']).ends_with('…')),
        "{name} is cut off\n{screen}"
    );
    assert!(!screen.contains("more line") && !screen.contains("not comparable"), "{name}\n{screen}");
    let prose = match app.beat {
        Beat::Intro => &step.before,
        Beat::Explain => &step.after,
        _ => return,
    };
    let staging = app.staging();
    for paragraph in prose.text(staging.as_ref().and_then(Staging::scene).as_ref()).lines() {
        assert!(
            flowed(&screen).contains(&flowed(paragraph)) && !paragraph.contains(UNMEASURED),
            "{name}: {paragraph}\n{screen}"
        );
    }
    if step.view != View::Text && !app.presenting {
        assert!(
            screen.lines().filter(|line| line.starts_with(" │")).count() >= 7,
            "{name} leaves no room for its view\n{screen}"
        );
    }
}

#[test]
fn every_beat_fits_80_by_24() {
    for presenting in [false, true] {
        each_step(|name, mut stage| {
            stage.app.presenting = presenting;
            let place =
                |stage: &Stage| (stage.app.lesson_index, stage.app.step_index, stage.app.overlay.is_some());
            let start = place(&stage);
            while place(&stage) == start {
                assert_whole(name, &stage);
                stage.keys(" ");
            }
        });
    }
}

#[test]
fn every_focused_region_is_wholly_on_screen() {
    each_step(|name, stage| {
        let Some(view) = stage.app.step().code_view() else { return };
        let (staging, screen) = (stage.app.staging().unwrap(), stage.screen());
        let listing = if view == View::Host { staging.host_listing() } else { staging.listing() };
        let (file, lines) = (&listing.files[listing.focus.file], listing.focus.lines);
        for line in file.text.lines().take(lines.end).skip(lines.start).filter(|line| marker(line).is_none())
        {
            assert!(screen.contains(line.trim_end()), "{name} hides `{line}`\n{screen}");
        }
    });
}

#[test]
fn no_explanation_is_contradicted_by_its_recording() {
    each_step(|name, stage| {
        let Some(staging) = stage.app.staging() else { return };
        let (step, scene) = (staging.step, staging.settled_scene().unwrap());
        step.assumes
            .iter()
            .for_each(|assumed| assert_eq!(assumed.holds(&scene), Some(true), "{name}: {assumed:?}"));
        assert!(step.predict.as_ref().is_none_or(|prediction| prediction.answer(&scene).is_some()), "{name}");
    });
}

#[test]
fn challenges_start_unsolved_and_their_solutions_solve_them() {
    each_step(|name, mut stage| {
        let Some(solution) = stage
            .app
            .step()
            .challenge
            .as_ref()
            .map(|challenge| challenge.solution.over(&stage.app.own_pick()))
        else {
            return;
        };
        assert!(!stage.staging().is_solved(), "{name}");
        stage.app.choose(solution, None);
        stage.settle();
        assert!(stage.app.run().unwrap().passed(), "{name}");
        // An exercise is solved only by the learner's own edit.
        assert_eq!(stage.staging().is_solved(), !stage.app.step().is_exercise, "{name}\n{}", stage.screen());
    });
}

#[test]
fn every_defined_term_is_in_the_glossary() {
    let steps = COURSE.lessons.iter().flat_map(|lesson| &lesson.steps).filter(|step| step.view != View::Text);
    let pieces: Vec<_> = steps.flat_map(|step| step.before.pieces().chain(step.after.pieces())).collect();
    // A term may run over the end of a line.
    for bold in pieces.split(|piece| !piece.look.strong).filter(|bold| !bold.is_empty()) {
        let bold: String = bold.iter().map(|piece| &*piece.text).collect();
        let defines =
            |name: &str| [name, &format!("{name}s")].iter().any(|form| form.eq_ignore_ascii_case(&bold));
        assert!(COURSE.glossary.iter().any(|term| defines(&term.name)), "{bold}");
    }
}

#[test]
fn main_lessons_have_the_promised_shape() {
    for lesson in COURSE.lessons.iter().filter(|lesson| lesson.entry("tuned").is_ok()) {
        let last = &lesson.steps[lesson.taught() - 1];
        assert!(
            (6..=10).contains(&lesson.taught()) && lesson.steps.len() == lesson.taught() + 1,
            "{}",
            lesson.name
        );
        assert!(
            last.challenge.is_some()
                && matches!(&last.after.0[..], [Block::List { items, .. }] if items.len() == 3),
            "{}",
            lesson.name
        );
    }
    assert!(cuda_lessons::lesson::files::embedded_recording().len() <= 8_000_000);
}
