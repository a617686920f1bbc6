//! What was written reads back, and anything else is an error that says where.

use std::fs;

use cuda_lessons::code::lexer;
use cuda_lessons::code::source::{File, Source};
use cuda_lessons::knob::Knob;
use cuda_lessons::lesson::Course;
use cuda_lessons::outcome::trace::{Trace, TraceEntry};
use cuda_lessons::text;
use cuda_lessons::text::quantity::{commas, parse_count};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use strum::IntoEnumIterator;

use crate::seeded;

const NUMBER_LIKE: &str = "[0-9]{0,22}([-+.,_ ^eE]|<<|\\*\\*|é)?[0-9]{0,4}(k|M|Gi|auto|f32)?";
const CODE: &str = "/*|*/|//|\n|\"|'|\\|#include|<|>|\"a\"|__global__|void|k|(|)|,|T*|in|;|{|}|[|=|template|namespace|#define|é|\u{2028}|1.5f| ";
const MARKDOWN: &str =
    "# A\n|## After\n|\n|```toml\n|```\n|run = \"own\"\n|- |  - |**|`|{time}|{|}|é|<b>|---\n|word ";

/// Text made of the `|`-separated `pieces`, which reaches further into a parser than random characters do.
fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
    vec(select(pieces.split('|').collect::<Vec<_>>()), 0..30).prop_map(|pieces| pieces.concat())
}

fn log() -> impl Strategy<Value = Vec<TraceEntry>> {
    let entry = (any::<[u32; 4]>(), 0..3u32, 0..200u32, 0..10u32);
    vec(
        entry.prop_map(|([start, end, block, other], launch, sm, phase)| TraceEntry {
            start,
            end,
            launch,
            block,
            other,
            sm_and_phase: sm << 8 | phase,
        }),
        0..40,
    )
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn counts_read_back_in_every_form(value: u64, separator in select(vec![",", "_", " ", "'", ""])) {
        prop_assert_eq!(parse_count(&commas(value).replace(',', separator)).unwrap(), value);
        prop_assert_eq!(parse_count(&format!("{}.{:03}k", value / 1000, value % 1000)).unwrap(), value);
    }

    #[test]
    fn powers_are_exact_or_refused(base in 0..5000u64, exponent in 0..70u32) {
        let times = |scale: Option<u64>| scale.and_then(|scale| scale.checked_mul(base)).or((base == 0).then_some(0));
        prop_assert_eq!(parse_count(&format!("{base}^{exponent}")).ok(), base.checked_pow(exponent));
        prop_assert_eq!(parse_count(&format!("{base}<<{exponent}")).ok(), times(2u64.checked_pow(exponent)));
        prop_assert_eq!(parse_count(&format!("{base}e{}", exponent / 3)).ok(), times(10u64.checked_pow(exponent / 3)));
    }

    #[test]
    fn a_knob_takes_only_values_that_it_can_show(knob in select(Knob::iter().collect::<Vec<_>>()), typed in NUMBER_LIKE) {
        match knob.parse(&typed) {
            Ok(value) => prop_assert_eq!(knob.parse(&knob.show(value)).unwrap(), value),
            Err(error) => prop_assert!(error.to_string().contains(&knob.to_string())),
        }
    }

    #[test]
    fn printable_text_has_no_control_characters(raw in vec(any::<char>(), 0..40)) {
        let clean = text::printable(&String::from_iter(raw));
        prop_assert!(clean.chars().all(|c| c == '\n' || !c.is_control()));
    }

    #[test]
    fn tokens_cover_everything_but_white_space(code in soup(CODE)) {
        let mut reached = 0;
        for (_, range) in lexer::tokens(&code) {
            prop_assert_eq!(code[reached..range.start].trim(), "");
            reached = range.end;
        }
        prop_assert_eq!(code[reached..].trim(), "");
    }

    #[test]
    fn faults_in_a_kernel_file_name_it(text in soup(CODE)) {
        let source = Source::gather(File { name: "k.cu".into(), text }, &|_| Ok(String::new()));
        match source.and_then(|source| source.signature("k")) {
            Ok(kernel) => prop_assert!(kernel.parameters.iter().all(|parameter| parameter.place.starts_with("k.cu:"))),
            Err(error) => prop_assert!(error.to_string().starts_with("k.cu:")),
        }
    }

    #[test]
    fn any_log_gives_a_trace_that_survives_json(log in log(), limit in 1..50usize) {
        let trace = Trace::from_log(&log, 0, limit);
        prop_assert_eq!(serde_json::from_str::<Trace>(&serde_json::to_string(&trace).unwrap()).unwrap(), trace);
    }

    #[test]
    fn a_damaged_trace_is_refused_or_well_formed(log in log(), at: Index, damage in "-?[0-9]{0,11}|,0|\\]") {
        let mut json = serde_json::to_string(&Trace::from_log(&log, 0, 100)).unwrap();
        let at = at.index(json.len());
        json.replace_range(at..=at, &damage);
        if let Ok(trace) = serde_json::from_str::<Trace>(&json) {
            prop_assert!(trace.spans.iter().all(|span| span.start_ns <= span.end_ns) && trace.idle(8).is_finite());
        }
    }
}

proptest! {
    // Each case reads the whole course.
    #![proptest_config(seeded(40))]

    #[test]
    fn any_steps_load_or_give_a_line(markdown in soup(MARKDOWN)) {
        let folder = tempfile::tempdir().unwrap();
        let manifest = "format = 1\nname = 'x'\ntitle = ''\nsummary = ''\nminutes = 1\nborrow = [{ name = 'own', from = 'blocks/busy' }]";
        let steps = format!("# First\n```toml\nrun = 'own'\n```\n{markdown}");
        fs::write(folder.path().join("lesson.toml"), manifest).unwrap();
        fs::write(folder.path().join("steps.md"), &steps).unwrap();
        match Course::load(Some(folder.path())) {
            Ok(course) => prop_assert_eq!(&course.lesson("x").unwrap().steps[0].title, "First"),
            Err(error) => {
                let message = error.to_string();
                let line = message.split_once("steps.md:").and_then(|(_, rest)| rest.split(':').next()?.parse().ok());
                prop_assert!(line.is_some_and(|line: usize| line <= steps.lines().count() + 1), "{}", message);
            }
        }
    }
}

#[test]
fn the_longest_files_do_not_overflow_the_lexer() {
    for text in ["/* ".repeat(80_000), "x".repeat(250_000), format!("\"{}\"", "a\\n".repeat(80_000))] {
        assert_eq!(lexer::tokens(&text).count(), 1);
    }
}
