//! The instructor's timetable.

use maud::{Markup, html};

use crate::lesson::track::{EXERCISE_MINUTES, Timetable, Track};
use crate::lesson::{Course, Lesson};
use crate::text::list;
use crate::text::quantity::counted;

/// What the lesson's minutes hold.
fn contents(lesson: &Lesson) -> String {
    let taught = &lesson.steps[..lesson.taught()];
    let counts = [
        (taught.len(), "step"),
        (lesson.screens() as usize, "screen"),
        (taught.iter().filter(|step| step.predict.is_some()).count(), "question"),
        (taught.iter().filter(|step| step.is_exercise).count(), "exercise"),
    ];
    list(counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count as u64, noun)))
}

pub fn table(course: &Course) -> Markup {
    let timetable = course.timetable();
    let Timetable { session, set_up, exercise, questions, .. } = timetable;
    let opening = html! { "Everyone runs " code { "cuda-lessons doctor" } " and opens the course." };
    let mut slots = vec![(set_up, "Set-up", opening)];
    slots.extend(course.lessons.iter().map(|lesson| {
        (lesson.minutes, &*lesson.title, html! { (lesson.summary) " " span.faint { (contents(lesson)) } })
    }));
    let closing = [
        (
            exercise,
            "Exercise",
            html! { "Everyone opens a lesson without " code { "--core" } ", and presses x." },
        ),
        (questions, "Questions", html! { "From the room." }),
    ];
    slots.extend(closing.into_iter().filter(|(minutes, ..)| *minutes > 0));
    let rows = slots.into_iter().scan(0, |end, (minutes, title, about)| {
        let start = std::mem::replace(end, *end + minutes);
        Some(html! {
            tr {
                td.time { (start / 60) ":" (format!("{:02}", start % 60)) }
                td.time { (minutes) }
                th scope="row" { (title) }
                td { (about) @if *end > session { " " strong.caution { "Ends late." } } }
            }
        })
    });
    let untimed: usize = course.lessons.iter().map(|lesson| lesson.steps.len() - lesson.taught()).sum();
    html! {
        section #plan {
            h2 { "A " (session) "-minute plan" }
            table {
                thead { tr { th.time { "Start" } th.time { "Minutes" } th { "Part" } th { "About" } } }
                tbody { @for row in rows { (row) } }
            }
            @if timetable.over() > 0 {
                p.warning {
                    "With set-up, this runs " (counted(timetable.over().into(), "minute"))
                    " over. Leave out a lesson, or set its challenge as homework."
                }
            }
            p {
                "Teach with " code { "cuda-lessons " @if course.track() == Track::Core { "--core " } "--present" }
                ", and take a show of hands on each question. There are " (counted(course.screens().into(), "screen")) ". "
                @match course.track() {
                    Track::Core => { "Each has a minute, and an exercise has " (EXERCISE_MINUTES) "." }
                    Track::Whole => {
                        "That is a brisk pace, with time for one of the " (counted(untimed as u64, "exercise")) ", of about "
                        (EXERCISE_MINUTES) " minutes each. For a single hour, see "
                        code { "cuda-lessons handout --core --instructor" } "."
                    }
                }
            }
        }
    }
}
