// The first stage: each block leaves one partial result.
#include "second_stage.cuh"

// [first]
extern "C" __global__ void first_stage(const T* in, size_t n,
                                       T* partials, Trace trace) {
  Span span(trace);
  T of_block = block_share(in, n);
  // A slot of its own: no atomic, and no waiting for other blocks.
  if (threadIdx.x == 0) partials[blockIdx.x] = of_block;
}
// [/first]
