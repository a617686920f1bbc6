//! What a thread is sure has happened: for each other thread, how far along the log.

use std::rc::Rc;

const MOST_IN_A_BLOCK: usize = 1024;

/// A row for each block. Threads that leave a barrier together share one, and others share rows.
#[derive(Clone, Default)]
pub struct Clock(Rc<Vec<Option<Rc<[u32; MOST_IN_A_BLOCK]>>>>);

/// A block, counted over all the grids of a log, and a thread of it.
#[derive(Clone, Copy)]
pub struct Seat(pub usize, pub u16);

/// A thread's clock, with its own place in the log.
#[derive(Clone)]
pub struct Moment {
    pub clock: Clock,
    pub seat: Seat,
    pub at: u32,
}

impl Clock {
    /// Places count from 1, so that 0 is "nothing yet".
    pub fn covers(&self, Seat(block, thread): Seat, at: u32) -> bool {
        matches!(self.0.get(block), Some(Some(row)) if row[usize::from(thread) % MOST_IN_A_BLOCK] >= at)
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn merge(&mut self, other: &Self) {
        if self.0.is_empty() {
            return self.clone_from(other);
        } else if self.is(other) || other.0.is_empty() {
            return;
        }
        let rows = Rc::make_mut(&mut self.0);
        rows.resize(rows.len().max(other.0.len()), None);
        for (own, other) in rows.iter_mut().zip(&*other.0) {
            match (own, other) {
                (Some(own), Some(other)) if !Rc::ptr_eq(own, other) => Rc::make_mut(own)
                    .iter_mut()
                    .zip(&**other)
                    .for_each(|(own, other)| *own = (*own).max(*other)),
                (own @ None, other) => own.clone_from(other),
                _ => {}
            }
        }
    }

    pub fn learn(&mut self, moments: impl IntoIterator<Item = Moment>) {
        let mut last = Self::default();
        for Moment { clock, seat: Seat(block, thread), at } in moments {
            if !clock.is(&last) {
                self.merge(&clock);
                last = clock;
            }
            let rows = Rc::make_mut(&mut self.0);
            rows.resize(rows.len().max(block + 1), None);
            let row = Rc::make_mut(rows[block].get_or_insert_with(|| Rc::new([0; MOST_IN_A_BLOCK])));
            let seen = &mut row[usize::from(thread) % MOST_IN_A_BLOCK];
            *seen = (*seen).max(at);
        }
    }
}
