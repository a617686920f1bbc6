//! What goes into the app, and what it asks the outside world to do.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crossterm::event::KeyEvent;

use crate::code::source::File;
use crate::launch::job::Job;
use crate::lesson::{Entry, Lesson};
use crate::protocol::{Event, Request};
use crate::run::Run;
use crate::store::progress::Progress;

/// The learner's kernels that differ from the originals, or why one cannot be read.
pub type EditedSources = BTreeMap<(String, String), Result<Entry, String>>;

pub enum Message {
    Key(KeyEvent),
    Pasted(String),
    Worker(Event),
    /// The answer to `Effect::Play` or `Effect::Compile`.
    Delivered {
        id: u64,
        run: Box<Run>,
    },
    Edited(EditedSources),
    /// The file that was opened, as it has just been saved.
    Reread(Box<Lesson>),
    Installing(String),
    Installed(Result<(), String>),
    Notice(String),
    /// Time since the app started.
    Tick(Duration),
    Resized(u16, u16),
    Redraw,
    Quit,
}

pub enum Effect {
    Send(Request),
    Play {
        id: u64,
        job: Job,
    },
    /// Compile an edit that there is no GPU to run.
    Compile {
        id: u64,
        job: Job,
    },
    SaveProgress(Progress),
    /// Open the copy of a variant's kernel, or of one of its headers. Both are as they come.
    Edit {
        job: Job,
        header: Option<File>,
    },
    EditInPlace(PathBuf),
    /// Write a new file in the current folder.
    Save {
        stem: String,
        extension: &'static str,
        text: String,
    },
    Install {
        major: u32,
    },
    Reconnect,
    Suspend,
    Quit,
}
