//! Which grid a kernel is written for.

use anyhow::Result;

use super::{Kernel, Told};
use crate::code::arithmetic::{self, constant};
use crate::code::items::is_name;
use crate::code::passage::Passage;
use crate::data::buffer::Role;
use crate::data::size::size;
use crate::knob::Knob;
use crate::launch::grid::Grid;
use crate::launch::variant::Variant;
use crate::text::quantity::commas;
use crate::workload::Item;

const GRID_SIZES: [&str; 5] = ["size", "num_threads", "num_blocks", "dim_blocks", "group_dim"];

/// Whether it steps by the size of the grid, or divides by it, so that any grid will do.
fn spans_any_grid(code: &Passage) -> bool {
    let calls = code.grid_calls(&GRID_SIZES);
    let mut sized = vec!["gridDim"];
    let is_sized = |sized: &[&str], start: usize| {
        (start..code.end_of(start)).any(|at| sized.contains(&code.word(at)) || calls.contains(&at))
    };
    // A definition comes before its uses.
    for at in 0..code.words.len() {
        if code.value_at(at).is_some_and(|start| is_sized(&sized, start)) {
            sized.push(code.word(at));
        }
    }
    let steps = |&at: &usize| {
        let name = code.word(at);
        name == "/"
            || (is_name(name) && [["+", "="], ["-", "="]].iter().any(|step| code.has_at(at + 1, step)))
            || code.has_at(at + 1, &["=", name, "+"])
    };
    (0..code.words.len()).filter(steps).any(|at| is_sized(&sized, at + 1))
}

/// How far apart neighbouring blocks of this size start to read the input.
fn elements_per_block(variant: &Variant, kernel: &Kernel, threads: i64) -> Option<i64> {
    let is_input =
        |name: &str| variant.workload.buffer(name).is_some_and(|buffer| buffer.role == Role::Input);
    let input = kernel.binding.parameters.iter().find(|bound| is_input(&bound.offer))?;
    let index = |at: usize, block: i64| {
        let known = |name: &str| match name {
            "blockIdx" => Some(block),
            "threadIdx" => Some(0),
            "blockDim" => Some(threads),
            _ => kernel.binding.template_value(name, threads),
        };
        arithmetic::value(kernel.code, at + 2, &known)
    };
    let reads = kernel.code.find(&[&input.name, "["]).into_iter();
    let reads = reads.filter(|&at| !kernel.code.is_declared_at(at));
    reads.map(|at| index(at, 1)?.checked_sub(index(at, 0)?)).min()?
}

/// The length of the shortest array of its own that has a place for each block.
fn most_blocks(code: &Passage) -> Option<u64> {
    let arrays = code.find(&["[", "blockIdx", ".", "x", "]"]).into_iter().map(|at| code.before(at));
    let declared = arrays.filter_map(|name| code.find(&[name, "["]).first().copied());
    let lengths = declared.filter(|&at| code.is_declared_at(at)).filter_map(|at| constant(code, at + 2));
    lengths.filter_map(|length| Knob::Maxblocks.parse(&length.to_string()).ok()).min()
}

fn inferred(variant: &Variant, kernel: &Kernel) -> (Grid, String) {
    let code = kernel.code;
    if spans_any_grid(code) || variant.workload.item == Item::Block {
        return (Grid::Resident, "the blocks that fit at once, as it loops over any grid".into());
    }
    if !code.mentions("blockIdx") && !code.mentions("this_grid") && !code.mentions("group_index") {
        return (Grid::One, "one block, as it never asks which block it is in".into());
    }
    if variant.workload.item == Item::Task {
        let by_warps =
            [["/", "32"], ["/", "warpSize"], [">", "5"]].iter().any(|by| !code.find(by).is_empty());
        let is_scaled =
            [&["blockIdx", ".", "x", "*"][..], &["*", "blockIdx"]].iter().any(|by| !code.find(by).is_empty());
        return match (is_scaled, by_warps) {
            (false, _) => (Grid::BlockPerItem, "a block per item".into()),
            (true, true) => (Grid::WarpPerItem, "a warp per item".into()),
            (true, false) => (Grid::ThreadPerItem, "a thread per item".into()),
        };
    }
    let threads = i64::from(variant.launches[0].threads_at(&variant.defaults));
    let covering = |each: String| {
        Grid::Formula(size(format!("({} + {each} - 1) / ({each})", variant.workload.items.operand())))
    };
    match [threads, 2 * threads].map(|threads| elements_per_block(variant, kernel, threads)) {
        [Some(each), Some(doubled)] if each > threads && each % threads == 0 && doubled / 2 == each => {
            let each = each / threads;
            (covering(format!("{each} * threads")), format!("a thread per {each} elements"))
        }
        [Some(each), Some(same)] if each == same && (each > threads || threads == 1) && each > 0 => {
            (covering(each.to_string()), format!("a block per {} elements", commas(each as u64)))
        }
        _ => (Grid::ThreadPerItem, "a thread per element".into()),
    }
}

pub fn choose(variant: &mut Variant, kernel: &Kernel, told: &Told) -> Result<()> {
    let (grid, mut words) = match &told.grid {
        Some(grid) => (grid.clone(), "as you asked".into()),
        None => inferred(variant, kernel),
    };
    if let Some(most) = most_blocks(kernel.code).filter(|_| grid == Grid::Resident) {
        variant.defaults.set(Knob::Maxblocks, most);
        words += &format!(", up to the {} that its array holds", commas(most));
    }
    variant.launches[0].grid = grid;
    variant.understood.push(format!("Grid: {words} (--grid)."));
    variant.check_launches()
}
