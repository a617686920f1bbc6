// A thread per pixel: no decisions, and no launches.
#include "mandelbrot.cuh"

extern "C" __global__ void flat(unsigned* image, unsigned size,
                                Trace trace) {
  Span span(trace);
  // [flat]
  size_t i = grid_thread();
  if (i < size * size) image[i] = escape(i % size, i / size, size);
  // [/flat]
}
