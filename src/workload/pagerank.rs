//! Rank a graph's vertices, round after round, until they settle. `pagerank.cuh` is the card's side.

use std::borrow::Cow;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::trial::{Card, Judge, Trial};
use super::{Example, GraphKnobs, Item, Items, Outline, Workload, setting};
use crate::code::constant::{cuda_constant, float_in};
use crate::data::argument::Argument;
use crate::data::buffer::{Buffer, CType, Role};
use crate::graph::{Graph, MOST_EDGES};
use crate::knob::Knob;
use crate::knob::params::{Params, crossed};
use crate::outcome::failure::{Cause, Outcome};
use crate::outcome::figure::Figure;
use crate::outcome::ranking::{Ranked, Ranking};
use crate::outcome::verdict::{Number, Verdict, mismatch};
use crate::text::quantity::{commas, counted};

const HEADER: &str = include_str!("../../kernels/include/workloads/pagerank.cuh");
static DAMPING: LazyLock<f32> = LazyLock::new(|| float_in(HEADER, "DAMPING"));
static SETTLED: LazyLock<f32> = LazyLock::new(|| float_in(HEADER, "SETTLED"));
const HUB_SLOTS: u64 = cuda_constant!("include/workloads/hubs.cuh", "HUB_SLOTS");

/// As a share of each rank.
const RANK_TOLERANCE: f64 = 1e-4;
/// Rounding moves a residual by this much, and so may end the rounds sooner or later.
const LEAST_NOISE: f64 = 3e-6;
const MOST_NOISE: f64 = 8e-6;
const TOP: usize = 16;
/// Vertices that a thread takes at a time.
const CHUNK: usize = 1024;

pub struct PageRank;

impl Workload for PageRank {
    fn outline(&self) -> Outline {
        use Knob::*;
        let buffers = vec![
            Buffer::new("offsets", CType::Size, "vertices + 1", Role::Input),
            Buffer::new("sources", CType::Unsigned, "n", Role::Input),
            Buffer::new("degrees", CType::Unsigned, "vertices", Role::Input),
            Buffer::new("rank", CType::Float, "vertices", Role::Output),
            Buffer::new("shares", CType::Float, "vertices", Role::Intermediate),
            Buffer::new("sums", CType::Double, "vertices", Role::Intermediate),
            Buffer::new("stranded", CType::Double, "rounds + 1", Role::Intermediate),
            Buffer::new("residuals", CType::Float, "rounds + 1", Role::Output),
            Buffer::new("made", CType::Unsigned, "1", Role::Scratch),
            Buffer::new("bids", CType::Wide, HUB_SLOTS.to_string(), Role::Scratch),
        ];
        let fields = |own: &[Buffer]| Vec::from_iter(own.iter().cloned().map(Argument::Buffer));
        let sizes = [N, Vertices].map(Argument::Knob);
        let edges = [fields(&buffers[..3]), sizes.to_vec()].concat();
        let values = [
            Argument::Struct { name: "edges", c_type: "Edges", fields: edges },
            Argument::Struct { name: "ranks", c_type: "Ranks", fields: fields(&buffers[3..8]) },
            Argument::Knob(Rounds),
            Argument::Counter("round"),
            Argument::Condition,
        ];
        // Mostly no edges; slow to settle; stopped by the cap; a few long rows; a usual graph.
        let shapes = "n=9 vertices=1025,n=1025 vertices=1023,n=1025 rounds=2,n=100003 vertices=5,n=100003";
        Outline {
            knobs: vec![N, Vertices, Rounds, Seed, Cache],
            defaults: setting("n=2^20 rounds=128"),
            values: [&sizes[..], &values].concat(),
            buffers,
            shared_out: Some(Items {
                noun: "edge",
                buffer: "sources",
                finished: None,
                offsets: &["offsets"],
            }),
            graph: Some(GraphKnobs { vertices: Vertices, edges: N, unused: &[Seed] }),
            draws: true,
            settles_below: Some(*SETTLED),
            tiny: setting("n=5001 vertices=130 rounds=2"),
            awkward: [
                crossed([setting("n=0 vertices=1")], N, "0 1"),
                crossed([setting("vertices=33")], N, "31 32 33 1024"),
                shapes.split(',').map(setting).collect(),
            ]
            .concat(),
            ..Outline::new("pagerank", Item::Element, "vertices")
        }
    }

    fn prepare(
        &self,
        params: &Params,
        graph: Option<&Graph>,
        card: &mut dyn Card,
    ) -> Outcome<Box<dyn Judge>> {
        let (n, vertices) = (params.get(Knob::N), params.resolved(Knob::Vertices).unwrap_or(1));
        if n > MOST_EDGES {
            return Err(Cause::Refused.because(format!(
                "the CPU repeats every round to check it, so n is limited to {} here",
                commas(MOST_EDGES)
            )));
        }
        card.progress("making the graph".into())?;
        let generated =
            || Cow::Owned(Graph::generated(vertices as usize, n as usize, params.get(Knob::Seed)));
        let outward = graph.map_or_else(generated, Cow::Borrowed);
        let degrees: Vec<u32> = outward.offsets.windows(2).map(|row| (row[1] - row[0]) as u32).collect();
        let mut inward = outward.transposed();
        drop(outward);
        card.write("offsets", 0, &inward.offsets)?;
        card.write("sources", 0, &inward.columns)?;
        card.write("degrees", 0, &degrees)?;
        let (residuals, endings) = solve(&inward, &degrees, params.get(Knob::Rounds) as usize, card)?;
        // Only the rows' lengths and labels are needed from here on.
        inward.columns = Vec::new();
        Ok(Box::new(Solution { inward, residuals, endings }))
    }

    fn example(&self, _: &Params, _: &dyn Fn(&str) -> bool) -> Example {
        Example {
            fill: "// A few vertices get most of the edges, and some send none.
                std::vector<std::vector<unsigned>> into(vertices);
                for (size_t edge = 0; edge < n; edge++) {
                unsigned from = (rng() & rng()) % vertices;
                into[(rng() & rng()) % vertices].push_back(from);
                h_degrees[from]++;
                }
                for (unsigned v = 0; v < vertices; v++) {
                size_t edge = h_offsets[v];
                for (unsigned from : into[v]) h_sources[edge++] = from;
                h_offsets[v + 1] = edge;
                }"
            .into(),
            check: format!(
                "std::vector<double> exact(vertices, 1.0 / vertices), old;
                for (unsigned round = 0; round < rounds; round++) {{
                old = exact;
                double kept = 0;
                for (unsigned v = 0; v < vertices; v++) {{
                if (h_degrees[v] == 0) kept += old[v];
                }}
                for (unsigned v = 0; v < vertices; v++) {{
                double sum = kept / vertices;
                for (unsigned from : into[v]) sum += old[from] / h_degrees[from];
                exact[v] = (1 - {damping}) / vertices + {damping} * sum;
                }}
                if (h_residuals[round] < {:e}f) break;
                }}
                for (unsigned v = 0; v < vertices; v++) {{
                right &= std::abs(h_rank[v] - exact[v]) < {RANK_TOLERANCE:e} * exact[v];
                }}",
                *SETTLED,
                damping = *DAMPING
            ),
            ..Example::default()
        }
    }

    fn most_children(&self, params: &Params, _: Option<&Graph>) -> Option<(u64, String)> {
        let rounds = params.get(Knob::Rounds);
        Some((3 * rounds, format!("{} would make 3 launches each", counted(rounds, "round"))))
    }
}

/// The ranks after a number of rounds at which a right kernel might stop.
type Ending = (usize, Vec<f64>);

/// More where long rows hold most of the edges, and so most of the rank.
fn residual_noise(inward: &Graph) -> f64 {
    let lengths = inward.offsets.windows(2).map(|row| (row[1] - row[0]) as f64);
    let edges = inward.offsets[inward.vertices()].max(1) as f64;
    let roundings = lengths.map(|length| length / edges * length.sqrt()).sum::<f64>();
    (LEAST_NOISE + roundings * f64::from(f32::EPSILON) / 2.0).min(MOST_NOISE)
}

/// In f64: each round's residual, and the endings.
fn solve(
    inward: &Graph,
    degrees: &[u32],
    cap: usize,
    card: &mut dyn Card,
) -> Outcome<(Vec<f64>, Vec<Ending>)> {
    let (count, damping, settled) = (degrees.len() as f64, f64::from(*DAMPING), f64::from(*SETTLED));
    let (mut ranks, mut residuals, mut endings) = (vec![1.0 / count; degrees.len()], Vec::new(), Vec::new());
    let noise = residual_noise(inward);
    for made in 1..=cap {
        card.progress(format!("ranking on the CPU, round {made}"))?;
        let vertices = || ranks.par_iter().zip(degrees).with_min_len(CHUNK);
        let shares: Vec<f64> = vertices().map(|(rank, &degree)| rank / f64::from(degree.max(1))).collect();
        let stranded: f64 = vertices().filter(|(_, degree)| **degree == 0).map(|(rank, _)| rank).sum();
        let spread = (1.0 - damping + damping * stranded) / count;
        let moves = ranks.par_iter_mut().with_min_len(CHUNK).enumerate().map(|(vertex, rank)| {
            let sum: f64 = inward.row(vertex).iter().map(|&source| shares[source as usize]).sum();
            (std::mem::replace(rank, spread + damping * sum) - *rank).abs()
        });
        let residual: f64 = moves.sum();
        residuals.push(residual);
        if residual < settled + noise || made == cap {
            endings.push((made, ranks.clone()));
        }
        if residual < settled - noise {
            break;
        }
    }
    Ok((residuals, endings))
}

struct Solution {
    inward: Graph,
    residuals: Vec<f64>,
    endings: Vec<Ending>,
}

impl Judge for Solution {
    fn judge(&self, trial: &mut dyn Trial) -> Outcome<Verdict> {
        let (ranks, mut residuals) = (trial.read::<f32>("rank")?, trial.read::<f32>("residuals")?);
        let cap = trial.params().get(Knob::Rounds) as usize;
        let made = residuals[..cap].iter().position(|&moved| moved < *SETTLED).map_or(cap, |last| last + 1);
        let went_on = residuals.drain(made..).any(|moved| moved > 0.0);
        trial.report(Figure::LongestRow, self.longest_row() as f64);
        trial.show_ranking(self.ranking(&ranks, &residuals));
        let verdict = self.verdict(&ranks, &residuals, went_on);
        let drifted = !verdict.passed && !went_on && self.is_within_drift(&ranks, &residuals);
        let cause = if drifted { "; floats drift in a long row, so add it up in a double" } else { "" };
        Ok(Verdict { drifted, reason: verdict.reason + cause, ..verdict })
    }
}

impl Solution {
    fn edges_in(&self, vertex: usize) -> u64 {
        self.inward.offsets[vertex + 1] - self.inward.offsets[vertex]
    }

    fn longest_row(&self) -> u64 {
        (0..self.inward.vertices()).map(|vertex| self.edges_in(vertex)).max().unwrap_or(0)
    }

    fn ranking(&self, ranks: &[f32], residuals: &[f32]) -> Ranking {
        let (mut order, count) = (Vec::from_iter(0..ranks.len()), TOP.min(ranks.len()));
        let higher_first = |a: &usize, b: &usize| ranks[*b].total_cmp(&ranks[*a]).then(a.cmp(b));
        order.select_nth_unstable_by(count - 1, higher_first);
        order[..count].sort_by(higher_first);
        let ranked = |&vertex: &usize| Ranked {
            vertex: self.inward.label(vertex),
            rank: Number(ranks[vertex].into()),
            edges_in: self.edges_in(vertex),
        };
        Ranking {
            residuals: residuals.iter().map(|&moved| Number(moved.into())).collect(),
            settles_below: (*SETTLED).into(),
            top: order[..count].iter().map(ranked).collect(),
        }
    }

    /// Whether adding the longest row up in one chain of floats explains all that is off.
    /// That much noise can also move the last round, or keep the ranks from ever settling.
    fn is_within_drift(&self, ranks: &[f32], residuals: &[f32]) -> bool {
        let drift = self.longest_row() as f64 * f64::from(f32::EPSILON);
        let exact_ranks = &self.endings.last().expect("the cap is an ending too").1;
        let mut moves = residuals.iter().zip(self.residuals.iter().chain(std::iter::repeat(&0.0)));
        ranks.iter().zip(exact_ranks).all(|(&got, exact)| (f64::from(got) - exact).abs() <= drift * exact)
            && moves.all(|(&got, exact)| (f64::from(got) - exact).abs() <= drift)
    }

    fn verdict(&self, ranks: &[f32], residuals: &[f32], went_on: bool) -> Verdict {
        let (made, total) = (residuals.len(), ranks.iter().map(|&rank| f64::from(rank)).sum());
        let rounds = counted(made as u64, "round");
        let wrong = |reason| Verdict::new(false, 1.0, total, reason);
        let is_near =
            |got: f64, exact: f64, noise: f64| (got - exact).abs() <= RANK_TOLERANCE * exact + noise;
        if !is_near(total, 1.0, 0.0) {
            return wrong(format!("the ranks must add up to 1: {}", mismatch(1.0, total)));
        }
        let ending = self.endings.iter().find(|(after, _)| *after == made);
        let Some((_, exact)) = ending.filter(|_| !went_on) else {
            let due = self.residuals.iter().position(|&moved| moved < (*SETTLED).into());
            return wrong(match due.map_or(self.residuals.len(), |last| last + 1) {
                due if went_on || due < made => format!("it went on after round {due}, when it had settled"),
                due => format!("it stopped after {rounds}, and should have made {due}"),
            });
        };
        let is_off = |&vertex: &usize| !is_near(ranks[vertex].into(), exact[vertex], 0.0);
        let off: Vec<usize> = (0..ranks.len()).filter(is_off).collect();
        if let Some(&first) = off.first() {
            return wrong(format!(
                "{} of {} wrong after {rounds}: for vertex {}, {}",
                commas(off.len() as u64),
                counted(ranks.len() as u64, "rank"),
                self.inward.label(first),
                mismatch(exact[first], ranks[first].into())
            ));
        }
        let mut pairs = (1..).zip(residuals.iter().map(|&moved| f64::from(moved)).zip(&self.residuals));
        let noise = residual_noise(&self.inward);
        if let Some((round, (got, exact))) = pairs.find(|(_, (got, exact))| !is_near(*got, **exact, noise)) {
            return wrong(format!("the residual of round {round} is wrong: {}", mismatch(*exact, got)));
        }
        let ended =
            if residuals[made - 1] < *SETTLED { "settled in" } else { "not yet settled at the cap of" };
        let reason = format!("{} match the CPU's; {ended} {rounds}", counted(ranks.len() as u64, "rank"));
        Verdict::new(true, 1.0, total, reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Nowhere;

    impl Card for Nowhere {
        fn write_bytes(&mut self, _: &str, _: u64, _: &[u8]) -> Outcome<()> {
            Ok(())
        }
        fn progress(&mut self, _: String) -> Outcome<()> {
            Ok(())
        }
    }

    fn solved(outward: &Graph, cap: usize) -> Solution {
        let degrees = Vec::from_iter((0..outward.vertices()).map(|vertex| outward.row(vertex).len() as u32));
        let inward = outward.transposed();
        let (residuals, endings) = solve(&inward, &degrees, cap, &mut Nowhere).unwrap();
        Solution { inward, residuals, endings }
    }

    fn narrowed(values: &[f64]) -> Vec<f32> {
        values.iter().map(|&value| value as f32).collect()
    }

    #[test]
    fn a_vertex_with_no_edges_out_spreads_its_rank_over_all() {
        let mut graph = Graph::generated(2, 1, 1);
        (graph.offsets, graph.columns) = (vec![0, 1, 1], vec![1]);
        // a = 0.075 + 0.425 b, and a + b = 1.
        let ranks = solved(&graph, 128).endings.pop().unwrap().1;
        assert!((ranks[0] - 0.5 / 1.425).abs() < 1e-5 && (ranks[1] - 0.925 / 1.425).abs() < 1e-5);
    }

    #[test]
    fn noise_in_long_rows_is_told_from_a_mistake() {
        let solution = solved(&Graph::generated(5, 100_003, 1), 128);
        let (mut ranks, mut residuals) =
            (narrowed(&solution.endings.last().unwrap().1), narrowed(&solution.residuals));
        residuals[0] += 4e-6;
        assert!(solution.verdict(&ranks, &residuals, false).passed);

        residuals.pop();
        residuals.extend([4e-5; 20]);
        assert!(!solution.verdict(&ranks, &residuals, false).passed);
        assert!(solution.is_within_drift(&ranks, &residuals));
        ranks[0] *= 0.9;
        assert!(!solution.is_within_drift(&ranks, &residuals));
    }

    #[test]
    fn each_kind_of_mistake_is_named() {
        let graph = Graph::generated(300, 2000, 1);
        let solution = solved(&graph, 128);
        let (ranks, residuals) =
            (narrowed(&solution.endings.last().unwrap().1), narrowed(&solution.residuals));
        assert!(solution.verdict(&ranks, &residuals, false).passed);

        let (mut swapped, mut halved) = (ranks.clone(), residuals.clone());
        swapped.swap(0, solution.ranking(&ranks, &residuals).top[0].vertex.parse().unwrap());
        halved[0] /= 2.0;
        let leaked = Vec::from_iter(ranks.iter().map(|rank| rank * 0.99));
        for (verdict, words) in [
            (solution.verdict(&leaked, &residuals, false), "add up to 1"),
            (solution.verdict(&[f32::NAN; 300], &residuals, false), "unset memory"),
            (solution.verdict(&swapped, &residuals, false), "2 of 300 ranks wrong"),
            (solution.verdict(&ranks, &residuals[..3], false), "stopped after 3 rounds"),
            (solution.verdict(&ranks, &residuals, true), "went on"),
            (solution.verdict(&ranks, &halved, false), "residual of round 1"),
        ] {
            assert!(!verdict.passed && verdict.reason.contains(words), "{}", verdict.reason);
        }

        let capped = solved(&graph, 2);
        let verdict = capped.verdict(&narrowed(&capped.endings[0].1), &narrowed(&capped.residuals), false);
        assert!(verdict.passed && verdict.reason.ends_with("cap of 2 rounds"));
    }
}
