//! A close-up as a table: a column for each thread or block, and a row for each thing that they did.

mod rows;
mod values;

use self::rows::{Cell, Row, Shape};
use self::values::Values;
use super::sheet::{Pen, Sheet, SheetRow};
use super::staging::Staging;
use crate::code::source::{File, Source};
use crate::knob::Knob;
use crate::knob::params::Op;
use crate::lesson::files::by_ownership;
use crate::run::Run;
use crate::text::printable;
use crate::watch::replay::{Actor, Move, Replay, Verb};

const GUTTER: usize = 5;
const LEAST_THREADS: usize = 8;
const MOST_THREADS: usize = 32;
/// Kept for the notes at the right.
const NOTE_ROOM: usize = 15;

/// The threads worth a column: those at a mistake, or else those that have data.
fn threads_shown(moves: &[Move], replay: &Replay, most: usize) -> Vec<Actor> {
    let threads = |one: &Move| match one.deeds.keys().next_back() {
        Some(Actor::Thread(last)) => usize::from(*last) + 1,
        _ => 0,
    };
    let all = moves.iter().map(threads).max().unwrap_or(0);
    let with_data = moves.iter().find(|one| one.verb == Verb::Read).map_or(all, threads);
    let count = with_data.max(LEAST_THREADS).min(most).min(all);
    let pair = replay.faults.first().map_or([0; 2], |(a, b)| [a.thread, b.thread].map(usize::from));
    let (low, high) = (pair[0].min(pair[1]), pair[0].max(pair[1]));
    let numbers: Vec<usize> = match () {
        () if high < count => (0..count).collect(),
        () if high - low < count => (0..count).map(|k| (low + k).min(all.max(count) - count + k)).collect(),
        () => (low..low + count / 2).chain(high..all.min(high + count / 2)).collect(),
    };
    numbers.into_iter().map(|thread| Actor::Thread(thread as u16)).collect()
}

impl Staging<'_> {
    pub fn sheet(&self, of_threads: Option<bool>, width: usize) -> Option<Sheet> {
        sheet(self.now.run?, &self.now.job.source, of_threads, width)
    }
}

/// `of_threads` chooses the scale, where there are two. None if the run has no close-up.
pub fn sheet(run: &Run, source: &Source, of_threads: Option<bool>, width: usize) -> Option<Sheet> {
    let close_up = run.close_up.as_ref()?;
    let (replay, (files, own)) = (close_up.replay(), by_ownership(source));
    let is_of_threads = of_threads.unwrap_or(replay.opens_on_threads());
    let moves = if is_of_threads { &replay.of_threads } else { &replay.of_blocks };
    let values = Values { close_up, run, files: &files, own };
    let mut actors: Vec<Actor> = moves.iter().flat_map(|one| one.deeds.keys().copied()).collect();
    actors.sort_unstable();
    actors.dedup();

    // Fewer columns may mean narrower values, so the most that fit are found from above.
    let fitted = |most: usize| {
        let shown = match is_of_threads {
            true => threads_shown(moves, replay, most),
            false => blocks_shown(&actors, replay, most),
        };
        let rows = rows::of(moves, &shown, &values);
        let layout = Layout::new(&rows, shown, width);
        (layout.end() < width || most <= 2).then_some((rows, layout))
    };
    let counts = [MOST_THREADS, 16, 12, 8, 6, 4, 2].into_iter().filter(|most| GUTTER + 3 * most < width);
    let (rows, layout) = counts.into_iter().find_map(fitted).filter(|(rows, _)| !rows.is_empty())?;

    let differing = close_up.params.differing_from(&run.setting.params).describe();
    let hidden = actors.len().saturating_sub(layout.shown.len());
    let notes = [
        Some(if differing.is_empty() { "watched".into() } else { format!("watched at {differing}") }),
        (close_up.params.op() != Op::Sum)
            .then(|| format!("seeking the {}", Knob::Op.show(close_up.params.get(Knob::Op)))),
        replay.block.filter(|_| is_of_threads).map(|block| format!("block {block}")),
        (close_up.log.staggered && !is_of_threads).then(|| {
            format!("{} held back", if actors.iter().any(is_child) { "children" } else { "later blocks" })
        }),
        (hidden > 0)
            .then(|| format!("{hidden} more {} not shown", if is_of_threads { "threads" } else { "blocks" })),
        close_up.log.overflowed.then(|| "log full".into()),
    ];
    Some(Sheet {
        header: layout.header(),
        fault: rows.iter().rposition(|row| row.shows_fault),
        rows: rows.iter().map(|row| layout.draw(row)).collect(),
        notes: notes.into_iter().flatten().collect(),
    })
}

/// Those of the first mistake, and then the first.
fn blocks_shown(all: &[Actor], replay: &Replay, most: usize) -> Vec<Actor> {
    let at_fault = replay.faults.first().map(|(a, b)| [a, b].map(Actor::block_of));
    let mut shown = all.to_vec();
    shown.sort_by_key(|actor| at_fault.is_none_or(|pair| !pair.contains(actor)));
    shown.truncate(most);
    shown.sort_unstable();
    shown
}

struct Layout {
    shown: Vec<Actor>,
    /// Where the columns start, how wide each is, and how wide the sheet.
    left: usize,
    pitch: usize,
    width: usize,
}

impl Layout {
    fn new(rows: &[Row], shown: Vec<Actor>, width: usize) -> Self {
        let has_children = shown.iter().any(is_child);
        let texts = rows.iter().flat_map(|row| row.cells.values()).map(|cell| cell.text.chars().count());
        let widest = texts.chain(shown.iter().map(|&actor| heading(actor, has_children).len())).max();
        let labelled = rows.iter().filter(|row| row.shape != Shape::Rule);
        let left = GUTTER + labelled.map(|row| row.label.chars().count()).max().unwrap_or(0).max(6);
        let (widest, spare) = (widest.unwrap_or(1), width.saturating_sub(left + NOTE_ROOM));
        let pitch = (spare / shown.len().max(1)).clamp(widest + 1, widest + 3);
        Self { shown, left, pitch, width }
    }

    /// Just past the text of a column.
    fn edge(&self, column: usize) -> usize {
        self.left + (column + 1) * self.pitch
    }

    fn end(&self) -> usize {
        self.left + self.shown.len() * self.pitch
    }

    fn column(&self, actor: Actor) -> Option<usize> {
        self.shown.binary_search(&actor).ok()
    }

    fn header(&self) -> SheetRow {
        let (mut row, has_children) = (SheetRow::default(), self.shown.iter().any(is_child));
        let kind = match self.shown.first() {
            Some(Actor::Thread(_)) => "thread",
            _ if has_children => "grid",
            _ => "block",
        };
        row.put(0, &format!("line {kind}"), Pen::Faint);
        for (column, &actor) in self.shown.iter().enumerate() {
            let text = heading(actor, has_children);
            row.put(self.edge(column) - text.len(), &text, Pen::Faint);
        }
        row
    }

    fn draw(&self, row: &Row) -> SheetRow {
        let mut out = SheetRow { source: row.source.clone(), ..SheetRow::default() };
        let is_across = row.shape == Shape::Rule || row.follows_barrier;
        if is_across {
            let end = self.end().max(GUTTER + row.label.chars().count()) + 2;
            out.put(GUTTER, &"═".repeat(end - GUTTER), Pen::Barrier);
        }
        out.put(0, &row.source.as_ref().map_or(String::new(), |(line, _)| format!("{line:>3}")), Pen::Faint);
        out.put(3, if row.is_fault { "✗" } else { " " }, Pen::Bad);
        out.put(GUTTER, &format!("{} ", row.label), if is_across { Pen::Barrier } else { Pen::Plain });
        if let Shape::Passing { ends, others_from_right } = &row.shape {
            self.connect(&mut out, row, ends, *others_from_right);
        }
        for (actor, Cell { text, pen }) in &row.cells {
            let Some(edge) = self.column(*actor).map(|column| self.edge(column)) else { continue };
            let start = edge - text.chars().count();
            if out.marks.get(start - 1).is_some_and(|(_, pen)| *pen == Pen::Barrier) {
                out.put(start - 1, " ", Pen::Plain);
            }
            out.put(start, text, *pen);
        }
        let x = if row.shape == Shape::Cells && self.end() + 3 + row.note.len() > self.width {
            out.width() + 1
        } else {
            self.end().max(out.width()) + 1
        } + 1;
        if !row.note.is_empty() && x + row.note.len() <= self.width {
            out.put(x, &row.note, if row.is_fault { Pen::Bad } else { Pen::Faint });
        }
        out.marks.truncate(self.width);
        out
    }

    /// One line joins the columns that give to those that take, with an arrow into each that takes.
    fn connect(
        &self,
        out: &mut SheetRow,
        row: &Row,
        (takers, givers): &(Vec<Actor>, Vec<Actor>),
        beyond: bool,
    ) {
        let xs = |actors: &[Actor]| -> Vec<usize> {
            actors
                .iter()
                .filter_map(|&actor| self.column(actor))
                .map(|column| self.edge(column) - 1)
                .collect()
        };
        let (taking, giving) = (xs(takers), xs(givers));
        let all = || taking.iter().chain(&giving).copied().chain(beyond.then(|| self.end() + 1));
        let Some((from, to)) = all().min().zip(all().max()) else { return };
        out.put(from, &"─".repeat(to - from + 1), Pen::Moving);
        for &x in &giving {
            out.put(
                x,
                if x == to {
                    "╯"
                } else if x == from {
                    "╰"
                } else {
                    "┴"
                },
                Pen::Moving,
            );
        }
        for (taker, x) in takers.iter().filter_map(|taker| Some((taker, self.edge(self.column(*taker)?) - 1)))
        {
            let length = row.cells.get(taker).map_or(1, |cell| cell.text.chars().count());
            if beyond || giving.iter().any(|&giver| giver > x) {
                out.put(x + 1, "◄", Pen::Moving);
            }
            if giving.iter().any(|&giver| giver < x) {
                out.put(x - length, "►", Pen::Moving);
            }
        }
    }
}

fn is_child(actor: &Actor) -> bool {
    matches!(actor, Actor::Child(_))
}

fn heading(actor: Actor, has_children: bool) -> String {
    match actor {
        Actor::Thread(number) => number.to_string(),
        Actor::Block(0) if has_children => "parent".into(),
        Actor::Block(number) if has_children => format!("parent's {number}"),
        Actor::Block(number) => number.to_string(),
        Actor::Child(number) => format!("child {number}"),
    }
}

fn line_of(file: &File, line: u32) -> String {
    printable(file.text.lines().nth((line as usize).wrapping_sub(1)).unwrap_or_default().trim()).to_string()
}
