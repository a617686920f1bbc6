// Both stages in one cooperative launch.
#include <cooperative_groups.h>

#include "sums.cuh"
#include "trace.cuh"

namespace cg = cooperative_groups;

template <class T>
__global__ void grid_barrier(const T* in, size_t n, T* partials, T* out,
                             Trace trace) {
  Span span(trace);
  cg::grid_group grid = cg::this_grid();
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  T sum = 0;
  for (size_t i = first; i < n; i += stride) sum += in[i];
  sum = block_sum(sum);
  // [barrier]
  if (threadIdx.x == 0) partials[blockIdx.x] = sum;
  span.next(WAITING);
  grid.sync(); // every partial is stored
  if (blockIdx.x != 0) return;
  span.next(FINISHING);
  sum = 0;
  for (size_t i = threadIdx.x; i < gridDim.x; i += blockDim.x)
    sum += partials[i];
  // [/barrier]
  sum = block_sum(sum);
  if (threadIdx.x == 0) *out = sum;
}
