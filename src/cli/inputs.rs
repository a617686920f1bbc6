//! A variant's inputs as files of raw bytes, for `benches/peers.py`.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::args::{Knobs, Sources};
use crate::outcome::failure::{Cause, Outcome};
use crate::workload::trial::Card;

#[derive(clap::Args)]
pub struct Options {
    lesson: String,
    variant: String,
    /// The files to write, each named for its buffer
    files: Vec<PathBuf>,
    #[command(flatten)]
    knobs: Knobs,
}

struct Files(Vec<(PathBuf, File)>);

impl Card for Files {
    fn write_bytes(&mut self, buffer: &str, offset: u64, bytes: &[u8]) -> Outcome<()> {
        let mut wanted = self.0.iter_mut().filter(|(path, _)| path.ends_with(buffer));
        wanted
            .try_for_each(|(_, file)| file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes)))
            .map_err(|error| Cause::Refused.because(format!("cannot save `{buffer}`: {error}")))
    }

    fn progress(&mut self, _: String) -> Outcome<()> {
        Ok(())
    }
}

pub fn save(sources: &Sources, options: &Options) -> Result<()> {
    let course = sources.course()?;
    let lesson = course.lesson(&options.lesson)?;
    let job = super::run::job(lesson, lesson.entry(&options.variant)?, &options.knobs.settings()?, false)?;
    let files = options.files.iter().map(|path| Ok((path.clone(), File::create_new(path)?)));
    let mut files = Files(files.collect::<Result<_>>()?);
    job.variant.workload.logic().prepare(&job.params, job.graph(), &mut files)?;
    Ok(())
}
