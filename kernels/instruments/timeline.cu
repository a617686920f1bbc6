// What is called from a kernel that has no Span, to draw its timeline.
// The calls are put into its PTX; the host sets `probe_log`.
#define TRACED
#include "trace.cuh"

__constant__ TraceLog probe_log;
// Only kernels that launch others use this, from any function.
__shared__ unsigned probe_launch;

extern "C" __device__ void probe_remember(unsigned launch) {
  if (Trace::is_leader()) probe_launch = launch;
  __syncthreads(); // every thread can find it
}

// The bar's slot in the high word, and its start in the low one.
extern "C" __device__ unsigned long long probe_begin() {
  if (!Trace::is_leader()) return 0;
  unsigned start = Trace::now();
  return (unsigned long long)Trace{probe_log}.reserve() << 32 | start;
}

extern "C" __device__ void probe_end(unsigned launch,
                                     unsigned long long bar) {
  Trace trace = {probe_log, launch};
  Phase phase = launch < FIRST_CHILD ? WORKING : CHILD;
  if (Trace::is_leader())
    trace.write(bar >> 32, bar, Trace::now(), phase, NOBODY);
  trace.leave();
}

// A launch past the pending limit can hang the card.
extern "C" __device__ unsigned probe_may_launch() {
  return atomicAdd(&probe_log.counts[2], 1) < MOST_LAUNCHES;
}

// The number of the grid that this thread is launching.
extern "C" __device__ unsigned probe_child(unsigned line,
                                           unsigned long long) {
  return Trace{probe_log, probe_launch}.child(line).launch;
}
