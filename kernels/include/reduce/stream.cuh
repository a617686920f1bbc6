// Reading memory as fast as the card can deliver it.
#pragma once
#include "reduce.cuh"

constexpr int VEC = 16 / sizeof(T);
struct Vec {
  T item[VEC];
};

__device__ inline Vec as_items(int4 bits) {
  Vec vec;
  memcpy(&vec, &bits, sizeof(vec));
  return vec;
}

// Starts fetching an address into the L2 cache, without waiting.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Thread `me`'s part of in[begin..end), shared by a team of 4 or more.
template <int LOADS = 4>
__device__ T stream_reduce(const T* in, size_t begin, size_t end,
                           unsigned me, unsigned team) {
  // 16-byte loads must be aligned, so up to 3 items at each end of
  // the range are read one by one.
  size_t first = (begin + VEC - 1) / VEC, last = end / VEC;
  size_t head_end = min(first * VEC, end);
  size_t tail = max(last * VEC, head_end) + me;
  T mine = begin + me < head_end ? in[begin + me] : identity();
  T tail_item = tail < end ? in[tail] : identity();

  const int4* vectors = reinterpret_cast<const int4*>(in);
#pragma unroll 1
  // [wide-loads]
  for (size_t v = first + me; v < last; v += LOADS * team) {
    Vec got[LOADS]; // ask for 4 x 16 bytes before using any of them
    for (int k = 0; k < LOADS; k++) {
      for (T& item : got[k].item) item = identity();
      if (v + k * team < last)
        got[k] = as_items(__ldcs(vectors + v + k * team));
    }
    // [/wide-loads]
    // Using the last load first makes the compiler issue all of them.
    T round = identity();
    for (int i = 0; i < VEC; i++)
      for (int k = LOADS - 1; k >= 0; k--)
        round = combine(round, got[k].item[i]);
    mine = combine(mine, round);
  }
  return combine(mine, tail_item);
}

// This block's share of the array; thread 0 gets the result.
__device__ inline T block_stream(const T* in, size_t n) {
  return block_reduce(
      stream_reduce(in, 0, n, grid_thread(), grid_threads()));
}

// As finish(), with wide loads: usually one trip to the L2 cache.
__device__ inline void finish_wide(const T* partials, unsigned count,
                                   T* out) {
  T mine = identity();
  const int4* vectors = reinterpret_cast<const int4*>(partials);
#pragma unroll 1
  for (unsigned v = threadIdx.x; v * VEC < count; v += blockDim.x) {
    // `partials` is padded to a multiple of 16 bytes.
    Vec got = as_items(__ldcg(vectors + v));
    for (int k = 0; k < VEC; k++)
      if (v * VEC + k < count) mine = combine(mine, got.item[k]);
  }
  mine = block_reduce(mine);
  if (threadIdx.x == 0) *out = mine;
}
