//! `--via`, through shell scripts that stand in for a scheduler or a far end.

use std::io::{BufRead, BufReader};
use std::process::Child;

use crate::sandbox::{BINARY, Finished, Sandbox, TWO_RUNS, wait_until};

fn start_via(sandbox: &Sandbox, script: &str) -> Child {
    sandbox.write("via.sh", script);
    sandbox.start(&format!("{TWO_RUNS} --via 'sh via.sh' --remote-binary '{BINARY}'"))
}

fn first_note(front_end: &mut Child) -> String {
    BufReader::new(front_end.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

#[test]
fn a_queue_is_shown_and_waited_for() {
    let sandbox = Sandbox::new("sums");
    let script = r#"echo job 7 queued >&2; until [ -e granted ]; do sleep 0.02; done; exec "$@""#;
    let mut front_end = start_via(&sandbox, script);
    assert_eq!(first_note(&mut front_end), "job 7 queued");
    sandbox.write("granted", "");
    Finished::of(front_end).expect(0, &["✓ valid"]);
}

#[test]
fn a_killed_front_end_gives_up_its_place_in_the_queue() {
    let sandbox = Sandbox::new("sums");
    let script =
        "trap 'touch withdrawn; exit' TERM; echo queued >&2; for _ in $(seq 3000); do sleep 0.02; done";
    let mut front_end = start_via(&sandbox, script);
    assert_eq!(first_note(&mut front_end), "queued");
    front_end.kill().unwrap();
    wait_until("the job is withdrawn", || sandbox.path("withdrawn").exists());
    assert_eq!(Finished::of(front_end).status, None);
}

#[test]
fn a_far_end_that_is_not_a_worker_is_named() {
    let sandbox = Sandbox::new("sums");
    Finished::of(start_via(&sandbox, "exec yes")).expect(3, &["500 lines without starting a worker"]);
    sandbox.run("doctor --via no-such-command").expect(3, &["Cannot start `no-such-command"]);
    sandbox.run(r#"doctor --via "ssh 'box""#).expect(2, &["unclosed quote"]);
}

#[test]
fn control_characters_from_the_far_end_stay_text() {
    let script = r#"printf '\033]0;title\007\n' >&2; printf '\033[2J\377\n'
        "$@" | sed -u 's/Stand-in/\\u001b[31m\\u009bRed/; s/within rounding/\\u001b[2J/'"#;
    Finished::of(start_via(&Sandbox::new("sums"), script)).expect(0, &["[31m\u{fffd}Red", "\u{fffd}[2J"]);
}
