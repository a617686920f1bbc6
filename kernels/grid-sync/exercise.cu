// Exercise: right for one round, wrong for many.
#include <cooperative_groups.h>

#include "smooth.cuh"

extern "C" __global__ void fix_me(unsigned* cells, size_t n,
                                  unsigned rounds, Trace trace) {
  Span span(trace);
  // [fix]
  auto grid = cooperative_groups::this_grid();
  for (unsigned round = 0; round < rounds; round++) {
    smooth(cells, n, round);
    __syncthreads();
  }
  grid.sync();
  // [/fix]
}
