//! Compiling an edit with no GPU to run it, in a child process that takes the compiler's memory with it.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::process::ignore_terminal_signals;
use crate::launch::job::{Job, Unit};
use crate::launch::program::Program;
use crate::outcome::failure::{Cause, Outcome};
use crate::protocol::write_line;
use crate::run::{Build, Run};
use crate::store::Home;
use crate::toolkit::builder::Builder;

/// The child's side: a unit and target in, the outcome out.
pub fn serve(includes: &[PathBuf]) -> Result<()> {
    let (unit, arch): (Unit, u32) = serde_json::from_reader(io::stdin().lock())?;
    let built = Builder::new(&Home::find()?, includes, arch, None).build(&unit);
    Ok(write_line(io::stdout(), &built.map(|image| image.build))?)
}

fn ask_child(unit: &Unit, arch: u32, includes: &[PathBuf]) -> Result<Outcome<Build>> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("compile")
        .args(includes.iter().flat_map(|folder| ["--cuda-include-dir".as_ref(), folder.as_os_str()]));
    ignore_terminal_signals(&mut command);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    write_line(child.stdin.take().context("no pipe")?, &(unit, arch))?;
    serde_json::from_slice(&child.wait_with_output()?.stdout).context("the compiler crashed")
}

/// A run that says either what is wrong with the code, or that it was not run.
pub fn compile(job: &Job, arch: u32, includes: &[PathBuf]) -> Run {
    let built = Program::new(job).and_then(|_| {
        ask_child(&job.unit(), arch, includes)
            .unwrap_or_else(|error| Err(Cause::Fault.because(format!("{error:#}"))))
    });
    match built {
        Ok(build) => {
            let what = if job.is_copy() { "copy" } else { "file" };
            let not_run = Cause::NoGpu
                .because(format!("your {what} compiles for sm_{}, but it was not run", build.arch));
            Run { build: Some(build), ..Run::failed(job, not_run) }
        }
        Err(failure) => Run::failed(job, failure),
    }
}
