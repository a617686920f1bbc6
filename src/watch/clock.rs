//! What a thread is sure has happened: for each other thread, how far along the log.

use std::rc::Rc;

/// Threads that leave a barrier together share one.
#[derive(Clone, Default)]
pub struct Clock(Rc<Vec<u32>>);

/// A thread's clock, with its own place in the log.
#[derive(Clone)]
pub struct Moment {
    pub clock: Clock,
    pub thread: usize,
    pub at: u32,
}

impl Clock {
    /// Places count from 1, so that 0 is "nothing yet".
    pub fn covers(&self, thread: usize, at: u32) -> bool {
        self.0.get(thread).is_some_and(|&seen| seen >= at)
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn merge(&mut self, other: &Self) {
        if self.0.is_empty() {
            self.clone_from(other);
        } else if !self.is(other) && !other.0.is_empty() {
            let own = Rc::make_mut(&mut self.0);
            own.resize(own.len().max(other.0.len()), 0);
            own.iter_mut().zip(&*other.0).for_each(|(own, other)| *own = (*own).max(*other));
        }
    }

    pub fn learn(&mut self, moments: impl IntoIterator<Item = Moment>) {
        let mut last = Self::default();
        for Moment { clock, thread, at } in moments {
            if !clock.is(&last) {
                self.merge(&clock);
                last = clock;
            }
            let own = Rc::make_mut(&mut self.0);
            own.resize(own.len().max(thread + 1), 0);
            own[thread] = own[thread].max(at);
        }
    }
}
