// A block per tile: 4,096 bins cleared and flushed for 4,096 keys.
#include "histogram.cuh"

extern "C" __global__ void histogram_plain(const unsigned* keys,
                                           size_t n, unsigned* bins,
                                           unsigned* done,
                                           Trace trace) {
  __shared__ unsigned mine[BINS];
  // [parts]
  Span span(trace, PROLOGUE);
  clear_bins(mine);
  span.next(WORKING);
  count_tile(mine, keys, n, blockIdx.x, done);
  __syncthreads(); // every key is counted
  span.next(FINISHING);
  flush_bins(mine, bins);
  // [/parts]
}
