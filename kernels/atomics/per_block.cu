// The warps of a block combine too: one atomic per block.
#include "reduce.cuh"

extern "C" __global__ void per_block(const T* in, size_t n, T* out,
                                     Trace trace) {
  Span span(trace);
  size_t i = grid_thread();
  // [block]
  T of_block = block_reduce(i < n ? in[i] : identity());
  span.next(ATOMIC);
  // Atomic, because every other block updates the same total.
  if (threadIdx.x == 0) atomic_combine(out, of_block);
  // [/block]
}
