//! One way of doing a lesson's job: a kernel file and how to launch it.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::code::source::Source;
use crate::knob::Knob;
use crate::knob::params::Params;
use crate::launch::argument::{Argument, Buffer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub name: String,
    pub about: String,
    pub file: String,
    pub workload: Workload,
    #[serde(default)]
    pub recipe: Recipe,
    pub launches: Vec<Launch>,
    /// Buffers reset before each call, inside the timing.
    #[serde(default)]
    pub clear: Vec<Buffer>,
    #[serde(default)]
    pub defaults: Params,
    pub flaw: Option<Flaw>,
    /// The oldest card that can run it, as in `sm_90`.
    #[serde(default)]
    pub needs: u32,
    /// Its time is estimated from a pilot before any large launch.
    #[serde(default)]
    pub slow: bool,
}

/// What is computed, and so how it is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Workload {
    Spin,
    Reduce,
    Rounds,
    Increment,
    Rows,
    Mandelbrot,
    Tiles,
    Histogram,
}

/// How the host issues the launches of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Recipe {
    /// One after another in a stream.
    #[default]
    InOrder,
    /// `out` and `next_out` change places after every call.
    Alternating,
    /// The CPU combines `partials`.
    CpuFinish,
    /// `partials` is allocated and freed in every call.
    Allocating,
    Cooperative,
    /// In clusters of the `cluster` knob's size.
    Clustered,
    LaunchPerRound,
    Graph,
    DependentLaunch,
    /// The host reads `offsets` back, then repeats the second launch per long row.
    HostSized,
    /// Linked with the device runtime, so that kernels may launch kernels.
    DeviceLaunch,
    /// As `DeviceLaunch`, but the runtime is left out of the link.
    Unlinked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub kernel: String,
    pub grid: Grid,
    /// A block size that the `threads` knob does not change.
    pub threads: Option<u32>,
    pub shared: Option<Shared>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grid {
    One,
    ThreadPerItem,
    WarpPerItem,
    BlockPerItem,
    /// As many blocks as the card holds at once.
    Resident,
    /// As many as keep wide loads busy.
    Streaming,
    /// The `waves` knob times `Resident`.
    Waves,
    /// The same as the launch after it.
    AsNext,
    /// Sized by the host from one row's length.
    LongRow,
    /// The first tiles of the Mandelbrot picture.
    Sixteen,
}

/// Dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shared {
    PerThread,
    PerWarp,
    Knob,
}

/// A known reason for a variant to fail validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    Race,
    /// So many additions in a row that f32 rounding may drift.
    LongChain,
    ZeroPadding,
    Exercise,
}

impl Workload {
    pub fn knobs(self) -> &'static [Knob] {
        use Knob::*;
        match self {
            Self::Spin | Self::Increment => &[],
            Self::Reduce => &[N, Dtype, Op, Data, Seed, Cache],
            Self::Rows => &[N, Rows, Skew, Dtype, Op, Data, Seed, Cache],
            Self::Rounds => &[N, Rounds, Seed, Cache],
            Self::Mandelbrot => &[Size],
            Self::Tiles => &[Tiles, Cost, Work, Prologue, Seed],
            Self::Histogram => &[N, Seed, Cache],
        }
    }

    /// The knob that time grows in proportion to.
    pub fn size_knob(self) -> Option<Knob> {
        [Knob::N, Knob::Tiles].into_iter().find(|knob| self.knobs().contains(knob))
    }

    /// Its inputs and outputs; a kernel may also ask for scratch buffers.
    pub fn buffers(self) -> &'static [Buffer] {
        use Buffer::*;
        match self {
            Self::Spin => &[Done],
            Self::Reduce => &[In, Out],
            Self::Rows => &[In, Offsets, Out],
            Self::Rounds => &[Cells],
            Self::Increment => &[Values, Total],
            Self::Mandelbrot => &[Image],
            Self::Tiles => &[Steps, Results, Done],
            Self::Histogram => &[Keys, Bins, Done],
        }
    }
}

impl Flaw {
    pub fn is_a_bug(self) -> bool {
        self != Self::LongChain
    }
}

impl Recipe {
    /// The host works between or after launches, so only wall time applies.
    pub fn has_host_step(self) -> bool {
        matches!(self, Self::CpuFinish | Self::Allocating | Self::HostSized)
    }

    pub fn repeats_per_round(self) -> bool {
        matches!(self, Self::LaunchPerRound | Self::Graph | Self::DependentLaunch)
    }

    /// The workload that it only makes sense for.
    fn workload(self) -> Option<Workload> {
        match self {
            Self::CpuFinish | Self::Allocating => Some(Workload::Reduce),
            Self::HostSized => Some(Workload::Rows),
            recipe if recipe.repeats_per_round() => Some(Workload::Rounds),
            _ => None,
        }
    }

    /// Buffers that the host side of the recipe touches.
    pub fn buffers(self) -> &'static [Buffer] {
        match self {
            Self::Alternating => &[Buffer::Out, Buffer::NextOut],
            Self::CpuFinish | Self::Allocating => &[Buffer::Partials],
            Self::DeviceLaunch => &[Buffer::Launches],
            _ => &[],
        }
    }
}

impl Variant {
    /// Whether a grid that is sized from the card may be several waves of it.
    pub fn may_queue_blocks(&self, grid: Grid) -> bool {
        grid == Grid::Streaming && self.workload == Workload::Reduce && self.recipe != Recipe::Cooperative
    }

    /// Checks the variant against its source, and returns the knobs that it has.
    pub fn checked_knobs(&self, source: &Source) -> Result<BTreeSet<Knob>> {
        let (recipe, workload) = (self.recipe, self.workload);
        ensure!((1..=8).contains(&self.launches.len()), "`launches` needs 1 to 8 entries");
        ensure!(
            recipe.workload().is_none_or(|only| only == workload),
            "recipe `{recipe}` does not suit workload `{workload}`"
        );
        ensure!(
            self.launches.last().is_some_and(|last| last.grid != Grid::AsNext),
            "the last grid cannot be `as-next`"
        );
        let long_rows: Vec<_> = self.launches.iter().map(|launch| launch.grid == Grid::LongRow).collect();
        ensure!(
            if recipe == Recipe::HostSized { long_rows == [false, true] } else { !long_rows.contains(&true) },
            "recipe `host-sized` takes two launches, and only its second has grid `long-row`"
        );

        let mut knobs: BTreeSet<Knob> = workload.knobs().iter().copied().collect();
        for launch in &self.launches {
            ensure!(
                launch.threads.is_none_or(|threads| (1..=1024).contains(&threads)),
                "`threads` must be 1 to 1,024"
            );
            knobs.extend(launch.threads.is_none().then_some(Knob::Threads));
            knobs.extend((launch.shared == Some(Shared::Knob)).then_some(Knob::Shared));
            knobs.extend(match launch.grid {
                Grid::Resident | Grid::Streaming => &[Knob::Maxblocks][..],
                Grid::Waves => &[Knob::Waves, Knob::Extra],
                _ => &[],
            });
            for argument in self.arguments(launch, source)? {
                if let Argument::Knob(knob) = argument {
                    knobs.insert(knob);
                }
            }
        }
        knobs.extend(match recipe {
            Recipe::Cooperative => Some(Knob::Extra),
            Recipe::Clustered => Some(Knob::Cluster),
            Recipe::HostSized => Some(Knob::Threshold),
            _ => None,
        });
        Ok(knobs)
    }

    /// What to pass for each of the kernel's parameters.
    pub fn arguments(&self, launch: &Launch, source: &Source) -> Result<Vec<Argument>> {
        let parameters = source.signature(&launch.kernel)?;
        parameters.iter().map(|parameter| Argument::for_parameter(parameter, self.workload)).collect()
    }
}
