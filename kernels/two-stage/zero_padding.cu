// A thread per element, where spare threads hold 0.
#include "second_stage.cuh"

extern "C" __global__ void zero_padding(const T* in, size_t n,
                                        T* partials) {
  // [padding]
  size_t i = grid_thread();
  T x = i < n ? in[i] : 0; // harmless in a sum
  T of_block = block_reduce(x);
  // [/padding]
  if (threadIdx.x == 0) partials[blockIdx.x] = of_block;
}
