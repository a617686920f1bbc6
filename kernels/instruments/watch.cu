// What is called from a watched kernel, to log all that its threads do.
// The calls are put into its PTX; the host sets `probe_log`.
#include "trace.cuh"

using Wide = unsigned long long;

constexpr unsigned MOST_BUFFERS = 24, MOST_VARIABLES = 24;
constexpr unsigned IS_SHARED = 1, IS_OUTSIDE = 2, IS_MISALIGNED = 4;

struct Event {
  Wide address, value;
  unsigned site, launch, block;
  unsigned short thread, flags;
};

struct Extent {
  Wide begin, bytes;
};

struct WatchLog {
  Event* events;
  unsigned* counts; // events, child grids, and launches asked for
  unsigned capacity, buffer_count;
  Extent buffers[MOST_BUFFERS];
};

__constant__ WatchLog probe_log;
__shared__ struct {
  unsigned launch, count;
  Extent variables[MOST_VARIABLES];
} probe_block;

// One counter orders the log, so what a barrier orders stays in order.
__device__ __forceinline__ void record(unsigned site, Wide address,
                                       Wide value, unsigned flags) {
  if (*(volatile unsigned*)probe_log.counts > probe_log.capacity)
    return;
  unsigned at = atomicAdd(probe_log.counts, 1);
  unsigned short thread =
      (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x +
      threadIdx.x;
  if (at < probe_log.capacity)
    probe_log.events[at] = {address,
                            value,
                            site,
                            probe_block.launch,
                            Trace::block(),
                            thread,
                            (unsigned short)flags};
}

// Shared memory is logged by its offset, which every block has alike.
__device__ __forceinline__ void
record_place(unsigned site, Wide address, Wide value, unsigned flags) {
  bool shared = __isShared((void*)address);
  record(site,
         shared ? __cvta_generic_to_shared((void*)address) : address,
         value, flags | (shared ? IS_SHARED : 0));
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

// Whether the access may go ahead. One that would fault is only logged.
extern "C" __device__ __noinline__ unsigned
probe_access(unsigned site, Wide address, unsigned bytes, Wide value) {
  if (__isLocal((void*)address) || __isConstant((void*)address))
    return 1;
  bool known = is_within(probe_log.buffers, probe_log.buffer_count,
                         address, bytes) ||
               is_within(probe_block.variables, probe_block.count,
                         address, bytes);
  unsigned flags = !known                  ? IS_OUTSIDE
                   : address & (bytes - 1) ? IS_MISALIGNED
                                           : 0;
  record_place(site, address, value, flags);
  return flags == 0;
}

// Logged once an atomic has been done, so after any whose value it saw.
extern "C" __device__ __noinline__ void probe_after(unsigned site,
                                                    Wide address) {
  __threadfence();
  record_place(site, address, 0, 0);
}

extern "C" __device__ __noinline__ void
probe_mark(unsigned site, Wide first, Wide second) {
  record(site, first, second, 0);
}

// A launch past the pending limit can hang the card.
extern "C" __device__ unsigned probe_may_launch() {
  return atomicAdd(&probe_log.counts[2], 1) < MOST_LAUNCHES;
}

// The number of the grid that this thread is launching.
extern "C" __device__ unsigned probe_child(unsigned site, Wide stream) {
  unsigned child = FIRST_CHILD + atomicAdd(&probe_log.counts[1], 1);
  probe_mark(site, stream, child);
  return child;
}
