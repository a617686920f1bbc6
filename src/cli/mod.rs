//! The command line.

mod args;
mod check;
mod doctor;
mod export;
mod graph;
mod handout;
mod homework;
mod inputs;
mod lint;
mod list;
mod open;
mod output;
mod own_file;
mod pack;
mod print;
mod record;
mod run;
mod setup;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::outcome::failure::Failure;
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
    let sources = &cli.sources;
    let done = |result: Result<()>| result.map(|()| 0);
    let Some(command) = cli.command else { return open::open(sources, &cli.open) };
    ensure!(
        cli.open == open::Options::default(),
        "knobs and options go after the command, as in `cuda-lessons run atomics --n 2^20`"
    );
    ensure!(sources.graph.is_none() || command.takes_a_graph(), "--graph has no effect on this command");
    match command {
        Command::List(options) => done(list::list(sources, &options)),
        Command::Run(options) => run::run(sources, &options),
        Command::Sweep(options) => run::sweep(sources, &options),
        Command::Check(options) => check::check(sources, &options),
        Command::Graph(options) => done(graph::graph(sources, &options)),
        Command::Doctor => doctor::doctor(sources),
        Command::Setup(options) => done(setup::setup(sources, &options)),
        Command::Record(options) => record::record(sources, &options),
        Command::Export(options) => done(export::export(sources, &options)),
        Command::Handout(options) => done(handout::handout(sources, &options)),
        Command::Pack(options) => done(pack::pack(sources, &options)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cuda-lessons", &mut script);
            done(output::say(&String::from_utf8(script)?))
        }
        Command::Inputs(options) => done(inputs::save(sources, &options)),
        Command::Compile => done(compile_only::serve(&sources.cuda_include_dir)),
        Command::Worker => done(worker::serve(sources.device, sources.sms()?, &sources.cuda_include_dir)),
        Command::Relay => done(relay::serve(WorkerCommand::local(
            sources.device,
            sources.sms()?,
            &sources.cuda_include_dir,
        )?)),
    }
}
