// One atomic per element.
#include "lesson.cuh"

extern "C" __global__ void per_element(const T* in, size_t n, T* out,
                                       Trace trace) {
  Span span(trace, ATOMIC);
  // [add]
  size_t i = grid_thread();
  // For a sum this is atomicAdd(out, in[i]): the read, the add and
  // the write happen as one step, so no update is lost.
  if (i < n) atomic_combine(out, in[i]);
  // [/add]
}
