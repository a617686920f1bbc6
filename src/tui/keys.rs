//! The one table behind key dispatch, the footer and the help.

use crossterm::event::KeyCode::{self, *};
use crossterm::event::{KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Next,
    Back,
    NextStep,
    PreviousStep,
    Up,
    Down,
    Left,
    Right,
    Enter,
    Digit(u8),
    NextView,
    PreviousView,
    FullScreen,
    ScrollUp,
    ScrollDown,
    Inspect,
    SlowMotion,
    ZoomIn,
    ZoomOut,
    Pin,
    Clock,
    Continuous,
    Reset,
    Hint,
    Exercise,
    Edit,
    Original,
    FailingCase,
    SaveCsv,
    SaveJson,
    Export,
    Command,
    Glossary,
    Menu,
    Install,
    Reconnect,
    Escape,
    Help,
    Quit,
    Interrupt,
    Suspend,
}

pub struct Binding {
    keys: &'static [(KeyCode, Action)],
    pub label: &'static str,
    /// For the footer.
    brief: &'static str,
    pub help: &'static str,
}

const fn bind(
    keys: &'static [(KeyCode, Action)],
    label: &'static str,
    brief: &'static str,
    help: &'static str,
) -> Binding {
    Binding { keys, label, brief, help }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = &[
    bind(&[(Char(' '), Action::Next), (PageDown, Action::Next)], "space", "next", "next (or PgDn)"),
    bind(&[(Backspace, Action::Back), (PageUp, Action::Back)], "bksp", "back", "back (or PgUp)"),
    bind(&[(Char('<'), Action::PreviousStep), (Char('>'), Action::NextStep)], "< >", "step", "a whole step back, forward"),
    bind(&[(Char('m'), Action::Menu)], "m", "menu", "menu: jump to any step"),
    bind(&[(Char('1'), Action::Digit(1))], "1-4", "answer", "answer a prediction"),
    bind(&[(Char('h'), Action::Hint)], "h", "hint", "a hint, then the solution"),
    bind(&[(Char('g'), Action::Glossary)], "g", "glossary", "glossary"),
    bind(&[(Up, Action::Up), (Down, Action::Down)], "↑↓", "pick", "pick a knob"),
    bind(&[(Left, Action::Left), (Right, Action::Right)], "←→", "change", "turn it"),
    bind(&[(Enter, Action::Enter)], "enter", "type", "type a value: 2^20, 1e6, 1M"),
    bind(&[(Char('r'), Action::Reset)], "r", "reset", "the step's knobs, run again"),
    bind(&[(Char('p'), Action::Pin)], "p", "pin", "pin this run, or unpin"),
    bind(&[(Char('w'), Action::Clock)], "w", "clock", "GPU time or wall time"),
    bind(&[(Char('c'), Action::Continuous)], "c", "sample", "keep sampling"),
    bind(&[(Esc, Action::Escape)], "esc", "leave", "cancel a run, close, or menu"),
    bind(&[(Char('?'), Action::Help)], "?", "keys", "these keys"),
    bind(&[(Char('q'), Action::Quit)], "q", "quit", "quit"),
    bind(&[(Tab, Action::NextView), (BackTab, Action::PreviousView)], "tab", "view", "next view"),
    bind(&[(Char('f'), Action::FullScreen)], "f", "full", "give the view the screen"),
    bind(&[(Char('['), Action::ScrollUp), (Char(']'), Action::ScrollDown)], "[ ]", "scroll", "scroll the text, then the view"),
    bind(&[(Char('i'), Action::Inspect)], "i", "inspect", "inspect blocks with arrows"),
    bind(&[(Char('s'), Action::SlowMotion)], "s", "replay", "replay in slow motion"),
    bind(&[(Char('+'), Action::ZoomIn), (Char('='), Action::ZoomIn), (Char('-'), Action::ZoomOut)], "+ -", "zoom", "zoom the timeline, or threads"),
    bind(&[(Char('e'), Action::Edit)], "e", "edit", "edit the file on screen"),
    bind(&[(Char('o'), Action::Original)], "o", "original", "the original, or your copy"),
    bind(&[(Char('v'), Action::FailingCase)], "v", "failing case", "open the case that fails"),
    bind(&[(Char('x'), Action::Exercise)], "x", "exercise", "the lesson's exercise"),
    bind(&[(Char('l'), Action::Command)], "l", "command", "the command for this screen"),
    bind(&[(Char('d'), Action::SaveCsv), (Char('D'), Action::SaveJson)], "d D", "save", "save the data as CSV, JSON"),
    bind(&[(Char('E'), Action::Export)], "E", "export", "export a stand-alone .cu"),
    bind(&[(Char('I'), Action::Install)], "I", "install", "install NVIDIA's compiler"),
    bind(&[(Char('R'), Action::Reconnect)], "R", "reconnect", "look for the GPU again"),
];

pub fn action(key: KeyEvent) -> Option<Action> {
    // Windows reports AltGr, which types brackets on many keyboards, as Ctrl and Alt together.
    let control = key.modifiers.contains(KeyModifiers::CONTROL) && !key.modifiers.contains(KeyModifiers::ALT);
    match (key.code, control) {
        (Char('c'), true) => Some(Action::Interrupt),
        (Char('z'), true) => Some(Action::Suspend),
        (Char('h'), true) => Some(Action::Back),
        (_, true) => None,
        (Char(digit @ '0'..='9'), _) => Some(Action::Digit(digit as u8 - b'0')),
        (code, _) => BINDINGS
            .iter()
            .flat_map(|binding| binding.keys)
            .find(|(key, _)| *key == code)
            .map(|(_, action)| *action),
    }
}

fn binding(action: Action) -> &'static Binding {
    let found = BINDINGS.iter().find(|binding| binding.keys.iter().any(|(_, bound)| *bound == action));
    found.expect("the footer names only bound actions")
}

/// A key's label in the footer, and what it does there.
pub type Offer = (&'static str, &'static str);

pub fn offer(action: Action, brief: &'static str) -> Offer {
    (binding(action).label, brief)
}

/// With their usual meanings.
pub fn offers(actions: &[Action]) -> Vec<Offer> {
    actions.iter().map(|&action| offer(action, binding(action).brief)).collect()
}
