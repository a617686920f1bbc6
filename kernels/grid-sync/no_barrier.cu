// Both stages in one kernel.
#include "reduce.cuh"

extern "C" __global__ void
no_barrier(const T* in, size_t n, T* partials, T* out, Trace trace) {
  Span span(trace);
  // [stages]
  T of_block = block_share(in, n);
  if (threadIdx.x == 0) partials[blockIdx.x] = of_block;
  __syncthreads(); // meant to wait for the partials
  if (blockIdx.x != 0) return;
  span.next(FINISHING);
  finish(partials, gridDim.x, out);
  // [/stages]
}
