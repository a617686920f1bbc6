//! A lane for each block of a watched run, with what it did and when.

use std::collections::BTreeSet;
use std::ops::Range;

use super::axis::{Bar, Track, against_time};
use super::{Diagram, Room, Wording, block_label, first_to_last, named, width};
use crate::outcome::trace::{FIRST_CHILD, Phase};
use crate::report::grids::host_kernel;
use crate::report::staging::{Role, Traced};
use crate::run::work::{Block, Did, Verb, Work};
use crate::text::quantity::counted;
use crate::workload::Items;

/// More would have no column each, and would take long to place.
const MOST_DEEDS: usize = 400;
const LONGEST_NAME: usize = 13;

/// None unless each of the runs was watched. They share one axis.
pub fn lanes(runs: &[Traced], room: Room) -> Option<Diagram> {
    let mut works: Vec<_> = runs.iter().map(|lane| Some((lane, lane.run.work()?))).collect::<Option<_>>()?;
    let blocks = || works.iter().flat_map(|(_, work)| &work.blocks);
    let (height, mut note) = (room.height.checked_sub(1)?, "watched run: times include logging".to_string());
    if height < 3 || blocks().map(|block| block.deeds.len()).sum::<usize>() > MOST_DEEDS {
        return None;
    }
    if works.len() > 1 && blocks().count() > height {
        works.drain(..works.len() - 1);
        note += "; pinned hidden";
    }

    let mut tracks = Vec::new();
    for &(lane, work) in &works {
        let launches = Vec::from_iter(work.blocks.chunk_by(|a, b| a.launch == b.launch));
        let (wordings, origin) = (Wordings::new(work), work.ns().start);
        let since = |ns: &Range<u32>| ns.start - origin..ns.end - origin;
        for (index, blocks) in launches.iter().enumerate() {
            let mut group = match blocks[0].launch {
                _ if lane.role == Some(Role::Old) && index == 0 => "old",
                _ if works.len() > 1 && index == 0 => lane.name,
                _ if launches.len() == 1 => "",
                FIRST_CHILD.. => "child",
                launch => host_kernel(lane.run, launch as usize).unwrap_or("next launch"),
            };
            for Block { number, sm, ns, deeds, .. } in *blocks {
                let bars = deeds.iter().map(|deed| {
                    let (wording, phase) = wordings.of(&deed.what);
                    Bar { ns: since(&deed.ns), wording, phase }
                });
                let track =
                    Track { label: block_label(*number, *sm), alive: since(ns), bars: bars.collect() };
                tracks
                    .push((String::from_iter(std::mem::take(&mut group).chars().take(LONGEST_NAME)), track));
            }
        }
    }
    if tracks.len() > height {
        // The last lane stays: it is often the one that finishes the job.
        let hidden = tracks.drain(height - 2..tracks.len() - 1).count();
        let label = format!("… {}", counted(hidden as u64, "block"));
        tracks.insert(height - 2, (String::new(), Track { label, ..Track::default() }));
    }
    let indent = tracks.iter().map(|(group, _)| width(group) + usize::from(!group.is_empty())).max()?;
    let grouped =
        |(group, track): (String, Track)| Track { label: format!("{group:indent$}{}", track.label), ..track };
    against_time(tracks.into_iter().map(grouped).collect(), &note, room)
}

/// What a run's deeds are called.
pub(super) struct Wordings<'a> {
    work: &'a Work,
    /// The first item of each stretch that some block did.
    starts: BTreeSet<u64>,
}

impl<'a> Wordings<'a> {
    pub fn new(work: &'a Work) -> Self {
        let deeds = work.blocks.iter().flat_map(|block| &block.deeds);
        let starts = deeds.filter_map(|deed| match &deed.what {
            Did::Items { range, .. } => Some(range.start),
            _ => None,
        });
        Self { work, starts: starts.collect() }
    }

    /// With the phase whose colour it takes.
    pub fn of(&self, what: &Did) -> (Wording, Phase) {
        let Items { noun, buffer, finished, .. } = self.work.items;
        match what {
            Did::Items { range, victim: Some(victim), .. } => {
                let items = first_to_last(range);
                let stole = |what: &str| format!("stole {what}{items} from block {victim}");
                ([stole(&format!("{noun} ")), stole(""), format!("{items}◄{victim}")], Phase::Stolen)
            }
            Did::Items { range, row: Some(row), .. } if self.work.rows[row] == *range => {
                ([format!("all of row {row}"), format!("row {row}"), row.to_string()], Phase::Working)
            }
            Did::Items { range, row: Some(row), .. } => {
                let pieces = self.starts.range(self.work.rows[row].clone());
                let index = pieces.clone().filter(|&&start| start < range.start).count();
                let name = match ('a'..='z').nth(index) {
                    Some(letter) => format!("{row}{letter}"),
                    None => format!("{row}.{}", index + 1),
                };
                let full = format!("row {row}, piece {} of {}", index + 1, pieces.count());
                ([full, format!("row {name}"), name], Phase::Child)
            }
            Did::Items { range, .. } if finished.is_some() => (named(noun, range.start), Phase::Working),
            Did::Items { range, .. } => {
                let items = first_to_last(range);
                ([format!("reads {buffer}[{items}]"), format!("{buffer}[{items}]"), items], Phase::Working)
            }
            Did::Ticket(_) if finished.is_some() => {
                (["asks the queue", "?", "?"].map(String::from), Phase::Atomic)
            }
            Did::Launch => (["launches a child", "launches", "◆"].map(String::from), Phase::Atomic),
            Did::Ticket(number) => {
                let brief = format!("ticket {number}");
                ([format!("draws {brief}"), brief, format!("#{number}")], Phase::Atomic)
            }
            Did::Touched { buffer, entries, verb } => {
                let entries = entries.as_ref().map(|range| format!("[{}]", first_to_last(range)));
                let place = format!("{buffer}{}", entries.as_deref().unwrap_or_default());
                let (verb, sign, phase) = match verb {
                    Verb::Read => ("reads", "←", Phase::Waiting),
                    Verb::Write => ("writes", "→", Phase::Finishing),
                    Verb::Atomic => ("atomic on", "+", Phase::Atomic),
                };
                (
                    [
                        format!("{verb} {place}"),
                        format!("{sign}{place}"),
                        format!("{sign}{}", entries.as_ref().unwrap_or(buffer)),
                    ],
                    phase,
                )
            }
        }
    }
}
