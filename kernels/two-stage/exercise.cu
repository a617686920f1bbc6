// Exercise: right until the first launch has many blocks.
#include "reduce.cuh"

extern "C" __global__ void first_stage(const T* in, size_t n,
                                       T* partials, Trace trace) {
  Span span(trace);
  T of_block = block_share(in, n);
  if (threadIdx.x == 0) partials[blockIdx.x] = of_block;
}

// Launched as one block. `blocks` is the size of the first grid.
extern "C" __global__ void fix_me(const T* partials, unsigned blocks,
                                  T* out, Trace trace) {
  Span span(trace, FINISHING);
  // [fix]
  T mine = identity();
  if (threadIdx.x < blocks) mine = partials[threadIdx.x];
  T all = block_reduce(mine);
  if (threadIdx.x == 0) *out = all;
  // [/fix]
}
