//! From knobs and a card's facts to grids and buffers, or a refusal with its arithmetic.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::knob::params::Params;
use crate::knob::{AUTO, Knob};
use crate::launch::argument::{Argument, Buffer};
use crate::launch::device::Device;
use crate::launch::job::Job;
use crate::launch::variant::{Grid, Launch, Recipe, Shared, Variant, Workload};
use crate::outcome::failure::{Cause, Outcome};
use crate::text::quantity::{bytes, commas};

/// The driver's default. Launches are kept within it; it is never raised.
pub const PENDING_LAUNCH_LIMIT: u64 = 2048;
/// These match `increment.cuh`, `histogram.cuh` and `long_rows.cuh`.
pub const INCREMENT_VALUES: u64 = 1024;
pub const HISTOGRAM_BINS: u64 = 4096;
pub const HISTOGRAM_TILE: u64 = 4096;
pub const LONG_ROW_BLOCK: u64 = 16_384;

const MOST_BLOCKS: u64 = (1 << 31) - 1;

/// What the driver says of a compiled kernel at a block size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelFacts {
    pub registers: u32,
    pub static_shared: u32,
    pub blocks_per_sm: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedLaunch {
    pub kernel: String,
    pub blocks: u32,
    pub threads: u32,
    pub dynamic_shared: u32,
    /// How many times one call issues it.
    pub times: u32,
    #[serde(flatten)]
    pub facts: KernelFacts,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub launches: Vec<PlannedLaunch>,
    /// Each buffer's size in bytes.
    pub buffers: BTreeMap<Buffer, u64>,
    /// The job's knobs, with `piece` decided.
    pub params: Params,
}

impl PlannedLaunch {
    /// How many of its blocks the card holds at once.
    pub fn capacity(&self, device: &Device) -> u64 {
        u64::from(self.facts.blocks_per_sm) * u64::from(device.sms)
    }

    pub fn waves(&self, device: &Device) -> u64 {
        u64::from(self.blocks).div_ceil(self.capacity(device).max(1))
    }

    /// The share of an SM's thread slots that its blocks can fill, in percent.
    pub fn occupancy(&self, device: &Device) -> f64 {
        let slots = f64::from(self.facts.blocks_per_sm) * f64::from(self.threads.div_ceil(32)) * 32.0;
        100.0 * slots / f64::from(device.threads_per_sm)
    }

    /// "8 blocks per SM × 132 SMs = 1,056".
    pub fn capacity_arithmetic(&self, device: &Device) -> String {
        let per_sm = crate::text::quantity::counted(self.facts.blocks_per_sm.into(), "block");
        format!("{per_sm} per SM × {} SMs = {}", device.sms, commas(self.capacity(device)))
    }
}

/// Threads and bytes of dynamic shared memory per block.
pub fn block_shape(launch: &Launch, params: &Params) -> (u32, u32) {
    let threads = launch.threads.unwrap_or(params.get(Knob::Threads) as u32);
    let element = params.dtype().bytes() as u32;
    let shared = match launch.shared {
        None => 0,
        Some(Shared::PerThread) => threads * element,
        Some(Shared::PerWarp) => threads.div_ceil(32) * element,
        Some(Shared::Knob) => params.get(Knob::Shared) as u32 * 1024,
    };
    (threads, shared)
}

/// The things that a grid is spread over.
pub fn items(workload: Workload, params: &Params) -> u64 {
    match workload {
        Workload::Spin => 1,
        Workload::Reduce | Workload::Rounds => params.get(Knob::N),
        Workload::Increment => INCREMENT_VALUES,
        Workload::Rows => params.get(Knob::Rows),
        Workload::Mandelbrot => params.get(Knob::Size).pow(2),
        Workload::Tiles => params.get(Knob::Tiles),
        Workload::Histogram => params.get(Knob::N).div_ceil(HISTOGRAM_TILE),
    }
}

/// The bytes that any solution must read, where bandwidth is the point.
pub fn input_bytes(workload: Workload, params: &Params) -> Option<u64> {
    let has_stream = matches!(workload, Workload::Reduce | Workload::Rows | Workload::Histogram);
    has_stream.then(|| params.get(Knob::N) * params.dtype().bytes())
}

/// Refuses what this kind of card cannot do, before anything is compiled.
pub fn check_support(job: &Job, device: &Device) -> Outcome<()> {
    let clustered = job.params.get(Knob::Cluster) > 1;
    let needs = job.variant.needs.max(if clustered { 90 } else { 60 });
    if device.arch < needs {
        let what = if clustered { "a cluster" } else { &job.variant.name };
        return Err(Cause::Unsupported
            .because(format!("{what} needs sm_{needs} or newer, and this card is sm_{}", device.arch)));
    }
    if job.variant.recipe == Recipe::Cooperative && !device.cooperative {
        return Err(Cause::Unsupported.because("this card and driver do not offer cooperative launches"));
    }
    Ok(())
}

fn refuse_unless(fine: bool, why: impl FnOnce() -> String) -> Outcome<()> {
    if fine { Ok(()) } else { Err(Cause::Refused.because(why())) }
}

impl Plan {
    /// `facts` has an entry per launch; `offsets` are the rows', if there are rows.
    pub fn new(job: &Job, device: &Device, facts: &[KernelFacts], offsets: &[u64]) -> Outcome<Self> {
        let variant = &job.variant;
        let params = with_piece(&job.params, device);
        check_leader(&params)?;
        let long_rows = long_rows(&params, offsets);
        check_pending_launches(job, long_rows.len() as u64)?;

        let mut launches: Vec<PlannedLaunch> = Vec::new();
        for (launch, &facts) in variant.launches.iter().zip(facts).rev() {
            let (threads, dynamic_shared) = block_shape(launch, &params);
            refuse_unless(facts.blocks_per_sm > 0, || {
                format!(
                    "a block of {} does not fit an SM: {threads} threads × {} registers = {} registers, with {} of shared memory",
                    launch.kernel,
                    facts.registers,
                    commas(u64::from(threads * facts.registers)),
                    bytes(u64::from(facts.static_shared + dynamic_shared)),
                )
            })?;
            let times = match launch.grid {
                Grid::LongRow => long_rows.len() as u32,
                _ if variant.recipe.repeats_per_round() => params.get(Knob::Rounds) as u32,
                _ => 1,
            };
            let mut planned = PlannedLaunch {
                kernel: launch.kernel.clone(),
                blocks: 1,
                threads,
                dynamic_shared,
                times,
                facts,
            };
            let blocks = match launch.grid {
                Grid::AsNext => launches.first().map_or(1, |next| next.blocks.into()),
                Grid::LongRow => long_rows.iter().map(|&(_, blocks)| blocks.into()).max().unwrap_or(1),
                grid => grid_size(grid, variant, &planned, &params, device)?,
            };
            planned.blocks = blocks as u32;
            launches.insert(0, planned);
        }

        let named = job.arguments()?.into_iter().flatten().filter_map(|argument| match argument {
            Argument::Buffer(buffer) => Some(buffer),
            _ => None,
        });
        let fixed = [variant.workload.buffers(), variant.recipe.buffers(), &variant.clear].concat();
        let most_blocks = launches.iter().map(|launch| launch.blocks.into()).max().unwrap_or(1);
        let buffers: BTreeSet<Buffer> = named.chain(fixed).collect();
        let buffers = buffers
            .into_iter()
            .map(|buffer| (buffer, buffer_bytes(buffer, variant.workload, &params, most_blocks)));
        Ok(Self { launches, buffers: buffers.collect(), params })
    }

    /// Refuses a plan whose buffers exceed the `free` bytes of the card.
    pub fn check_memory(&self, free: u64) -> Outcome<()> {
        let probe = self.buffers.get(&Buffer::In).copied().unwrap_or(0);
        let needed = self.buffers.values().sum::<u64>() + probe;
        refuse_unless(needed <= free, || {
            let (n, size) = (commas(self.params.get(Knob::N)), self.params.dtype().bytes());
            let arithmetic = match probe {
                0 => format!("the buffers take {}", bytes(needed)),
                _ => format!(
                    "{n} elements × {size} bytes × 2 (the data and a probe) + {} = {}",
                    bytes(needed - 2 * probe),
                    bytes(needed)
                ),
            };
            format!("{arithmetic}, but the card has {} free", bytes(free))
        })
    }
}

/// An automatic piece gives each warp that the card holds about two tasks.
fn with_piece(params: &Params, device: &Device) -> Params {
    if params.given(Knob::Piece) != Some(AUTO) {
        return params.clone();
    }
    // These kernels use enough registers to fill only half of the thread slots.
    let warps = u64::from(device.sms * device.threads_per_sm / 64);
    let piece = (params.get(Knob::N) / warps).next_power_of_two();
    params.with(Knob::Piece, piece.clamp(512, 8192))
}

fn check_leader(params: &Params) -> Outcome<()> {
    for (leader, group) in [(Knob::LeaderThread, Knob::Threads), (Knob::LeaderBlock, Knob::Cluster)] {
        let (index, size) = (params.get(leader), params.get(group));
        refuse_unless(index < size, || {
            format!("{leader} is {index}, but with {group} {size} the last one is {}", size - 1)
        })?;
    }
    Ok(())
}

/// The rows over the `threshold` knob, each with the blocks of its grid.
pub fn long_rows(params: &Params, offsets: &[u64]) -> Vec<(u32, u32)> {
    let Some(threshold) = params.given(Knob::Threshold) else { return Vec::new() };
    let lengths = (0..).zip(offsets.windows(2).map(|pair| pair[1] - pair[0]));
    let long = lengths.filter(|&(_, length)| length > threshold);
    long.map(|(row, length)| (row, length.div_ceil(LONG_ROW_BLOCK) as u32)).collect()
}

fn check_pending_launches(job: &Job, long_rows: u64) -> Outcome<()> {
    if job.variant.recipe != Recipe::DeviceLaunch {
        return refuse_unless(long_rows <= 60_000, || {
            format!(
                "{} rows are over the threshold; at most 60,000 host launches are made",
                commas(long_rows)
            )
        });
    }
    let limit = commas(PENDING_LAUNCH_LIMIT);
    refuse_unless(long_rows <= PENDING_LAUNCH_LIMIT, || {
        let threshold = commas(job.params.get(Knob::Threshold));
        format!(
            "{} rows are longer than {threshold}, and each would launch a child; only {limit} launches may be pending",
            commas(long_rows)
        )
    })?;
    let levels: Vec<u64> =
        (0..job.params.given(Knob::Depth).unwrap_or(0)).map(|level| 16 << (2 * level)).collect();
    let worst: u64 = levels.iter().sum();
    refuse_unless(worst <= PENDING_LAUNCH_LIMIT, || {
        let terms: Vec<_> = levels.iter().map(|&tiles| commas(tiles)).collect();
        format!(
            "if every tile split, that is {} = {} launches; only {limit} may be pending",
            terms.join(" + "),
            commas(worst)
        )
    })
}

fn grid_size(
    grid: Grid,
    variant: &Variant,
    launch: &PlannedLaunch,
    params: &Params,
    device: &Device,
) -> Outcome<u64> {
    let workload = variant.workload;
    let (items, threads, capacity) =
        (items(workload, params), u64::from(launch.threads), launch.capacity(device));
    // On a huge array, more waves let the card even out the SMs' speeds.
    let rounds_each = params.get(Knob::N) * params.dtype().bytes() / (64 * threads * capacity);
    let room = capacity * if variant.may_queue_blocks(grid) { (rounds_each / 8).clamp(1, 8) } else { 1 };
    let cap = match params.get(Knob::Maxblocks) {
        AUTO => room,
        most => most.min(room),
    };
    let extra = params.get(Knob::Extra);
    let blocks = match grid {
        Grid::One | Grid::AsNext | Grid::LongRow => 1,
        Grid::Sixteen => 16,
        Grid::ThreadPerItem => items.div_ceil(threads),
        Grid::WarpPerItem => (items * 32).div_ceil(threads),
        Grid::BlockPerItem => items,
        Grid::Waves => {
            let blocks = params.get(Knob::Waves) * capacity + extra;
            refuse_unless(blocks > 0, || {
                "0 waves + 0 extra = 0 blocks, and a grid needs at least one".into()
            })?;
            blocks
        }
        Grid::Resident if matches!(workload, Workload::Reduce | Workload::Rounds) => {
            items.div_ceil(threads).clamp(1, cap) + extra
        }
        Grid::Resident => cap + extra,
        Grid::Streaming => streaming_blocks(workload, threads, params, device).clamp(1, cap) + extra,
    };
    // An empty input still gets one block, which finds nothing to do.
    let blocks = blocks.max(1).next_multiple_of(params.get(Knob::Cluster));
    refuse_unless(blocks <= MOST_BLOCKS, || {
        format!(
            "{} items at {threads} threads need {} blocks; a grid holds {}",
            commas(items),
            commas(blocks),
            commas(MOST_BLOCKS)
        )
    })?;
    Ok(blocks)
}

/// One block if that is enough; otherwise every SM first, then four 16-byte loads per thread.
fn streaming_blocks(workload: Workload, threads: u64, params: &Params, device: &Device) -> u64 {
    let n = params.get(Knob::N);
    if let (Workload::Rows, Some(piece)) = (workload, params.given(Knob::Piece)) {
        let tasks = 2 * n.div_ceil(piece) + params.get(Knob::Rows) / 128;
        return (tasks * 32).div_ceil(threads);
    }
    let one_load_each = (n * params.dtype().bytes()).div_ceil(16 * threads);
    let spread = if one_load_each <= 4 { 1 } else { one_load_each.min(device.sms.into()) };
    spread.max(one_load_each.div_ceil(4))
}

fn buffer_bytes(buffer: Buffer, workload: Workload, params: &Params, blocks: u64) -> u64 {
    let (n, element) = (params.get(Knob::N), params.dtype().bytes());
    let rows = params.given(Knob::Rows).unwrap_or(1);
    match buffer {
        Buffer::In => n * element,
        Buffer::Offsets | Buffer::Starts => (rows + 1) * 8,
        Buffer::Out | Buffer::NextOut => rows * element,
        Buffer::Partials => (blocks * element).next_multiple_of(16),
        Buffer::Cells => 3 * n * 4,
        Buffer::Keys => n * 4,
        Buffer::Bins => HISTOGRAM_BINS * 4,
        Buffer::Done if workload == Workload::Spin => blocks * 4,
        Buffer::Values | Buffer::Image | Buffer::Steps | Buffer::Results | Buffer::Done | Buffer::Listed => {
            items(workload, params) * 4
        }
        Buffer::Total | Buffer::Ticket => 4,
        Buffer::Tally => 8,
        Buffer::Ranges => blocks * 8,
        Buffer::Claims => (blocks + 1) * 4,
        Buffer::Launches => 12,
    }
}
