// The same grid, but only blocks that really run clear and flush.
#include "histogram.cuh"
#include "steal.cuh"

extern "C" __global__ void
histogram(const unsigned* keys, size_t n, unsigned* bins,
          unsigned* done, unsigned* claims, unsigned order,
          unsigned leader_thread, unsigned leader_block,
          unsigned stages, unsigned state, Trace trace) {
  Span span(trace, CANCELLED);
  __shared__ struct {
    unsigned bins[BINS];
    steal::State steal; // used when the `state` knob says "caller"
  } mine;
  // [parts]
  auto prologue = [&] { span.become(PROLOGUE), clear_bins(mine.bins); };
  auto body = [&](unsigned tile) {
    tile == blockIdx.x ? span.next(WORKING) : span.next(STOLEN, tile);
    count_tile(mine.bins, keys, n, tile, done);
  };
  auto epilogue = [&] {
    span.next(FINISHING), flush_bins(mine.bins, bins);
  };
  // [/parts]
  // [call]
  steal::Options options = {steal::Order(order), leader_thread,
                            leader_block, stages};
  if (state == 0)
    steal::for_each_block(claims, options, prologue, body, epilogue);
  else
    steal::for_each_block(mine.steal, claims, options, prologue, body,
                          epilogue);
  // [/call]
}
