//! A kernel or worker that goes wrong costs one run, and nothing outlives its front end.

use std::sync::mpsc::{self, Receiver};

use cuda_lessons::lesson::Course;
use cuda_lessons::outcome::failure::Cause;
use cuda_lessons::protocol::{Event, Request, Task};
use cuda_lessons::run::{Run, Update};
use cuda_lessons::runner::WorkerCommand;
use cuda_lessons::runner::live::Live;

use crate::sandbox::{BINARY, Finished, PATIENCE, Sandbox, TWO_RUNS, parent_of, signal, wait_for_end};

fn two_runs() -> String {
    format!("{TWO_RUNS} --json")
}

/// Never reached, so that only the fault under test can end a launch that hangs.
fn without_deadline(driver: &str) -> Sandbox {
    Sandbox::new(driver).with("CUDA_LESSONS_DEADLINE", 3600)
}

#[track_caller]
fn only_the_first_is_lost(finished: &Finished, why: &str) {
    assert_eq!(finished.expect(1, &[why]).passes(), [false, true]);
}

#[test]
fn kernels_that_write_nothing_never_pass() {
    let sandbox = Sandbox::new("");
    let small =
        "n=5000 rows=16 tiles=64 size=512 rounds=2".parse::<cuda_lessons::knob::params::Params>().unwrap();
    let mut tried = Vec::new();
    for lesson in Course::load(None).unwrap().lessons {
        // One variant for each way of judging and of launching.
        for entry in &lesson.entries {
            let kind = (entry.variant.workload.clone(), entry.variant.recipe.clone());
            if !tried.contains(&kind) {
                tried.push(kind);
                let knobs = small.iter().filter(|(knob, _)| entry.knobs.contains(knob));
                let knobs: String = knobs.map(|(knob, value)| format!(" --set {knob}={value}")).collect();
                let name = format!("{} --variant {}", lesson.name, entry.variant.name);
                let finished = sandbox.run(&format!("run {name} --iterations 1 --json{knobs}"));
                assert_eq!(finished.json()[0]["validation"]["passed"], false, "{name}: {finished:?}");
            }
        }
    }
}

#[test]
fn a_fault_costs_one_run() {
    only_the_first_is_lost(
        &Sandbox::new("sums fault=per_warp").run(&two_runs()),
        "memory that is not its own",
    );
}

#[test]
fn an_endless_launch_is_stopped_at_the_deadline() {
    let sandbox = Sandbox::new("sums hang=per_warp").with("CUDA_LESSONS_DEADLINE", 1);
    only_the_first_is_lost(&sandbox.run(&two_runs()), "still running after 1 s");
}

#[test]
fn a_killed_or_frozen_worker_costs_one_run() {
    for (blow, why) in [(libc::SIGKILL, "worker process died"), (libc::SIGSTOP, "worker was silent")] {
        let sandbox = without_deadline("sums hang=per_warp");
        let front_end = sandbox.start(&two_runs());
        let worker = sandbox.hung_worker(0);
        signal(worker, blow);
        only_the_first_is_lost(&Finished::of(front_end), why);
        wait_for_end(worker);
    }
}

#[test]
fn a_flood_of_printf_is_cut_and_cannot_pose_as_the_worker() {
    Sandbox::new("sums flood=per_warp")
        .run(TWO_RUNS)
        .expect(0, &["printed by a kernel", "more bytes not shown"]);
}

#[test]
fn what_the_card_cannot_do_is_skipped_with_its_reason() {
    let small_card = Sandbox::new("free=100000000");
    small_card
        .run("run atomics --variant tuned")
        .expect(3, &["33,554,432 elements × 4 bytes", "100 MB free"]);
    Sandbox::new("free=1000").run(TWO_RUNS).expect(3, &["no memory left"]);
    Sandbox::new("no-children").run("run dynamic-parallelism --variant one-child").expect(3, &["MPS"]);
}

#[test]
fn no_worker_outlives_a_killed_front_end() {
    let through_a_relay = format!("--via env --remote-binary '{BINARY}'");
    for (route, frozen) in [("", false), ("", true), (&through_a_relay, false), (&through_a_relay, true)] {
        let sandbox = without_deadline("hang=per_warp");
        let mut front_end = sandbox.start(&format!("{TWO_RUNS} {route}"));
        let worker = sandbox.hung_worker(0);
        let supervisor = parent_of(worker);
        if frozen {
            signal(worker, libc::SIGSTOP);
        }
        front_end.kill().unwrap();
        [worker, supervisor].into_iter().for_each(wait_for_end);
        assert_eq!(Finished::of(front_end).status, None);
    }
}

/// A supervisor as the screen uses it, whose worker is a shell script. `$0` is the binary.
struct Supervised {
    live: Live,
    events: Receiver<Event>,
}

impl Supervised {
    fn start(sandbox: &Sandbox, script: &str) -> Self {
        let variables = sandbox.environment.iter().map(|(name, value)| format!("{name}={value}"));
        let shell = ["sh", "-c", script, BINARY].map(String::from);
        let words = ["env".into()].into_iter().chain(variables).chain(shell).map(Into::into).collect();
        let (sender, events) = mpsc::channel();
        let live = Live::start(WorkerCommand { words, remote: false }, move |event| drop(sender.send(event)));
        Self { live, events }
    }

    fn begin(&self, id: u64, variant: &str) -> Run {
        let pick = format!("{variant} n=1000").parse().unwrap();
        let job = Course::load(None).unwrap().lesson("atomics").unwrap().job(&pick);
        self.live.send(Request::Run { id, job: job.clone(), task: Task::Check { repeats: 1 } });
        Run::starting(&job)
    }

    fn updates(&self, wanted: u64) -> impl Iterator<Item = Update> {
        std::iter::repeat_with(|| self.events.recv_timeout(PATIENCE).unwrap()).filter_map(move |event| {
            match event {
                Event::Update { id, update } if id == wanted => Some(update),
                _ => None,
            }
        })
    }

    fn run(&self, id: u64, variant: &str) -> Run {
        let (mut run, mut updates) = (self.begin(id, variant), self.updates(id));
        while !run.has_ended() {
            run.apply(updates.next().unwrap());
        }
        run
    }
}

#[test]
fn garbage_from_a_worker_costs_one_run() {
    let endless_line = r#"/validating/ { while (1) printf "%1000s", "x" }"#;
    for (babble, why) in [(r#"/validating/ { $0 = "\377{{" }"#, "unreadable"), (endless_line, "32 MiB")] {
        let sandbox = Sandbox::new("sums").with("BABBLE", babble);
        let script = r#"
            mkdir "$STAND_IN_HUNG" 2>/dev/null || exec "$0" worker
            "$0" worker | while read -r line; do printf '%s\n' "$line" | awk "$BABBLE { print }"; done"#;
        let worker = Supervised::start(&sandbox, script);
        let failure = worker.run(1, "per-block").failure.unwrap();
        assert!(failure.cause == Cause::Fault && failure.message.contains(why), "{failure}");
        assert!(worker.run(2, "per-block").passed());
    }
}

#[test]
fn cancelling_a_stuck_launch_again_and_again_keeps_the_gpu() {
    let sandbox = without_deadline("sums hang=per_warp");
    let worker = Supervised::start(&sandbox, r#"exec "$0" worker"#);
    for attempt in 0..4 {
        worker.begin(attempt as u64 + 1, "per-warp");
        let stuck = sandbox.hung_worker(attempt);
        worker.live.send(Request::Cancel);
        wait_for_end(stuck);
    }
    assert!(worker.run(9, "per-block").passed());
}

#[test]
fn a_worker_that_never_starts_ends_every_run() {
    let worker = Supervised::start(&Sandbox::new(""), "echo no such luck >&2");
    for id in [1, 2] {
        let failure = worker.run(id, "per-block").failure.unwrap();
        assert!(failure.cause == Cause::NoGpu && failure.message.contains("no such luck"), "{failure}");
    }
}

#[test]
fn a_kernel_that_writes_its_input_fails_alone() {
    only_the_first_is_lost(
        &Sandbox::new("sums scribble=per_warp").run(&two_runs()),
        "changed its input `in`",
    );
}

#[test]
fn an_integrated_gpu_claims_no_peak() {
    for (driver, has_peak) in [("sums", true), ("sums integrated", false)] {
        let run = &Sandbox::new(driver).run(&two_runs()).json()[0];
        assert_eq!(
            [&run["device"]["peak_gbps"], &run["peak_percent"]].map(|peak| peak.is_number()),
            [has_peak; 2]
        );
    }
}

#[test]
fn part_of_the_card_sizes_the_grid_and_says_what_it_got() {
    let (sandbox, run) = (Sandbox::new("sums"), "atomics --variant grid-stride --n 100000 --iterations 1");
    let runs = sandbox.run(&format!("sweep {run} --over sms --values 1 3 4 8 auto --json")).json();
    let got = |run: &serde_json::Value| {
        assert_eq!(run["validation"]["passed"], true, "{run}");
        [
            &run["params"]["sms"],
            &run["device"]["sms"],
            &run["device"]["part"]["of"],
            &run["launches"][0]["blocks"],
        ]
        .map(|number| number.as_u64().unwrap_or(0))
    };
    let expected = [[1, 2, 8, 16], [3, 4, 8, 32], [4, 4, 8, 32], [8, 8, 0, 64], [0, 8, 0, 64]];
    assert_eq!(Vec::from_iter(runs.iter().map(got)), expected);
    sandbox.run(&format!("run {run} --sms 3")).expect(0, &["4 of 8 SMs", "nearest to 3", "32 blocks"]);
}

#[test]
fn a_driver_that_cannot_divide_the_card_says_why() {
    for (driver, sms, why) in [
        ("sums version=12020", 4, "needs a driver for CUDA 12.4, and this one is for 12.2"),
        ("sums undivided", 4, "the driver refuses"),
        ("sums", 16, "this card has 8"),
    ] {
        for option in ["--sms ", "--set sms="] {
            Sandbox::new(driver)
                .run(&format!("{TWO_RUNS} {option}{sms}"))
                .expect(3, &["cannot run here", why]);
        }
    }
}

#[test]
fn a_while_node_needs_a_driver_that_has_them() {
    let run = "run pagerank --variant graph-while --n 100 --iterations 1";
    Sandbox::new("version=12020").run(run).expect(3, &["a WHILE node needs a driver for CUDA 12.4"]);
    // The graph is built and launched, but this driver does not compute its answer.
    Sandbox::new("sums").run(run).expect(1, &["WRONG", "must add up to 1"]);
}
