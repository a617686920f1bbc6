// Combining one value per thread into one per warp or block.
#pragma once
#include "lesson.cuh"

constexpr unsigned ALL_LANES = 0xffffffff;

// [warp-reduce]
// Each lane swaps with the lane 16, 8, 4, 2, then 1 away. All 32 lanes
// must call; every team of LANES ends up holding its result.
template <int LANES = 32> __device__ T warp_reduce(T x) {
  for (int away = LANES / 2; away > 0; away /= 2)
    x = combine(x, __shfl_xor_sync(ALL_LANES, x, away));
  return x;
}
// [/warp-reduce]

// All threads must call; thread 0 gets the result. Put a barrier
// between two calls, which share `of_warp`.
__device__ inline T block_reduce(T x) {
  __shared__ T of_warp[32];
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  x = warp_reduce(x);
  if (lane == 0) of_warp[warp] = x;
  __syncthreads(); // every warp's result is stored
  if (warp > 0) return x;
  return warp_reduce(lane < blockDim.x / 32 ? of_warp[lane]
                                            : identity());
}

// Items me, me + team, me + 2 team, ... below n, combined.
__device__ inline T strided_reduce(const T* in, size_t n, size_t me,
                                   size_t team) {
  T mine = identity();
  for (size_t i = me; i < n; i += team) mine = combine(mine, in[i]);
  return mine;
}

// This block's share of a grid-stride loop over the array.
__device__ inline T block_share(const T* in, size_t n) {
  return block_reduce(
      strided_reduce(in, n, grid_thread(), grid_threads()));
}

// The second stage: one block combines `count` partial results.
__device__ inline void finish(const T* partials, unsigned count,
                              T* out) {
  T all = block_reduce(
      strided_reduce(partials, count, threadIdx.x, blockDim.x));
  if (threadIdx.x == 0) *out = all;
}
