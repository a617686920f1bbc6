// Wide loads, one atomic per block, and no separate reset.
#include "stream.cuh"

extern "C" __global__ void atomic_tuned(const T* in, size_t n, T* out,
                                        T* next_out) {
  // [tuned]
  T of_block = block_stream(in, n);
  // Calls take turns with two totals. Clearing the next call's here
  // saves queueing a reset ahead of every launch.
  if (grid_thread() == 0) *next_out = identity();
  // Atomic, because every other block updates the same total.
  if (threadIdx.x == 0) atomic_combine(out, of_block);
  // [/tuned]
}
