//! The interface's behaviour and looks, off screen.

mod common;

use std::time::Duration;

use common::stage::{COLOUR, COURSE, PLAIN, RECORDINGS, Stage, flowed};
use crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use cuda_lessons::knob::Knob;
use cuda_lessons::outcome::failure::Cause;
use cuda_lessons::outcome::figure::Figure;
use cuda_lessons::protocol::{Event, Request};
use cuda_lessons::report::words;
use cuda_lessons::run::{Origin, Run, Update};
use cuda_lessons::tui::app::Connection;
use cuda_lessons::tui::message::{Effect, Message};
use cuda_lessons::tui::theme::{Colours, Theme};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn snapshots() {
    assert_snapshot!("menu", Stage::new(Connection::Recorded(None)).screen());
    for (name, lesson, step, keys) in [
        ("prediction", "atomics", 1, ""),
        ("timeline", "work-stealing", 3, "1"),
        ("grid", "blocks", 3, " "),
        ("compare", "showdown", 3, "3"),
        ("sweep", "atomics", 9, " "),
        ("tree", "dynamic-parallelism", 10, ""),
        ("balance", "work-stealing", 4, " \t\t\t\t\t\t\t"),
        ("build", "dynamic-parallelism", 2, " "),
        ("challenge", "atomics", 10, "h"),
        ("keys", "blocks", 1, "?"),
    ] {
        assert_snapshot!(name, Stage::at(lesson, step).keys(keys).screen());
    }
    assert_snapshot!("wide", Stage::at("grid-sync", 5).keys(" ").sized(200, 50, &PLAIN));
    assert_snapshot!(
        "ascii",
        Stage::at("dynamic-parallelism", 9).keys(" ").sized(80, 24, &Theme { ascii: true, ..PLAIN })
    );
}

fn requested_sizes(stage: &mut Stage) -> Vec<(u64, u64)> {
    let runs = stage.effects.drain(..).filter_map(|effect| match effect {
        Effect::Send(Request::Run { id, job, .. }) => Some((id, job.params.get(Knob::N))),
        _ => None,
    });
    runs.collect()
}

#[test]
fn a_held_key_asks_only_for_its_last_value_and_stale_results_are_dropped() {
    let mut stage = Stage::new(Connection::Connecting);
    stage.app.go_to(COURSE.position("atomics").unwrap(), 0);
    stage.keys(" ");
    let [(first, _)] = requested_sizes(&mut stage)[..] else { panic!("one run at a time") };
    (0..5).for_each(|_| stage.app.update(Message::Key(KeyCode::Right.into())));
    stage.settle();
    assert_eq!(requested_sizes(&mut stage), [(first + 1, 1 << 8)]);

    let update = Update::Ended(Some(Cause::Fault.because("too late")));
    stage.app.update(Message::Worker(Event::Update { id: first, update }));
    assert!(!stage.screen().contains("too late"));
}

#[test]
fn a_reported_release_is_not_a_second_press() {
    let mut stage = Stage::at("blocks", 1);
    for kind in [KeyEventKind::Press, KeyEventKind::Release] {
        stage.app.update(Message::Key(KeyEvent::new_with_kind(KeyCode::Char('>'), KeyModifiers::NONE, kind)));
    }
    assert_eq!(stage.app.step_index, 1);
}

#[test]
fn results_stay_hidden_until_the_prediction_is_made() {
    for presenting in [false, true] {
        let mut stage = Stage::at("atomics", 3);
        stage.app.presenting = presenting;
        assert!(!stage.keys("\tf↓").sized(200, 50, &PLAIN).contains("16,777,216"));
        assert!(stage.keys("1").screen().contains("16,777,216"));
    }
}

#[test]
fn recorded_knobs_move_only_among_recordings_and_say_so() {
    let mut stage = Stage::at("atomics", 1);
    stage.keys(" 5000\n");
    assert!(stage.screen().contains("not recorded; the nearest has n=1,024"), "{}", stage.screen());
    for keys in ["→→→→", "↓→→", "↓←", "↑↑↑→", "→", "↓←←←"] {
        assert!(RECORDINGS.holds(&stage.keys(keys).job()), "{keys}");
    }
}

#[test]
fn an_explanation_keeps_its_own_figures_when_the_knobs_move_and_says_so() {
    let mut stage = Stage::at("atomics", 3);
    for (keys, is_away) in [(" ", false), ("→", true), ("r", false)] {
        let screen = stage.keys(keys).screen();
        assert!(screen.contains("stalled at 16,777,216"), "{screen}");
        assert_eq!(screen.contains("about the step's own setting"), is_away, "{screen}");
    }
}

#[test]
fn the_command_names_what_was_changed() {
    let screen = flowed(&Stage::at("atomics", 3).keys(" →\tl").screen());
    assert!(screen.contains("cuda-lessons atomics --step 3 --set dtype=f64 --view host"), "{screen}");
}

#[test]
fn a_pinned_run_shares_the_time_axis() {
    let screen = Stage::at("atomics", 7).keys(" p←").screen();
    assert!(screen.contains("pinned maxblocks=auto") && screen.contains("now    maxblocks=512"), "{screen}");
    let screen = Stage::at("work-stealing", 3).keys(" ").screen();
    let busy = |label: &str| {
        screen
            .lines()
            .find(|line| line.starts_with(label))
            .unwrap()
            .matches(|c| ('▁'..='▐').contains(&c))
            .count()
    };
    assert!(busy(" │pinned") > 3 * busy(" │now"), "{screen}");
}

#[test]
fn the_cursor_names_a_block_and_its_parent() {
    let mut stage = Stage::at("dynamic-parallelism", 3);
    stage.keys(" i→→→→");
    assert!((0..132).any(|_| stage.keys("↓").screen().contains("block 0, child of block 0 in grid 0")));
}

#[test]
fn a_sweep_is_not_saved_before_its_runs_have_begun() {
    let mut stage = Stage::at("atomics", 9);
    for key in " d".chars() {
        stage.app.update(Message::Key(KeyCode::Char(key).into()));
    }
    stage.settle();
    assert!(stage.screen().contains("Still running"), "{}", stage.screen());
}

#[test]
fn a_sweep_saves_every_point() {
    let mut stage = Stage::at("atomics", 9);
    let Some(Effect::Save { text, extension: "csv", .. }) = stage.keys(" d").effects.pop() else {
        panic!("nothing saved")
    };
    assert!(text.lines().skip(1).all(|row| row.starts_with("recorded,")) && text.lines().count() > 18);
}

#[test]
fn a_clicker_that_sends_arrows_presents_a_whole_step() {
    let mut stage = Stage::at("atomics", 6);
    stage.app.presenting = true;
    assert_eq!(stage.keys("→→").app.step_index, 6);
    assert!(!stage.keys("←↓↑←").staging().is_at_home());
}

#[test]
fn the_presenters_clock_starts_from_the_step_opened() {
    let mut stage = Stage::at("blocks", 1);
    stage.app.update(Message::Tick(Duration::from_secs(300)));
    let (spent, planned) = stage.keys("m5→↓\n").app.pace().unwrap();
    assert_eq!((spent, planned), (Duration::ZERO, stage.app.planned(2) - stage.app.planned(1)));
}

#[test]
fn a_wide_screen_has_the_code_beside_the_picture() {
    let mut stage = Stage::new(Connection::Recorded(None));
    stage.app.update(Message::Resized(160, 45));
    stage.app.go_to(COURSE.position("grid-sync").unwrap(), 4);
    let screen = stage.keys(" ").sized(160, 45, &PLAIN);
    assert!(screen.contains("__global__") && screen.contains("█ running"), "{screen}");
}

#[test]
fn the_fullest_legend_has_every_mark_and_idle() {
    let screen = Stage::at("work-stealing", 7).keys(" ").screen();
    let keys = ["█ running", "= finishing", "p prologue", "s stolen", "x cancelled", "/ next wave", "· idle"];
    assert!(keys.iter().all(|key| screen.contains(key)), "{screen}");
}

#[test]
fn one_slow_variant_leaves_the_other_bars_readable() {
    let stage = Stage::at("showdown", 3);
    let staging = stage.staging();
    let bars: Vec<_> = staging.comparison().rows.into_iter().flat_map(|row| row.bar).collect();
    assert!(bars.iter().all(|bar| bar.share > 0.099) && bars.last().unwrap().is_cut);
}

#[test]
fn a_pin_is_not_compared_with_other_work() {
    assert!(!Stage::at("work-stealing", 3).keys(" p\ntuned\n").screen().contains("\n pinned"));
}

#[test]
fn detours_return_to_where_they_began() {
    assert_eq!(Stage::at("atomics", 6).keys("xx").app.step_index, 5);
    assert!(Stage::at("atomics", 6).keys("m?⎋").screen().contains("Showdown"));
}

#[test]
fn a_paste_goes_only_into_a_value_being_typed() {
    let mut stage = Stage::at("atomics", 1);
    stage.keys(" ").effects.clear();
    assert!(stage.paste("de q>\n").screen().contains("Pasted text is ignored"));
    assert!(stage.effects.is_empty() && stage.app.step_index == 0);
    assert!(stage.keys("\n").paste("1\nq").screen().contains("Not pasted"));
    assert_eq!(stage.paste(" 1,024\n").keys("\n").job().params.get(Knob::N), 1024);
}

#[test]
fn no_ratio_is_given_for_or_against_a_wrong_run() {
    for (lesson, step) in [("two-stage", 10), ("atomics", 12)] {
        let stage = Stage::at(lesson, step);
        let screen = stage.screen();
        assert!(screen.contains("\n pinned") && !screen.contains('×'), "{screen}");
        let staging = stage.staging();
        let scene = staging.scene().unwrap();
        for fact in ["versus", "pinned.versus", "gpu_saved", "wall_saved"] {
            assert!(!scene.fact(fact).unwrap().text.contains(char::is_numeric), "{fact}");
        }
    }
    for (step, is_credited) in [(1, false), (2, true)] {
        let mut run = Stage::at("atomics", step).app.run().unwrap().clone();
        run.figures.extend([(Figure::CpuUs, 100.0), (Figure::CpuThreads, 2.0)]);
        assert_eq!(format!("{:?}", words::report(&run)).contains("the GPU is"), is_credited);
    }
}

#[test]
fn a_stale_recording_says_so() {
    let mut stage = Stage::new(Connection::Recorded(None));
    stage.app.go_to(0, 0);
    let Some(Effect::Play { id, job }) = stage.app.settle().into_iter().next() else {
        panic!("nothing played")
    };
    let run = Run { origin: Origin::Stale, ..RECORDINGS.play(&job) }.into();
    stage.app.update(Message::Delivered { id, run });
    assert!(stage.keys(" ").screen().contains(words::STALE_WARNING));
}

#[test]
fn saving_one_copy_leaves_other_kernels_on_their_originals() {
    let mut stage = Stage::at("atomics", 1);
    let save = |stage: &mut Stage, variant: &str| {
        let mut edits = stage.app.edits.clone();
        let edit = COURSE.lesson("atomics").unwrap().entry("tuned").unwrap().clone();
        edits.insert(("atomics".into(), variant.into()), Ok(edit));
        stage.app.update(Message::Edited(edits));
        stage.job().edited
    };
    assert!(!save(&mut stage, "per-element") && save(&mut stage, "plain-add"));
    assert!(!stage.keys(" ↑→").job().edited, "turned to per-element");
    assert!(!save(stage.keys(">"), "per-warp"));
}

const KEYS: &str = "    ⌫⎋\t\t\t\n←←→→↑↓↓<>[]+-=0129^,.éhgmrpwcsifxeoldDEIR?";

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn no_keys_at_any_size_panic_or_reach_the_terminal_raw(
        (lesson, step, presenting, look) in (0..7usize, 0..11usize, prop::bool::weighted(0.2), 0..3usize),
        moves in prop::collection::vec((prop::sample::select(KEYS.chars().collect::<Vec<_>>()), prop_oneof![
            1 => (0..=500u16, 0..=150u16), 1 => (0..74u16, 0..24u16), 8 => (72..130u16, 22..40u16)
        ]), 1..60),
    ) {
        let lesson = &COURSE.lessons[lesson];
        let mut stage = Stage::at(&lesson.name, 1 + step % lesson.steps.len());
        stage.app.presenting = presenting;
        let theme = [COLOUR, PLAIN, Theme { colours: Colours::Sixteen, ascii: true }][look];
        for (key, (width, height)) in moves {
            let screen = stage.keys(&key.to_string()).sized(width, height, &theme);
            prop_assert!(!screen.contains(|c: char| c.is_control() && c != '\n'));
            prop_assert!(!theme.ascii || screen.is_ascii());
            prop_assert!(width < 72 || height < 22 || screen.contains("RECORDED"), "{}", screen);
        }
    }
}

#[test]
fn a_second_view_has_something_to_show() {
    let wide = |lesson, step| Stage::at(lesson, step).keys(" ").sized(160, 45, &PLAIN);
    let (refused, children) = (wide("grid-sync", 3), wide("dynamic-parallelism", 4));
    assert_eq!(refused.matches("no blocks to show").count(), 1, "{refused}");
    assert!(children.contains("╭ Tree") && children.contains("tail launch"), "{children}");
}
