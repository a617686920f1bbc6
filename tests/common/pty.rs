//! A program in a pseudo-terminal, and the screen that a person would see.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(40);

pub struct Pty {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    pub parser: vt100::Parser,
    /// Every byte written so far.
    pub raw: Vec<u8>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl Pty {
    /// Takes the program, arguments, folder and added variables of `command`.
    pub fn start(command: &Command, cols: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap_or(&std::env::current_dir().unwrap()));
        ["NO_COLOR", "COLORTERM", "VISUAL"].into_iter().for_each(|name| builder.env_remove(name));
        builder.env("TERM", "xterm-256color");
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| builder.env(name, value));

        let pair = native_pty_system().openpty(size(cols, rows)).unwrap();
        let child = pair.slave.spawn_command(builder).unwrap();
        let (mut reader, keyboard) =
            (pair.master.try_clone_reader().unwrap(), pair.master.take_writer().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut bytes)
                && sender.send(bytes[..count].to_vec()).is_ok()
            {}
        });
        Self {
            child,
            master: pair.master,
            parser: vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0),
            raw: Vec::new(),
            keyboard,
            output,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Types `keys`; arrows stand for their keys.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        let keys =
            keys.replace('↑', "\x1b[A").replace('↓', "\x1b[B").replace('→', "\x1b[C").replace('←', "\x1b[D");
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master.resize(size(cols, rows)).unwrap();
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents().replace('\u{a0}', " ")
    }

    /// Takes in output for up to `patience`, and says whether there was any.
    pub fn listen(&mut self, patience: Duration) -> bool {
        let Ok(first) = self.output.recv_timeout(patience) else { return false };
        for bytes in [first].into_iter().chain(self.output.try_iter()) {
            self.parser.process(&bytes);
            self.raw.extend(bytes);
        }
        true
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> &mut Self {
        let began = Instant::now();
        while !condition(self) {
            let heard = self.listen(PATIENCE.saturating_sub(began.elapsed()));
            assert!(heard && began.elapsed() < PATIENCE, "gave up waiting for {what} on:\n{}", self.text());
        }
        self
    }

    /// Waits until all the phrases are on screen together.
    #[track_caller]
    pub fn shows(&mut self, phrases: &[&str]) -> &mut Self {
        self.until(&format!("{phrases:?}"), |pty| {
            let text = pty.text();
            phrases.iter().all(|phrase| text.contains(phrase))
        })
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> u32 {
        while self.listen(PATIENCE) {}
        let began = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status.exit_code();
            }
            assert!(began.elapsed() < PATIENCE / 10, "still running:\n{}", self.text());
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        drop(self.child.kill());
    }
}
