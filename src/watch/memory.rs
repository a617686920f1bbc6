//! Who last touched each word of memory, and which touches collide.

use std::collections::HashMap;

use super::log::{Access, Event, Scope, Strength};
use super::order::{Order, Place, place};

#[derive(Clone, Copy)]
pub struct Touch {
    pub event: Event,
    pub access: Access,
    pub thread: usize,
    pub at: u32,
    /// A volatile store to global memory after a fence, which is how a flag is raised.
    pub is_signal: bool,
    /// The bytes of the word that it touches.
    pub bytes: u8,
}

#[derive(Default)]
struct Word {
    /// The bytes that have been written.
    set: u8,
    reads: Vec<Touch>,
    /// Those that any other atomic of the card takes turns with.
    atomics: Vec<Touch>,
    writes: Vec<Touch>,
}

#[derive(Default)]
pub struct Memory(HashMap<Place, Word>);

pub enum Trouble {
    /// With this earlier touch.
    Race(Touch),
    Unset,
}

impl Touch {
    fn is_card_wide(&self) -> bool {
        self.access.strength == Strength::Atomic(Scope::Card)
    }

    /// Whether it is meant to meet `other` with no order between them.
    fn expects(&self, other: &Self) -> bool {
        match self.access.strength {
            Strength::Atomic(Scope::Card) => true,
            Strength::Atomic(Scope::Block) => {
                (self.event.launch, self.event.block) == (other.event.launch, other.event.block)
            }
            Strength::Volatile => !self.access.writes || self.is_signal,
            Strength::Plain => false,
        }
    }

    fn collides(&self, other: &Self) -> bool {
        let stored = |touch: &Self| {
            touch
                .access
                .has_value
                .then(|| (touch.event.address, touch.event.value << (64 - 8 * touch.access.bytes)))
        };
        // It does not matter which of two equal stores comes last.
        let are_equal_stores = stored(self).is_some() && stored(self) == stored(other);
        self.bytes & other.bytes != 0 && !are_equal_stores && !(self.expects(other) && other.expects(self))
    }
}

impl Memory {
    pub fn touch(&mut self, touch: Touch, order: &Order, mut report: impl FnMut(Trouble)) {
        let (block, start) = place(&touch.event);
        let end = start + u64::from(touch.access.bytes);
        for address in (start / 4 * 4..end).step_by(4) {
            let bytes = (0..4)
                .filter(|byte| (start..end).contains(&(address + byte)))
                .fold(0, |mask, byte| mask | 1 << byte);
            let (touch, word) = (Touch { bytes, ..touch }, self.0.entry((block, address)).or_default());
            let reads = if touch.access.writes { &word.reads[..] } else { &[] };
            let atomics = if touch.is_card_wide() { &[] } else { &word.atomics[..] };
            let is_rival = |earlier: &&Touch| {
                earlier.collides(&touch) && !order.precedes(earlier.thread, earlier.at, touch.thread)
            };
            let rivals = [&word.writes[..], atomics, reads]
                .into_iter()
                .filter_map(|earlier| earlier.iter().find(is_rival));
            rivals.for_each(|earlier| report(Trouble::Race(*earlier)));
            if block.is_some() && touch.access.reads && word.set & bytes != bytes {
                report(Trouble::Unset);
            }
            word.remember(touch);
        }
    }
}

impl Word {
    fn remember(&mut self, touch: Touch) {
        self.set |= if touch.access.writes { touch.bytes } else { 0 };
        // All earlier touches either came before a plain store or were reported, so it stands for them.
        if touch.access.writes && !touch.expects(&touch) {
            for earlier in [&mut self.reads, &mut self.atomics, &mut self.writes] {
                earlier.retain(|earlier| earlier.bytes & !touch.bytes != 0);
            }
        }
        let list = match touch.access.writes {
            false => &mut self.reads,
            true if touch.is_card_wide() => &mut self.atomics,
            true => &mut self.writes,
        };
        // A loop that waits on a word would fill the list.
        list.pop_if(|last| {
            (last.thread, last.event.site, last.bytes) == (touch.thread, touch.event.site, touch.bytes)
        });
        list.push(touch);
    }
}
