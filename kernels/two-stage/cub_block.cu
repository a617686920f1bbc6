// The first stage, with NVIDIA's CUB library combining the block.
#include <cub/block/block_reduce.cuh>

#include "second_stage.cuh"

extern "C" __global__ void cub_block(const T* in, size_t n,
                                     T* partials) {
  T x = strided_reduce(in, n, grid_thread(), grid_threads());
  // [cub]
  using Reduce = cub::BlockReduce<T, 256>; // block size is fixed here
  __shared__ Reduce::TempStorage scratch;
  x = Reduce(scratch).Reduce(x, [](T a, T b) { return combine(a, b); });
  // [/cub]
  if (threadIdx.x == 0) partials[blockIdx.x] = x;
}
