// Every round in one cooperative launch.
#include <cooperative_groups.h>

#include "smooth.cuh"

extern "C" __global__ void all_rounds(unsigned* cells, size_t n,
                                      unsigned rounds, Trace trace) {
  // [rounds]
  for (unsigned round = 0; round < rounds; round++) {
    Span span(trace);
    smooth(cells, n, round);
    span.next(WAITING);
    // This round is written before any block reads it in the next.
    cooperative_groups::this_grid().sync();
  }
  // [/rounds]
}
