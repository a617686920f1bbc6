//! The settings that a kernel is tried at, beyond the one on screen.

use std::collections::BTreeSet;

use super::job::Job;
use crate::knob::Knob;
use crate::knob::params::{Params, crossed};
use crate::workload::Item;

/// One warp, not a power of two, the usual, and the most.
pub const AWKWARD_BLOCK_SIZES: &str = "32 96 256 1024";
const WATCHED_BLOCK_SIZES: &str = "96 256 1024";
const USUAL_BLOCK_SIZES: &str = "32 64 96 128 256 512 1024";
/// Larger cases would keep the verdict waiting.
const MOST_ITEMS: u64 = 1 << 20;
const MOST_SHOWN: u64 = 1024;
const MOST_TASKS_SHOWN: u64 = 64;
const MOST_IN_ROWS_SHOWN: u64 = 8192;
/// So that blocks meet, and loops go round more than once.
const TINY_GRID: u64 = 3;
/// Block sizes are crossed with the lengths, and the others are about the card, not the kernel.
const UNTRIED: [Knob; 5] = [Knob::Threads, Knob::Waves, Knob::Extra, Knob::Shared, Knob::Sms];

impl Job {
    /// Its variant's own setting, but for the knobs that choose the code and the SMs.
    fn baseline(&self) -> Self {
        let is_kept = |knob| {
            matches!(knob, Knob::Dtype | Knob::Op | Knob::Sms)
                || (knob == Knob::Threads && self.variant.is_own_file)
        };
        let job = self.generated();
        let kept = job.params.iter().filter(|&(knob, _)| is_kept(knob)).collect();
        Self { params: job.variant.params(&job.params.iter().map(|(knob, _)| knob).collect(), &kept), ..job }
    }

    /// Jobs with the same key are tried at the same cases.
    pub fn cases_key(&self) -> String {
        serde_json::json!([
            self.unit().key(),
            self.variant,
            self.baseline().params,
            self.params.get(Knob::Cluster) > 1
        ])
        .to_string()
    }

    fn tiny(&self) -> Self {
        self.baseline().at(&self.variant.workload.tiny.with(Knob::Maxblocks, TINY_GRID).with(Knob::Shared, 0))
    }

    /// Whether its input is small enough to follow element by element.
    pub fn is_small(&self) -> bool {
        let items = self.variant.workload.items.at(&self.params).unwrap_or(u64::MAX);
        let most = if self.variant.workload.item == Item::Element { MOST_SHOWN } else { MOST_TASKS_SHOWN };
        items <= most && self.params.given(Knob::N).unwrap_or(0) <= MOST_IN_ROWS_SHOWN
    }

    pub fn is_tiny(&self) -> bool {
        let sizes = [Knob::N, Knob::Rows, Knob::Vertices, Knob::Tiles, Knob::Size].into_iter();
        sizes.into_iter().all(|knob| self.params.given(knob) <= self.tiny().params.given(knob))
    }

    /// Each of `cases` at each block size, if the kernel must work at any.
    fn at_block_sizes(&self, cases: Vec<Params>, sizes: &str) -> Vec<Self> {
        let cases = if self.variant.is_own_file { cases } else { crossed(cases, Knob::Threads, sizes) };
        let mut seen = BTreeSet::new();
        cases.iter().map(|case| self.at(case)).filter(|job| seen.insert(job.params.clone())).collect()
    }

    /// Smallest first, then the other knobs one at a time.
    pub fn awkward_cases(&self) -> Vec<Self> {
        let (base, tiny, workload) = (self.baseline(), self.tiny(), &self.variant.workload);
        let is_small = |case: &Params| {
            let params = base.at(case).params;
            params.given(Knob::N).unwrap_or(0).max(workload.items.at(&params).unwrap_or(u64::MAX))
                <= MOST_ITEMS
        };
        let sizes =
            workload.awkward.iter().filter(|case| is_small(case)).cloned().chain([tiny.params.clone()]);
        let mut cases = base.at_block_sizes(sizes.collect(), AWKWARD_BLOCK_SIZES);

        let is_tried =
            |knob: &Knob| (!workload.knobs.contains(knob) && !UNTRIED.contains(knob)) || *knob == Knob::Data;
        for knob in self.params.iter().map(|(knob, _)| knob).filter(is_tried) {
            let ladder = knob.ladder();
            cases.extend(ladder.iter().take(4).chain(ladder.last()).map(|&value| tiny.with(knob, value)));
        }
        cases.extend(
            self.other_codes()
                .into_iter()
                .flat_map(|other| crossed([other.tiny().params], Knob::Data, "random negative ones"))
                .map(|case| self.at(&case)),
        );
        cases
    }

    /// Two more pairs of element type and operator, which with its own make every value of each.
    pub fn other_codes(&self) -> Vec<Self> {
        let is_free = |knob: &Knob| {
            !self.variant.is_own_file && self.variant.fixed.iter().all(|fixed| fixed.knob != *knob)
        };
        let turned = |by: u64| {
            [Knob::Dtype, Knob::Op]
                .into_iter()
                .filter(is_free)
                .map(|knob| (knob, (self.params.get(knob) + by) % 3))
                .collect()
        };
        [1, 2]
            .into_iter()
            .map(|by| self.at(&turned(by)))
            .filter(|other| other.params != self.params)
            .collect()
    }

    pub fn watched_cases(&self) -> Vec<Self> {
        self.tiny().at_block_sizes(vec![Params::default()], WATCHED_BLOCK_SIZES)
    }

    /// For a file that may assume its block size, and is not compiled for one.
    pub fn at_other_block_sizes(&self) -> Vec<Self> {
        let tiny = self.tiny();
        let sizes = crossed([Params::default()], Knob::Threads, USUAL_BLOCK_SIZES)
            .into_iter()
            .map(|size| tiny.at(&size));
        sizes
            .filter(|other| {
                self.variant.is_own_file && other.params != tiny.params && other.unit() == tiny.unit()
            })
            .collect()
    }
}
