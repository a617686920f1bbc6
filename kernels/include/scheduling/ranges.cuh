// Runs of tiles that their owners and thieves both take from.
#pragma once
#include "trace.cuh"

// Both ends in one word, so that one atomic sees or changes both:
// bits 63..32 are the end, and bits 31..0 the first tile left.
// Adding 1 takes that tile; `begin` may so overshoot an empty range.
using Range = unsigned long long;
__device__ inline Range range(unsigned begin, unsigned end) {
  return Range(end) << 32 | begin;
}
__device__ inline unsigned begin_of(Range r) { return r; }
__device__ inline unsigned end_of(Range r) { return r >> 32; }
__device__ inline int left_in(Range r) {
  return end_of(r) - begin_of(r);
}

// How good a victim a block is, in one word that max() can compare:
//   bits 31..27  how many binary digits its count of tiles has
//   bits 26..16  luck, so that thieves spread over equal victims
//   bits 15..0   the block
__device__ inline unsigned score(unsigned block, int left,
                                 unsigned salt) {
  unsigned hash = (block + salt) * (2 * blockIdx.x + 1) * 2654435761u;
  unsigned digits = 32 - __clz(left), luck = hash >> 21;
  return digits << 27 | luck << 16 | block;
}
__device__ inline unsigned block_of(unsigned score) {
  return score & 0xffff;
}

// The block looks at every range and picks one of the fullest, or
// NOBODY if all are empty. Volatile, as other blocks are changing them.
// Put a barrier between two calls, which share `best`.
__device__ inline unsigned pick_victim(const volatile Range* ranges,
                                       unsigned salt) {
  __shared__ unsigned best;
  if (threadIdx.x == 0) best = 0;
  __syncthreads(); // `best` is cleared
  unsigned mine = 0;
  for (unsigned b = threadIdx.x; b < gridDim.x; b += blockDim.x) {
    int left = left_in(ranges[b]);
    if (left > 0) mine = max(mine, score(b, left, salt));
  }
  if (mine) atomicMax(&best, mine); // all threads share `best`
  __syncthreads();                  // `best` is final
  return best ? block_of(best) : NOBODY;
}
