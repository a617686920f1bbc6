//! The arithmetic of `model::plan` as C++, since an exported program meets its card only when it runs.

use crate::knob::Knob;
use crate::launch::argument::Buffer;
use crate::launch::job::Job;
use crate::launch::plan::{self, HISTOGRAM_TILE};
use crate::launch::variant::{Grid, Launch, Shared, Workload};

pub fn threads(launch: &Launch) -> String {
    launch.threads.map_or("knob::threads".into(), |threads| threads.to_string())
}

pub fn shared_bytes(launch: &Launch) -> String {
    match launch.shared {
        None => "0".into(),
        Some(Shared::PerThread) => format!("{} * sizeof(ELEMENT)", threads(launch)),
        Some(Shared::PerWarp) => format!("ceil_div({}, 32) * sizeof(ELEMENT)", threads(launch)),
        Some(Shared::Knob) => "knob::shared * 1024".into(),
    }
}

/// The things that a grid is spread over.
pub fn items(job: &Job) -> String {
    match job.variant.workload {
        Workload::Spin | Workload::Increment => plan::items(job.variant.workload, &job.params).to_string(),
        Workload::Reduce | Workload::Rounds => "knob::n".into(),
        Workload::Rows => "knob::rows".into(),
        Workload::Mandelbrot => "knob::size * knob::size".into(),
        Workload::Tiles => "knob::tiles".into(),
        Workload::Histogram => format!("ceil_div(knob::n, {HISTOGRAM_TILE})"),
    }
}

/// The variable that holds the size of launch `index`'s grid.
pub fn name(index: usize) -> String {
    if index == 0 { "blocks".into() } else { format!("blocks_{}", index + 1) }
}

/// The value of that variable, unless the grid is sized in each call.
pub fn blocks(job: &Job, index: usize) -> Option<String> {
    let (launch, has) = (&job.variant.launches[index], |knob| job.params.given(knob).is_some());
    let (items, threads) = (items(job), threads(launch));
    let room = format!("capacity(::{}, {threads}, {})", launch.kernel, shared_bytes(launch));
    let extra = if has(Knob::Extra) { " + knob::extra" } else { "" };
    let blocks = match (launch.grid, job.variant.workload) {
        (Grid::LongRow, _) => return None,
        (Grid::AsNext, _) => name(index + 1),
        (Grid::One, _) => "1".into(),
        (Grid::Sixteen, _) => "16".into(),
        (Grid::ThreadPerItem, _) => format!("ceil_div({items}, {threads})"),
        (Grid::WarpPerItem, _) => format!("ceil_div(32ull * {items}, {threads})"),
        (Grid::BlockPerItem, _) => items,
        (Grid::Waves, _) => format!("knob::waves * {room}{extra}"),
        (Grid::Resident, Workload::Reduce | Workload::Rounds) => {
            format!("resident({room}, ceil_div({items}, {threads})){extra}")
        }
        (Grid::Resident, _) => format!("resident({room}){extra}"),
        (Grid::Streaming, _) if has(Knob::Piece) => {
            format!("resident({room}, warp_per_piece({threads})){extra}")
        }
        (Grid::Streaming, _) => {
            let sizes = format!("knob::n * sizeof(ELEMENT), {threads}");
            let room = if job.variant.may_queue_blocks(launch.grid) {
                format!("in_waves({room}, {sizes})")
            } else {
                room
            };
            format!("resident({room}, streaming({sizes})){extra}")
        }
    };
    Some(format!("grid({blocks}{})", if has(Knob::Cluster) { ", knob::cluster" } else { "" }))
}

/// The size of the largest grid.
pub fn most_blocks(job: &Job) -> String {
    let sized = (0..job.variant.launches.len()).filter(|&index| blocks(job, index).is_some());
    match &sized.map(name).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        names => format!("std::max({{{}}})", names.join(", ")),
    }
}

/// How many elements a scratch buffer holds.
pub fn scratch_length(job: &Job, buffer: Buffer) -> String {
    let most_blocks = most_blocks(job);
    match buffer {
        Buffer::Out | Buffer::NextOut if job.variant.workload != Workload::Rows => "1".into(),
        Buffer::Out | Buffer::NextOut | Buffer::Listed => "knob::rows".into(),
        Buffer::Starts => "knob::rows + 1".into(),
        // Padded to 16 bytes, for wide loads.
        Buffer::Partials => format!("ceil_div({most_blocks}, 4) * 4"),
        Buffer::Ranges => most_blocks,
        Buffer::Claims => format!("{most_blocks} + 1"),
        Buffer::Ticket | Buffer::Tally | Buffer::Launches => "1".into(),
        Buffer::In
        | Buffer::Offsets
        | Buffer::Cells
        | Buffer::Values
        | Buffer::Total
        | Buffer::Image
        | Buffer::Steps
        | Buffer::Results
        | Buffer::Done
        | Buffer::Keys
        | Buffer::Bins => format!("job.{buffer}.count"),
    }
}
