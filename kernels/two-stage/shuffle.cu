// Warps add up in registers; only their sums meet in memory.
#include "sums.cuh" // for second_stage

template <class T>
__global__ void shuffle(const T* in, size_t n, T* partials) {
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  T sum = 0;
  for (size_t i = first; i < n; i += stride) sum += in[i];

  extern __shared__ T of_warp[]; // one per warp, sized by the launch
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  // [shuffle]
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  if (lane == 0) of_warp[warp] = sum;
  __syncthreads(); // every warp's sum is stored
  if (warp > 0) return;
  sum = lane < blockDim.x / 32 ? of_warp[lane] : 0;
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  // [/shuffle]
  if (lane == 0) partials[blockIdx.x] = sum;
}
