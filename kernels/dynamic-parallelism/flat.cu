// A thread per pixel: no decisions, and no launches.
#include "mandelbrot.cuh"

__global__ void flat(unsigned* image, unsigned size) {
  // [flat]
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < size * size) image[i] = escape(i % size, i / size, size);
  // [/flat]
}
