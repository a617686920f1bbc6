//! The instructor's timetable.

use maud::{Markup, html};

use crate::lesson::Course;
use crate::text::quantity::counted;

const SESSION_MINUTES: u32 = 90;
/// Set-up takes what the lessons leave, within these limits.
const LEAST_SET_UP: u32 = 4;
const MOST_SET_UP: u32 = 10;

pub fn table(course: &Course) -> Markup {
    let taught: u32 = course.lessons.iter().map(|lesson| lesson.minutes).sum();
    let set_up = SESSION_MINUTES.saturating_sub(taught).clamp(LEAST_SET_UP, MOST_SET_UP);
    let (spare, over) =
        (SESSION_MINUTES.saturating_sub(set_up + taught), (set_up + taught).saturating_sub(SESSION_MINUTES));

    let mut slots = vec![(
        set_up,
        "Set-up",
        html! { "Everyone runs " code { "cuda-lessons doctor" } " and opens the course." },
    )];
    slots.extend(course.lessons.iter().map(|lesson| {
        let about = html! { (lesson.summary) " " span.faint { (counted(lesson.taught() as u64, "step")) } };
        (lesson.minutes, &*lesson.title, about)
    }));
    slots.extend((spare > 0).then(|| (spare, "Spare", html! { "Questions and exercises." })));
    let rows = slots.into_iter().scan(0, |end, (minutes, title, about)| {
        let start = std::mem::replace(end, *end + minutes);
        Some(html! {
            tr {
                td.time { (start / 60) ":" (format!("{:02}", start % 60)) }
                td.time { (minutes) }
                th scope="row" { (title) }
                td { (about) @if *end > SESSION_MINUTES { " " strong.caution { "Ends late." } } }
            }
        })
    });
    html! {
        section #plan {
            h2 { "A " (SESSION_MINUTES) "-minute plan" }
            table {
                thead { tr { th.time { "Start" } th.time { "Minutes" } th { "Part" } th { "About" } } }
                tbody { @for row in rows { (row) } }
            }
            @if over > 0 {
                p.warning {
                    "With set-up, this runs " (counted(over.into(), "minute"))
                    " over. Leave out a lesson, or set its challenge as homework."
                }
            }
            p {
                "Teach with " code { "cuda-lessons --present" } ", and take a show of hands on each prediction. "
                "The lessons' times leave out the exercises, which are for afterwards."
            }
        }
    }
}
