//! Taking over the terminal, reading its keys, and always giving it back.

use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::Sender;
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

use super::message::Message;

const POLL: Duration = Duration::from_millis(100);

type Canvas = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

pub struct Terminal {
    /// Never dropped: ratatui would panic if the terminal had gone by then.
    canvas: std::mem::ManuallyDrop<Canvas>,
    keyboard: Arc<Keyboard>,
}

/// Lets an editor or a password prompt have the keys for a while.
#[derive(Default)]
struct Keyboard {
    lent: AtomicBool,
    reading: Mutex<()>,
    /// Set by SIGINT and SIGQUIT. While the keys are lent, those are meant for the guest.
    interrupted: Arc<AtomicBool>,
}

fn take_screen() -> Result<Canvas> {
    enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        crossterm::terminal::Clear(crossterm::terminal::ClearType::All)
    )?;
    // An old Windows console lacks this, and the course still works there.
    drop(execute!(io::stdout(), EnableBracketedPaste));
    Ok(Canvas::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?)
}

/// Errors are ignored: they mean that there is no terminal left to restore.
fn restore() {
    drop(execute!(io::stdout(), DisableBracketedPaste));
    drop(execute!(io::stdout(), LeaveAlternateScreen, cursor::Show));
    drop(disable_raw_mode());
}

pub fn is_present() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

impl Terminal {
    pub fn open(messages: &Sender<Message>) -> Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            // On whichever thread it happened, the screen is no longer ours.
            std::process::exit(101);
        }));
        let keyboard = Arc::<Keyboard>::default();
        signal_hook::flag::register(signal_hook::consts::SIGINT, keyboard.interrupted.clone())?;
        forward_signals(&keyboard, messages.clone())?;
        let terminal = Self { canvas: std::mem::ManuallyDrop::new(take_screen()?), keyboard };
        let (keyboard, keys, hangup) = (terminal.keyboard.clone(), messages.clone(), messages.clone());
        thread::spawn(move || read_keys(&keyboard, &keys));
        // crossterm can spin for ever on a closed terminal, so that is watched for separately.
        thread::spawn(move || {
            while is_present() {
                thread::sleep(5 * POLL);
            }
            drop(hangup.send(Message::Quit));
        });
        Ok(terminal)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        self.canvas.draw(draw)?;
        Ok(())
    }

    /// Gives the terminal back for as long as `guest` runs.
    pub fn lend<R>(&mut self, guest: impl FnOnce() -> R) -> Result<R> {
        self.keyboard.lent.store(true, Ordering::SeqCst);
        drop(self.keyboard.reading.lock());
        restore();
        let result = guest();
        *self.canvas = take_screen()?;
        self.keyboard.interrupted.store(false, Ordering::SeqCst);
        self.keyboard.lent.store(false, Ordering::SeqCst);
        Ok(result)
    }

    /// Ctrl-Z, which raw mode delivers as a key.
    pub fn suspend(&mut self) -> Result<()> {
        #[cfg(unix)]
        // SAFETY: signals our own process group, as the terminal would have.
        self.lend(|| unsafe { libc::kill(0, libc::SIGTSTP) })?;
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

fn read_keys(keyboard: &Keyboard, messages: &Sender<Message>) {
    loop {
        let turn = keyboard.reading.lock();
        if keyboard.lent.load(Ordering::SeqCst) {
            drop(turn);
            thread::sleep(POLL / 10);
            continue;
        }
        if keyboard.interrupted.load(Ordering::SeqCst) {
            return drop(messages.send(Message::Quit));
        }
        let message = match event::poll(POLL).and_then(|ready| ready.then(event::read).transpose()) {
            Ok(Some(Event::Key(key))) => Message::Key(key),
            Ok(Some(Event::Paste(text))) => Message::Pasted(text),
            Ok(Some(Event::Resize(width, height))) => Message::Resized(width, height),
            Ok(_) => continue,
            Err(_) => return drop(messages.send(Message::Quit)),
        };
        drop(messages.send(message));
    }
}

#[cfg(unix)]
fn forward_signals(keyboard: &Keyboard, messages: Sender<Message>) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGQUIT, SIGTERM};
    signal_hook::flag::register(SIGQUIT, keyboard.interrupted.clone())?;
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGTERM])?;
    thread::spawn(move || signals.forever().for_each(|_| drop(messages.send(Message::Quit))));
    Ok(())
}

#[cfg(not(unix))]
fn forward_signals(_: &Keyboard, _: Sender<Message>) -> Result<()> {
    Ok(())
}
