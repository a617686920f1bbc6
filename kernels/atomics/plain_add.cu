// Wrong on purpose: a thread per element, all updating one total.
#include "lesson.cuh"

extern "C" __global__ void plain_add(const T* in, size_t n, T* out,
                                     Trace trace) {
  Span span(trace);
  // [add]
  size_t i = grid_thread();
  // For a sum this is *out += in[i]: a read, an add and a write.
  // Other threads write between our read and our write.
  if (i < n) *out = combine(*out, in[i]);
  // [/add]
}
