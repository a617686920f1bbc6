//! Reading a log for mistakes. They rest on what is not ordered, so they show on every run and card.

use std::collections::BTreeMap;

use super::explain::Explainer;
use super::log::{Action, Event, IS_MISALIGNED, IS_OUTSIDE, IS_SHARED, Log, Strength};
use super::memory::{Memory, Touch, Trouble};
use super::order::Order;
use crate::code::source::File;
use crate::outcome::verdict::{Finding, FindingKind};

const MOST_FINDINGS: usize = 6;

/// The first pair of events of each kind at each pair of sites. A lone event is paired with itself.
type Mistakes = BTreeMap<(FindingKind, u32, u32), (Event, Event)>;

/// None if the log is too large to follow.
fn mistakes(log: &Log, all_fenced: bool) -> Option<Mistakes> {
    let (mut order, mut memory, mut found) =
        (Order::new(log, all_fenced), Memory::default(), Mistakes::new());
    let mut note = |kind, first: Event, second: Event| {
        found
            .entry((kind, first.site.min(second.site), first.site.max(second.site)))
            .or_insert((first, second));
    };
    for (at, &event) in (1..).zip(&log.events) {
        let thread = order.advance(&event, at);
        match log.sites[event.site as usize].action {
            Action::Access(_) if event.flags & (IS_OUTSIDE | IS_MISALIGNED) != 0 => {
                note(FindingKind::OutOfBounds, event, event);
                continue;
            }
            Action::Access(access) => {
                let is_signal = access.strength == Strength::Volatile
                    && event.flags & IS_SHARED == 0
                    && order.has_fenced(thread);
                memory.touch(Touch { event, access, thread, at, is_signal, bytes: 0 }, &order, |trouble| {
                    match trouble {
                        Trouble::Race(earlier) => note(FindingKind::Race, earlier.event, event),
                        Trouble::Unset => note(FindingKind::UnsetShared, event, event),
                    }
                });
                if let Some(site) = order.undefined_from(thread).filter(|_| access.writes) {
                    note(FindingKind::AbsentLane, Event { site, ..event }, event);
                }
            }
            Action::Trap => note(FindingKind::Trap, event, event),
            Action::Unfollowed(_) => note(FindingKind::Unfollowed, event, event),
            _ => {}
        }
        order.apply(thread, &event);
        if order.is_too_large() {
            return None;
        }
    }
    order.finish();
    order.strays.iter().for_each(|&(first, second)| note(FindingKind::DivergentBarrier, first, second));
    Some(found)
}

/// A finding that says why nothing is known.
pub fn unfollowed(file: &File, why: impl std::fmt::Display) -> Finding {
    let message = format!("the kernel could not be watched for races: {why}");
    Finding { kind: FindingKind::Unfollowed, file: file.name.clone(), lines: Vec::new(), message }
}

/// The pairs of accesses behind the findings of a readable log.
pub(super) fn faults(log: &Log) -> Vec<(Event, Event)> {
    let found = sifted(log).unwrap_or_default().into_iter();
    found.filter(|((kind, ..), _)| *kind != FindingKind::Unfollowed).map(|(_, pair)| pair).collect()
}

/// Each mistake once, by its likeliest cause.
fn sifted(log: &Log) -> Option<Mistakes> {
    let mut found = mistakes(log, false)?;
    // The card would have stopped there, so all that follows is made up.
    if found.keys().any(|(kind, ..)| *kind == FindingKind::Trap) {
        found.retain(|(kind, ..), _| *kind == FindingKind::Trap);
    }
    // What could not be followed may have done the ordering or the setting.
    if found.keys().any(|(kind, ..)| *kind == FindingKind::Unfollowed) {
        found.retain(|(kind, ..), _| matches!(kind, FindingKind::Unfollowed | FindingKind::OutOfBounds));
    }
    let races: Vec<_> = found.keys().copied().filter(|(kind, ..)| *kind == FindingKind::Race).collect();
    let despite_fences = (!races.is_empty()).then(|| mistakes(log, true)).flatten();
    for race @ (_, first, second) in races {
        // A read that only got in ahead of its write is the same mistake.
        found.retain(|&(kind, site, _), _| {
            kind != FindingKind::UnsetShared || (site != first && site != second)
        });
        let (earlier, later) = found[&race];
        let crosses_blocks = earlier.launch == later.launch && earlier.block != later.block;
        if crosses_blocks && despite_fences.as_ref().is_some_and(|remaining| !remaining.contains_key(&race)) {
            found.remove(&race);
            found.insert((FindingKind::MissingFence, first, second), (earlier, later));
        }
    }
    Some(found)
}

/// The more telling first. `files` are the source's, of which the first `own` are the author's to mend.
pub fn findings(log: &Log, files: &[&File], own: usize) -> Vec<Finding> {
    if !log.is_readable() {
        return vec![unfollowed(files[0], "its log is empty or damaged")];
    }
    let Some(found) = sifted(log) else {
        return vec![unfollowed(files[0], "it has too many threads, even on a tiny input")];
    };
    let (explainer, mut all) = (Explainer::new(log, files, own), Vec::<Finding>::new());
    for (&(kind, ..), (first, second)) in &found {
        let finding = explainer.explain(kind, first, second);
        // The compiler may have made several sites of one line.
        if all
            .iter()
            .all(|known| (known.kind, &known.file, &known.lines) != (kind, &finding.file, &finding.lines))
        {
            all.push(finding);
        }
    }
    all.truncate(MOST_FINDINGS);
    all.extend(
        log.overflowed
            .then(|| unfollowed(files[0], "it does more than the log can hold, even on a tiny input")),
    );
    all
}
