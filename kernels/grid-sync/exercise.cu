// Exercise: right for one round, wrong for many.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// `cells` is three rings of n: the input, and two that take turns.
__device__ void smooth(unsigned* cells, size_t n, unsigned round) {
  const unsigned* old = cells + (round == 0 ? 0 : 2 - round % 2) * n;
  unsigned* next = cells + (1 + round % 2) * n;
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  for (size_t i = first; i < n; i += stride) {
    unsigned left = old[i == 0 ? n - 1 : i - 1];
    unsigned right = old[i == n - 1 ? 0 : i + 1];
    next[i] = (left + 2 * old[i] + right) / 4;
  }
}

__global__ void fix_me(unsigned* cells, size_t n, unsigned rounds) {
  // [fix]
  cg::grid_group grid = cg::this_grid();
  for (unsigned round = 0; round < rounds; round++) {
    smooth(cells, n, round);
    __syncthreads();
  }
  grid.sync();
  // [/fix]
}
