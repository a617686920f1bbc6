//! Noticing that the learner has saved a file.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use notify::{Event, RecursiveMode, Watcher};

/// Network file systems report no changes, so the files are looked at this often in any case.
const POLL: Duration = Duration::from_millis(200);
/// An editor saves in several steps, and may empty the file first.
const SETTLING: Duration = Duration::from_millis(8);

/// Calls `changed` whenever what `read` finds in `folder` is no longer what was `known`.
pub fn watch<T: PartialEq + Send + 'static>(
    (folder, depth): (PathBuf, RecursiveMode),
    mut known: T,
    read: impl Fn() -> T + Send + 'static,
    changed: impl Fn(&T) + Send + 'static,
) {
    thread::spawn(move || {
        let (stir, stirred) = crossbeam_channel::bounded(1);
        // `stir` itself keeps the channel open, where no watcher can be had.
        let reporter = stir.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // Our own reading is reported too.
            if event.is_ok_and(|event| !event.kind.is_access()) {
                _ = reporter.try_send(());
            }
        });
        let mut is_watched = false;
        loop {
            // The folder is made with the first copy, and may be deleted with the last.
            is_watched = folder.exists()
                && (is_watched
                    || watcher.as_mut().is_ok_and(|watcher| watcher.watch(&folder, depth).is_ok()));
            if stirred.recv_timeout(POLL).is_ok() {
                thread::sleep(SETTLING);
                _ = stirred.try_recv();
            }
            let now = read();
            if now != known {
                changed(&now);
                known = now;
            }
        }
    });
}
