//! The short track: which steps it walks, and how its hour is planned.

mod common;

use common::stage::{RECORDINGS, Stage};
use cuda_lessons::lesson::track::Timetable;
use cuda_lessons::lesson::{Course, lint};
use cuda_lessons::report::handout::Handout;

/// The built-in course, with only the steps of `atomics` that `marked` picks on the track.
fn core(marked: impl Fn(usize, bool) -> bool) -> Course {
    let mut course = Course::load(None).unwrap();
    for lesson in &mut course.lessons {
        for (index, step) in lesson.steps.iter_mut().enumerate() {
            step.core = lesson.name == "atomics" && marked(index, step.is_exercise);
        }
    }
    course.core()
}

#[test]
fn space_walks_the_marked_steps_and_into_their_exercises() {
    let course = core(|index, is_exercise| index == 1 || is_exercise);
    let titles = Vec::from_iter(course.lessons[0].steps.iter().map(|step| step.title.clone()));
    assert_eq!((course.lessons.len(), titles.len()), (1, 3));
    let (mut stage, mut walked) = (Stage::in_last_lesson(course), Vec::new());
    while stage.app.overlay.is_none() {
        walked.push(stage.app.step().title.clone());
        stage.keys(" ");
    }
    walked.dedup();
    assert_eq!(walked, titles);
}

#[test]
fn the_plan_has_a_minute_a_screen_and_always_an_exercise() {
    let timetable =
        |lessons, exercise, questions| Timetable { session: 60, set_up: 10, lessons, exercise, questions };
    assert_eq!(core(|index, _| index == 1).timetable(), timetable(2, 10, 38));
    let course = core(|index, is_exercise| index == 1 || is_exercise);
    assert_eq!(course.timetable(), timetable(22, 0, 28));
    let page =
        Handout { course: &course, recordings: &RECORDINGS, instructor: true, command_options: &[] }.page();
    assert!(page.contains("60-minute plan") && page.contains("2 exercises"));
    assert_eq!(page.matches("<article").count(), 3);
}

#[test]
fn lint_wants_notes_on_a_core_step() {
    let mut course = core(|index, _| index == 0);
    course.lessons[0].steps[0].notes = Default::default();
    let faults = lint(&course.lessons[0]);
    assert!(matches!(&faults[..], [fault] if fault.contains("a core step needs `## Notes`")), "{faults:?}");
}
