//! The watcher's rules, on logs written out by hand. Kernels that could deadlock are tried only here.

use cuda_lessons::code::source::File;
use cuda_lessons::outcome::trace::FIRST_CHILD;
use cuda_lessons::outcome::verdict::{Finding, FindingKind};
use cuda_lessons::watch::findings::findings;
use cuda_lessons::watch::log::{
    Access, Action, Event, Extent, IS_OUTSIDE, IS_SHARED, Log, Scope, Shuffle, Site, Strength,
};
use cuda_lessons::watch::replay::{Actor, Replay, Verb};
use rand::{RngExt, SeedableRng};

const BUFFER: u64 = 0x1000;

fn access(reads: bool, writes: bool, strength: Strength) -> Action {
    Action::Access(Access {
        reads,
        writes,
        strength,
        element_bytes: 4,
        bytes: 4,
        releases: None,
        has_value: !reads,
    })
}

/// Each step is `launch.block.thread verb [place] [@line]`. A place is `g3` or `s3`, for a word of global
/// or shared memory, and launch `c1` is the first child. A step's line is its number unless it says.
fn log(script: &str) -> Log {
    let out = Extent { name: "out".into(), address: BUFFER, bytes: 32 };
    let mut log = Log { buffers: vec![out], ..Log::default() };
    let launch = |name: &str| match name.strip_prefix('c') {
        Some(child) => FIRST_CHILD + child.parse::<u32>().unwrap(),
        None => name.parse().unwrap(),
    };
    for (number, step) in (1..).zip(script.split(';')) {
        let (step, line) =
            step.split_once('@').map_or((step, number), |(step, line)| (step, line.trim().parse().unwrap()));
        let words: Vec<_> = step.split([' ', '.']).filter(|word| !word.is_empty()).collect();
        let (block, thread) = (words[1].parse().unwrap(), words[2].parse().unwrap());
        let mut event =
            Event { launch: launch(words[0]), block, thread, value: number.into(), ..Event::default() };
        let mut at = |place: &str| {
            let (offset, is_shared) = (4 * place[1..].parse::<u64>().unwrap(), place.starts_with('s'));
            event.address = if is_shared { offset } else { BUFFER + offset };
            event.flags = if is_shared { IS_SHARED } else { 0 } | if offset >= 32 { IS_OUTSIDE } else { 0 };
        };
        words.get(4).filter(|word| word.starts_with(['g', 's'])).inspect(|place| at(place));
        let actions = match words[3] {
            "read" => vec![access(true, false, Strength::Plain)],
            "write" => vec![access(false, true, Strength::Plain)],
            "zero" => {
                event.value = 0;
                vec![access(false, true, Strength::Plain)]
            }
            "flag" => vec![access(false, true, Strength::Volatile)],
            "poll" => vec![access(true, false, Strength::Volatile), Action::Observed],
            "atomic" => vec![access(true, true, Strength::Atomic(Scope::Card)), Action::Observed],
            "barrier" => vec![Action::Barrier { is_aligned: true }],
            "syncwarp" => {
                event.address = 0xffff_ffff;
                vec![Action::WarpBarrier]
            }
            "shuffle" => {
                (event.address, event.value) = (0xffff_ffff, 31 << 32 | 1);
                vec![Action::Shuffle(Shuffle::Butterfly)]
            }
            "fence" => vec![Action::Fence(Scope::Card)],
            "blockfence" => vec![Action::Fence(Scope::Block)],
            "trap" => vec![Action::Trap],
            "copy" => vec![Action::Unfollowed("cp.async".into())],
            stream => {
                event.address =
                    ["default", "", "own", "tail", "forget"].iter().position(|it| *it == stream).unwrap()
                        as u64;
                event.value = launch(words[4]).into();
                vec![Action::Launch]
            }
        };
        for action in actions {
            log.events.push(Event { site: log.sites.len() as u32, ..event });
            log.sites.push(Site { action, frames: vec![("my.cu".into(), line)] });
        }
    }
    log
}

fn found_in(log: &Log) -> Vec<Finding> {
    findings(log, &[&File { name: "my.cu".into(), text: String::new() }], 1)
}

#[test]
fn what_is_ordered_raises_no_alarm() {
    for script in [
        "0.0.0 write s0; 0.0.0 barrier @9; 0.0.40 barrier @9; 0.0.40 read s0",
        "0.0.0 write s0; 0.0.0 syncwarp; 0.0.1 syncwarp; 0.0.1 read s0",
        // A thread that has returned counts as having arrived.
        "0.0.0 write s0; 0.0.40 barrier; 0.0.40 read s0",
        "0.0.0 write s0; 0.1.0 write s0",
        "0.0.0 atomic g0; 0.1.0 atomic g0",
        "0.0.0 zero g0; 0.1.0 zero g0",
        "0.0.0 write g0; 1.1.0 read g0",
        "0.0.0 write g0; 0.0.0 fence; 0.0.0 atomic g1; 0.1.0 atomic g1; 0.1.0 read g0",
        "0.0.0 write g0; 0.0.0 fence; 0.0.0 flag g1; 0.1.0 poll g1; 0.1.0 read g0",
        // As `grid.sync()` does it: one thread speaks for its block.
        "0.0.5 write g0; 0.0.5 barrier @9; 0.0.0 barrier @9; 0.0.0 fence; 0.0.0 atomic g1; \
         0.1.7 barrier @9; 0.1.0 atomic g1; 0.1.0 barrier @9; 0.1.7 read g0",
        "0.0.0 write g0; 0.0.0 forget c1; c1.0.0 read g0",
        "0.0.0 default c1; 0.0.0 default c2; c1.0.0 write g0; c2.0.0 read g0",
        "0.0.0 forget c1; 0.0.0 tail c2; c1.0.0 write g0; c2.0.0 read g0",
        "0.0.0 shuffle; 0.0.1 shuffle; 0.0.0 write g0",
    ] {
        assert_eq!(found_in(&log(script)), [], "{script}");
    }
}

#[test]
fn each_mistake_is_named_with_its_lines_though_it_did_no_harm_this_time() {
    use FindingKind::*;
    for (script, kind, lines) in [
        ("0.0.0 write s0; 0.0.40 read s0", Race, &[1, 2][..]),
        ("0.0.40 read s0; 0.0.0 write s0", Race, &[1, 2]),
        ("0.0.0 write s0; 0.0.0 shuffle; 0.0.1 shuffle; 0.0.1 read s0", Race, &[1, 4]),
        ("0.0.0 flag s0; 0.0.1 poll s0", Race, &[1, 2]),
        ("0.0.0 write g0; 0.0.0 barrier @9; 0.1.0 barrier @9; 0.1.0 read g0", Race, &[1, 4]),
        ("0.0.0 zero g0; 0.1.0 atomic g0", Race, &[1, 2]),
        ("0.0.0 write g0; 0.0.0 fence; 0.1.0 read g0", Race, &[1, 3]),
        ("0.0.0 write g0; 0.0.0 atomic g1; 0.1.0 atomic g1; 0.1.0 read g0", MissingFence, &[1, 4]),
        (
            "0.0.0 fence; 0.0.0 write g0; 0.0.0 atomic g1; 0.1.0 atomic g1; 0.1.0 read g0",
            MissingFence,
            &[2, 5],
        ),
        (
            "0.0.0 write g0; 0.0.0 blockfence; 0.0.0 atomic g1; 0.1.0 atomic g1; 0.1.0 read g0",
            MissingFence,
            &[1, 5],
        ),
        ("0.0.0 default c1; c1.0.0 write g0; 0.0.0 read g0", Race, &[2, 3]),
        ("0.0.0 forget c1; 0.0.0 forget c2; c1.0.0 write g0; c2.0.0 read g0", Race, &[3, 4]),
        ("0.0.0 default c1; 0.1.0 default c2; c1.0.0 write g0; c2.0.0 read g0", Race, &[3, 4]),
        ("0.0.0 write s0; 0.1.0 read s0", UnsetShared, &[2]),
        ("0.0.0 read g8", OutOfBounds, &[1]),
        ("0.0.0 barrier; 0.0.40 barrier", DivergentBarrier, &[1, 2]),
        ("0.0.0 shuffle; 0.0.0 write g0", AbsentLane, &[1, 2]),
        ("0.0.0 trap; 0.0.1 read s0", Trap, &[1]),
    ] {
        let found = found_in(&log(script));
        let named: Vec<_> = found.iter().map(|finding| (finding.kind, &finding.lines[..])).collect();
        assert_eq!(named, [(kind, lines)], "{script}");
    }
}

#[test]
fn a_finding_speaks_of_the_learner_s_buffers_and_threads() {
    let message = |script| found_in(&log(script)).remove(0).message;
    assert_eq!(
        message("0.2.0 read g3; 0.0.0 write g3"),
        "line 2 races with line 1: block 0 writes `out[3]` while block 2 reads it, and nothing makes one block wait for the other"
    );
    assert_eq!(
        message("0.1.5 write g9"),
        "line 1 goes out of bounds: thread 5 of block 1 writes `out[9]`, and there is room for 8 elements"
    );
}

#[test]
fn only_two_updates_of_one_place_are_told_to_use_an_atomic() {
    let said = |script| found_in(&log(script))[0].message.clone();
    assert_eq!(
        said("0.0.0 read g0 @7; 0.0.1 read g0 @7; 0.0.0 write g0 @7; 0.0.1 write g0 @7"),
        "line 7 races with itself: thread 0 and thread 1 each read `out[0]` and write it back, so one update can be lost; that takes an atomic"
    );
    // A level of a tree, with no barrier after the last.
    let tree =
        said("0.0.1 read s1 @7; 0.0.1 write s1 @7; 0.0.0 read s0 @7; 0.0.0 read s1 @7; 0.0.0 write s0 @7");
    assert!(tree.contains("no barrier comes between"), "{tree}");
}

#[test]
fn what_cannot_be_followed_is_never_clean_and_never_blamed() {
    let clean = log("0.0.0 write g0");
    let crowd: Vec<_> = (0..2000).map(|block| format!("0.{block}.0 fence")).collect();
    for log in [
        log("0.0.0 copy; 0.0.1 read s0"),
        Log { overflowed: true, ..clean.clone() },
        Log { events: Vec::new(), ..clean.clone() },
        Log { sites: Vec::new(), ..clean },
        log(&crowd.join(";")),
    ] {
        let kinds: Vec<_> = found_in(&log).iter().map(|finding| finding.kind).collect();
        assert_eq!(kinds, [FindingKind::Unfollowed]);
    }
}

#[test]
fn a_replay_joins_what_blocks_did_at_one_line_and_tells_who_read_too_early() {
    let script = "0.0.0 write g0 @1; 0.1.0 write g1 @1; 0.0.0 read g0 @2; 0.0.1 read g1 @2; 0.0.2 read g2 @2; 0.2.0 write g2 @1";
    let replay = Replay::of(&log(script));
    let moves: Vec<_> = replay.of_blocks.iter().map(|one| (one.verb, one.deeds.len())).collect();
    assert_eq!(moves, [(Verb::Write, 2), (Verb::Read, 1), (Verb::Write, 1)]);
    let reads = replay.of_blocks[1].deeds[&Actor::Block(0)].iter().map(|deed| (deed.from, deed.is_early));
    assert!(
        reads
            .eq([(0, false), (1, false), (2, true)].map(|(block, early)| (Some(Actor::Block(block)), early)))
    );
}

#[test]
fn a_replay_keeps_every_access_and_never_turns_a_read_and_a_write_around() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(13);
    for _ in 0..300 {
        let mut step = |_| {
            let [block, thread, verb, place] = [3, 2, 2, 3].map(|choices| random.random_range(0..choices));
            format!("0.{block}.{thread} {} g{place} @{verb}", ["read", "write"][verb])
        };
        let script = (0..12).map(&mut step).collect::<Vec<_>>().join(";");
        let (log, mut rows) = (log(&script), Vec::new());
        for (row, one) in Replay::of(&log).of_blocks.iter().enumerate() {
            rows.extend(
                one.deeds.values().flatten().map(|deed| (deed.event.site, row, one.verb, deed.event)),
            );
        }
        rows.sort_by_key(|(site, ..)| *site);
        assert_eq!(rows.len(), log.events.len(), "{script}");
        for (at, (_, row, verb, event)) in rows.iter().enumerate() {
            for (_, later_row, later_verb, later) in &rows[at + 1..] {
                let is_own = (event.block, event.thread) == (later.block, later.thread);
                let is_bound = verb != later_verb && (is_own || event.address == later.address);
                assert!(!is_bound || row < later_row, "{script}");
            }
        }
    }
}
