//! Tiles of arithmetic, some far costlier than the rest. `tiles.cuh` is the card's side.

use rayon::prelude::*;

use super::trial::{Card, Judge, judge};
use super::{Example, Item, Items, Outline, Workload, setting};
use crate::code::constant::cuda_constant;
use crate::data::argument::Argument;
use crate::data::buffer::{Buffer, CType, Role};
use crate::data::random::shuffle;
use crate::graph::Graph;
use crate::knob::Knob;
use crate::knob::params::{Cost, Params, crossed};
use crate::outcome::failure::Outcome;
use crate::outcome::verdict::{judge_exact, judge_once};

const COSTLY_FACTOR: u32 = 64;
const ADDEND: u32 = cuda_constant!("include/workloads/tiles.cuh", "ADDEND") as u32;

pub struct Tiles;

/// The knobs that a scheduler's kernel may take.
pub(super) fn scheduling() -> [Argument; 6] {
    [Knob::Chunk, Knob::Order, Knob::LeaderThread, Knob::LeaderBlock, Knob::Stages, Knob::State]
        .map(Argument::Knob)
}

impl Workload for Tiles {
    fn outline(&self) -> Outline {
        let buffers = [("steps", Role::Input), ("results", Role::Output), ("done", Role::Count)]
            .map(|(name, role)| Buffer::new(name, CType::Unsigned, "tiles", role));
        let counts = [Knob::Tiles, Knob::Prologue].map(Argument::Knob);
        let fields = buffers.iter().cloned().map(Argument::Buffer).chain(counts).collect();
        let sizes = crossed([setting("prologue=8")], Knob::Tiles, "0 1 5 1025 65536");
        Outline {
            knobs: vec![Knob::Tiles, Knob::Cost, Knob::Work, Knob::Prologue, Knob::Seed],
            buffers: buffers.into(),
            values: [Argument::Struct { name: "tiles", c_type: "Tiles", fields }]
                .into_iter()
                .chain(scheduling())
                .collect(),
            shared_out: Some(Items { noun: "tile", buffer: "steps", finished: Some("done"), offsets: &[] }),
            tiny: setting("tiles=13 work=512 prologue=1 cost=clustered"),
            awkward: crossed(sizes, Knob::Cost, "even clustered rare"),
            ..Outline::new("tiles", Item::Task, "tiles")
        }
    }

    fn prepare(&self, params: &Params, _: Option<&Graph>, card: &mut dyn Card) -> Outcome<Box<dyn Judge>> {
        let steps = tile_steps(params);
        card.write("steps", 0, &steps)?;
        let results = tile_results(&steps);
        judge(move |trial| {
            Ok(judge_once("tile", &trial.read("done")?).and(judge_exact(
                "result",
                &results,
                &trial.read("results")?,
            )))
        })
    }

    fn example(&self, params: &Params, _: &dyn Fn(&str) -> bool) -> Example {
        let uneven = format!(
            "// One tile in a hundred costs {COSTLY_FACTOR} times more.
            for (unsigned tile = 0; tile < tiles; tile++) {{
            h_steps[tile] = tile * 100 < tiles ? {COSTLY_FACTOR} * work : work;
            }}"
        );
        Example {
            fill: match params.cost() {
                Cost::Even => {
                    format!("for (unsigned& cost : h_steps) cost = work * {} / 100;", 99 + COSTLY_FACTOR)
                }
                Cost::Clustered => uneven,
                Cost::Rare => uneven + "\nstd::shuffle(h_steps.begin(), h_steps.end(), rng);",
            },
            check: format!(
                "for (unsigned tile = 0; tile < tiles; tile++) {{
                unsigned x = tile;
                for (unsigned k = 0; k < h_steps[tile]; k++) x = x * x + {ADDEND};
                right &= h_done[tile] == 1 && h_results[tile] == x;
                }}"
            ),
            ..Example::default()
        }
    }
}

/// Each tile's cost. All three patterns add up to about the same.
fn tile_steps(params: &Params) -> Vec<u32> {
    let (tiles, work) = (params.get(Knob::Tiles) as usize, params.get(Knob::Work) as u32);
    if params.cost() == Cost::Even {
        return vec![work * (99 + COSTLY_FACTOR) / 100; tiles];
    }
    let mut steps = vec![work; tiles];
    steps[..tiles.div_ceil(100)].fill(work * COSTLY_FACTOR);
    if params.cost() == Cost::Rare {
        shuffle(&mut steps, params.get(Knob::Seed));
    }
    steps
}

fn tile_results(steps: &[u32]) -> Vec<u32> {
    let churn =
        |tile: usize, steps: u32| (0..steps).fold(tile as u32, |x, _| x.wrapping_mul(x).wrapping_add(ADDEND));
    steps.par_iter().enumerate().map(|(tile, &steps)| churn(tile, steps)).collect()
}
