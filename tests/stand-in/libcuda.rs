//! A stand-in for NVIDIA's driver, built by `tests/common/driver.rs`. Device memory is host
//! memory, and kernels write nothing. The words in `STAND_IN_DRIVER` change that:
//!
//! | word | effect |
//! |---|---|
//! | `stub` | behaves as the toolkit's stub library |
//! | `cards=N`, `arch=N`, `version=N`, `free=BYTES` | what it reports |
//! | `full` | no memory even for a context |
//! | `no-children` | refuses modules linked with the device runtime, as MPS does |
//! | `sums` | the kernels in `SUMMING` give the right f32 sum |
//! | `rows` | the kernels in `ROW_SUMMING` give the right f32 sums, and print their first offsets |
//! | `integrated` | shares its memory with the CPU |
//! | `undivided` | refuses green contexts; otherwise it gives SMs in fours, or in twos if asked to |
//! | `blind` | watched kernels log nothing |
//! | `scribble=K` | with `sums`, kernel K also changes its input |
//! | `fault=K`, `hang=K`, `flood=K` | kernel K faults, never ends, or floods `printf` |
//!
//! Each launch of a kernel that hangs adds the process id to the file `STAND_IN_HUNG`.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::SeqCst};
use std::{env, fs, ptr, slice};

/// Each takes `(in, n, out, ...)`.
const SUMMING: [&str; 4] = ["per_element", "per_warp", "per_block", "grid_stride"];
/// Each takes `(in, offsets, rows, out)`.
const ROW_SUMMING: [&str; 2] = ["thread_per_row", "block_per_row"];
const MEMORY: usize = 2 << 30;

const OUT_OF_MEMORY: u32 = 2;
const STUB_LIBRARY: u32 = 34;
const NO_DEVICE: u32 = 100;
const ILLEGAL_ADDRESS: u32 = 700;
const NOT_SUPPORTED: u32 = 801;
const MPS_REFUSES_CHILDREN: u32 = 811;

/// As on a card, a fault is reported by every later wait.
static STICKY_ERROR: AtomicU32 = AtomicU32::new(0);
/// The variable that was last asked for, through which a watched copy finds its log.
static PROBE_LOG: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());
static HUNG: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn calloc(count: usize, size: usize) -> *mut u8;
    fn free(memory: *mut u8);
    fn puts(line: *const c_char) -> i32;
}

fn has(word: &str) -> bool {
    env::var("STAND_IN_DRIVER").is_ok_and(|words| words.split(' ').any(|given| given == word))
}

fn number(name: &str, usual: usize) -> usize {
    let words = env::var("STAND_IN_DRIVER").unwrap_or_default();
    words
        .split(' ')
        .find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
        .unwrap_or(usual)
}

/// The symbol of a kernel that is not `extern "C"` holds its name's length and its name.
fn is(symbol: &str, name: &str) -> bool {
    symbol == name || symbol.starts_with(&format!("_Z{}{name}", name.len()))
}

fn suffers(symbol: &str, trouble: &str) -> bool {
    let words = env::var("STAND_IN_DRIVER").unwrap_or_default();
    words.split(' ').filter_map(|word| word.split_once('=')).any(|(word, name)| word == trouble && is(symbol, name))
}

fn visible_cards() -> Vec<usize> {
    let cards = number("cards", 1);
    match env::var("CUDA_VISIBLE_DEVICES") {
        Ok(list) => {
            list.split(',').map_while(|card| card.parse().ok().filter(|&card| card < cards)).collect()
        }
        Err(_) => (0..cards).collect(),
    }
}

unsafe fn give<T>(out: *mut T, value: T) -> u32 {
    unsafe { out.write(value) };
    0
}

unsafe fn launch(kernel: &str, arguments: *const *const usize) {
    // A watched kernel logs that it began, and no more. Only that log has a list of buffers.
    let log = PROBE_LOG.swap(ptr::null_mut(), SeqCst).cast::<*mut u32>();
    let is_watched = !log.is_null() && unsafe { !(*log.add(4)).is_null() };
    if is_watched && !has("blind") {
        unsafe { give(*log.add(1), 1) };
    }
    if suffers(kernel, "fault") && !is_watched {
        STICKY_ERROR.store(ILLEGAL_ADDRESS, SeqCst);
    } else if suffers(kernel, "hang") {
        HUNG.store(true, SeqCst);
        if let Some(path) = env::var_os("STAND_IN_HUNG") {
            let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
            file.write_all(format!("{}\n", std::process::id()).as_bytes()).unwrap();
        }
    } else if kernel == "checksum" {
        unsafe {
            let [words, count, total] = [0, 1, 2].map(|index| **arguments.add(index));
            let words = slice::from_raw_parts(words as *const u32, count).iter();
            give(total as *mut u64, words.fold(0u64, |sum, &word| sum.wrapping_mul(31).wrapping_add(word.into())));
        }
    } else if has("rows") && ROW_SUMMING.iter().any(|name| is(kernel, name)) {
        unsafe {
            let [input, offsets, out] = [0, 1, 3].map(|index| **arguments.add(index));
            let offsets = slice::from_raw_parts(offsets as *const usize, *(*arguments.add(2)).cast::<u32>() as usize + 1);
            for (row, ends) in offsets.windows(2).enumerate() {
                let elements = slice::from_raw_parts((input as *const f32).add(ends[0]), ends[1] - ends[0]);
                give((out as *mut f32).add(row), elements.iter().map(|&x| f64::from(x)).sum::<f64>() as f32);
            }
            puts(format!("{:?}\0", &offsets[..offsets.len().min(8)]).as_ptr().cast());
        }
    } else if has("sums") && SUMMING.iter().any(|name| is(kernel, name)) {
        unsafe {
            let [input, n, out] = [0, 1, 2].map(|index| **arguments.add(index));
            let sum: f64 = slice::from_raw_parts(input as *const f32, n).iter().map(|&x| f64::from(x)).sum();
            give(out as *mut f32, sum as f32);
            if suffers(kernel, "scribble") {
                *(input as *mut f32) += 1.0;
            }
        }
    }
    if suffers(kernel, "flood") {
        for _ in 0..50_000 {
            unsafe { puts(c"\x1b[2J{\"alive\": printed by a kernel".as_ptr()) };
        }
    }
}

/// Parameters after the last one used are left out, which the C calling convention allows.
macro_rules! driver {
    ($($name:ident($($parameter:ident: $type:ty),*) => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> u32 {
            unsafe { $body }
        }
    )*};
}

driver! {
    cuInit() => if has("stub") { STUB_LIBRARY } else if visible_cards().is_empty() { NO_DEVICE } else { 0 };
    cuDriverGetVersion(out: *mut u32) => give(out, number("version", 13_000) as u32);
    cuDeviceGetCount(out: *mut u32) => give(out, visible_cards().len() as u32);
    cuDeviceGet(out: *mut u32, ordinal: u32) => give(out, visible_cards()[ordinal as usize] as u32);
    cuDeviceGetName(out: *mut u8, _room: u32, card: u32) => {
        let name = format!("Stand-in {card}\0");
        ptr::copy(name.as_ptr(), out, name.len());
        0
    };
    cuDeviceGetAttribute(out: *mut u32, attribute: u32) => give(out, match attribute {
        16 => 8,         // SMs
        18 => has("integrated").into(),
        36 => 1_000_000, // memory clock, kHz
        37 => 128,       // bus width
        38 => 1 << 20,   // L2
        39 => 2048,      // threads per SM
        75 => number("arch", 90) as u32 / 10,
        76 => number("arch", 90) as u32 % 10,
        _ => 1,
    });
    cuDeviceTotalMem_v2(out: *mut usize) => give(out, MEMORY);
    cuDevicePrimaryCtxRetain() => if has("full") { OUT_OF_MEMORY } else { 0 };
    cuCtxGetLimit(out: *mut usize) => give(out, 2048);

    cuDeviceGetDevResource() => if has("undivided") { NOT_SUPPORTED } else { 0 };
    cuDevSmResourceSplitByCount(out: *mut u32, _groups: usize, _whole: usize, _rest: usize, fine: u32, least: u32) =>
        give(out.byte_add(96), least.next_multiple_of(if fine == 1 { 2 } else { 4 }));
    cuDevResourceGenerateDesc() => 0;
    cuGreenCtxCreate() => 0;
    cuCtxFromGreenCtx() => 0;

    cuMemGetInfo_v2(out: *mut usize) => give(out, number("free", MEMORY));
    cuMemAlloc_v2(out: *mut *mut u8, bytes: usize) =>
        if bytes > number("free", MEMORY) { OUT_OF_MEMORY } else { give(out, calloc(bytes, 1)) };
    cuMemHostAlloc(out: *mut *mut u8, bytes: usize) => give(out, calloc(bytes, 1));
    cuMemHostGetDevicePointer_v2(out: *mut *mut u8, host: *mut u8) => give(out, host);
    cuMemFree_v2(memory: *mut u8) => { free(memory); 0 };
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) => { ptr::copy(from, to, bytes); 0 };
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) => { ptr::copy(from, to, bytes); 0 };
    cuMemsetD8Async(to: *mut u8, byte: u8, count: usize) => { to.write_bytes(byte, count); 0 };
    cuMemsetD32Async(to: *mut u32, word: u32, count: usize) => { slice::from_raw_parts_mut(to, count).fill(word); 0 };
    cuMemsetD2D32Async(to: *mut u32, pitch: usize, word: u32, _width: usize, rows: usize) => {
        (0..rows).for_each(|row| to.byte_add(row * pitch).write(word));
        0
    };

    cuModuleLoadData(_out: *mut c_void, elf: *const u8) => {
        let section_table = elf.add(0x28).cast::<usize>().read_unaligned();
        let launches_children = || slice::from_raw_parts(elf, section_table).windows(8).any(|name| name == b"cudaCDP2");
        if has("no-children") && launches_children() { MPS_REFUSES_CHILDREN } else { 0 }
    };
    cuModuleGetFunction(out: *mut *const String, _module: usize, name: *const c_char) =>
        give(out, Box::leak(Box::new(CStr::from_ptr(name).to_string_lossy().into_owned())));
    cuModuleGetGlobal_v2(out: *mut *mut u8, bytes: *mut usize) => {
        PROBE_LOG.store(calloc(512, 1), SeqCst);
        give(bytes, 512) + give(out, PROBE_LOG.load(SeqCst))
    };
    cuFuncGetAttribute(out: *mut u32, attribute: u32) => give(out, match attribute {
        0 => 1024, // threads per block
        4 => 32,   // registers
        _ => 0,
    });
    cuFuncSetAttribute() => 0;
    cuOccupancyMaxActiveBlocksPerMultiprocessor(out: *mut u32, _kernel: usize, threads: u32) =>
        give(out, (2048 / threads).min(32));
    cuLaunchKernelEx(_config: usize, kernel: *const String, arguments: *const *const usize) => {
        launch(&*kernel, arguments);
        0
    };
    cuStreamSynchronize() => {
        while HUNG.load(SeqCst) {
            std::thread::park();
        }
        STICKY_ERROR.load(SeqCst)
    };
    cuEventElapsedTime(milliseconds: *mut f32) => give(milliseconds, 0.01);

    cuCtxSetCurrent() => 0;
    cuStreamCreate() => 0;
    cuEventCreate() => 0;
    cuEventRecord() => 0;
    cuModuleUnload() => 0;
    cuStreamBeginCapture_v2() => 0;
    cuStreamEndCapture() => 0;
    cuGraphCreate() => 0;
    cuGraphConditionalHandleCreate() => 0;
    // The offset is that of `conditional.phGraph_out` in `CUgraphNodeParams`.
    cuGraphAddNode(_out: usize, _graph: usize, _after: usize, _count: usize, node: *mut *mut u8) =>
        give(node.byte_add(32), calloc(8, 1));
    cuStreamBeginCaptureToGraph() => 0;
    cuGraphInstantiateWithFlags() => 0;
    cuGraphUpload() => 0;
    cuGraphLaunch() => 0;
    cuGraphDestroy() => 0;
    cuGraphExecDestroy() => 0;
}
