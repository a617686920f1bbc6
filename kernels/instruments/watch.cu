// What is called from a watched kernel, to log all that its threads do.
// The calls are put into its PTX; the host sets `probe_log`.
#include "trace.cuh"

using Wide = unsigned long long;

constexpr unsigned MOST_BUFFERS = 24, MOST_VARIABLES = 24;
constexpr unsigned IS_SHARED = 1, IS_OUTSIDE = 2, IS_MISALIGNED = 4;

struct Event {
  Wide address, value, got;
  unsigned site, launch, block, time;
  unsigned short thread, flags;
  unsigned sm;
};

struct Extent {
  Wide begin, bytes;
};

struct WatchLog {
  Event* events;
  // Events, child grids, launches asked for, and three spare words.
  unsigned* counts;
  unsigned capacity, buffer_count;
  Wide stagger_ns; // holds back later blocks, and children far more
  Extent buffers[MOST_BUFFERS];
};

__constant__ WatchLog probe_log;
__shared__ struct {
  unsigned launch, count;
  Extent variables[MOST_VARIABLES];
} probe_block;

__device__ __forceinline__ Wide* nowhere() {
  return (Wide*)(probe_log.counts + 4);
}

// One counter orders the log, so what a barrier orders stays in order.
// The result is where to put what the instruction gets.
__device__ __forceinline__ Wide* record(unsigned site, Wide address,
                                        Wide value, unsigned flags) {
  if (*(volatile unsigned*)probe_log.counts > probe_log.capacity)
    return nowhere();
  unsigned at = atomicAdd(probe_log.counts, 1);
  if (at >= probe_log.capacity) return nowhere();
  Event event = {address, value, 0, site, probe_block.launch};
  event.block = Trace::block();
  event.time = Trace::now();
  event.thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x +
                 threadIdx.x;
  event.flags = flags;
  event.sm = Trace::sm();
  probe_log.events[at] = event;
  return &probe_log.events[at].got;
}

// Shared memory is logged by its offset, which every block has alike.
__device__ __forceinline__ Wide*
record_place(unsigned site, Wide address, Wide value, unsigned flags) {
  bool shared = __isShared((void*)address);
  if (shared) address = __cvta_generic_to_shared((void*)address);
  return record(site, address, value, flags | (shared ? IS_SHARED : 0));
}

__device__ __forceinline__ bool is_within(const Extent* extents,
                                          unsigned count, Wide address,
                                          unsigned bytes) {
#pragma unroll 1
  for (unsigned k = 0; k < count; k++)
    if (address >= extents[k].begin &&
        address + bytes <= extents[k].begin + extents[k].bytes)
      return true;
  return false;
}

extern "C" __device__ void probe_enter(unsigned launch) {
  if (!Trace::is_leader()) return;
  unsigned from = Trace::now();
  unsigned place =
      launch < FIRST_CHILD ? min(Trace::block(), 16u) : 600;
  unsigned delay = place * probe_log.stagger_ns;
  for (int k = 0; k < 1000000 && Trace::now() - from < delay; k++) {}
  probe_block.launch = launch;
  probe_block.count = 0;
  record(0, 0, 0, 0);
}

// Makes a variable known, before the barrier that follows them all.
extern "C" __device__ __noinline__ void
probe_variable(unsigned site, Wide address, Wide bytes) {
  if (!Trace::is_leader()) return;
  probe_block.variables[probe_block.count++] = {address, bytes};
  record_place(site, address, bytes, 0);
}

// Null if the access would fault, in which case it is only logged.
extern "C" __device__ __noinline__ Wide*
probe_access(unsigned site, Wide address, unsigned bytes, Wide value) {
  if (__isLocal((void*)address) || __isConstant((void*)address))
    return nowhere();
  bool known = is_within(probe_log.buffers, probe_log.buffer_count,
                         address, bytes) ||
               is_within(probe_block.variables, probe_block.count,
                         address, bytes);
  unsigned flags = !known                  ? IS_OUTSIDE
                   : address & (bytes - 1) ? IS_MISALIGNED
                                           : 0;
  Wide* got = record_place(site, address, value, flags);
  return flags == 0 ? got : nullptr;
}

// Logged once an atomic has been done, so after any whose value it saw.
extern "C" __device__ __noinline__ void probe_after(unsigned site,
                                                    Wide address) {
  __threadfence();
  record_place(site, address, 0, 0);
}

extern "C" __device__ __noinline__ void
probe_mark(unsigned site, Wide first, Wide second, Wide third) {
  *record(site, first, second, 0) = third;
}

// A launch past the pending limit can hang the card.
extern "C" __device__ unsigned probe_may_launch() {
  return atomicAdd(&probe_log.counts[2], 1) < MOST_LAUNCHES;
}

// The number of the grid that this thread is launching.
extern "C" __device__ unsigned probe_child(unsigned site, Wide stream) {
  unsigned child = FIRST_CHILD + atomicAdd(&probe_log.counts[1], 1);
  probe_mark(site, stream, child, 0);
  return child;
}
