//! Putting a call before its workload's judge.

use super::call::Call;
use super::inputs::Upload;
use crate::data::buffer::Launches;
use crate::knob::params::Params;
use crate::outcome::failure::Outcome;
use crate::outcome::figure::Figure;
use crate::outcome::picture::Picture;
use crate::outcome::ranking::Ranking;
use crate::outcome::verdict::Verdict;
use crate::run::Update;
use crate::text::quantity::counted;
use crate::workload::trial::{Card, Trial};

struct Hearing<'c, 'a> {
    call: &'c mut Call<'a>,
    /// What the judge had to say beside its verdict.
    updates: Vec<Update>,
}

/// Judges what `Call::once` left.
pub fn judge(call: &mut Call) -> Outcome<(Verdict, Vec<Update>)> {
    let (inputs, mut hearing) = (call.inputs, Hearing { call, updates: Vec::new() });
    let mut verdict = inputs.judge.judge(&mut hearing)?;
    let Hearing { call, mut updates } = hearing;
    call.check_memory()?;
    if let Some(name) = inputs.altered(call.rig)? {
        let input = if name == "probe" { "in" } else { name };
        let reason =
            format!("the kernel changed its input `{input}`, so a second call would not find the same data");
        verdict = Verdict { passed: false, drifted: false, reason, ..verdict };
    }
    if let Some(launches) = call.find("launches") {
        let Launches { asked, refused, .. } = launches.read()?[0];
        updates.push(Update::Figure(Figure::Children, asked.into()));
        if refused > 0 {
            verdict = Verdict::new(
                false,
                0.0,
                refused.into(),
                format!("{} refused", counted(refused.into(), "device-side launch")),
            );
        }
    }
    Ok((verdict, updates))
}

impl Card for Hearing<'_, '_> {
    fn write_bytes(&mut self, buffer: &str, offset: u64, bytes: &[u8]) -> Outcome<()> {
        self.call.region(buffer).write(offset, bytes)
    }

    fn progress(&mut self, doing: String) -> Outcome<()> {
        Upload(&[], &self.call.rig.front_end).progress(doing)
    }
}

impl Trial for Hearing<'_, '_> {
    fn params(&self) -> &Params {
        &self.call.job.params
    }

    fn length_in_bytes(&self, buffer: &str) -> u64 {
        self.call.region(buffer).bytes
    }

    fn read_bytes(&self, buffer: &str, offset: u64, into: &mut [u8]) -> Outcome<()> {
        // The CPU may have finished it.
        let is_result = self.call.job.variant.workload.single_result == Some(buffer);
        match is_result.then(|| self.call.result()).transpose()?.flatten() {
            Some(result) => into.copy_from_slice(&self.params().dtype().encode(result)),
            None => self.call.region(buffer).read_into(offset, into)?,
        }
        Ok(())
    }

    fn takes(&self, buffer: &str) -> bool {
        self.call.job.variant.takes(buffer)
    }

    fn call_on(&mut self, input: &str, probe: &str) -> Outcome<()> {
        self.call.swap(input, probe);
        let called = self.call.once();
        self.call.swap(input, probe);
        called
    }

    fn reference(&self, buffer: &str) -> &[u8] {
        &self.call.inputs.reference[buffer]
    }

    fn report(&mut self, figure: Figure, value: f64) {
        self.updates.push(Update::Figure(figure, value));
    }

    fn show(&mut self, picture: Picture) {
        self.updates.push(Update::Picture(picture.into()));
    }

    fn show_ranking(&mut self, ranking: Ranking) {
        let launches = self.call.plan.launches_in(ranking.residuals.len() as u64);
        self.updates.extend([Update::Planned(launches), Update::Ranking(ranking.into())]);
    }
}
