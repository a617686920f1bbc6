// Counting blocks.
#pragma once
#include "host/card.cuh"

constexpr size_t ceil_div(size_t a, size_t b) {
  return (a + b - 1) / b;
}

// An empty input still gets one block, which finds nothing to do.
inline unsigned grid(size_t blocks, size_t multiple = 1) {
  blocks = ceil_div(blocks ? blocks : 1, multiple) * multiple;
  require(blocks <= 0x7fffffff, "a grid cannot hold so many blocks");
  return blocks;
}

// How many blocks of this kernel the card holds at once.
template <class Kernel>
size_t capacity(Kernel kernel, unsigned threads, size_t shared) {
  int per_sm = 0;
  CUDA_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &per_sm, kernel, threads, shared));
  require(per_sm > 0, "a block of this size does not fit an SM");
  return size_t(per_sm) * card.multiProcessorCount;
}
