//! The built-in course: every step fits a projector, and its words agree with its recordings.

mod common;

use common::promises;
use common::stage::{COURSE, Stage, flowed};
use crossterm::event::KeyCode;
use cuda_lessons::code::source::marker;
use cuda_lessons::knob::Knob;
use cuda_lessons::lesson::coverage;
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
fn a_presenter_has_as_many_screens_as_the_plan_counts() {
    let mut stage = Stage::at(&COURSE.lessons[0].name, 1);
    stage.app.presenting = true;
    let mut screens = std::collections::BTreeSet::new();
    while stage.app.overlay.is_none() {
        screens.insert((stage.app.lesson_index, stage.app.step_index, stage.app.beat));
        stage.keys(" ");
    }
    assert_eq!(screens.len() as u32, COURSE.screens());
    each_step(|name, stage| {
        let step = stage.app.step();
        assert!(step.screens() <= 2 + u32::from(step.challenge.is_some()), "{name}");
    });
}

#[test]
fn the_core_track_fits_an_hour_with_an_exercise_and_questions() {
    let core = cuda_lessons::lesson::Course::load(None).unwrap().core();
    let timetable = core.timetable();
    assert_eq!((timetable.session, timetable.over()), (60, 0), "{} screens: {timetable:?}", core.screens());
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
    each_step(|name, stage| assert_eq!(promises::explanation(&stage), [""; 0], "{name}"));
}

#[test]
fn only_cancel_style_variants_say_which_way_they_stole() {
    let entries = COURSE.lessons.iter().flat_map(|lesson| &lesson.entries);
    let files = entries.filter(|entry| entry.variant.steals).map(|entry| &*entry.source.main.name);
    assert_eq!(
        std::collections::BTreeSet::from_iter(files),
        ["work-stealing/cancel.cu", "work-stealing/histogram.cu"].into()
    );
}

#[test]
fn every_try_changes_something() {
    each_step(|name, mut stage| {
        let tried = promises::tried(&mut stage);
        assert!(tried.is_empty() || !promises::changes(&stage, &tried, 1.1).is_empty(), "{name}");
    });
}

#[test]
fn any_answer_is_met_with_the_true_one_and_its_figure_beside_the_picture() {
    for presenting in [false, true] {
        each_step(|name, mut stage| {
            stage.app.presenting = presenting;
            let Some(choices) = stage.app.step().predict.as_ref().map(|asked| asked.choices.len()) else {
                return;
            };
            for said in 1..=choices {
                let screen = flowed(&stage.keys(&said.to_string()).screen());
                let answer = stage.staging().answer().unwrap();
                let told = format!("{}. Measured: {}", answer.choice, answer.measured);
                assert!(screen.contains(&told) && screen.contains("Timeline"), "{name}: {told}\n{screen}");
                assert_whole(name, &stage);
                stage.keys("⌫");
            }
        });
    }
}

#[test]
fn no_place_among_the_choices_is_a_safe_guess_and_no_time_is_a_near_thing() {
    let (mut first, mut middle, mut last) = (0, 0, 0);
    each_step(|name, stage| {
        let Some(asked) = &stage.app.step().predict else { return };
        let staging = stage.staging();
        match staging.answer().unwrap().at {
            0 => first += 1,
            at if at + 1 == asked.choices.len() => last += 1,
            _ => middle += 1,
        }
        // Counts and sums are the same on any card, so they need no margin.
        if ["versus", "time", "range", "idle", "in_atomics", "gpu_saved"].contains(&&*asked.by) {
            let value = staging.scene().unwrap().fact(&asked.by).unwrap().number;
            let is_clear = |bound: &f64| (value - bound).abs() >= 0.1 * bound.abs();
            assert!(asked.bounds.iter().all(is_clear), "{name}: {value} is near one of {:?}", asked.bounds);
        }
    });
    let all = first + middle + last;
    assert!(middle * 3 >= all && middle * 4 <= all * 3 && first > 0 && last > 0, "{first} {middle} {last}");
}

/// Otherwise a choice could come true, on some card, both with the explanation and against it.
#[test]
fn what_an_explanation_assumes_ends_where_a_choice_does() {
    let lessons = COURSE.lessons.iter().filter(|lesson| lesson.name != "showdown");
    for step in lessons.flat_map(|lesson| &lesson.steps) {
        let Some(asked) = &step.predict else { continue };
        let ranges = step.assumes.iter().filter(|it| it.fact == asked.by && it.relation != "=");
        for assumed in ranges {
            assert!(asked.bounds.contains(&assumed.bound), "{}: {}", step.title, assumed.describe());
        }
    }
}

#[test]
fn a_try_has_its_knob_selected_and_keeps_the_explanation_in_view() {
    each_step(|name, mut stage| {
        let step = stage.app.step().clone();
        if step.invitation.is_empty() || step.run.is_none() {
            return;
        }
        let is_turned = |knob| step.turn.knobs.iter().any(|(turned, _)| *turned == knob);
        assert!(stage.app.visit.selected.is_none_or(is_turned), "{name}");
        let selected = stage.app.visit.selected.map_or("variant".into(), |knob| knob.to_string());
        let mut named = step.invitation.pieces().map(|piece| &piece.text);
        let named = named.find(|text| *text == "variant" || Knob::named(text).is_ok());
        assert!(named.is_none_or(|named| *named == selected), "{name}");
        let explanation = step.after.text(stage.keys(" ").staging().scene().as_ref());
        for pick in step.turned() {
            stage.app.choose(pick, None);
            let screen = flowed(&stage.keys("§").screen());
            assert!(screen.contains(&flowed(&explanation)), "{name}\n{}", stage.screen());
            assert_eq!(screen.contains("the step's own setting"), !stage.staging().is_at_home(), "{name}");
        }
    });
}

#[test]
fn a_clicker_shows_each_solution_and_can_take_it_back() {
    each_step(|name, mut stage| {
        if stage.app.step().challenge.is_none() {
            return;
        }
        stage.app.presenting = true;
        let screen = stage.key(KeyCode::PageDown).screen();
        assert!(screen.contains("Solution:") && stage.app.run().unwrap().passed(), "{name}\n{screen}");
        assert!(stage.app.step().is_exercise || stage.staging().is_solved(), "{name}\n{screen}");
        assert!(stage.key(KeyCode::PageUp).staging().is_at_home(), "{name}");
    });
}

#[test]
fn challenges_start_unsolved_and_their_solutions_solve_them() {
    each_step(|name, mut stage| assert_eq!(promises::challenge(&mut stage), [""; 0], "{name}"));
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
            (6..=10).contains(&lesson.taught()) && lesson.steps.len() == lesson.taught() + 2,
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

#[test]
fn each_lesson_opens_in_plain_cuda() {
    for lesson in COURSE.lessons.iter().filter(|lesson| lesson.name != "showdown") {
        let source = lesson.job(lesson.steps[0].run.as_ref().unwrap()).source;
        // These headers are the job itself.
        let is_job = |header: &str| ["tiles.cuh", "pagerank.cuh"].contains(&header);
        let is_plain = source.main.includes().iter().all(|(_, header)| is_job(header));
        assert!(is_plain && !source.main.text.contains("Trace"), "{}", source.main.name);
    }
}

#[test]
fn no_step_asks_another_operator_of_a_kernel_that_only_adds() {
    for lesson in &COURSE.lessons {
        for (step, run) in lesson.running_steps() {
            let solution = step.challenge.as_ref().map(|challenge| challenge.solution.over(run));
            let picks = step.turned().into_iter().chain(solution);
            for job in picks.flat_map(|pick| coverage::shown(lesson, step, &pick)) {
                let only_adds = job.variant.fixed.iter().any(|fixed| fixed.knob == Knob::Op);
                assert!(!only_adds || job.params.get(Knob::Op) == 0, "{}: {}", step.title, job.variant.name);
            }
        }
    }
}

#[test]
fn every_model_solution_fits_its_exercise_and_compiles() {
    let (exercises, compiler) = (common::exercises(), common::compiler(13));
    assert_eq!(exercises.len(), 12);
    for (lesson, number, solution) in exercises {
        let pick = lesson.steps[number - 1].run.as_ref().unwrap();
        let job = lesson.edited_job(&lesson.edited(lesson.entry_of(pick), &solution).unwrap(), pick);
        assert_eq!(job.variant.bindings.as_ref().err(), None);
        let build = compiler.build(&job.unit(), 90).unwrap().build;
        assert_eq!((&*build.warnings, build.link_error), ("", None), "{} step {number}", lesson.name);
    }
}

#[test]
fn moving_on_from_a_recap_offers_the_exercises_once() {
    let place = |stage: &Stage| (stage.app.lesson().name.clone(), stage.app.step_index + 1);
    for presenting in [false, true] {
        for (keys, lesson, step) in [(" ", "two-stage", 1), ("x", "atomics", 11), ("x ", "atomics", 12)] {
            let mut stage = Stage::at("atomics", 10);
            stage.app.presenting = presenting;
            while stage.app.beat != Beat::Explain {
                stage.keys(" ");
            }
            let offer = stage.keys(" ").screen();
            assert!(offer.contains("2 exercises to do") && offer.contains("Recap"), "{offer}");
            stage.app.presenting &= keys == " ";
            assert_eq!(place(stage.keys(keys)), (lesson.into(), step));
        }
    }
}

#[test]
fn solved_exercises_are_not_offered() {
    let mut stage = Stage::at("atomics", 10);
    let steps = &COURSE.lesson("atomics").unwrap().steps;
    stage.app.progress.finish("atomics", &steps[10].title);
    assert!(stage.keys("  ").screen().contains("1 exercise to do"));
    assert_eq!(stage.keys("x").app.step_index, 11);
    stage.app.progress.finish("atomics", &steps[11].title);
    assert_eq!(stage.keys("x  ").app.lesson().name, "two-stage");
}

#[test]
fn a_large_graph_is_given_room_for_every_hub() {
    let tuned = &COURSE.lesson("pagerank").unwrap().entry("tuned").unwrap().variant;
    let slots = tuned.workload.buffer("bids").unwrap().length.constant().unwrap() as u32;
    let shared = |edges: &str| tuned.launches[0].block(&edges.parse().unwrap()).unwrap().1;
    assert_eq!([shared("n=2^20"), shared("n=2^22")], [0, 8 * slots]);
}
