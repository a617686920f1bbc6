//! The interface itself, in a pseudo-terminal.

use std::fs;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;

use crate::common::pty::Pty;
use crate::sandbox::{BINARY, Sandbox, signal, wait_for_end, wait_until};

/// A step whose variant the stand-in driver can sum, at a size that it does quickly.
const LIVE_STEP: &str = "atomics --step 7 --n 1000 --iterations 2";

fn open(sandbox: &Sandbox, arguments: &str) -> Pty {
    Pty::start(&sandbox.command(arguments), 80, 24)
}

#[track_caller]
fn assert_restored(pty: &Pty) {
    let (screen, modes) =
        (pty.parser.screen(), format!("{:?}", pty.master.get_termios().unwrap().local_flags));
    assert!(!screen.bracketed_paste());
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && modes.contains("ICANON"), "{modes}");
}

#[test]
fn with_no_gpu_the_course_plays_and_resumes() {
    let sandbox = Sandbox::new("absent");
    let mut pty = open(&sandbox, "");
    pty.shows(&["RECORDED", "No GPU.", "Work stealing"]).press("↓\r").shows(&["Atomics 1/10", "Predict"]);
    pty.press("1").shows(&["You were right", "✗ wrong"]).press("\x1b[6~").shows(&["Atomics 2/10"]);
    pty.press("\x1b[5~").shows(&["Atomics 1/10"]).press(" ").shows(&["Atomics 2/10"]);
    assert_eq!(pty.press("q").exit_status(), 0);
    open(&sandbox, "").shows(&["Atomics 2/10"]).press("m").shows(&["1/10", "✓ 1"]);
}

#[test]
fn the_terminal_is_restored_however_it_ends() {
    let sandbox = Sandbox::new("absent");
    let endings: [fn(&mut Pty); 4] = [
        |pty| _ = pty.press("q"),
        |pty| _ = pty.press("\x03"),
        |pty| signal(pty.id(), libc::SIGTERM),
        |pty| signal(pty.id(), libc::SIGINT),
    ];
    for end in endings {
        let mut pty = open(&sandbox, "blocks");
        end(pty.shows(&["Blocks 1/"]));
        assert_eq!(pty.exit_status(), 0);
        assert_restored(&pty);
    }
}

#[test]
fn the_terminal_is_restored_after_a_panic() {
    const NAME: &str = "terminal::the_terminal_is_restored_after_a_panic";
    if std::env::var_os("PANIC_ON_SCREEN").is_some() {
        let _terminal =
            cuda_lessons::tui::terminal::Terminal::open(&crossbeam_channel::unbounded().0).unwrap();
        std::thread::spawn(|| panic!("on another thread")).join().unwrap();
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let mut pty = Pty::start(
        command.args([NAME, "--exact", "--nocapture"]).env("PANIC_ON_SCREEN", "1").env("RUST_BACKTRACE", "0"),
        80,
        24,
    );
    assert_eq!(pty.exit_status(), 101);
    assert!(pty.text().contains("on another thread"));
    assert_restored(&pty);
}

#[test]
fn ctrl_z_and_fg() {
    let sandbox = Sandbox::new("absent");
    let mut pty = Pty::start(sandbox.program("bash").args(["--norc", "-i"]), 80, 24);
    pty.press(&format!("'{BINARY}' blocks\r")).shows(&["Blocks 1/5"]).press("\x1a").shows(&["Stopped"]);
    assert!(!pty.parser.screen().alternate_screen());
    pty.press("fg\r").shows(&["Blocks 1/5"]).press(">").shows(&["Blocks 2/5"]);
}

#[test]
fn a_closed_terminal_ends_the_process_even_without_a_hangup_signal() {
    let sandbox = Sandbox::new("absent");
    let (mut master, mut slave) = (0, 0);
    let size = libc::winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the pointers are to locals, and each new descriptor gets one owner.
    let [master, slave] = unsafe {
        assert_eq!(libc::openpty(&mut master, &mut slave, std::ptr::null_mut(), std::ptr::null(), &size), 0);
        // The copies are closed on exec, so the child does not keep its own terminal open.
        [master, slave].map(|descriptor| OwnedFd::from_raw_fd(descriptor).try_clone().unwrap())
    };
    let mut child = sandbox
        .command("blocks")
        .process_group(0)
        .stdin(slave.try_clone().unwrap())
        .stdout(slave)
        .spawn()
        .unwrap();
    let mut master = fs::File::from(master);
    std::io::Read::read_exact(&mut master, &mut [0; 200]).unwrap();
    drop(master);
    wait_for_end(child.id());
    assert!(child.wait().unwrap().success());
}

#[test]
fn without_a_terminal_it_says_what_to_run() {
    let sandbox = Sandbox::new("absent");
    sandbox.run("").expect(2, &["needs a terminal", "cuda-lessons run"]);
    sandbox.run("--n 5 run atomics --recorded").expect(2, &["go after the command"]);
    sandbox
        .run("run atomics --recorded --variant tuned --threads 96")
        .expect(3, &["the nearest has threads=64"]);
    sandbox.run("atomic").expect(2, &["unknown lesson", "atomics, two-stage"]);
    sandbox.run("atomics --step 13").expect(2, &["steps 1 to 12"]);
}

#[test]
fn resizing_and_too_small() {
    let sandbox = Sandbox::new("absent");
    let mut pty = open(&sandbox, "grid-sync --step 5 --view timeline");
    pty.shows(&["waiting"]).resize(30, 8);
    pty.shows(&["Too small: 30x8"]).resize(200, 50);
    pty.shows(&["waiting", "this_grid().sync(); //"]);
}

#[test]
fn colours_follow_the_terminal() {
    let raw = |name: &'static str, value: &str, arguments: &str| {
        let mut pty = open(
            &Sandbox::new("absent").with(name, value),
            &format!("grid-sync --step 5 --view timeline {arguments}"),
        );
        pty.shows(&["waiting", "valid"]).press("q").exit_status();
        String::from_utf8(pty.raw.clone()).unwrap()
    };
    let palette = |raw: &str| {
        raw.split("8;5;").skip(1).filter_map(|rest| rest.split([';', 'm']).next()?.parse::<u8>().ok()).max()
    };
    let rich = raw("COLORTERM", "truecolor", "");
    assert!(palette(&rich) > Some(15) && !rich.contains("8;2;"));
    assert!(palette(&raw("TERM", "xterm", "")) < Some(16));
    assert_eq!(palette(&raw("NO_COLOR", "1", "")), None);
    assert!(raw("LANG", "C", "--ascii").is_ascii());
}

#[test]
fn a_live_run_follows_the_knobs_and_saves() {
    let sandbox = Sandbox::new("sums");
    let mut pty = open(&sandbox, LIVE_STEP);
    pty.shows(&["LIVE", "✓ valid", "2 samples"]).press("↓1.5\r").shows(&["not a whole number"]);
    pty.press("\x7f\x7fe3\r").shows(&["‹1,000›"]).press("→→").shows(&["‹2,048›", "✓ valid", "2 samples"]);
    wait_until("the run is saved", || {
        pty.press("d").listen(std::time::Duration::from_millis(200));
        sandbox.path("atomics-grid-stride.csv").exists()
    });
    pty.shows(&["Saved"]);
    assert!(
        fs::read_to_string(sandbox.path("atomics-grid-stride.csv")).unwrap().contains("grid-stride,2048,")
    );
}

#[test]
fn escape_cancels_a_stuck_run_and_the_next_works() {
    let sandbox = Sandbox::new("sums hang=grid_stride").with("CUDA_LESSONS_DEADLINE", 600);
    let mut pty = open(&sandbox, LIVE_STEP);
    let worker = sandbox.hung_worker(0);
    pty.shows(&["validating"]).press("\x1b").shows(&["✗ cancelled"]);
    wait_for_end(worker);
    pty.press("↑←").shows(&["per-block", "✓ valid"]);
}

#[test]
fn a_variant_that_the_card_cannot_run_shows_its_recording() {
    let sandbox = Sandbox::new("arch=80");
    let mut pty = open(&sandbox, "grid-sync --step 8 --view timeline");
    pty.shows(&["RECORDED", "needs sm_90", "✓ valid"]).press("→").shows(&["‹32›", "RECORDED", "✓ valid"]);
    pty.press("5\r").shows(&["the nearest has rounds=4", "RECORDED", "✓ valid"]);
}

#[test]
fn a_paste_is_not_keys() {
    let sandbox = Sandbox::new("absent");
    let mut pty = open(&sandbox, "blocks --recorded");
    assert!(pty.shows(&["Blocks 1/"]).parser.screen().bracketed_paste());
    pty.press("\x1b[200~>d q\x1b[201~").shows(&["Pasted text is ignored", "Blocks 1/"]);
}

#[test]
fn ctrl_c_ends_a_waiting_editor_and_not_the_course() {
    let sandbox = Sandbox::new("absent").with("EDITOR", "sh -c 'echo Waiting; exec sleep 60'");
    let mut pty = open(&sandbox, "blocks --recorded");
    pty.shows(&["Blocks 1/"]).press("e").shows(&["Waiting"]).press("\x03").shows(&["Your copy runs"]);
    pty.press(">").shows(&["Blocks 2/"]);
}

#[test]
fn a_dropped_link_is_named_until_it_is_mended() {
    let sandbox = Sandbox::new("sums");
    sandbox.write("link", "echo $$ >link.pid; exec \"$@\"");
    let mut pty = open(&sandbox, &format!("{LIVE_STEP} --via 'sh link' --remote-binary '{BINARY}'"));
    pty.shows(&["LIVE", "✓ valid"]);
    signal(fs::read_to_string(sandbox.path("link.pid")).unwrap().trim().parse().unwrap(), libc::SIGKILL);
    pty.shows(&["RECORDED", "link to the GPU dropped", "the nearest has"]);
    pty.press("<").shows(&["Atomics 6/"]).press(" ").shows(&["link to the GPU dropped", "R reconnects"]);
}

#[test]
fn a_missing_compiler_is_offered_and_recordings_play_meanwhile() {
    // A driver too old for CUDA 13, which is the only compiler here.
    let sandbox = Sandbox::new("version=12040").with("PATH", "/nowhere");
    let mut pty = open(&sandbox, "");
    pty.shows(&["RECORDED", "press I to install"])
        .press("I")
        .shows(&["needs pip or uv"])
        .press("\r")
        .shows(&["✓ valid"]);
}

#[test]
fn edits_compile_without_a_gpu_and_say_that_they_were_not_run() {
    let sandbox = Sandbox::new("absent").with("EDITOR", "sed -i s/atomicAdd/atomicAbb/");
    let mut pty = open(&sandbox, "atomics --step 11");
    pty.shows(&["✗ wrong"]).press("e").shows(&["does not compile", "exercise.cu(23): error", "23✗"]);

    // Saved from another window, as Windows would.
    let copy = sandbox.path("home/kernels/atomics/exercise.cu");
    let mended =
        format!("\u{feff}// é\n{}", fs::read_to_string(&copy).unwrap().replace("atomicAbb", "atomicAdd"))
            .replace('\n', "\r\n");
    fs::write(&copy, &mended).unwrap();
    pty.shows(&["compiles for sm_90, but it was not run"]).press("ro").shows(&["✗ wrong"]);
    pty.press("q").exit_status();
    assert_eq!(fs::read_to_string(&copy).unwrap(), mended);
    open(&sandbox, "").shows(&["your copy", "not run"]);
}

#[test]
fn an_unwritable_home_still_lets_the_course_run() {
    let sandbox = Sandbox::new("absent").with("CUDA_LESSONS_HOME", "/dev/null/home");
    open(&sandbox, "blocks --recorded")
        .shows(&["Progress is not being saved", "✓ valid"])
        .press(">")
        .shows(&["Blocks 2/5"]);
}

#[test]
fn a_prompt_on_the_way_to_the_gpu_gets_the_keyboard() {
    let sandbox = Sandbox::new("sums");
    sandbox.write(
        "login",
        "printf 'Password: ' >/dev/tty; read -r word </dev/tty; [ \"$word\" = open ] && exec \"$@\"",
    );
    let mut pty = open(&sandbox, &format!("{LIVE_STEP} --via 'sh login' --remote-binary '{BINARY}'"));
    pty.shows(&["Password:"]).press("wrong\r").shows(&["RECORDED"]);
    pty.press("R").until("a second prompt", |pty| {
        !pty.parser.screen().alternate_screen() && pty.text().matches("Password:").count() == 2
    });
    pty.press("open\r").shows(&["LIVE"]);
}

#[test]
fn thirty_copies_sharing_a_home_lose_no_progress() {
    let sandbox = Sandbox::new("absent");
    let places = ["atomics", "two-stage", "grid-sync", "work-stealing"]
        .into_iter()
        .flat_map(|lesson| (1..=8).map(move |step| (lesson, step)));
    let mut copies: Vec<_> = places
        .take(30)
        .map(|(lesson, step)| open(&sandbox, &format!("{lesson} --step {step} --recorded")))
        .collect();
    copies.iter_mut().for_each(|pty| _ = pty.shows(&["RECORDED"]).press("  q"));
    copies.iter_mut().for_each(|pty| assert_eq!(pty.exit_status(), 0));
    let progress: serde_json::Value =
        serde_json::from_slice(&fs::read(sandbox.path("home/progress.json")).unwrap()).unwrap();
    assert_eq!(
        progress["done"]
            .as_object()
            .unwrap()
            .values()
            .map(|steps| steps.as_array().unwrap().len())
            .sum::<usize>(),
        30
    );
}
