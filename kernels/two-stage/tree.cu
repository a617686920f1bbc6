// Each block folds its threads' values in half until one is left.
#include "second_stage.cuh"

extern "C" __global__ void tree(const T* in, size_t n, T* partials,
                                Trace trace) {
  Span span(trace);
  extern __shared__ T slot[]; // one per thread, sized by the launch
  unsigned t = threadIdx.x;
  slot[t] = strided_reduce(in, n, grid_thread(), grid_threads());
  // [tree]
  for (unsigned live = blockDim.x; live > 1;) {
    __syncthreads();                // the level below is complete
    unsigned half = (live + 1) / 2; // rounds up: any block size works
    if (t + half < live) slot[t] = combine(slot[t], slot[t + half]);
    live = half;
  }
  if (t == 0) partials[blockIdx.x] = slot[0];
  // [/tree]
}
