// Each block folds its threads' sums in half until one is left.
#include "sums.cuh" // for second_stage

template <class T>
__global__ void tree(const T* in, size_t n, T* partials) {
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  T sum = 0;
  for (size_t i = first; i < n; i += stride) sum += in[i];

  extern __shared__ T slot[]; // one per thread, sized by the launch
  unsigned t = threadIdx.x;
  slot[t] = sum;
  // [tree]
  for (unsigned live = blockDim.x; live > 1;) {
    __syncthreads();                // the level below is complete
    unsigned half = (live + 1) / 2; // rounds up: any block size works
    if (t + half < live) slot[t] += slot[t + half];
    live = half;
  }
  if (t == 0) partials[blockIdx.x] = slot[0];
  // [/tree]
}
