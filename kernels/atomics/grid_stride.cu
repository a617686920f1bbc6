// A grid that just fills the card, however long the array is.
#include "reduce.cuh"

extern "C" __global__ void grid_stride(const T* in, size_t n, T* out,
                                       Trace trace) {
  Span span(trace);
  // [loop]
  T mine = identity();
  // Neighbouring threads read neighbouring elements, then all jump
  // ahead by the size of the grid.
  for (size_t i = grid_thread(); i < n; i += grid_threads())
    mine = combine(mine, in[i]);
  // [/loop]
  T of_block = block_reduce(mine);
  span.next(ATOMIC);
  // Atomic, because every other block updates the same total.
  if (threadIdx.x == 0) atomic_combine(out, of_block);
}
