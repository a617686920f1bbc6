//! Making one call with the copy that logs all that its threads do.

use std::sync::Arc;

use super::call::Call;
use super::rig::Rig;
use crate::code::lexer::mentions;
use crate::launch::job::{Job, Logging};
use crate::launch::recipe::Way;
use crate::launch::variant::{Flaw, Launch};
use crate::lesson::files::by_ownership;
use crate::outcome::failure::{Cause, Failure, Outcome};
use crate::outcome::verdict::Finding;
use crate::run::Update;
use crate::run::close_up::{CloseUp, MOST_EVENTS};
use crate::watch::findings::findings;
use crate::watch::log::Log;

/// The log of one call, with what `then` makes of that copy's results.
pub fn watch<R>(call: &mut Call, then: impl FnOnce(&mut Call) -> Outcome<R>) -> Outcome<(CloseUp, R)> {
    let (rig, job) = (call.rig, call.job);
    let unit = job.unit().with(Logging::Threads);
    let (sites, watcher) = (rig.load(&unit)?.image.sites.clone(), &rig.instruments()?.watcher);
    // Late blocks bring out a race, and what a barrier for the grid does about it.
    let waits = job.variant.recipe.has(Way::Cooperative) && !job.is_on_trial();
    let staggered = job.flaw() == Some(Flaw::Race) || waits;
    let is_on_screen = |launch: &Launch| mentions(&job.source.main.text, &launch.kernel);
    let featured = job.variant.launches.iter().position(is_on_screen).unwrap_or(0) as u32;
    let start = watcher.start(&call.extents(), staggered)?;
    call.rewritten(&unit, bytemuck::bytes_of(&start), |call| {
        call.once()?;
        let ((mut events, overflowed), dependent) =
            (watcher.collect()?, job.variant.recipe.has(Way::DependentLaunch));
        rig.renumber(events.iter_mut().map(|event| &mut event.sm));
        let log = Log { sites, events, buffers: call.extents(), overflowed, dependent, staggered, featured };
        Ok((CloseUp::new(job.setting().params, log), then(call)?))
    })
}

pub fn show(rig: &Rig, close_up: &Arc<CloseUp>) {
    if close_up.log.events.len() <= MOST_EVENTS {
        rig.front_end.report(Update::CloseUp(close_up.clone()));
    }
}

pub fn found_in(close_up: &CloseUp, job: &Job) -> Vec<Finding> {
    let (files, own) = by_ownership(&job.source);
    findings(&close_up.log, &files, own)
}

/// None for a kernel that cannot be watched.
pub fn close_up(call: &mut Call) -> Outcome<Option<Arc<CloseUp>>> {
    match watch(call, |_| Ok(())) {
        Err(Failure { cause: Cause::NoCompiler | Cause::Unsupported, .. }) => Ok(None),
        watched => watched.map(|(close_up, ())| Some(close_up.into())),
    }
}
