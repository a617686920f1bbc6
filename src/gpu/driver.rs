//! The driver's functions, and what their status codes mean for a run.
//!
//! cudarc's own wrappers return an enum, which is undefined behaviour for any code that its headers
//! lack. These return the bare number, and are held to cudarc's signatures in all else.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use cudarc::driver::sys::{self, *};

use super::library;
use crate::outcome::failure::{Cause, Outcome};

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Status(u32);

/// Newer than the headers that cudarc is built with here.
const MPS_CLIENT_CANNOT_LAUNCH: u32 = 811;

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(const _: unsafe fn($($type),*) -> CUresult = sys::$name;)*
        newer_functions! { $($name($($argument: $type),*);)* }
    };
}

/// For those that cudarc's 12.0 bindings lack. A driver that lacks one says "not supported".
macro_rules! newer_functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        pub unsafe fn $name($($argument: $type),*) -> Status {
            type Function = unsafe extern "C" fn($($type),*) -> Status;
            // SAFETY: the signature is that in `cuda.h`.
            static FOUND: LazyLock<Option<Function>> =
                LazyLock::new(|| unsafe { library::loaded()?.get(stringify!($name)).ok().map(|symbol| *symbol) });
            // SAFETY: the caller's, as for the driver's own function.
            FOUND.map_or(Status(CUresult::CUDA_ERROR_NOT_SUPPORTED as u32), |call| unsafe { call($($argument),*) })
        }
    )*};
}

functions! {
    cuInit(flags: u32);
    cuDriverGetVersion(out: *mut i32);
    cuDeviceGetCount(out: *mut i32);
    cuDeviceGet(out: *mut CUdevice, ordinal: i32);
    cuDeviceGetAttribute(out: *mut i32, attribute: CUdevice_attribute, card: CUdevice);
    cuDeviceGetName(out: *mut c_char, room: i32, card: CUdevice);
    cuDeviceTotalMem_v2(out: *mut usize, card: CUdevice);
    cuDevicePrimaryCtxRetain(out: *mut CUcontext, card: CUdevice);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxGetLimit(out: *mut usize, limit: CUlimit);
    cuStreamCreate(out: *mut CUstream, flags: u32);
    cuStreamSynchronize(stream: CUstream);
    cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
    cuStreamEndCapture(stream: CUstream, out: *mut CUgraph);
    cuGraphInstantiateWithFlags(out: *mut CUgraphExec, graph: CUgraph, flags: u64);
    cuGraphUpload(graph: CUgraphExec, stream: CUstream);
    cuGraphLaunch(graph: CUgraphExec, stream: CUstream);
    cuGraphCreate(out: *mut CUgraph, flags: u32);
    cuGraphDestroy(graph: CUgraph);
    cuGraphExecDestroy(graph: CUgraphExec);
    cuModuleLoadData(out: *mut CUmodule, image: *const c_void);
    cuModuleGetFunction(out: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleGetGlobal_v2(out: *mut u64, bytes: *mut usize, module: CUmodule, name: *const c_char);
    cuModuleUnload(module: CUmodule);
    cuFuncGetAttribute(out: *mut i32, attribute: CUfunction_attribute, kernel: CUfunction);
    cuFuncSetAttribute(kernel: CUfunction, attribute: CUfunction_attribute, value: i32);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(out: *mut i32, kernel: CUfunction, threads: i32, shared: usize);
    cuLaunchKernelEx(config: *const CUlaunchConfig, kernel: CUfunction, arguments: *mut *mut c_void, extra: *mut *mut c_void);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(out: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(out: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemHostGetDevicePointer_v2(out: *mut u64, host: *mut c_void, flags: u32);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: CUstream);
    cuMemsetD8Async(to: u64, byte: u8, count: usize, stream: CUstream);
    cuMemsetD32Async(to: u64, word: u32, count: usize, stream: CUstream);
    cuMemsetD2D32Async(to: u64, pitch: usize, word: u32, width: usize, rows: usize, stream: CUstream);
    cuEventCreate(out: *mut CUevent, flags: u32);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
}

/// `CUdevResource` in `cuda.h`, holding SMs.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Resource {
    header: [u8; 96],
    pub sms: u32,
    rest: [u8; 44],
}

// Green contexts, from CUDA 12.4.
/// `CUgraphNodeParams`, holding a conditional node's.
#[repr(C)]
pub struct ConditionalNode {
    pub node_type: u32,
    pub reserved: [u32; 3],
    pub handle: u64,
    pub condition_type: u32,
    pub bodies: u32,
    /// Set by the driver.
    pub body: *mut CUgraph,
    pub context: CUcontext,
    pub unused: [u64; 26],
}

newer_functions! {
    cuGraphConditionalHandleCreate(out: *mut u64, graph: CUgraph, context: CUcontext, start: u32, flags: u32);
    cuGraphAddNode(out: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, node: *mut ConditionalNode);
    cuStreamBeginCaptureToGraph(stream: CUstream, graph: CUgraph, after: *const CUgraphNode, edges: *const c_void, count: usize, mode: CUstreamCaptureMode);
    cuDeviceGetDevResource(card: CUdevice, out: *mut Resource, kind: u32);
    cuDevSmResourceSplitByCount(out: *mut Resource, groups: *mut u32, whole: *const Resource, rest: *mut Resource, flags: u32, least: u32);
    cuDevResourceGenerateDesc(out: *mut *mut c_void, resources: *mut Resource, count: u32);
    cuGreenCtxCreate(out: *mut *mut c_void, description: *mut c_void, card: CUdevice, flags: u32);
    cuCtxFromGreenCtx(out: *mut CUcontext, green: *mut c_void);
}

impl Status {
    pub fn is(self, code: CUresult) -> bool {
        self.0 == code as u32
    }

    /// The driver's own name for the code, or its number.
    pub fn name(self) -> String {
        let mut name = std::ptr::null();
        // SAFETY: it takes any number, and gives a static string or leaves the pointer null.
        unsafe {
            type Lookup = unsafe extern "C" fn(u32, *mut *const c_char) -> Status;
            let lookup = library::loaded().and_then(|library| library.get::<Lookup>("cuGetErrorName").ok());
            lookup.into_iter().for_each(|lookup| _ = lookup(self.0, &mut name));
            if name.is_null() {
                format!("error {}", self.0)
            } else {
                CStr::from_ptr(name).to_string_lossy().into()
            }
        }
    }

    pub fn checked(self) -> Outcome<()> {
        use CUresult::*;
        #[rustfmt::skip]
        const MEANINGS: &[(u32, Cause, &str)] = &[
            (CUDA_ERROR_OUT_OF_MEMORY as u32, Cause::Overstretched, "the card has no memory left"),
            (CUDA_ERROR_DEVICE_UNAVAILABLE as u32, Cause::Overstretched, "another process has the card to itself"),
            (CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE as u32, Cause::Refused, "the driver refused the launch"),
            (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES as u32, Cause::Refused, "a block does not fit the card"),
            (CUDA_ERROR_INVALID_CLUSTER_SIZE as u32, Cause::Refused, "a cluster of this size does not fit the card"),
            (CUDA_ERROR_NOT_SUPPORTED as u32, Cause::Unsupported, "the driver does not support this kernel"),
            (CUDA_ERROR_NO_BINARY_FOR_GPU as u32, Cause::Unsupported, "the driver does not support this kernel"),
            (MPS_CLIENT_CANNOT_LAUNCH, Cause::Unsupported, "MPS does not allow device-side launches"),
            (CUDA_ERROR_NOT_FOUND as u32, Cause::Source, "the kernel is not in the compiled code; is it inside an `#if`?"),
            (CUDA_ERROR_ILLEGAL_ADDRESS as u32, Cause::Fault, "the kernel touched memory that is not its own"),
            (CUDA_ERROR_MISALIGNED_ADDRESS as u32, Cause::Fault, "the kernel used a misaligned address"),
            (CUDA_ERROR_LAUNCH_FAILED as u32, Cause::Fault, "the kernel trapped"),
            (CUDA_ERROR_ILLEGAL_INSTRUCTION as u32, Cause::Fault, "the kernel trapped"),
            (CUDA_ERROR_ASSERT as u32, Cause::Fault, "the kernel trapped"),
            (CUDA_ERROR_LAUNCH_TIMEOUT as u32, Cause::Timeout, "the display's watchdog stopped the kernel"),
        ];
        if self.is(CUDA_SUCCESS) {
            return Ok(());
        }
        let known = MEANINGS.iter().find(|(code, ..)| *code == self.0);
        let (_, cause, meaning) = known.unwrap_or(&(0, Cause::Fault, "the driver reported an error"));
        Err(cause.because(format!("{meaning} ({})", self.name())))
    }
}

/// Calls a driver function that reports through an out-parameter.
pub fn fetched<T>(mut value: T, call: impl FnOnce(*mut T) -> Status) -> Outcome<T> {
    call(&mut value).checked()?;
    Ok(value)
}
