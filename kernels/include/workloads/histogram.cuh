// A histogram in three parts, with the bins kept in shared memory.
#pragma once
#include "lesson.cuh"

constexpr unsigned BINS = 4096, TILE = 4096;

__device__ inline void clear_bins(unsigned* mine) {
  for (unsigned b = threadIdx.x; b < BINS; b += blockDim.x) mine[b] = 0;
  __syncthreads(); // all bins are zero before any is counted in
}

__device__ inline void count_tile(unsigned* mine, const unsigned* keys,
                                  size_t n, unsigned tile,
                                  unsigned* done) {
  size_t begin = size_t(tile) * TILE, end = min(begin + TILE, n);
#pragma unroll 8
  for (size_t i = begin + threadIdx.x; i < end; i += blockDim.x)
    atomicAdd(&mine[keys[i]], 1); // the block's threads share the bins
  // Atomic, so that a tile counted by two blocks shows.
  if (threadIdx.x == 0 && begin < n) atomicAdd(&done[tile], 1);
}

// Call after a barrier. Atomic, because all blocks share `bins`.
__device__ inline void flush_bins(const unsigned* mine,
                                  unsigned* bins) {
  for (unsigned b = threadIdx.x; b < BINS; b += blockDim.x)
    if (mine[b] > 0) atomicAdd(&bins[b], mine[b]);
}
