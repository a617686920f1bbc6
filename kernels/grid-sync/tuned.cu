// Wide loads on both sides of the barrier.
#include <cooperative_groups.h>

#include "stream.cuh"

extern "C" __global__ void grid_sync_tuned(const T* in, size_t n,
                                           T* partials, T* out,
                                           Trace trace) {
  Span span(trace);
  // The second stage will read this slot: make that a cache hit.
  if (threadIdx.x == 0) prefetch(partials + blockIdx.x);
  T of_block = block_stream(in, n);
  if (gridDim.x == 1) { // nobody to wait for
    if (threadIdx.x == 0) *out = of_block;
    return;
  }
  // [tuned]
  if (threadIdx.x == 0) partials[blockIdx.x] = of_block;
  span.next(WAITING);
  cooperative_groups::this_grid().sync(); // every partial is stored
  if (blockIdx.x != 0) return;
  span.next(FINISHING);
  finish_wide(partials, gridDim.x, out);
  // [/tuned]
}
