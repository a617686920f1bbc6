//! What the integration tests share.
#![allow(dead_code)] // Each test file uses its own part.

pub mod driver;
pub mod pty;

pub mod stage;

use std::path::Path;

use cuda_lessons::toolkit::compiler::Compiler;
use cuda_lessons::toolkit::discover::Installation;
use cuda_lessons::toolkit::install::install;

/// NVIDIA's pinned packages, installed under `target/` on first use.
pub fn installation(major: u32) -> Installation {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    install(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("toolkits"), major, &mut |line| eprintln!("{line}"))
        .unwrap()
        .installation
}

pub fn compiler(major: u32) -> Compiler {
    Compiler::load(installation(major)).unwrap()
}
