//! A few SMs of an ordinary trace, with a row for each place on them, and the blocks that held it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::axis::{Bar, Track, against_time};
use super::{Diagram, Room, named};
use crate::outcome::trace::{Phase, Span, Trace};
use crate::run::Run;
use crate::run::raster::Ink;

/// More bars than this in a row would have no room for their numbers.
const MOST_IN_A_ROW: usize = 10;
/// With more blocks than this on an SM, too few SMs would fit to stand for the card.
const FEW_PER_SM: u32 = 2;
const FEW_BLOCKS: u32 = 16;

/// Whether the run is better shown by `slots` than by all its SMs at one moment.
pub fn slots_tell_more(run: &Run) -> bool {
    let [launch] = &run.launches[..] else { return false };
    launch.blocks <= FEW_BLOCKS || (launch.facts.blocks_per_sm <= FEW_PER_SM && launch.waves(&run.device) > 1)
}

/// None if bars were merged, or are of several grids, or if not even one SM fits.
pub fn slots(run: &Run, trace: &Trace, room: Room) -> Option<Diagram> {
    if trace.is_binned() || trace.grids.len() != 1 {
        return None;
    }
    let sms = Vec::from_iter(trace.spans.chunk_by(|a, b| a.sm == b.sm));
    // What would be missed among the first few: a theft, its victim, and an SM with a block more than others.
    let theft = trace.spans.iter().find(|span| span.victim.is_some());
    let victim = theft.and_then(|theft| trace.spans.iter().find(|span| Some(span.block) == theft.victim));
    let fullest = sms.iter().rev().max_by_key(|spans| spans.len()).map(|spans| &spans[0]);
    let telling = [theft, victim, fullest].into_iter().flatten();
    let telling = telling.filter_map(|span| sms.iter().find(|spans| spans[0].sm == span.sm));

    let (mut shown, mut free) = (BTreeMap::new(), room.height.checked_sub(1)?);
    for spans in telling.chain(&sms) {
        if let Entry::Vacant(entry) = shown.entry(spans[0].sm) {
            let Some(places) = places(spans, free) else { break };
            free -= places.len();
            entry.insert(places);
        }
    }

    let mut tracks = Vec::new();
    for (sm, places) in &shown {
        for (index, spans) in places.iter().enumerate() {
            let label = match (index, places.len() - index) {
                (0, 1) => format!("SM {sm:<3}"),
                (0, _) => format!("SM {sm:<3}┌"),
                (_, 1) => format!("{:6}└", ""),
                _ => format!("{:6}│", ""),
            };
            let bars = spans.iter().copied().map(bar).collect();
            tracks.push(Track { label, bars, ..Track::default() });
        }
    }
    let note = match shown.len() == sms.len() {
        true => format!("blocks ran on {} of {} SMs", sms.len(), run.device.sms),
        false => format!("{} of {} busy SMs; a box is a block", shown.len(), sms.len()),
    };
    against_time(tracks, &note, room)
}

/// One SM's spans in at most `most` rows. A block takes the first row that is free, and keeps it.
fn places(spans: &[Span], most: usize) -> Option<Vec<Vec<&Span>>> {
    if spans.len() > most * MOST_IN_A_ROW {
        return None;
    }
    let mut rows: Vec<(u32, Vec<&Span>)> = Vec::new();
    for (index, first) in spans.iter().enumerate() {
        if spans[..index].iter().all(|span| span.block != first.block) {
            let own = spans.iter().filter(|span| span.block == first.block);
            let at =
                rows.iter().position(|(free_from, _)| *free_from <= first.start_ns).unwrap_or(rows.len());
            rows.resize(rows.len().max(at + 1), Default::default());
            rows[at].0 = own.clone().map(|span| span.end_ns).max()?;
            rows[at].1.extend(own);
        }
    }
    let fits = rows.len() <= most && rows.iter().all(|(_, spans)| spans.len() <= MOST_IN_A_ROW);
    fits.then(|| rows.into_iter().map(|(_, spans)| spans).collect())
}

fn bar(&Span { block, phase, victim, start_ns, end_ns, .. }: &Span) -> Bar {
    let wording = match (victim, phase) {
        (Some(victim), _) => [
            format!("{block} does the work of block {victim}"),
            format!("work of {victim}"),
            format!("◄{victim}"),
        ],
        (None, Phase::Cancelled) => {
            [format!("block {block} was cancelled"), format!("{block} cancelled"), format!("×{block}")]
        }
        (None, Phase::Working) => named("block", block),
        (None, _) => {
            [format!("block {block}, {}", Ink::Phase(phase).label()), block.to_string(), block.to_string()]
        }
    };
    Bar { ns: start_ns..end_ns.max(start_ns.saturating_add(1)), wording, phase }
}
