//! The I/O that the app asks for, kept off the thread that draws.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::Sender;
use notify::RecursiveMode;

use super::message::{EditedSources, Message};
use super::saves;
use crate::code::source::Source;
use crate::lesson::Course;
use crate::lesson::own_file::OwnFile;
use crate::store::edits::{Copies, Edits};
use crate::store::progress::{Progress, ProgressFile};

/// Runs `chore` on a thread of its own, skipping to the newest input when it falls behind.
pub fn newest_only<T: Send + 'static>(
    mut chore: impl FnMut(T) + Send + 'static,
) -> (Sender<T>, JoinHandle<()>) {
    let (sender, inputs) = crossbeam_channel::unbounded();
    let thread = thread::spawn(move || {
        while let Ok(input) = inputs.recv() {
            chore(inputs.try_iter().last().unwrap_or(input));
        }
    });
    (sender, thread)
}

pub fn progress_saver(file: ProgressFile, messages: Sender<Message>) -> (Sender<Progress>, JoinHandle<()>) {
    let mut warned = false;
    newest_only(move |progress| {
        let notice = file.save(&progress).unwrap_or_else(|error| {
            (!std::mem::replace(&mut warned, true)).then(|| format!("Progress is not being saved: {error:#}"))
        });
        notice.into_iter().for_each(|notice| drop(messages.send(Message::Notice(notice))));
    })
}

pub fn edited_sources(course: &Course, copies: &Copies) -> EditedSources {
    let sources = copies.iter().filter_map(|(names, copy)| {
        let lesson = course.lesson(&names.0).ok()?;
        let entry = lesson.entry(&names.1).ok()?;
        let edit = lesson.with_edits(entry, copy).map_err(|error| format!("{error:#}"));
        (!edit.as_ref().is_ok_and(|edit| edit.source == entry.source)).then(|| (names.clone(), edit))
    });
    sources.collect()
}

pub fn watch_edits(edits: Edits, known: Copies, course: Arc<Course>, messages: Sender<Message>) {
    saves::watch(
        (edits.folder.clone(), RecursiveMode::Recursive),
        known,
        move || edits.read_all(),
        move |copies| drop(messages.send(Message::Edited(edited_sources(&course, copies)))),
    );
}

pub fn watch_own_file(file: OwnFile, known: Source, messages: Sender<Message>) {
    let (place, reader) = ((file.folder().into(), RecursiveMode::NonRecursive), file.clone());
    let read = move || reader.read(None).map_err(|error| format!("{error:#}"));
    saves::watch(place, Ok(known), read, move |source| {
        let entry = source.clone().map_or_else(|why| file.unread(why), |source| file.entry(source));
        drop(messages.send(Message::Reread(file.lesson(entry).into())));
    });
}

pub fn open_editor(path: &Path) -> Result<()> {
    let chosen = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|editor| !editor.trim().is_empty());
    let editor = chosen.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
    let words = if Path::new(&editor).is_file() {
        vec![editor.clone()]
    } else {
        shlex::split(&editor).unwrap_or_default()
    };
    let (program, arguments) =
        words.split_first().with_context(|| format!("cannot make sense of the editor `{editor}`"))?;
    let status = Command::new(program).args(arguments).arg(path).status();
    ensure!(
        status.with_context(|| format!("cannot start `{editor}`; set EDITOR"))?.success(),
        "`{editor}` ended with an error"
    );
    Ok(())
}

/// Writes a file in the current folder under the first name that is free, and returns it.
pub fn save_new(stem: &str, extension: &str, text: &str) -> Result<String> {
    let mut count = 1;
    loop {
        let name =
            if count == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{count}.{extension}") };
        match File::create_new(&name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => count += 1,
            file => {
                let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
                written
                    .inspect_err(|_| drop(std::fs::remove_file(&name)))
                    .with_context(|| format!("cannot write {name}"))?;
                return Ok(name);
            }
        }
    }
}
