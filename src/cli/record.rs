//! `record`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::Sources;
use super::output::ProgressLine;
use crate::knob::Knob;
use crate::lesson::{coverage, distinct_units};
use crate::outcome::failure::Cause;
use crate::outcome::stats::Sampling;
use crate::protocol::Task;
use crate::report::words;
use crate::runner::recordings::{Freshness, Recorder, Recordings};
use crate::store;
use crate::text::quantity::bytes;

/// Samples, and spans kept before binning: more for the runs that steps open on.
const FEATURED: (u32, usize) = (61, 10_000);
const OTHER: (u32, usize) = (15, 2_400);

#[derive(clap::Args)]
pub struct Options {
    /// The file to write; its fresh runs from this kind of card are kept
    #[arg(long, value_name = "FILE", default_value = "recording.zip")]
    out: PathBuf,
    /// Record everything again
    #[arg(long)]
    all: bool,
}

pub fn record(sources: &Sources, options: &Options) -> Result<u8> {
    let mut wanted = coverage::to_record(&sources.course()?);
    wanted.sort_by_cached_key(|wanted| wanted.job.input_key());
    // Opened even with --all, so that a file of another kind is never overwritten.
    let earlier = options.out.exists().then(|| Recordings::open(&options.out)).transpose()?;
    let mut worker = sources.connect(distinct_units(wanted.iter().map(|wanted| wanted.job.clone())))?;
    let device = worker.machine.device.clone();
    let earlier = earlier.filter(|earlier| !options.all && earlier.device.title() == device.title());

    let mut recorder = Recorder::new(device);
    let progress = ProgressLine::new(wanted.len());
    let (mut kept, mut made, mut status) = (0, 0, 0);
    for coverage::ToRecord { job, featured } in &wanted {
        progress.doing(&job.setting().describe());
        let fresh = earlier.as_ref().filter(|earlier| earlier.freshness(job) == Freshness::Fresh);
        if let Some(run) = fresh.map(|earlier| earlier.play(job)).filter(|run| run.is_worth_recording()) {
            recorder.add(job, &run)?;
            kept += 1;
        } else {
            let (samples, spans) = if *featured { FEATURED } else { OTHER };
            let run = worker.run(
                job,
                Task::Measure {
                    sampling: Sampling::AtMost(samples),
                    spans: Some(spans),
                    cpu: job.params.get(Knob::N) == Knob::N.default_value(),
                },
                &|_| (),
            );
            match &run.failure {
                Some(failure) if failure.cause == Cause::NoGpu => return Err(failure.clone().into()),
                Some(failure) if failure.cause == Cause::NoCompiler && !worker.machine.kit => {
                    return Err(failure.clone().into());
                }
                _ if run.is_worth_recording() => {
                    recorder.add(job, &run)?;
                    made += 1;
                }
                _ => {
                    status |= u8::from(run.exit_status() != 3);
                    progress.say(&format!(
                        "left out {}: {}",
                        job.setting().describe(),
                        words::standing(&run).reason
                    ))?;
                }
            }
        }
        progress.advance();
    }
    let (file, out) = (recorder.finish()?, options.out.display());
    store::write_atomically(&options.out, &file)?;
    progress
        .say(&format!("{made} runs recorded and {kept} kept, in {out} ({}).", bytes(file.len() as u64)))?;
    progress.say(&format!("Replay it with: cuda-lessons --recording {out}"))?;
    Ok(status)
}
