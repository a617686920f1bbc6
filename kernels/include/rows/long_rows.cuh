// Short rows get a warp; each long row gets a grid of its own.
#pragma once
#include "stream.cuh"

// A long row's grid has a block for this many elements.
constexpr size_t PER_BLOCK = 16384;

// Combines a long row into out[row], which must hold the identity.
__device__ inline void long_row(const T* in, const size_t* offsets,
                                unsigned row, T* out) {
  T of_block =
      block_reduce(stream_reduce(in, offsets[row], offsets[row + 1],
                                 grid_thread(), grid_threads()));
  // Atomic, because the row's other blocks update the same total.
  if (threadIdx.x == 0) atomic_combine(&out[row], of_block);
}

// The calling warp combines its row, or readies a long one for
// long_row(). Returns the blocks that the row still needs, to lane 0.
__device__ inline unsigned short_row(const T* in, const size_t* offsets,
                                     unsigned row, unsigned threshold,
                                     T* out) {
  unsigned lane = threadIdx.x % 32;
  size_t begin = offsets[row], length = offsets[row + 1] - begin;
  bool is_long = length > threshold;
  T of_row = warp_reduce(stream_reduce(
      in, begin, is_long ? begin : begin + length, lane, 32));
  if (lane != 0) return 0;
  out[row] = of_row;
  return is_long ? (length + PER_BLOCK - 1) / PER_BLOCK : 0;
}
