//! From knobs and a card's facts to grids and buffers, or a refusal with its arithmetic.

use serde::{Deserialize, Serialize};

use super::binding::integer;
use super::device::{Device, cuda_version};
use super::grid::{self, Grid};
use super::job::Job;
use super::program::{Operation, Program, Values};
use super::recipe::Way;
use super::variant::Threads;
use crate::code::constant::cuda_constant;
use crate::data::buffer::{Buffer, Role};
use crate::knob::Knob;
use crate::outcome::failure::{Cause, Outcome};
use crate::text::quantity::{bytes, commas, counted};

/// The driver's default. Launches are kept within it; it is never raised.
pub const PENDING_LAUNCH_LIMIT: u64 = cuda_constant!("include/basics/trace.cuh", "MOST_LAUNCHES");
const MOST_HOST_LAUNCHES: u64 = 60_000;
/// Few enough to show each by its number.
pub const FEW_BLOCKS: u32 = 16;
const FIRST_DRIVER_WITH_WHILE: u32 = 12_040;
const MOST_BLOCKS: u64 = (1 << 31) - 1;
const MOST_BLOCKS_DOWN: u64 = 65_535;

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
    /// Blocks and threads along x, for a launch in two dimensions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub across: Option<(u32, u32)>,
    pub dynamic_shared: u32,
    /// How many times one call issues it.
    pub times: u32,
    #[serde(flatten)]
    pub facts: KernelFacts,
}

pub struct Plan {
    pub program: Program,
    pub launches: Vec<PlannedLaunch>,
    /// The size in bytes of each of the program's buffers.
    pub bytes: Vec<u64>,
    /// The knobs, and the sizes that follow from them.
    pub values: Values,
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
        let per_sm = counted(self.facts.blocks_per_sm.into(), "block");
        format!("{per_sm} per SM × {} SMs = {}", device.sms, commas(self.capacity(device)))
    }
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
    if job.variant.recipe.has(Way::Cooperative) && !device.cooperative {
        return Err(Cause::Unsupported.because("this card and driver do not offer cooperative launches"));
    }
    if job.variant.recipe.has(Way::GraphWhile) && device.driver < FIRST_DRIVER_WITH_WHILE {
        let (needed, found) = (cuda_version(FIRST_DRIVER_WITH_WHILE), cuda_version(device.driver));
        return Err(Cause::Unsupported
            .because(format!("a WHILE node needs a driver for CUDA {needed}, and this one is for {found}")));
    }
    Ok(())
}

fn refuse_unless(fine: bool, why: impl FnOnce() -> String) -> Outcome<()> {
    if fine { Ok(()) } else { Err(Cause::Refused.because(why())) }
}

/// Refuses what no card could run.
pub fn check_setting(job: &Job) -> Outcome<()> {
    let params = &job.params;
    for fixed in &job.variant.fixed {
        let value = params.given(fixed.knob).unwrap_or(fixed.value);
        refuse_unless(value == fixed.value, || {
            format!("{} cannot be {}: {}", fixed.knob, fixed.knob.show(value), fixed.why)
        })?;
    }
    for (leader, group) in [(Knob::LeaderThread, Knob::Threads), (Knob::LeaderBlock, Knob::Cluster)] {
        let (index, size) = (params.get(leader), params.get(group));
        refuse_unless(index < size, || {
            format!("{leader} is {index}, but with {group} {size} the last one is {}", size - 1)
        })?;
    }
    for bound in job.bindings()?.iter().flat_map(|binding| &binding.parameters) {
        let value = bound.offer.parse().ok().and_then(|knob| params.given(knob)).unwrap_or(0);
        let most = integer(&bound.c_type).map_or(u64::MAX, |(_, most)| most);
        refuse_unless(value <= most, || {
            format!(
                "`{} {}` holds at most {}, and {} is {}",
                bound.c_type,
                bound.name,
                commas(most),
                bound.offer,
                commas(value)
            )
        })?;
    }
    let children = job
        .variant
        .recipe
        .has(Way::DeviceLaunch)
        .then(|| job.variant.workload.logic().most_children(params, job.graph()));
    children.flatten().map_or(Ok(()), |(most, arithmetic)| {
        refuse_unless(most <= PENDING_LAUNCH_LIMIT, || {
            format!("{arithmetic}; only {} launches may be pending", commas(PENDING_LAUNCH_LIMIT))
        })
    })
}

/// How many times the operations issue launch `index`.
fn times(operations: &[Operation], index: usize, rounds: u64, long_rows: u64) -> u64 {
    let within = |body| times(body, index, rounds, long_rows);
    let each = operations.iter().map(|operation| match operation {
        Operation::Launch(own, _) => u64::from(*own == index),
        Operation::EachRound(body) | Operation::UntilSettled(body, _) | Operation::GraphWhile(body, _) => {
            rounds * within(body)
        }
        Operation::EachLongRow(body) => long_rows * within(body),
        Operation::Graph(body) | Operation::Allocate(_, body) => within(body),
        Operation::Clear(_)
        | Operation::RestartCount
        | Operation::Swap(..)
        | Operation::ReadBack(..)
        | Operation::FinishOnCpu => 0,
    });
    each.sum()
}

impl Plan {
    /// Whether each block can be shown by its number, with all that it does.
    pub fn is_few_blocks(&self, job: &Job) -> bool {
        job.is_small()
            && self.launches.iter().all(|launch| launch.blocks <= FEW_BLOCKS && launch.times <= FEW_BLOCKS)
    }

    /// `facts` has an entry per launch.
    pub fn new(job: &Job, device: &Device, facts: &[KernelFacts]) -> Outcome<Self> {
        check_setting(job)?;
        let (program, params) = (Program::new(job)?, &job.params);
        let long_rows = if job.variant.recipe.has(Way::HostSized) {
            job.variant.workload.logic().long_rows(params, job.graph())
        } else {
            Vec::new()
        };
        let count = long_rows.len() as u64;
        refuse_unless(count <= MOST_HOST_LAUNCHES, || {
            format!(
                "{} rows are over the threshold; at most {} host launches are made",
                commas(count),
                commas(MOST_HOST_LAUNCHES)
            )
        })?;
        for (launch, facts) in job.variant.launches.iter().zip(facts) {
            let (threads, shared) = launch.block(params)?;
            refuse_unless(facts.blocks_per_sm > 0, || {
                format!(
                    "a block of {} does not fit an SM: {threads} threads × {} registers = {} registers, with {} of shared memory",
                    launch.kernel,
                    facts.registers,
                    commas(u64::from(threads * facts.registers)),
                    bytes(u64::from(facts.static_shared + shared)),
                )
            })?;
        }
        let (_, values) = program.work_out(job, device, facts, long_rows.into_iter().max().unwrap_or(1))?;

        let mut launches = Vec::new();
        for (index, (launch, &facts)) in job.variant.launches.iter().zip(facts).enumerate() {
            let (blocks, (threads, dynamic_shared)) = (values[&grid::name(index)], launch.block(params)?);
            let blocks_across = if let Grid::Plane(across, _) = &launch.grid {
                across.at(params).map(|blocks| blocks.max(1))
            } else {
                None
            };
            let threads_across =
                if let Some(Threads::Plane(across, _)) = launch.threads { Some(across) } else { None };
            let down = blocks.checked_div(blocks_across.unwrap_or(blocks)).unwrap_or(0);
            refuse_unless((1..=MOST_BLOCKS).contains(&blocks) && down <= MOST_BLOCKS_DOWN, || {
                format!(
                    "this comes to {}; a grid holds 1 to {}, and at most {} down",
                    counted(blocks, "block"),
                    commas(MOST_BLOCKS),
                    commas(MOST_BLOCKS_DOWN)
                )
            })?;
            // Going past the limit can hang the card, and nothing says which of its threads launch.
            let is_unguarded = job.variant.is_own_file
                && job.variant.recipe.has(Way::DeviceLaunch)
                && !job.variant.takes("launches");
            refuse_unless(!is_unguarded || blocks * u64::from(threads) <= PENDING_LAUNCH_LIMIT, || {
                format!(
                    "each of {} × {threads} threads could launch a child, and only {} launches may be pending; lower n or maxblocks, or give --grid one",
                    counted(blocks, "block"),
                    commas(PENDING_LAUNCH_LIMIT)
                )
            })?;
            launches.push(PlannedLaunch {
                kernel: launch.kernel.clone(),
                blocks: blocks as u32,
                threads,
                across: (blocks_across.is_some() || threads_across.is_some())
                    .then(|| (blocks_across.unwrap_or(blocks) as u32, threads_across.unwrap_or(threads))),
                dynamic_shared,
                times: times(&program.call, index, params.get(Knob::Rounds), count) as u32,
                facts,
            });
        }

        let largest = launches.iter().map(|launch| launch.blocks.into()).max();
        let size_of = |buffer: &Buffer| {
            let length = buffer
                .length
                .value(&|name| if name == "blocks" { largest } else { values.get(name).copied() });
            let bytes = length
                .and_then(|length| length.checked_mul(buffer.element.bytes(params.dtype())))
                .filter(|&bytes| bytes < 1 << 56);
            bytes.ok_or_else(|| {
                Cause::Refused.because(format!(
                    "`{}` cannot have the length {} at this setting",
                    buffer.name, buffer.length
                ))
            })
        };
        let bytes = program.buffers.iter().map(size_of).collect::<Outcome<_>>()?;
        Ok(Self { program, launches, bytes, values })
    }

    /// The launches that a call made, if it settled after so many rounds.
    pub fn launches_in(&self, rounds: u64) -> Vec<PlannedLaunch> {
        let counted = |(index, launch): (usize, &PlannedLaunch)| {
            let times = times(&self.program.call, index, rounds, 0) as u32;
            PlannedLaunch { times, ..launch.clone() }
        };
        self.launches.iter().enumerate().map(counted).collect()
    }

    pub fn buffers(&self) -> impl Iterator<Item = (&Buffer, u64)> {
        self.program.buffers.iter().zip(self.bytes.iter().copied())
    }

    /// Refuses a plan whose buffers exceed the `free` bytes of the card.
    pub fn check_memory(&self, free: u64) -> Outcome<()> {
        let needed = self.bytes.iter().sum::<u64>();
        let arithmetic = match self.buffers().find(|(buffer, _)| buffer.role == Role::Probe) {
            _ if needed <= free => return Ok(()),
            None => format!("the buffers take {}", bytes(needed)),
            Some((_, probe)) => format!(
                "{} elements × {} bytes × 2 (the data and a probe) + {} = {}",
                commas(probe / self.values["T"]),
                self.values["T"],
                bytes(needed - 2 * probe),
                bytes(needed)
            ),
        };
        Err(Cause::Overstretched.because(format!("{arithmetic}, but the card has {} free", bytes(free))))
    }
}
