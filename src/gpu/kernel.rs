//! Loading cubins and launching their kernels.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::rc::Rc;

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUlaunchAttributeID as Id};

use super::context::Gpu;
use super::driver::{self, fetched};
use super::memory::Region;
use crate::launch::plan::KernelFacts;
use crate::outcome::failure::{Cause, Outcome};

/// Room for any one argument; the driver reads as many bytes as the kernel takes.
pub type Value = [u64; 5];

pub fn scalar(value: u64) -> Value {
    [value, 0, 0, 0, 0]
}

/// A struct of numbers, each given with its size, laid out as C would.
pub fn record(fields: impl IntoIterator<Item = (u64, usize)>) -> Value {
    let (mut value, mut end) = ([0; 5], 0usize);
    for (field, size) in fields {
        let at = end.next_multiple_of(size);
        end = at + size;
        bytemuck::bytes_of_mut(&mut value)[at..end].copy_from_slice(&field.to_le_bytes()[..size]);
    }
    value
}

pub struct Module {
    gpu: Gpu,
    handle: sys::CUmodule,
}

pub struct Kernel {
    module: Rc<Module>,
    handle: sys::CUfunction,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Ordinary,
    Cooperative,
    Cluster(u32),
    /// May start before the previous launch has ended.
    Dependent,
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// Across and down.
    pub blocks: (u32, u32),
    pub threads: (u32, u32),
    pub shared: u32,
    pub mode: Mode,
}

impl Shape {
    pub fn line(blocks: u32, threads: u32) -> Self {
        Self { blocks: (blocks, 1), threads: (threads, 1), shared: 0, mode: Mode::Ordinary }
    }
}

impl Module {
    pub fn load(gpu: Gpu, cubin: &[u8]) -> Outcome<Rc<Self>> {
        // SAFETY: the bytes are a whole cubin, straight from the compiler or checksummed.
        let handle =
            fetched(null_mut(), |out| unsafe { driver::cuModuleLoadData(out, cubin.as_ptr().cast()) })?;
        Ok(Rc::new(Self { gpu, handle }))
    }

    /// Sets the variable through which a rewritten copy finds its log.
    pub fn set_probe_log(&self, log: &[u8]) -> Outcome<()> {
        let mut bytes = 0;
        // SAFETY: the module is loaded, and the pointers are to locals.
        let address = fetched(0, |out| unsafe {
            driver::cuModuleGetGlobal_v2(out, &mut bytes, self.handle, c"probe_log".as_ptr())
        })?;
        Region::at(self.gpu, address, bytes as u64).write(0, log)
    }

    pub fn kernel(self: &Rc<Self>, name: &str) -> Outcome<Kernel> {
        let name = CString::new(name).map_err(|error| Cause::Source.because(error.to_string()))?;
        // SAFETY: the module is loaded, and stays so while the kernel holds it.
        let handle = fetched(null_mut(), |out| unsafe {
            driver::cuModuleGetFunction(out, self.handle, name.as_ptr())
        })?;
        Ok(Kernel { module: self.clone(), handle })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: no kernel of it is left.
        unsafe { driver::cuModuleUnload(self.handle) };
    }
}

impl Kernel {
    pub fn facts(&self, threads: u32, shared: u32) -> Outcome<KernelFacts> {
        // SAFETY: the handle is live, and the pointers are to locals.
        unsafe {
            let get = |attribute| {
                fetched(0, |out| driver::cuFuncGetAttribute(out, attribute, self.handle))
                    .map(|value| value as u32)
            };
            let fits = threads <= get(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
            let occupancy = |out| {
                driver::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    out,
                    self.handle,
                    threads as i32,
                    shared as usize,
                )
            };
            Ok(KernelFacts {
                registers: get(Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?,
                static_shared: get(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
                blocks_per_sm: if fits { fetched(0, occupancy)? as u32 } else { 0 },
            })
        }
    }

    /// Lets a launch have this much dynamic shared memory, even if the block then has over 48 KiB in all.
    pub fn allow_shared(&self, bytes: u32) -> Outcome<()> {
        let most = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the handle is live.
        unsafe { driver::cuFuncSetAttribute(self.handle, most, bytes as i32) }.checked()
    }

    /// Queues a launch. `arguments` must follow the kernel's signature.
    pub fn launch(&self, shape: Shape, arguments: &[Value]) -> Outcome<()> {
        // The zeroed spares keep the driver within our memory should a macro hide parameters from us.
        const SPARE: Value = [0; 5];
        let values = arguments.iter().chain([&SPARE; 16]);
        let mut pointers: Vec<*mut c_void> = values.map(|value| value.as_ptr().cast_mut().cast()).collect();
        // SAFETY: all zeros is a valid attribute (`IGNORE`), and the driver copies the
        // arguments before it returns. What the kernel does stays on the card.
        unsafe {
            let mut attribute: sys::CUlaunchAttribute = std::mem::zeroed();
            match shape.mode {
                Mode::Ordinary => {}
                Mode::Cooperative => {
                    (attribute.id, attribute.value.cooperative) = (Id::CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1)
                }
                Mode::Dependent => {
                    attribute.id = Id::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
                    attribute.value.programmaticStreamSerializationAllowed = 1;
                }
                Mode::Cluster(size) => {
                    attribute.id = Id::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
                    let cluster = &mut attribute.value.clusterDim;
                    (cluster.x, cluster.y, cluster.z) = (size, 1, 1);
                }
            }
            let config = sys::CUlaunchConfig {
                gridDimX: shape.blocks.0,
                gridDimY: shape.blocks.1,
                gridDimZ: 1,
                blockDimX: shape.threads.0,
                blockDimY: shape.threads.1,
                blockDimZ: 1,
                sharedMemBytes: shape.shared,
                hStream: self.module.gpu.stream,
                attrs: &mut attribute,
                numAttrs: (shape.mode != Mode::Ordinary).into(),
            };
            driver::cuLaunchKernelEx(&config, self.handle, pointers.as_mut_ptr(), null_mut()).checked()
        }
    }
}
