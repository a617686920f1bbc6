//! The far end of `--via`: passes the protocol to a supervised worker on this machine.

use std::io::{self, Write};

use anyhow::Result;

use super::WorkerCommand;
use super::live::Live;
use crate::protocol::{self, Event, VERSION};

pub fn serve(command: WorkerCommand) -> Result<()> {
    // A login banner may not have ended its last line.
    writeln!(io::stdout())?;
    protocol::write_line(io::stdout(), &Event::Hello { version: VERSION.into() })?;
    let live = Live::start(command, |event| {
        // If this fails the link is gone, and the loop below is about to end.
        if !matches!(event, Event::Hello { .. }) {
            drop(protocol::write_line(io::stdout(), &event));
        }
    });
    let mut input = io::stdin().lock();
    while let Some(line) = protocol::read_line(&mut input)? {
        live.send(serde_json::from_slice(&line)?);
    }
    Ok(())
}
