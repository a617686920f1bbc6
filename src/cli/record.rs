//! `record`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::args::Sources;
use super::output::ProgressLine;
use crate::knob::{AUTO, Knob};
use crate::launch::job::Job;
use crate::launch::recipe::Linking;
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
const MOST_OTHER_EVENTS: usize = 5_000;

#[derive(clap::Args)]
pub struct Options {
    /// The file to write or add to; it must be from this kind of card
    #[arg(long, value_name = "FILE", default_value = "recording.zip")]
    out: PathBuf,
    /// Record fresh runs again too
    #[arg(long)]
    all: bool,
}

pub fn record(sources: &Sources, options: &Options) -> Result<u8> {
    let mut wanted = coverage::to_record(&sources.course()?);
    // Parts of the card come first: once device-side launches are loaded, Hopper lends them two more SMs.
    let is_confined =
        |job: &Job| job.params.get(Knob::Sms) != AUTO && job.variant.recipe.linking() == Linking::None;
    wanted.sort_by_cached_key(|it| (!is_confined(&it.job), it.job.input_key()));
    // Opened even with --all, so that a file of another kind is never overwritten.
    let earlier = options.out.exists().then(|| Recordings::open(&options.out)).transpose()?;
    let mut worker = sources.connect(distinct_units(wanted.iter().map(|wanted| wanted.job.clone()), true))?;
    let device = worker.machine.device.clone();
    let out = options.out.display();
    if let Some(other) =
        earlier.as_ref().map(|earlier| earlier.device.title()).filter(|other| *other != device.title())
    {
        bail!("{out} was recorded on another card ({other}); choose another --out, or delete it first");
    }
    let is_done = |job: &Job| {
        let fresh =
            earlier.as_ref().filter(|earlier| !options.all && earlier.freshness(job) == Freshness::Fresh);
        fresh.is_some_and(|earlier| earlier.play(job).is_worth_recording())
    };

    let mut recorder = Recorder::new(device);
    let progress = ProgressLine::new(wanted.len());
    let (mut made, mut status) = (0, 0);
    for coverage::ToRecord { job, featured } in
        wanted.iter().inspect(|_| progress.advance()).filter(|wanted| !is_done(&wanted.job))
    {
        progress.doing(&job.setting().describe());
        let (samples, spans) = if *featured { FEATURED } else { OTHER };
        let cpu = job.params.get(Knob::N) == Knob::N.default_value();
        let mut run = worker.run(
            job,
            Task::Measure { sampling: Sampling::AtMost(samples), spans: Some(spans), cpu, on_screen: false },
            &|_| (),
        );
        run.close_up.take_if(|close_up| !featured && close_up.log.events.len() > MOST_OTHER_EVENTS);
        let cause = run.failure.as_ref().map(|failure| failure.cause);
        if run.is_worth_recording() {
            recorder.add(job, &run)?;
            made += 1;
            continue;
        }
        progress.say(&format!("left out {}: {}", job.setting().describe(), words::standing(&run).reason))?;
        // What a card of this kind can never run is no fault of the recording.
        if status != 1 && cause != Some(Cause::Unsupported) {
            status = if run.exit_status() == 3 { 3 } else { 1 };
        }
        if cause == Some(Cause::NoGpu) || (worker.machine.compiler.is_err() && !worker.machine.kit) {
            break;
        }
    }
    if made == 0 {
        progress.say(&format!("Nothing new was recorded, so {out} is as it was."))?;
        return Ok(status);
    }
    let kept = earlier.map_or(Ok(0), |earlier| recorder.keep_the_rest(&earlier))?;
    let file = recorder.finish()?;
    store::write_atomically(&options.out, &file)?;
    progress
        .say(&format!("{made} runs recorded and {kept} kept, in {out} ({}).", bytes(file.len() as u64)))?;
    progress.say(&format!("Replay it with: cuda-lessons --recording {out}"))?;
    Ok(status)
}
