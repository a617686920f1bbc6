//! Saving over a file changes its contents, and nothing else about it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use cuda_lessons::store::write_atomically;

use crate::sandbox::Sandbox;

#[test]
fn links_and_modes_are_kept() {
    let sandbox = Sandbox::new("absent");
    let real = sandbox.path("real/spin.cu");
    sandbox.write("real/spin.cu", "old");
    symlink("spin.cu", sandbox.path("real/near.cu")).unwrap();
    symlink("real/near.cu", sandbox.path("far.cu")).unwrap();
    for (mode, name) in [(0o600, "real/spin.cu"), (0o640, "far.cu"), (0o775, "real/near.cu")] {
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, Permissions::from_mode(mode)).unwrap();
        sandbox.run(&format!("export blocks --out {name}")).expect(0, &[]);
        assert!(fs::read_to_string(&real).unwrap().contains("__global__"));
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, mode);
        assert!(sandbox.path("far.cu").is_symlink() && sandbox.path("real/near.cu").is_symlink());
    }
}

#[test]
fn a_link_may_lead_to_a_new_file_but_not_to_a_pipe_or_itself() {
    let sandbox = Sandbox::new("absent");
    let save_through = |name: &str, target: &str| {
        symlink(target, sandbox.path(name)).unwrap();
        let saved = write_atomically(&sandbox.path(name), b"new").map_err(|error| format!("{error:#}"));
        assert!(sandbox.path(name).is_symlink());
        saved
    };
    save_through("ahead", "later/file").unwrap();
    assert_eq!(fs::read(sandbox.path("later/file")).unwrap(), b"new");
    assert!(save_through("loop", "loop").unwrap_err().contains("form a loop"));

    assert!(sandbox.program("mkfifo").arg("pipe").status().unwrap().success());
    assert!(save_through("to-pipe", "pipe").unwrap_err().contains("not a plain file"));
    assert!(sandbox.path("pipe").metadata().unwrap().file_type().is_fifo());
}
