//! The commands, and the options that several of them share.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, Subcommand};

use super::{check, export, graph, handout, inputs, list, output, pack, record, run, setup};
use crate::knob::params::Params;
use crate::knob::{AUTO, Knob};
use crate::launch::job::Unit;
use crate::lesson::Course;
use crate::runner::WorkerCommand;
use crate::runner::blocking::Worker;
use crate::runner::recordings::Recordings;

/// A terminal course on GPU launch models. With no command, opens the course.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done; 1 an unexpected verdict, fault or time-out; 2 bad usage or file; 3 cannot run here."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub open: super::open::Options,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Subcommand)]
pub enum Command {
    /// List lessons, variants, knobs and steps
    List(list::Options),
    /// Run, time and validate a lesson's variants, or a .cu file of your own
    Run(run::Options),
    /// As run, across the values of one knob
    Sweep(run::SweepOptions),
    /// Validate every variant at awkward sizes, untimed; or mark .cu files
    Check(check::Options),
    /// Say what a graph's file holds, and draw the lengths of its rows
    Graph(graph::Options),
    /// Say what can run here, and what to do about the rest
    Doctor,
    /// Install NVIDIA's compiler without root, with pip or uv
    Setup(setup::Options),
    /// Record the course on this card, for replay without one
    Record(record::Options),
    /// Write a variant as a stand-alone .cu file
    Export(export::Options),
    /// Write the course as one HTML page, to read or print
    Handout(handout::Options),
    /// Build a kit that runs with only a driver
    Pack(pack::Options),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Save a setting's inputs, so that benchmarks give other libraries the same ones
    #[command(hide = true)]
    Inputs(inputs::Options),
    #[command(hide = true)]
    Compile,
    #[command(hide = true)]
    Worker,
    #[command(hide = true)]
    Relay,
}

#[derive(Args)]
#[command(next_help_heading = "Where lessons and runs come from")]
pub struct Sources {
    /// Use recordings of real runs instead of a GPU
    #[arg(long, global = true)]
    pub recorded: bool,
    /// Use this file from `record` instead of the built-in recording
    #[arg(long, global = true, value_name = "FILE")]
    pub recording: Option<PathBuf>,
    /// Reach the GPU through a command, such as "ssh gpubox" or "srun --gpus=1"
    #[arg(long, global = true, value_name = "COMMAND", conflicts_with_all = ["recorded", "recording"])]
    pub via: Option<String>,
    /// The path of cuda-lessons at the far end of --via
    #[arg(long, global = true, value_name = "PATH", default_value = "cuda-lessons")]
    pub remote_binary: String,
    /// Which card, counting among those that CUDA_VISIBLE_DEVICES leaves
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub device: u32,
    /// Take this many of the card's SMs for the whole, to see the course as on a smaller one
    #[arg(long, global = true, value_name = "N", allow_hyphen_values = true, conflicts_with_all = ["recorded", "recording"])]
    sms: Option<String>,
    /// Add a folder of CUDA headers
    #[arg(long, global = true, value_name = "DIR")]
    pub cuda_include_dir: Vec<PathBuf>,
    /// Add your own lessons
    #[arg(long, global = true, value_name = "DIR")]
    pub lessons: Option<PathBuf>,
    /// Take the rows from a Matrix Market file or an edge list, instead of generating them
    #[arg(long, global = true, value_name = "FILE")]
    pub graph: Option<PathBuf>,
}

impl Command {
    pub fn takes_a_graph(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Run(_) | Sweep(_) | Check(_) | Graph(_) | Record(_) | Export(_) | Handout(_) | Inputs(_)
        )
    }
}

impl Sources {
    pub fn course(&self) -> Result<Course> {
        let course = Course::load(self.lessons.as_deref())?;
        Ok(match &self.graph {
            Some(path) => course.on(&graph::load(path)?),
            None => course,
        })
    }

    /// The whole course, or its short track.
    pub fn track(&self, core: bool) -> Result<Course> {
        let course = if core { self.course()?.core() } else { self.course()? };
        ensure!(!course.lessons.is_empty(), "no step is marked `core = true`");
        Ok(course)
    }

    pub fn sms(&self) -> Result<Option<u32>> {
        let sms = self.sms.as_deref().map(|typed| Knob::Sms.parse(typed)).transpose()?;
        Ok(sms.filter(|&sms| sms != AUTO).map(|sms| sms as u32))
    }

    pub fn wants_recordings(&self) -> bool {
        self.recorded || self.recording.is_some()
    }

    pub fn recordings(&self) -> Result<Recordings> {
        self.recording.as_deref().map_or_else(Recordings::embedded, Recordings::open)
    }

    /// What another command needs in order to open the same lessons, recordings and graph.
    pub fn command_options(&self, core: bool) -> Vec<String> {
        let paths =
            [("--lessons", &self.lessons), ("--recording", &self.recording), ("--graph", &self.graph)]
                .into_iter();
        let paths =
            paths.filter_map(|(flag, path)| shlex::try_join([flag, &path.as_ref()?.to_string_lossy()]).ok());
        let sms = self.sms().ok().flatten().map(|sms| format!("--sms {sms}"));
        core.then(|| "--core".into()).into_iter().chain(paths).chain(sms).collect()
    }

    pub fn worker_command(&self) -> Result<WorkerCommand> {
        match &self.via {
            Some(via) => WorkerCommand::remote(
                via,
                &self.remote_binary,
                self.device,
                self.sms()?,
                &self.cuda_include_dir,
            ),
            None => WorkerCommand::local(self.device, self.sms()?, &self.cuda_include_dir),
        }
    }

    pub fn connect(&self, units: Vec<Unit>) -> Result<Worker> {
        Ok(Worker::connect(self.worker_command()?, units, &output::warn)?)
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Knobs")]
pub struct Knobs {
    /// Elements: 1000000, 1,000,000, 1e6, 2^20, 1M (a million) or 1Mi (2^20)
    #[arg(long, allow_hyphen_values = true)]
    n: Option<String>,
    /// Threads per block
    #[arg(long, allow_hyphen_values = true)]
    threads: Option<String>,
    /// A cap on the grid [default: automatic]
    #[arg(long, allow_hyphen_values = true)]
    maxblocks: Option<String>,
    /// Timing samples [default: automatic]
    #[arg(long, allow_hyphen_values = true)]
    iterations: Option<String>,
    /// Any knob; `list` shows them
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Knobs {
    pub fn settings(&self) -> Result<Params> {
        let flags = [
            (Knob::N, &self.n),
            (Knob::Threads, &self.threads),
            (Knob::Maxblocks, &self.maxblocks),
            (Knob::Iterations, &self.iterations),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(knob, typed)| Some(knob.parse(typed.as_ref()?).map(|value| (knob, value))));
        let mut settings = Params::default();
        for setting in flags.chain(self.set.iter().map(|setting| Knob::parse_setting(setting))) {
            let (knob, value) = setting?;
            if let Some(earlier) = settings.given(knob).filter(|&earlier| earlier != value) {
                bail!(
                    "{knob} is given as both {} and {}; `sweep` tries several values",
                    knob.show(earlier),
                    knob.show(value)
                );
            }
            settings.set(knob, value);
        }
        Ok(settings)
    }
}
