//! A mistake in a log, in a learner's words.

use super::log::{Action, Event, IS_MISALIGNED, IS_SHARED, Log, Strength};
use super::names::Names;
use crate::code::source::File;
use crate::outcome::trace::FIRST_CHILD;
use crate::outcome::verdict::{Finding, FindingKind};
use crate::text::quantity::{commas, counted};

pub struct Explainer<'a> {
    log: &'a Log,
    files: &'a [&'a File],
    own: usize,
    names: Names,
}

impl<'a> Explainer<'a> {
    pub fn new(log: &'a Log, files: &'a [&'a File], own: usize) -> Self {
        Self { log, files, own, names: Names::of(log) }
    }

    /// The innermost line in a file of the author's, or failing that in any of the source's.
    fn line(&self, event: &Event) -> Option<(&'a str, u32)> {
        let site = &self.log.sites[event.site as usize];
        let (file, line) = site.line_in(&self.files[..self.own]).or_else(|| site.line_in(self.files))?;
        Some((&file.name, line))
    }

    fn line_name(&self, event: &Event) -> String {
        match self.line(event) {
            Some((file, line)) if file == self.files[0].name => format!("line {line}"),
            Some((file, line)) => format!("line {line} of {file}"),
            None => "a library's code".into(),
        }
    }

    /// As in `s[17]`, with how many elements there are.
    fn element(&self, event: &Event) -> Option<(String, u64)> {
        self.names.element(self.log, event).map(|element| (format!("`{element}`"), element.length))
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

    /// Whether its thread both reads and writes that place on that line, as `+=` does.
    fn is_update(&self, event: &Event) -> bool {
        let whose = |it: &Event| (it.launch, it.block, it.thread, it.address, it.flags & IS_SHARED);
        let alike = self.log.events.iter().filter(|it| whose(it) == whose(event));
        let verbs: Vec<_> = alike
            .filter(|it| matches!(self.log.sites[it.site as usize].action, Action::Access(_)))
            .filter(|it| self.line(it) == self.line(event))
            .map(|it| self.verb(it))
            .collect();
        verbs.contains(&"reads") && verbs.contains(&"writes")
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
            FindingKind::Race if here == there && self.is_update(first) && self.is_update(second) => format!(
                "{here} races with itself: {one} and {other} each read {target} and write it back, so one update can be lost; that takes an atomic"
            ),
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
