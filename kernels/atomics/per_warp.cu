// The 32 threads of a warp combine first: one atomic per warp.
#include "reduce.cuh"

extern "C" __global__ void per_warp(const T* in, size_t n, T* out,
                                    Trace trace) {
  Span span(trace);
  size_t i = grid_thread();
  // [warp]
  // Threads past the end still take part, holding the identity.
  T of_warp = warp_reduce(i < n ? in[i] : identity());
  span.next(ATOMIC);
  // Atomic, because every other warp updates the same total.
  if (threadIdx.x % 32 == 0) atomic_combine(out, of_warp);
  // [/warp]
}
