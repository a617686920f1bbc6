// Exercise: right until the first launch has many blocks.
#include "sums.cuh" // for block_sum

template <class T>
__global__ void first_stage(const T* in, size_t n, T* partials) {
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  T sum = 0;
  for (size_t i = first; i < n; i += stride) sum += in[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}

// Launched as one block. `blocks` is the size of the first grid.
template <class T>
__global__ void fix_me(const T* partials, unsigned blocks, T* out) {
  // [fix]
  T sum = 0;
  if (threadIdx.x < blocks) sum = partials[threadIdx.x];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *out = sum;
  // [/fix]
}
