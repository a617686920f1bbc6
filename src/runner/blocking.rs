//! A worker for commands that wait for each run.

use crossbeam_channel::Receiver;

use super::WorkerCommand;
use super::live::Live;
use crate::launch::job::{Job, Unit};
use crate::outcome::failure::{Cause, Failure, Outcome};
use crate::protocol::{Event, Machine, Request, Task};
use crate::run::Run;

pub struct Worker {
    live: Live,
    events: Receiver<Event>,
    last_id: u64,
    pub machine: Machine,
}

fn supervisor_gone() -> Failure {
    Cause::Fault.because("the worker's supervisor stopped")
}

impl Worker {
    /// Waits for the card, compiling `units` meanwhile. `note` gets banners and queue messages.
    pub fn connect(command: WorkerCommand, units: Vec<Unit>, note: &dyn Fn(&str)) -> Outcome<Self> {
        let (sender, events) = crossbeam_channel::unbounded();
        let live = Live::start(command, move |event| drop(sender.send(event)));
        live.send(Request::Prepare(units));
        loop {
            match events.recv().map_err(|_| supervisor_gone())? {
                Event::Ready(machine) => return Ok(Self { live, events, last_id: 0, machine }),
                Event::Unavailable(failure) => return Err(failure),
                Event::Note(line) => note(&line),
                _ => {}
            }
        }
    }

    /// `progress` sees the run after each update.
    pub fn run(&mut self, job: &Job, task: Task, progress: &dyn Fn(&Run)) -> Run {
        self.last_id += 1;
        self.live.send(Request::Run { id: self.last_id, job: job.clone(), task });
        let mut run = Run::starting(job);
        while !run.has_ended() {
            match self.events.recv() {
                Ok(Event::Update { id, update }) if id == self.last_id => run.apply(update),
                Ok(_) => continue,
                Err(_) => return Run::failed(job, supervisor_gone()),
            }
            progress(&run);
        }
        run
    }
}
