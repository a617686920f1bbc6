// Exercise: right for small arrays, wrong for large ones.
#include "reduce.cuh"

extern "C" __global__ void fix_me(const T* in, size_t n, T* out,
                                  Trace trace) {
  Span span(trace);
  // [fix]
  T mine = identity();
  size_t i = grid_thread();
  if (i < n) mine = combine(mine, in[i]);
  T of_block = block_reduce(mine);
  if (threadIdx.x == 0) atomic_combine(out, of_block);
  // [/fix]
}
