// A thread per element, where spare threads hold the identity.
#include "second_stage.cuh"

extern "C" __global__ void identity_padding(const T* in, size_t n,
                                            T* partials) {
  // [padding]
  size_t i = grid_thread();
  T x = i < n ? in[i] : identity(); // harmless with any operator
  T of_block = block_reduce(x);
  // [/padding]
  if (threadIdx.x == 0) partials[blockIdx.x] = of_block;
}
