//! The real binary, with a home folder of its own and the stand-in driver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use cuda_lessons::store::write_atomically;
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_cuda-lessons");
/// A quick run. The stand-in driver can do the sums of these variants.
pub const TWO_RUNS: &str = "run atomics --variant per-warp --variant per-block --n 1000 --iterations 2";
/// Only a test that is going to fail waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub environment: Vec<(&'static str, String)>,
}

/// What a command left behind.
#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// `driver` holds the stand-in driver's words.
    pub fn new(driver: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("Zoë [1] ").tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).display().to_string();
        let mut environment = crate::common::driver::environment(driver);
        environment.extend([("CUDA_LESSONS_HOME", path("home")), ("STAND_IN_HUNG", path("hung"))]);
        Self { folder, environment }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.environment.retain(|(known, _)| *known != name);
        self.environment.push((name, value.to_string()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        write_atomically(&self.path(name), contents.as_ref()).unwrap();
    }

    /// Copies a folder of the repository in, passing each file's text through `save`.
    pub fn copy_in(&self, from: &str, to: &str, save: &dyn Fn(String) -> String) {
        for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join(from).read_dir().unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            match entry.path().is_dir() {
                true => self.copy_in(&format!("{from}/{name}"), &format!("{to}/{name}"), save),
                false => self.write(&format!("{to}/{name}"), save(fs::read_to_string(entry.path()).unwrap())),
            }
        }
    }

    /// Any program, run in the sandbox with none of the tester's own environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", "/usr/bin:/bin").envs(self.environment.iter().cloned());
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn start(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Finished {
        Finished::of(self.start(arguments))
    }

    /// Waits for the `index`-th worker to be stuck in a launch, and returns its process id.
    pub fn hung_worker(&self, index: usize) -> u32 {
        let listed = || fs::read_to_string(self.path("hung")).ok()?.lines().nth(index)?.parse().ok();
        wait_until("a launch hangs", || listed().is_some());
        listed().unwrap()
    }
}

impl Finished {
    pub fn of(child: Child) -> Self {
        let (id, (sender, output)) = (child.id(), std::sync::mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let output = output.recv_timeout(PATIENCE).unwrap_or_else(|_| {
            signal(id, libc::SIGKILL);
            panic!("the command did not end")
        });
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    /// Checks the exit status, that each phrase was printed, and that no control character was.
    #[track_caller]
    pub fn expect(&self, status: i32, phrases: &[&str]) -> &Self {
        let printed = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, Some(status), "{printed}");
        for phrase in phrases {
            assert!(printed.contains(phrase), "no `{phrase}` in:\n{printed}");
        }
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
        self
    }

    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Whether each run of a `--json` command passed.
    pub fn passes(&self) -> Vec<bool> {
        self.json().iter().map(|run| run["validation"]["passed"] == true).collect()
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A field of `/proc/ID/stat`, counting from the state.
fn process_field(id: u32, index: usize) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.split(' ').nth(index).map(String::from)
}

pub fn parent_of(id: u32) -> u32 {
    process_field(id, 1).unwrap().parse().unwrap()
}

/// An orphan that nobody has reaped counts as ended.
#[track_caller]
pub fn wait_for_end(id: u32) {
    wait_until("the process ends", || process_field(id, 0).is_none_or(|state| state == "Z"));
}

pub fn signal(id: u32, signal: i32) {
    // SAFETY: sending a signal touches no memory.
    assert_eq!(unsafe { libc::kill(id as i32, signal) }, 0);
}
