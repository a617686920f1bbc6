//! A log as a short list of moves, each being one thing that many threads did at one line.
//!
//! Events are gathered, but never moved past another that their thread did, or that touched the same place.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::findings::faults;
use super::log::{Action, Event, GRID_BARRIER, IS_SHARED, Log, Strength};
use super::names::Names;
use super::order::{Block, Place, place};
use crate::outcome::trace::FIRST_CHILD;

/// A loop with more rounds than this becomes one move.
const MOST_ROUNDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    Read,
    Write,
    Atomic,
    /// What each lane has as it comes to a shuffle.
    Hold,
    Shuffle,
    Fence,
    Launch,
    Trap,
    Barrier,
    WarpBarrier,
    GridBarrier,
    /// The host's next launch begins.
    NextGrid,
}

/// Who a column of the picture stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Actor {
    Thread(u16),
    Block(u32),
    /// A whole child grid, counted from 1.
    Child(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deed {
    pub event: Event,
    /// Who wrote the value that it read, or would have, or which lane it took it from.
    pub from: Option<Actor>,
    /// The place had been written by then.
    pub is_written: bool,
    /// It read a place before another wrote it.
    pub is_early: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub verb: Verb,
    pub first: Event,
    pub deeds: BTreeMap<Actor, Vec<Deed>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replay {
    pub names: Names,
    /// The two accesses of each mistake, the most telling first.
    pub faults: Vec<(Event, Event)>,
    /// What the blocks did to global memory.
    pub of_blocks: Vec<Move>,
    /// All that the threads of one block did: that of the first mistake, or else the first.
    pub of_threads: Vec<Move>,
    /// Its number, unless each launch has only the one.
    pub block: Option<u32>,
}

impl Actor {
    pub fn child_number(launch: u32) -> u32 {
        launch.saturating_sub(FIRST_CHILD) + 1
    }

    pub fn block_of(event: &Event) -> Self {
        if event.launch < FIRST_CHILD {
            Self::Block(event.block)
        } else {
            Self::Child(Self::child_number(event.launch))
        }
    }
}

impl Move {
    pub fn is_in_shared_memory(&self) -> bool {
        self.first.flags & IS_SHARED != 0
    }
}

impl Replay {
    pub fn of(log: &Log) -> Self {
        if !log.is_readable() {
            return Self::default();
        }
        let (names, faults) = (Names::of(log), faults(log));
        let chosen = faults.first().map_or((log.featured, 0), |(_, event)| (event.launch, event.block));
        let thread =
            |event: &Event| ((event.launch, event.block) == chosen).then_some(Actor::Thread(event.thread));
        let block = |event: &Event| Some(Actor::block_of(event));
        let is_alone = log.events.iter().all(|event| event.block == 0 && event.launch < FIRST_CHILD);
        let (of_blocks, of_threads) = (moves(log, &names, &block), moves(log, &names, &thread));
        Self { names, faults, of_blocks, of_threads, block: (!is_alone).then_some(chosen.1) }
    }

    /// Whether the threads of one block tell more than the blocks do.
    pub fn opens_on_threads(&self) -> bool {
        let is_within = |(a, b): &(Event, Event)| (a.launch, a.block) == (b.launch, b.block);
        // Blocks that only read and then write have done all that is worth seeing in between.
        let is_inward = self.of_blocks.len() <= 2 && self.of_threads.iter().any(Move::is_in_shared_memory);
        self.block.is_none() || self.faults.first().map_or(is_inward, is_within)
    }
}

/// Moves with one key may be joined: the verb, the host's launch, the line and the buffer.
type Key<'a> = (Verb, u32, &'a [(String, u32)], &'a str);

/// The moves that last read and wrote a place, and who wrote it.
type Touches = (Option<usize>, Option<(usize, Actor)>);

/// A floor is the first move that something may still join.
#[derive(Default)]
struct Gathering<'a> {
    moves: Vec<(Key<'a>, Move)>,
    with_key: HashMap<Key<'a>, Vec<usize>>,
    thread_floors: HashMap<(Block, u16), usize>,
    blocks: HashMap<Block, Progress>,
    grid_floors: HashMap<u32, usize>,
    grid_barriers: HashMap<u32, u32>,
    touched: HashMap<Place, Touches>,
}

#[derive(Default)]
struct Progress {
    floor: usize,
    highest: usize,
    waiting: Vec<Event>,
    grid_barriers: u32,
    /// Its coming to the last of those.
    arrival: Option<Event>,
}

impl<'a> Gathering<'a> {
    fn floor(&self, event: &Event) -> usize {
        let block = (event.launch, event.block);
        let floors = [
            self.thread_floors.get(&(block, event.thread)),
            self.blocks.get(&block).map(|progress| &progress.floor),
            self.grid_floors.get(&event.launch),
        ];
        floors.into_iter().flatten().copied().max().unwrap_or(0)
    }

    /// Returns the move that it joined.
    fn add(&mut self, key: Key<'a>, floor: usize, actor: Actor, deed: Deed) -> usize {
        let (event, floor) = (deed.event, floor.max(self.floor(&deed.event)));
        let alike = self.with_key.entry(key).or_default();
        let at = alike.get(alike.partition_point(|&at| at < floor)).copied().unwrap_or_else(|| {
            alike.push(self.moves.len());
            self.moves.push((key, Move { verb: key.0, first: event, deeds: BTreeMap::new() }));
            self.moves.len() - 1
        });
        self.moves[at].1.deeds.entry(actor).or_default().push(deed);
        let block = (event.launch, event.block);
        self.thread_floors.insert((block, event.thread), at + 1);
        let progress = self.blocks.entry(block).or_default();
        progress.highest = progress.highest.max(at + 1);
        at
    }

    /// A line across, which all that follows in its grid comes after.
    fn rule(&mut self, verb: Verb, event: Event) {
        self.moves.push(((verb, 0, &[], ""), Move { verb, first: event, deeds: BTreeMap::new() }));
        self.grid_floors.insert(event.launch, self.moves.len());
    }

    /// A thread that moves on from a barrier shows that all have arrived.
    fn leave_barrier(&mut self, event: &Event, is_shown: bool) {
        let progress = self.blocks.entry((event.launch, event.block)).or_default();
        if let Some(&arrival) = progress.waiting.iter().find(|arrival| arrival.thread == event.thread) {
            (progress.floor, progress.waiting) = (progress.highest, Vec::new());
            if is_shown {
                self.rule(Verb::Barrier, arrival);
            }
        }
    }
}

fn moves(log: &Log, names: &Names, actor_of: &dyn Fn(&Event) -> Option<Actor>) -> Vec<Move> {
    let events = || log.events.iter().filter_map(|event| Some((*event, actor_of(event)?)));
    let writes = |event: &Event| matches!(log.action(event), Action::Access(access) if access.writes);
    let first_writers: HashMap<_, _> = events()
        .rev()
        .filter(|(event, _)| writes(event))
        .map(|(event, actor)| (place(&event), actor))
        .collect();
    let writers: HashSet<_> =
        events().filter(|(event, _)| writes(event)).map(|(event, actor)| (place(&event), actor)).collect();
    let (mut all, mut newest) = (Gathering::default(), None);
    for (event, actor) in events() {
        let (site, is_thread) = (&log.sites[event.site as usize], matches!(actor, Actor::Thread(_)));
        if event.launch < FIRST_CHILD && newest < Some(event.launch) && newest.replace(event.launch).is_some()
        {
            all.rule(Verb::NextGrid, event);
        }
        all.leave_barrier(&event, is_thread);
        let name = names.element(log, &event).map_or("", |element| element.name);
        let key = |verb| (verb, event.launch.min(FIRST_CHILD), &site.frames[..], name);
        let (deed, block) =
            (Deed { event, from: None, is_written: false, is_early: false }, (event.launch, event.block));
        let is_in_library = site.frames.first().is_some_and(|(file, _)| file.contains("cooperative_groups"));
        match site.action {
            Action::Barrier { .. } => all.blocks.entry(block).or_default().waiting.push(event),
            Action::Access(access) if name == GRID_BARRIER => {
                let progress = all.blocks.entry(block).or_default();
                if access.writes {
                    (progress.grid_barriers, progress.arrival) = (progress.grid_barriers + 1, Some(event));
                }
            }
            Action::Access(access) if is_thread || event.flags & IS_SHARED == 0 => {
                let Progress { grid_barriers: passed, arrival, .. } = all.blocks[&block];
                if passed > *all.grid_barriers.entry(event.launch).or_default() {
                    all.grid_barriers.insert(event.launch, passed);
                    all.rule(Verb::GridBarrier, arrival.unwrap_or(event));
                }
                let verb = match (access.writes, access.strength) {
                    (true, Strength::Atomic(_)) if access.reads => Verb::Atomic,
                    (true, _) => Verb::Write,
                    (false, _) => Verb::Read,
                };
                let (read, written) = all.touched.get(&place(&event)).copied().unwrap_or_default();
                let after_write = written.map_or(0, |(at, _)| at + usize::from(!access.writes));
                let floor = after_write.max(read.filter(|_| access.writes).map_or(0, |at| at + 1));
                let from = written.map(|(_, writer)| writer).or(first_writers.get(&place(&event)).copied());
                let from = from.filter(|_| verb == Verb::Read);
                let is_early =
                    written.is_none() && from.is_some() && !writers.contains(&(place(&event), actor));
                let at = all.add(
                    key(verb),
                    floor,
                    actor,
                    Deed { event, from, is_written: written.is_some(), is_early },
                );
                let touches =
                    if access.writes { (read, Some((at, actor))) } else { (read.max(Some(at)), written) };
                all.touched.insert(place(&event), touches);
            }
            Action::Shuffle(mode) if is_thread => {
                let lane = mode.source(u32::from(event.thread % 32), event.value) as u16;
                let from = Some(Actor::Thread(event.thread / 32 * 32 + lane));
                all.add(key(Verb::Hold), 0, actor, deed);
                all.add(key(Verb::Shuffle), 0, actor, Deed { from, ..deed });
            }
            Action::WarpBarrier if is_thread => _ = all.add(key(Verb::WarpBarrier), 0, actor, deed),
            Action::Fence(_) if !is_in_library => _ = all.add(key(Verb::Fence), 0, actor, deed),
            Action::Trap => _ = all.add(key(Verb::Trap), 0, actor, deed),
            Action::Launch => {
                // A loop of launches is one move, though its first children may be at work by now.
                let floor = all.thread_floors.entry((block, event.thread)).or_default();
                if floor.checked_sub(1).is_some_and(|last| all.moves[last].0 == key(Verb::Launch)) {
                    *floor -= 1;
                }
                let at = all.add(key(Verb::Launch), 0, actor, deed);
                all.grid_floors.insert(event.value as u32, at + 1);
            }
            _ => {}
        }
    }
    all.moves.chunk_by(|(a, _), (b, _)| a == b).flat_map(folded).collect()
}

/// A long loop as one move, and a run of barriers or of one child's rounds as one.
fn folded(alike: &[(Key, Move)]) -> Vec<Move> {
    let mut moves = alike.iter().map(|(_, one)| one.clone());
    let is_of_a_child = |one: &Move| one.deeds.len() == 1 && one.first.launch >= FIRST_CHILD;
    let is_brief = alike.iter().all(|(_, one)| one.verb == Verb::Barrier || is_of_a_child(one));
    if alike.len() <= MOST_ROUNDS && !is_brief {
        return moves.collect();
    }
    let mut whole = moves.next().expect("a chunk is never empty");
    for (actor, deeds) in moves.flat_map(|one| one.deeds) {
        whole.deeds.entry(actor).or_default().extend(deeds);
    }
    vec![whole]
}
