//! A mistake in a log, in a learner's words.

use super::log::{Action, Event, Extent, IS_MISALIGNED, IS_SHARED, Log, Strength};
use crate::code::source::File;
use crate::outcome::trace::FIRST_CHILD;
use crate::outcome::verdict::{Finding, FindingKind};
use crate::text::quantity::{commas, counted};

/// An address further than this from any buffer is not put down to one.
const NEAR: u64 = 1 << 20;

pub struct Explainer<'a> {
    log: &'a Log,
    files: &'a [&'a File],
    own: usize,
}

impl<'a> Explainer<'a> {
    pub fn new(log: &'a Log, files: &'a [&'a File], own: usize) -> Self {
        Self { log, files, own }
    }

    /// The innermost line in a file of the author's, or failing that in any of the source's.
    fn line(&self, event: &Event) -> Option<(&'a str, u32)> {
        let within = |files: &'a [&'a File]| {
            self.log.sites[event.site as usize].frames.iter().find_map(|(path, line)| {
                let is_it = |file: &&&File| {
                    path.replace('\\', "/")
                        .strip_suffix(file.name.trim_start_matches("./"))
                        .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
                };
                Some((files.iter().find(is_it)?.name.as_str(), *line))
            })
        };
        within(&self.files[..self.own]).or_else(|| within(self.files))
    }

    fn line_name(&self, event: &Event) -> String {
        match self.line(event) {
            Some((file, line)) if file == self.files[0].name => format!("line {line}"),
            Some((file, line)) => format!("line {line} of {file}"),
            None => "a library's code".into(),
        }
    }

    /// The buffer or variable that the event's address is in, or nearest to.
    fn nearest(&self, event: &Event) -> Option<Extent> {
        let is_shared = event.flags & IS_SHARED != 0;
        let alike = self
            .log
            .events
            .iter()
            .filter(|other| other.launch == event.launch && (other.flags & IS_SHARED != 0) == is_shared);
        let variables = alike.filter_map(|other| match &self.log.sites[other.site as usize].action {
            Action::Variable(name) => {
                Some(Extent { name: name.clone(), address: other.address, bytes: other.value })
            }
            _ => None,
        });
        // Running past the end is likelier than falling short of the start.
        let distance = |extent: &Extent| match event.address.checked_sub(extent.address) {
            Some(offset) => (offset + 1).saturating_sub(extent.bytes),
            None => (extent.address - event.address).saturating_mul(16),
        };
        let all = variables.chain(self.log.buffers.iter().filter(|_| !is_shared).cloned());
        all.min_by_key(distance).filter(|extent| distance(extent) < NEAR)
    }

    /// As in `s[17]`, with how many elements there are.
    fn element(&self, event: &Event) -> Option<(String, u64)> {
        let Action::Access(access) = self.log.sites[event.site as usize].action else { return None };
        let (extent, size) = (self.nearest(event)?, u64::from(access.element_bytes));
        // A vector that only ends outside is named by the element that does.
        let (offset, length) = (event.address.wrapping_sub(extent.address) as i64, extent.bytes / size);
        let overhangs = (0..extent.bytes as i64).contains(&offset)
            && offset as u64 + u64::from(access.bytes) > extent.bytes;
        let index = if overhangs { length as i64 } else { offset.div_euclid(size as i64) };
        Some((
            if length == 1 && index == 0 {
                format!("`{}`", extent.name)
            } else {
                format!("`{}[{index}]`", extent.name)
            },
            length,
        ))
    }

    fn target(&self, event: &Event) -> String {
        self.element(event).map_or("memory".into(), |(name, _)| name)
    }

    fn verb(&self, event: &Event) -> &'static str {
        match self.log.sites[event.site as usize].action {
            Action::Access(access) if access.writes && matches!(access.strength, Strength::Atomic(_)) => {
                "atomically updates"
            }
            Action::Access(access) if access.writes => "writes",
            _ => "reads",
        }
    }

    /// Names two threads by what tells them apart, and says what they lack.
    fn rivals(first: &Event, second: &Event) -> ([String; 2], &'static str) {
        let (both, is_child) = ([first, second], |event: &Event| event.launch >= FIRST_CHILD);
        let grid = |event: &Event| match is_child(event) {
            true => format!("child {}", event.launch - FIRST_CHILD + 1),
            false if is_child(first) || is_child(second) => "the parent".into(),
            false => format!("launch {}", event.launch + 1),
        };
        match () {
            () if first.launch != second.launch => (both.map(grid), "neither waits for the other"),
            () if first.block != second.block => (
                both.map(|event| format!("block {}", event.block)),
                "nothing makes one block wait for the other",
            ),
            () if first.thread / 32 != second.thread / 32 => {
                (both.map(|event| format!("thread {}", event.thread)), "no barrier comes between")
            }
            () => (
                both.map(|event| format!("thread {}", event.thread)),
                "no barrier comes between (even in one warp, that takes __syncwarp)",
            ),
        }
    }

    pub fn explain(&self, kind: FindingKind, first: &Event, second: &Event) -> Finding {
        // The writer comes first, whichever ran first.
        let swaps = matches!(kind, FindingKind::Race | FindingKind::MissingFence)
            && self.verb(first) != "writes"
            && self.verb(second) != "reads";
        let (first, second) = if swaps { (second, first) } else { (first, second) };
        let (here, there, target) = (self.line_name(first), self.line_name(second), self.target(first));
        let ([one, other], lack) = Self::rivals(first, second);
        let (verb, thread) = (self.verb(first), format!("thread {} of block {}", first.thread, first.block));
        let message = match kind {
            FindingKind::Race => {
                let lines = if here == there {
                    format!("{here} races with itself")
                } else {
                    format!("{here} races with {there}")
                };
                format!("{lines}: {one} {verb} {target} while {other} {} it, and {lack}", self.verb(second))
            }
            FindingKind::MissingFence => {
                format!(
                    "{here} needs a __threadfence() after it: {other} can see the atomic of {one}, and still find an old {target} on {there}"
                )
            }
            FindingKind::Trap => {
                format!("{here} stops the kernel, by a failed assert or a trap, in {thread}")
            }
            FindingKind::UnsetShared => {
                format!("{here} uses shared memory that was never set: {thread} {verb} {target}")
            }
            FindingKind::OutOfBounds => match self.element(first) {
                _ if first.flags & IS_MISALIGNED != 0 => {
                    format!("{here} {verb} a wide value at {target}, which is not aligned to its size")
                }
                Some((name, length)) => format!(
                    "{here} goes out of bounds: {thread} {verb} {name}, and there is room for {}",
                    counted(length, "element")
                ),
                None => format!("{here} goes out of bounds: {thread} {verb} memory that is in no buffer"),
            },
            FindingKind::DivergentBarrier => {
                format!(
                    "{one} waits at the __syncthreads() on {here} while {other} waits at the one on {there}; all must reach the same one"
                )
            }
            FindingKind::AbsentLane => {
                format!(
                    "{here} shuffles from a lane that has returned or gone another way, and thread {} goes on to store on {there}",
                    commas(second.thread.into())
                )
            }
            FindingKind::Unfollowed => match &self.log.sites[first.site as usize].action {
                Action::Unfollowed(what) => {
                    format!("{here} uses `{what}`, which cannot be watched for races")
                }
                _ => format!("{here} cannot be watched for races"),
            },
        };
        let mut places: Vec<_> = [first, second].into_iter().filter_map(|event| self.line(event)).collect();
        places.sort_by_key(|&(file, line)| (self.files.iter().position(|known| known.name == file), line));
        places.dedup();
        let file = places.first().map_or(&*self.files[0].name, |place| place.0);
        let lines = places.iter().filter(|place| place.0 == file).map(|place| place.1).collect();
        Finding { kind, file: file.into(), lines, message }
    }
}
