//! What each block of a watched call did, as far as the addresses in its log tell.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Run;
use crate::knob::params::Params;
use crate::watch::log::{Access, Action, Event, Extent, GRID_BARRIER, IS_SHARED, Log};
use crate::workload::{Item, Items, Outline};

/// The log of a small run has far fewer; a damaged one might not.
const MOST_ITEMS: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    pub items: Items,
    pub count: u64,
    /// The items of each row whose two ends were read, by its number.
    pub rows: BTreeMap<u64, Range<u64>>,
    /// By launch and number. A launch that did nothing to tell of is left out.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub launch: u32,
    pub number: u32,
    pub sm: u32,
    pub ns: Range<u32>,
    /// In order of time.
    pub deeds: Vec<Deed>,
    /// In order of item.
    pub reads: Vec<WarpRead>,
}

/// From its first access until the next deed's, unless it was marked as finished before.
#[derive(Clone, Debug, PartialEq)]
pub struct Deed {
    pub ns: Range<u32>,
    pub what: Did,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Did {
    Items {
        range: Range<u64>,
        row: Option<u64>,
        victim: Option<u32>,
    },
    /// The number that it drew from the counter.
    Ticket(u64),
    Launch,
    /// At the barrier for the whole grid.
    Wait,
    /// Another buffer than the items'. `entries` is None if it has only one.
    Touched {
        buffer: String,
        entries: Option<Range<u64>>,
        verb: Verb,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Read,
    Write,
    Atomic,
}

/// Neighbouring items that one warp read, each thread's as its `turn`-th read.
#[derive(Clone, Debug, PartialEq)]
pub struct WarpRead {
    pub items: Range<u64>,
    /// Those of the first item and the last.
    pub threads: (u16, u16),
    pub turn: u32,
}

impl Run {
    /// None unless this very setting was watched, to its end.
    pub fn work(&self) -> Option<&Work> {
        self.close_up.as_ref().filter(|close_up| close_up.params == self.setting.params)?.work(&self.workload)
    }
}

/// A block's first read of an item.
#[derive(Clone, Copy)]
struct Read {
    ns: u32,
    thread: u16,
    turn: u32,
    /// How many results its warp had written by then.
    results: u32,
}

/// One block's accesses, as they come.
#[derive(Default)]
struct Tally {
    sm: u32,
    ns: Option<Range<u32>>,
    reads: BTreeMap<u64, Read>,
    turns: BTreeMap<u16, u32>,
    results: BTreeMap<u16, u32>,
    finished: BTreeMap<u64, u32>,
    /// When it tried to take from whom, and what they had. It succeeded if it then does one of those.
    thefts: Vec<(u32, u32, Range<u64>)>,
    others: Vec<(u32, Did)>,
}

impl Work {
    pub fn of(log: &Log, workload: &Outline, params: &Params) -> Option<Self> {
        let items = workload.shared_out?;
        let count = workload.buffer(items.buffer)?.length.at(params)?;
        if !log.is_readable() || log.overflowed || count > MOST_ITEMS {
            return None;
        }
        let extent = log.buffers.iter().find(|buffer| buffer.name == items.buffer)?;
        let item_bytes = extent.bytes.checked_div(count).filter(|&bytes| bytes > 0)?;
        // The clock may wrap, and the log is not quite in order of time.
        let anchor = log.events[0].time;
        let earliest = log.events.iter().map(|event| event.time.wrapping_sub(anchor) as i32).min()?;
        let origin = anchor.wrapping_add_signed(earliest);

        let is_barrier =
            |event: &&Event| matches!(log.action(event), Action::Variable(name) if name == GRID_BARRIER);
        let barrier =
            log.events.iter().find(is_barrier).map(|it| it.address..it.address.saturating_add(it.value));
        let (mut tallies, mut offsets) = (BTreeMap::<_, Tally>::new(), BTreeMap::new());
        for event in &log.events {
            let (tally, ns) =
                (tallies.entry((event.launch, event.block)).or_default(), event.time.wrapping_sub(origin));
            let known = tally.ns.take().unwrap_or(ns..ns);
            (tally.sm, tally.ns) = (event.sm, Some(known.start.min(ns)..known.end.max(ns.saturating_add(1))));
            tally.others.extend((*log.action(event) == Action::Launch).then_some((ns, Did::Launch)));
            let arrives = matches!(log.action(event), Action::Access(access) if access.writes)
                && barrier.as_ref().is_some_and(|words| words.contains(&event.address));
            tally.others.extend(arrives.then_some((ns, Did::Wait)));
            let Some((access, buffer, offset)) = place(log, event) else { continue };
            let (name, entry) = (buffer.name.as_str(), offset / u64::from(access.element_bytes));
            let is_atomic = access.reads && access.writes;
            match name {
                _ if name == items.buffer && access.reads => {
                    let end = offset.saturating_add(access.bytes.into()).div_ceil(item_bytes);
                    tally.read(offset / item_bytes..end.min(count), event.thread, ns);
                }
                _ if items.offsets.contains(&name) => drop(offsets.insert(entry, event.got)),
                _ if Some(name) == items.finished => drop(tally.finished.insert(entry, ns)),
                "ticket" if is_atomic => tally.others.push((ns, Did::Ticket(event.got))),
                // The layouts are those of `ranges.cuh` and `steal.cuh`.
                "ranges" if is_atomic && entry != u64::from(event.block) => {
                    tally.thefts.push((ns, entry as u32, event.got & 0xffff_ffff..event.got >> 32));
                }
                "claims"
                    if is_atomic && event.got == 0 && entry > 0 && entry - 1 != u64::from(event.block) =>
                {
                    tally.thefts.push((ns, (entry - 1) as u32, entry - 1..entry));
                }
                "ticket" | "ranges" | "claims" => {}
                _ => {
                    *tally.results.entry(event.thread / 32).or_default() += u32::from(access.writes);
                    // Where every task has a result of its own, writing it goes without saying.
                    if workload.item == Item::Element {
                        tally.touch(buffer, entry, access, ns);
                    }
                }
            }
        }

        let ends = |(&row, &start): (&u64, &u64)| Some((row, start..*offsets.get(&row.checked_add(1)?)?));
        let rows = offsets.iter().filter_map(ends).filter(|(_, row)| row.start < row.end && row.end <= count);
        let rows = rows.collect();
        let finish = |(id, tally): (_, Tally)| tally.into_block(id, items, &rows);
        let all: Vec<Block> = tallies.into_iter().map(finish).collect();
        let launches = all.chunk_by(|a, b| a.launch == b.launch);
        let telling = launches.filter(|blocks| blocks.iter().any(|block| !block.deeds.is_empty()));
        let blocks: Vec<Block> = telling.flatten().cloned().collect();
        blocks.iter().any(|block| !block.reads.is_empty()).then_some(Self { items, count, rows, blocks })
    }

    /// From the first block's start to the last one's end.
    pub fn ns(&self) -> Range<u32> {
        let start = self.blocks.iter().map(|block| block.ns.start).min().unwrap_or(0);
        start..self.blocks.iter().map(|block| block.ns.end).max().unwrap_or(0)
    }
}

/// The buffer that an event reads or writes, and how far into it.
fn place<'a>(log: &'a Log, event: &Event) -> Option<(Access, &'a Extent, u64)> {
    let (&Action::Access(access), 0) = (log.action(event), event.flags & IS_SHARED) else { return None };
    log.buffers.iter().find_map(|buffer| {
        let offset = event.address.checked_sub(buffer.address).filter(|&offset| offset < buffer.bytes)?;
        Some((access, buffer, offset))
    })
}

impl Tally {
    fn read(&mut self, items: Range<u64>, thread: u16, ns: u32) {
        let (turn, results) = (self.turns.entry(thread).or_default(), self.results.get(&(thread / 32)));
        let read = Read { ns, thread, turn: *turn, results: results.copied().unwrap_or(0) };
        *turn += 1;
        for item in items {
            self.reads.entry(item).or_insert(read);
        }
    }

    /// Like accesses in a row are one deed.
    fn touch(&mut self, extent: &Extent, entry: u64, access: Access, ns: u32) {
        let verb = match (access.reads, access.writes) {
            (true, true) => Verb::Atomic,
            (true, false) => Verb::Read,
            (false, _) => Verb::Write,
        };
        let own = entry..entry.saturating_add((access.bytes / access.element_bytes).max(1).into());
        match self.others.last_mut() {
            Some((_, Did::Touched { buffer, entries, verb: last }))
                if *buffer == extent.name && *last == verb =>
            {
                *entries = entries.take().map(|known| known.start.min(own.start)..known.end.max(own.end));
            }
            _ => {
                let entries = (extent.bytes > access.element_bytes.into()).then_some(own);
                self.others.push((ns, Did::Touched { buffer: extent.name.clone(), entries, verb }));
            }
        }
    }

    fn into_block(
        self,
        (launch, number): (u32, u32),
        items: Items,
        rows: &BTreeMap<u64, Range<u64>>,
    ) -> Block {
        let (ns, reads) = (self.ns.unwrap_or_default(), Vec::from_iter(self.reads));
        let row_from: BTreeMap<u64, u64> = rows.iter().map(|(&row, items)| (items.start, row)).collect();
        let row_of = |item: u64| {
            row_from.range(..=item).next_back().map(|(_, &row)| row).filter(|row| rows[row].contains(&item))
        };
        let extent = |reads: &[(u64, Read)]| reads[0].0..reads[reads.len() - 1].0 + 1;
        let same_warp = |a: &Read, b: &Read| a.thread / 32 == b.thread / 32;

        // A warp that has written a result between two neighbours took them as two pieces of work.
        let stretches = reads.chunk_by(|(before, a), (item, b)| {
            let is_cut = row_from.contains_key(item) || (same_warp(a, b) && a.results != b.results);
            before + 1 == *item && items.finished.is_none() && !is_cut
        });
        let mut starts = self.others;
        starts.extend(stretches.map(|stretch| {
            let (range, start) =
                (extent(stretch), stretch.iter().map(|(_, read)| read.ns).min().unwrap_or(0));
            let theft = self.thefts.iter().rfind(|(at, _, had)| *at <= start && had.contains(&range.start));
            (start, Did::Items { row: row_of(range.start), victim: theft.map(|theft| theft.1), range })
        }));
        starts.sort_by_key(|(start, _)| *start);
        let nexts = starts.iter().skip(1).map(|(start, _)| *start).chain([ns.end]);
        let deeds = starts.iter().zip(nexts).map(|((start, what), next)| {
            let finished = match what {
                Did::Items { range, .. } => self.finished.get(&range.start),
                _ => None,
            };
            Deed { ns: *start..finished.map_or(next, |&end| end.clamp(*start, next)), what: what.clone() }
        });

        let by_warp = reads
            .chunk_by(|(before, a), (item, b)| before + 1 == *item && same_warp(a, b) && a.turn == b.turn)
            .map(|reads| WarpRead {
                items: extent(reads),
                threads: (reads[0].1.thread, reads[reads.len() - 1].1.thread),
                turn: reads[0].1.turn,
            });
        Block { launch, number, sm: self.sm, deeds: deeds.collect(), reads: by_warp.collect(), ns }
    }
}
