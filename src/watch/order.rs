//! What orders threads: barriers, fences with atomics, and launches.
//!
//! Only what the program guarantees counts, never the order in which things happened to run.

use std::collections::HashMap;

use super::clock::{Clock, Moment, Seat};
use super::log::{Action, Event, FIRE_AND_FORGET, IS_SHARED, Log, PER_THREAD, Scope, Strength, TAIL};
use crate::outcome::trace::FIRST_CHILD;

const MOST_THREADS: usize = 100_000;
const MOST_BLOCKS: usize = 1024;

/// A block, by its launch and its number.
pub type Block = (u32, u32);
/// An address, with its block if it is in shared memory.
pub type Place = (Option<Block>, u64);

pub fn place(event: &Event) -> Place {
    ((event.flags & IS_SHARED != 0).then_some((event.launch, event.block)), event.address)
}

struct Thread {
    block: Block,
    seat: Seat,
    clock: Clock,
    last: u32,
    /// What its last fence of each scope made ready to publish.
    fenced: [Option<Moment>; 2],
    waiting: Option<Meeting>,
    /// The last clock that it took from an atomic.
    observed: Clock,
    /// The shuffle that gave it a value from a lane that was not there.
    undefined_from: Option<u32>,
}

/// Where threads wait for each other: a block's barrier, or a warp's with a mask.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Meeting(Block, Option<(u16, u32)>);

struct Child {
    launched: Moment,
    parent: Block,
    /// Children with the same one run in turn.
    stream: (u64, Option<u32>, Option<u16>),
}

pub struct Order<'a> {
    log: &'a Log,
    /// Pretends that every atomic has a fence before it, to tell what a fence would mend.
    all_fenced: bool,
    numbers: HashMap<(Block, u16), usize>,
    threads: Vec<Thread>,
    members: HashMap<Block, Vec<usize>>,
    arrivals: HashMap<Meeting, Vec<(usize, Event)>>,
    /// What the atomics on each place have published, to the card or only to a block.
    published: HashMap<(Place, Option<Block>), Clock>,
    children: HashMap<u32, Child>,
    /// What was done before each grid started, and what a dependent one finds when it has waited.
    starts: HashMap<u32, Clock>,
    awaited: HashMap<u32, Clock>,
    /// Pairs of threads that met at different `__syncthreads()`.
    pub strays: Vec<(Event, Event)>,
}

impl<'a> Order<'a> {
    pub fn new(log: &'a Log, all_fenced: bool) -> Self {
        Self {
            log,
            all_fenced,
            numbers: HashMap::new(),
            threads: Vec::new(),
            members: HashMap::new(),
            arrivals: HashMap::new(),
            published: HashMap::new(),
            children: HashMap::new(),
            starts: HashMap::new(),
            awaited: HashMap::new(),
            strays: Vec::new(),
        }
    }

    /// Clocks take memory by the blocks times the threads.
    pub fn is_too_large(&self) -> bool {
        self.threads.len() > MOST_THREADS || self.members.len() > MOST_BLOCKS
    }

    /// Whether what thread `earlier` did at place `at` in the log is sure to come before what `later` does now.
    pub fn precedes(&self, earlier: usize, at: u32, later: usize) -> bool {
        earlier == later || self.threads[later].clock.covers(self.threads[earlier].seat, at)
    }

    pub fn has_fenced(&self, thread: usize) -> bool {
        self.threads[thread].fenced[Scope::Card as usize].is_some()
    }

    /// The site of the shuffle that left the thread with an undefined value, if one did.
    pub fn undefined_from(&self, thread: usize) -> Option<u32> {
        self.threads[thread].undefined_from
    }

    fn moment(&self, thread: usize) -> Moment {
        let Thread { clock, seat, last, .. } = &self.threads[thread];
        Moment { clock: clock.clone(), seat: *seat, at: *last }
    }

    /// The grid, its parent, and so on up to one that the host launched.
    fn lineage(&self, launch: u32) -> impl Iterator<Item = u32> {
        let parent = |launch: &u32| {
            self.children.get(launch).map(|child| child.parent.0).filter(|parent| parent < launch)
        };
        std::iter::successors(Some(launch), parent)
    }

    /// All that has been done by the grids that `is_awaited` picks, and by their descendants.
    fn work_of(&self, is_awaited: impl Fn(u32) -> bool) -> Clock {
        let blocks = self.members.iter().filter(|((launch, _), _)| self.lineage(*launch).any(&is_awaited));
        let mut clock = Clock::default();
        clock.learn(blocks.flat_map(|(_, threads)| threads).map(|&thread| self.moment(thread)));
        clock
    }

    /// Called at a grid's first event, by when all that it waited for is in the log.
    fn start_of(&self, launch: u32) -> Clock {
        let Some(child) = self.children.get(&launch) else {
            return self.work_of(|other| other < launch.min(FIRST_CHILD) && !self.log.dependent);
        };
        let is_ahead = |other: u32| {
            self.children
                .get(&other)
                .is_some_and(|ahead| ahead.parent.0 == child.parent.0 && ahead.stream == child.stream)
        };
        let mut clock = match child.stream.0 {
            FIRE_AND_FORGET => Clock::default(),
            TAIL => self.work_of(|other| other == child.parent.0),
            _ => self.work_of(is_ahead),
        };
        clock.learn([child.launched.clone()]);
        clock
    }

    /// The number of the event's thread, brought up to place `at` in the log.
    pub fn advance(&mut self, event: &Event, at: u32) -> usize {
        let block = (event.launch, event.block);
        if !self.starts.contains_key(&event.launch) {
            self.starts.insert(event.launch, self.start_of(event.launch));
        }
        let thread = *self.numbers.entry((block, event.thread)).or_insert_with(|| {
            let clock = self.starts[&event.launch].clone();
            let row = self.members.get(&block).map_or(self.members.len(), |all| self.threads[all[0]].seat.0);
            self.threads.push(Thread {
                block,
                seat: Seat(row, event.thread),
                clock,
                last: 0,
                fenced: [None, None],
                waiting: None,
                observed: Clock::default(),
                undefined_from: None,
            });
            self.members.entry(block).or_default().push(self.threads.len() - 1);
            self.threads.len() - 1
        });
        // It has moved on, so all who were going to arrive have.
        if let Some(meeting) = self.threads[thread].waiting {
            self.release(meeting);
        }
        self.threads[thread].last = at;
        thread
    }

    /// Takes in what the event does to the order of those after it.
    pub fn apply(&mut self, thread: usize, event: &Event) {
        let block = (event.launch, event.block);
        match self.log.sites[event.site as usize].action {
            Action::Barrier { .. } => self.arrive(thread, event, Meeting(block, None)),
            Action::WarpBarrier | Action::Shuffle(_) => {
                self.arrive(thread, event, Meeting(block, Some((event.thread / 32, event.address as u32))))
            }
            Action::Fence(scope) => self.fence(thread, scope),
            Action::Access(access) if access.writes && access.strength != Strength::Plain => {
                access
                    .releases
                    .or(self.all_fenced.then_some(Scope::Card))
                    .into_iter()
                    .for_each(|scope| self.fence(thread, scope));
                for (audience, moment) in
                    [Some(block), None].into_iter().zip(self.threads[thread].fenced.clone())
                {
                    if let Some(moment) = moment {
                        self.published.entry((place(event), audience)).or_default().learn([moment]);
                    }
                }
            }
            // NVIDIA's own examples put no fence on this side, so none is asked for.
            Action::Observed => {
                let own = &mut self.threads[thread];
                for clock in [Some(block), None]
                    .into_iter()
                    .filter_map(|audience| self.published.get(&(place(event), audience)))
                {
                    if !clock.is(&own.observed) {
                        own.clock.merge(clock);
                        own.observed = clock.clone();
                    }
                }
            }
            Action::Launch => {
                let stream = (
                    event.address,
                    (event.address <= PER_THREAD).then_some(event.block),
                    (event.address == PER_THREAD).then_some(event.thread),
                );
                self.children.insert(
                    event.value as u32,
                    Child { launched: self.moment(thread), parent: block, stream },
                );
            }
            Action::GridWait if self.log.dependent => {
                if !self.awaited.contains_key(&event.launch) {
                    self.awaited.insert(event.launch, self.work_of(|other| other < event.launch));
                }
                self.threads[thread].clock.merge(&self.awaited[&event.launch]);
            }
            Action::Begin
            | Action::Variable(_)
            | Action::Access(_)
            | Action::GridWait
            | Action::Trap
            | Action::Unfollowed(_) => {}
        }
    }

    fn fence(&mut self, thread: usize, scope: Scope) {
        self.threads[thread].fenced[scope as usize] = Some(self.moment(thread));
    }

    fn arrive(&mut self, thread: usize, event: &Event, meeting: Meeting) {
        self.threads[thread].waiting = Some(meeting);
        self.arrivals.entry(meeting).or_default().push((thread, *event));
    }

    fn release(&mut self, meeting: Meeting) {
        let (arrived, sites) = (self.arrivals.remove(&meeting).unwrap_or_default(), &self.log.sites);
        let Some(&(_, first)) = arrived.first() else { return };
        arrived.iter().for_each(|&(thread, _)| self.threads[thread].waiting = None);
        let site = |event: &Event| &sites[event.site as usize];
        let met = match site(&first).action {
            // A shuffle passes values, and orders no memory.
            Action::Shuffle(_) => return self.shuffle(&arrived),
            Action::WarpBarrier => arrived.iter().map(|&(thread, _)| thread).collect(),
            // A block's barrier also waits for those that have returned.
            _ => self.members[&meeting.0].clone(),
        };
        let mut clock = Clock::default();
        clock.learn(met.into_iter().map(|thread| self.moment(thread)));
        arrived.iter().for_each(|&(thread, _)| self.threads[thread].clock = clock.clone());

        let is_aligned = |event: &Event| site(event).action == Action::Barrier { is_aligned: true };
        let stray = arrived
            .iter()
            .map(|(_, event)| event)
            .find(|event| is_aligned(event) && site(event).frames != site(&first).frames);
        self.strays.extend(stray.filter(|_| is_aligned(&first)).map(|stray| (first, *stray)));
    }

    fn shuffle(&mut self, arrived: &[(usize, Event)]) {
        let undefined = |event: &Event| {
            let Action::Shuffle(mode) = self.log.sites[event.site as usize].action else { return None };
            let source = mode.source(u32::from(event.thread % 32), event.value);
            match arrived.iter().find(|(_, other)| u32::from(other.thread % 32) == source) {
                Some(&(other, _)) => self.threads[other].undefined_from,
                None => (event.address >> source & 1 == 1).then_some(event.site),
            }
        };
        let spoiled: Vec<_> =
            arrived.iter().filter_map(|(thread, event)| Some((*thread, undefined(event)?))).collect();
        spoiled
            .into_iter()
            .for_each(|(thread, site)| _ = self.threads[thread].undefined_from.get_or_insert(site));
    }

    /// Ends the barriers that were the last thing that their threads logged.
    pub fn finish(&mut self) {
        let open: Vec<_> = self
            .threads
            .iter()
            .filter_map(|thread| thread.waiting.filter(|meeting| *meeting == Meeting(thread.block, None)))
            .collect();
        open.into_iter().for_each(|meeting| self.release(meeting));
    }
}
