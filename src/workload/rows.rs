//! Combine each of many rows, of very different lengths, into a value of its own.

use std::borrow::Cow;

use rayon::prelude::*;

use super::reduce::{self, Reduction};
use super::trial::{Card, Judge, Trial};
use super::{AWKWARD_LENGTHS, Example, GraphKnobs, Item, Items, Outline, Workload, setting};
use crate::data::argument::Argument;
use crate::data::buffer::{Buffer, CType, Role};
use crate::data::dataset::Dataset;
use crate::data::random::shuffle;
use crate::data::size::size;
use crate::graph::Graph;
use crate::knob::params::{Params, crossed};
use crate::knob::{Knob, SKEW_UNITS};
use crate::outcome::failure::Outcome;
use crate::outcome::figure::Figure;
use crate::outcome::verdict::Verdict;
use crate::text::quantity::commas;

pub struct Rows;

impl Workload for Rows {
    fn outline(&self) -> Outline {
        use Knob::*;
        let own = [
            Buffer::new("offsets", CType::Size, "rows + 1", Role::Input),
            Buffer::new("offsets32", CType::Unsigned, "rows + 1", Role::Input),
            Buffer::new("listed", CType::Unsigned, "rows", Role::Scratch),
            Buffer::new("starts", CType::Size, "rows + 1", Role::Scratch),
        ];
        // One row; one row holding everything; mostly empty rows; fewer rows than blocks; even rows.
        let shapes = ["rows=1", "skew=50", "rows=2^21 skew=2", "rows=5", "rows=4096 skew=0"].map(setting);
        Outline {
            knobs: vec![N, Rows, Skew, Dtype, Op, Data, Seed, Cache],
            buffers: [reduce::buffers("rows"), own.into()].concat(),
            values: [N, Rows, Threshold, Piece]
                .map(Argument::Knob)
                .into_iter()
                .chain([Argument::Counter("row")])
                .collect(),
            shared_out: Some(Items { offsets: &["offsets", "offsets32"], ..reduce::ELEMENTS }),
            streamed: Some(size("n * sizeof(T)")),
            graph: Some(GraphKnobs { vertices: Rows, edges: N, unused: &[Skew] }),
            tiny: setting("n=9001 rows=11 skew=1.5 threshold=1000"),
            awkward: [crossed([Params::default()], N, AWKWARD_LENGTHS), crossed(shapes, N, "1,000,003")]
                .concat(),
            ..Outline::new("rows", Item::Task, "rows")
        }
    }

    fn prepare(
        &self,
        params: &Params,
        graph: Option<&Graph>,
        card: &mut dyn Card,
    ) -> Outcome<Box<dyn Judge>> {
        let dataset = Dataset::in_rows(params, offsets_of(params, graph).into_owned());
        card.write("offsets", 0, &dataset.offsets)?;
        card.write("offsets32", 0, &Vec::from_iter(dataset.offsets.iter().map(|&at| at as u32)))?;
        Ok(Box::new(RowSums(Reduction::upload(dataset, params.dtype(), card)?)))
    }

    fn example(&self, params: &Params, takes: &dyn Fn(&str) -> bool) -> Example {
        let rows = "// The k-th longest row is in proportion to k^-skew.
            std::vector<double> share(rows);
            for (unsigned k = 0; k < rows; k++) share[k] = std::pow(k + 1, -skew);
            std::shuffle(share.begin(), share.end(), rng);
            for (unsigned k = 1; k < rows; k++) share[k] += share[k - 1];
            for (unsigned k = 0; k < rows; k++) {
            h_offsets[k + 1] = std::llround(share[k] / share.back() * n);
            }";
        let narrowed =
            if takes("offsets32") { "\nh_offsets32.assign(h_offsets.begin(), h_offsets.end());" } else { "" };
        let check = reduce::check_in_cpp(params, "for (T x : row)", "h_out[k]");
        Example {
            fill: format!("{}\n{rows}{narrowed}", reduce::elements_in_cpp(params)),
            check: format!(
                "for (unsigned k = 0; k < rows; k++) {{
                std::vector<T> row(h_in.begin() + h_offsets[k], h_in.begin() + h_offsets[k + 1]);
                {check}
                }}"
            ),
            ..Example::default()
        }
    }

    fn long_rows(&self, params: &Params, graph: Option<&Graph>) -> Vec<u64> {
        let Some(threshold) = params.given(Knob::Threshold) else { return Vec::new() };
        let offsets = offsets_of(params, graph);
        offsets.windows(2).map(|row| row[1] - row[0]).filter(|&length| length > threshold).collect()
    }

    fn most_children(&self, params: &Params, graph: Option<&Graph>) -> Option<(u64, String)> {
        let (threshold, count) =
            (commas(params.given(Knob::Threshold)?), self.long_rows(params, graph).len() as u64);
        Some((
            count,
            format!("{} rows are longer than {threshold}, and each would launch a child", commas(count)),
        ))
    }
}

struct RowSums(Reduction);

impl Judge for RowSums {
    fn judge(&self, trial: &mut dyn Trial) -> Outcome<Verdict> {
        trial.report(Figure::LongestRow, self.0.dataset.longest_row() as f64);
        self.0.judge(trial)
    }

    fn time_cpu(&self, card: &mut dyn Card) -> Outcome<Option<f64>> {
        self.0.time_cpu(card)
    }
}

/// A graph has a row for each vertex, with an element for each of its edges.
fn offsets_of<'a>(params: &Params, graph: Option<&'a Graph>) -> Cow<'a, [u64]> {
    graph.map_or_else(|| offsets(params).into(), |graph| graph.offsets[..].into())
}

/// The k-th longest row is in proportion to k^-skew; the rows are then shuffled.
pub fn offsets(params: &Params) -> Vec<u64> {
    let (n, rows, seed) =
        (params.get(Knob::N), params.given(Knob::Rows).unwrap_or(1), params.get(Knob::Seed));
    let skew = params.get(Knob::Skew) as f64 / SKEW_UNITS;
    let weights: Vec<f64> = (1..=rows).into_par_iter().map(|k| (k as f64).powf(-skew)).collect();
    let total: f64 = weights.iter().sum();
    // Rounding the running total, not each length, makes the lengths add up to n.
    let (mut running, mut given) = (0.0, 0);
    let mut lengths: Vec<u64> = Vec::with_capacity(weights.len());
    for weight in weights {
        running += weight;
        let upto = (running / total * n as f64).round() as u64;
        lengths.push(upto - given);
        given = upto;
    }
    shuffle(&mut lengths, seed);
    let ends = lengths.iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}
