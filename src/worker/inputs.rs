//! A workload's input on the card, and its answer on the host. Kept between runs.

use std::collections::BTreeMap;
use std::time::Instant;

use super::front_end::FrontEnd;
use crate::data::{Dataset, Element, Expected, Input};
use crate::gpu::context::Gpu;
use crate::gpu::memory::Memory;
use crate::knob::Knob;
use crate::knob::params::{Dtype, Params};
use crate::launch::argument::Buffer;
use crate::launch::job::Job;
use crate::launch::plan::HISTOGRAM_BINS;
use crate::launch::variant::Workload;
use crate::outcome::failure::{Cause, Outcome};
use crate::text::quantity;
use crate::workload::reference;

/// Elements made and uploaded at a time.
const SLAB: u64 = 1 << 22;
/// The CPU's loop gets slabs far larger than its caches.
const CPU_SLAB: u64 = 1 << 25;
const MOST_CELLS: u64 = 1 << 25;

pub struct Inputs {
    pub key: (Workload, Params),
    pub buffers: BTreeMap<Buffer, Memory>,
    pub answer: Answer,
}

pub enum Answer {
    /// The check needs nothing but the job.
    Evident,
    Reduction(Reduction),
    /// The final cells, the tiles' results or the bins.
    Words(Vec<u32>),
    Mandelbrot(Vec<u16>),
}

pub struct Reduction {
    pub dataset: Dataset,
    pub probe: Memory,
    pub of_data: Vec<Expected>,
    pub of_probe: Vec<Expected>,
    pub cpu_us: Option<f64>,
}

/// Calls a function that is generic over the element type.
macro_rules! for_dtype {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match $dtype {
            Dtype::I32 => $function::<i32>($($argument),*),
            Dtype::F32 => $function::<f32>($($argument),*),
            Dtype::F64 => $function::<f64>($($argument),*),
        }
    };
}
pub(super) use for_dtype;

impl Inputs {
    pub fn new(gpu: Gpu, front_end: &FrontEnd, job: &Job) -> Outcome<Self> {
        let (workload, params) = (job.variant.workload, &job.params);
        let (n, seed) = (params.get(Knob::N), params.get(Knob::Seed));
        let mut buffers = BTreeMap::new();
        let answer = match workload {
            Workload::Spin | Workload::Increment => Answer::Evident,
            Workload::Reduce | Workload::Rows => {
                let dataset = Dataset::new(params);
                let (data, of_data) =
                    for_dtype!(params.dtype(), upload(gpu, front_end, &dataset, Input::Data))?;
                let (probe, of_probe) =
                    for_dtype!(params.dtype(), upload(gpu, front_end, &dataset, Input::Probe))?;
                buffers.insert(Buffer::In, data);
                buffers.insert(Buffer::Offsets, Memory::holding(gpu, &dataset.offsets)?);
                Answer::Reduction(Reduction { dataset, probe, of_data, of_probe, cpu_us: None })
            }
            Workload::Rounds if n > MOST_CELLS => {
                let most = quantity::size(MOST_CELLS);
                return Err(Cause::Refused.because(format!(
                    "the CPU repeats every round to check it, so n is limited to {most} here"
                )));
            }
            Workload::Rounds => {
                let mut cells = vec![0; n as usize];
                reference::random_words(seed, 0, &mut cells, reference::cell);
                let rings = Memory::new(gpu, 3 * n * 4)?;
                rings.0.write(0, &cells)?;
                buffers.insert(Buffer::Cells, rings);
                Answer::Words(reference::smoothed(cells, params.get(Knob::Rounds)))
            }
            Workload::Mandelbrot => {
                Answer::Mandelbrot(reference::mandelbrot(params.get(Knob::Size) as usize))
            }
            Workload::Tiles => {
                let steps = reference::tile_steps(params);
                buffers.insert(Buffer::Steps, Memory::holding(gpu, &steps)?);
                Answer::Words(reference::tile_results(&steps))
            }
            Workload::Histogram => {
                let (keys, mut bins) = (Memory::new(gpu, n * 4)?, vec![0u32; HISTOGRAM_BINS as usize]);
                in_slabs(front_end, "making keys", n, SLAB, |start, slab| {
                    reference::random_words(seed, start, slab, reference::histogram_key);
                    slab.iter().for_each(|&key| bins[key as usize] += 1);
                    keys.0.write(start, slab)
                })?;
                buffers.insert(Buffer::Keys, keys);
                Answer::Words(bins)
            }
        };
        Ok(Self { key: job.input_key(), buffers, answer })
    }
}

fn in_slabs<T: bytemuck::Pod>(
    front_end: &FrontEnd,
    doing: &str,
    n: u64,
    slab: u64,
    mut each: impl FnMut(u64, &mut [T]) -> Outcome<()>,
) -> Outcome<()> {
    let mut values = bytemuck::zeroed_vec(n.min(slab) as usize);
    for start in (0..n).step_by(slab as usize) {
        front_end.carry_on()?;
        front_end.status(format!("{doing} {}%", 100 * start / n));
        each(start, &mut values[..(n - start).min(slab) as usize])?;
    }
    Ok(())
}

fn upload<T: Element>(
    gpu: Gpu,
    front_end: &FrontEnd,
    dataset: &Dataset,
    input: Input,
) -> Outcome<(Memory, Vec<Expected>)> {
    let memory = Memory::new(gpu, dataset.n * T::DTYPE.bytes())?;
    let mut expected = dataset.nothing_yet::<T>();
    let doing = if input == Input::Data { "making data" } else { "making the probe" };
    in_slabs(front_end, doing, dataset.n, SLAB, |start, slab: &mut [T]| {
        dataset.generate(input, start, slab);
        dataset.accumulate(start, slab, &mut expected);
        memory.0.write(start, slab)
    })?;
    Ok((memory, expected))
}

/// Microseconds for the CPU's loop over the same data: the best of three per slab.
pub fn time_cpu<T: Element>(front_end: &FrontEnd, dataset: &Dataset) -> Outcome<f64> {
    let mut totals = vec![T::from_f64(dataset.op.identity()); dataset.rows()];
    let mut seconds = 0.0;
    in_slabs(front_end, "timing the CPU", dataset.n, CPU_SLAB, |start, slab: &mut [T]| {
        dataset.generate(Input::Data, start, slab);
        let tries = [(); 3].map(|()| {
            let began = Instant::now();
            dataset.cpu_loop(start, slab, std::hint::black_box(&mut totals));
            began.elapsed()
        });
        seconds += tries.into_iter().min().unwrap_or_default().as_secs_f64();
        Ok(())
    })?;
    Ok(seconds * 1e6)
}
