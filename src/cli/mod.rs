//! The command line.

mod args;
mod check;
mod doctor;
mod export;
mod handout;
mod list;
mod open;
mod output;
mod pack;
mod record;
mod run;
mod setup;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::model::failure::Failure;
use crate::runner::{WorkerCommand, compile_only, relay};
use crate::worker;

/// Exit status for bad usage or a bad file.
const USAGE: u8 = 2;

pub fn main() -> ExitCode {
    ExitCode::from(dispatch(Cli::parse()).unwrap_or_else(|error| {
        if error.is::<output::ReaderGone>() {
            return 0;
        }
        output::warn(&format!("cuda-lessons: {error:#}"));
        error.downcast_ref::<Failure>().map_or(USAGE, |failure| failure.cause.exit_status())
    }))
}

fn dispatch(cli: Cli) -> Result<u8> {
    let place = &cli.place;
    let done = |result: Result<()>| result.map(|()| 0);
    let Some(command) = cli.command else { return done(open::open(place, &cli.open)) };
    ensure!(
        cli.open == open::Options::default(),
        "knobs and options go after the command, as in `cuda-lessons run atomics --n 2^20`"
    );
    match command {
        Command::List(options) => done(list::list(place, &options)),
        Command::Run(options) => run::run(place, &options),
        Command::Sweep(options) => run::sweep(place, &options),
        Command::Check(options) => check::check(place, &options),
        Command::Doctor => doctor::doctor(place),
        Command::Setup(options) => done(setup::setup(place, &options)),
        Command::Record(options) => record::record(place, &options),
        Command::Export(options) => done(export::export(place, &options)),
        Command::Handout(options) => done(handout::handout(place, &options)),
        Command::Pack(options) => done(pack::pack(place, &options)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cuda-lessons", &mut script);
            done(output::say(&String::from_utf8(script)?))
        }
        Command::Offsets(knobs) => done(list::offsets(&knobs)),
        Command::Compile => done(compile_only::serve(&place.cuda_include_dir)),
        Command::Worker => done(worker::serve(place.device, &place.cuda_include_dir)),
        Command::Relay => done(relay::serve(WorkerCommand::local(place.device, &place.cuda_include_dir)?)),
    }
}
