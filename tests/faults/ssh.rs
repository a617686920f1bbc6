//! `--via` through a real ssh and sshd on loopback. `.ci/run` installs them and runs these tests.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::Child;

use crate::sandbox::{BINARY, Finished, Sandbox, TWO_RUNS, parent_of, wait_for_end, wait_until};

const SSHD: &str = "/usr/sbin/sshd";
const MOTD: &str = "Welcome, with no newline";

/// One run of the front end, with the sshd that serves it.
struct Login {
    front_end: Child,
    link: TcpStream,
    sshd: Child,
    sandbox: Sandbox,
}

impl Login {
    fn start(sandbox: Sandbox, arguments: &str, remote_binary: &str) -> Self {
        for key in ["host", "user"] {
            let mut keygen = sandbox.program("ssh-keygen");
            assert!(keygen.args(["-q", "-t", "ed25519", "-N", "", "-f", key]).status().unwrap().success());
        }
        let folder = sandbox.path("").display().to_string();
        let variables: String =
            sandbox.environment.iter().map(|(name, value)| format!(" \"{name}={value}\"")).collect();
        sandbox.write("banner", "Authorised users only\n");
        sandbox.write(
            "sshd_config",
            format!(
                r#"HostKey "{folder}host"
                AuthorizedKeysFile "{folder}user.pub"
                Banner "{folder}banner"
                StrictModes no
                PasswordAuthentication no
                SetEnv "HOME={folder}"{variables}
                ForceCommand printf '{MOTD}'; cd; eval "$SSH_ORIGINAL_COMMAND"
                "#
            ),
        );
        Finished::of(sandbox.program(SSHD).args(["-t", "-f", "sshd_config"]).spawn().unwrap()).expect(0, &[]);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let options =
            "-F none -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=known_hosts";
        let via = format!("ssh {options} -i user -p {port} 127.0.0.1");
        let front_end =
            sandbox.start(&format!("{arguments} --via '{via}' --remote-binary \"{remote_binary}\""));

        // In inetd mode sshd serves a socket of ours, so the port is never contested and the link can be cut.
        listener.set_nonblocking(true).unwrap();
        let mut link = None;
        wait_until("ssh connects", || {
            link = listener.accept().ok();
            link.is_some()
        });
        let (link, _) = link.unwrap();
        let end = || OwnedFd::from(link.try_clone().unwrap());
        let mut sshd = sandbox.program(SSHD);
        let sshd = sshd.args(["-i", "-f", "sshd_config"]).stdin(end()).stdout(end()).spawn().unwrap();
        Self { front_end, link, sshd, sandbox }
    }

    fn of_two_runs(driver: &str) -> Self {
        let sandbox = Sandbox::new(driver).with("CUDA_LESSONS_DEADLINE", 3600);
        Self::start(sandbox, &format!("{TWO_RUNS} --json"), &format!("'{BINARY}'"))
    }

    fn finish(mut self) -> Finished {
        let finished = Finished::of(self.front_end);
        self.sshd.wait().unwrap();
        finished
    }
}

#[test]
#[ignore = "needs sshd"]
fn banners_are_passed_on_and_a_fault_keeps_the_login() {
    let finished = Login::of_two_runs("sums fault=per_warp").finish();
    finished.expect(1, &["Authorised users only", MOTD, "memory that is not its own"]);
    assert_eq!(finished.passes(), [false, true]);
}

#[test]
#[ignore = "needs sshd"]
fn a_missing_or_mismatched_binary_is_named() {
    let missing = Login::start(Sandbox::new(""), "doctor", "no-such-binary");
    missing.finish().expect(3, &["not found", "--remote-binary"]);

    let sandbox = Sandbox::new("");
    sandbox.write("other.sh", r#"echo; echo '{"hello": {"version": "0.0.1"}}'; cat >/dev/null"#);
    let mismatched = Login::start(sandbox, "doctor", "sh other.sh");
    mismatched.finish().expect(3, &["The far end runs cuda-lessons 0.0.1", "same release"]);
}

#[test]
#[ignore = "needs sshd"]
fn a_dropped_link_is_reported_and_ends_the_far_worker() {
    // One variant has passed by then, which must not make the whole command a success.
    let sandbox = Sandbox::new("sums hang=per_warp").with("CUDA_LESSONS_DEADLINE", 3600);
    let login = Login::start(sandbox, "run atomics --n 1000 --iterations 2", &format!("'{BINARY}'"));
    let worker = login.sandbox.hung_worker(0);
    login.link.shutdown(Shutdown::Both).unwrap();
    login.finish().expect(3, &["✓ valid", "The link to the GPU dropped"]);
    wait_for_end(worker);
}

#[test]
#[ignore = "needs sshd"]
fn the_far_worker_ends_with_a_killed_front_end() {
    let mut login = Login::of_two_runs("hang=per_warp");
    let worker = login.sandbox.hung_worker(0);
    let relay = parent_of(worker);
    login.front_end.kill().unwrap();
    [worker, relay].into_iter().for_each(wait_for_end);
    assert_eq!(login.finish().status, None);
}
