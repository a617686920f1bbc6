// Both stages in one cooperative launch.
#include <cooperative_groups.h>

#include "reduce.cuh"

extern "C" __global__ void
grid_barrier(const T* in, size_t n, T* partials, T* out, Trace trace) {
  Span span(trace);
  // [barrier]
  T of_block = block_share(in, n);
  if (threadIdx.x == 0) partials[blockIdx.x] = of_block;
  span.next(WAITING);
  cooperative_groups::this_grid().sync(); // every partial is stored
  if (blockIdx.x != 0) return;
  span.next(FINISHING);
  finish(partials, gridDim.x, out);
  // [/barrier]
}
