// The same grid, but only blocks that really run clear and flush.
#include "histogram.cuh"
#include "steal.cuh"

// The `state` knob: who owns the shared memory that stealing needs.
enum { HEADER, CALLER };

extern "C" __global__ void
histogram(const unsigned* keys, size_t n, unsigned* bins,
          unsigned* done, unsigned* claims, unsigned order,
          unsigned leader_thread, unsigned leader_block,
          unsigned stages, unsigned state, Trace trace) {
  Span span(trace, CANCELLED); // unless it gets as far as the prologue
  __shared__ unsigned mine[BINS];
  // [parts]
  auto prologue = [&] { // once per running block
    span.become(PROLOGUE);
    clear_bins(mine);
  };
  auto body = [&](unsigned tile) { // its own, then each one taken over
    if (tile == blockIdx.x) span.next(WORKING);
    if (tile != blockIdx.x) span.next(STOLEN, tile);
    count_tile(mine, keys, n, tile, done);
  };
  // [/parts]
  auto epilogue = [&] { // once, when there is nothing left to take
    span.next(FINISHING);
    flush_bins(mine, bins);
  };

  // [call]
  steal::Options options = {steal::Order(order), leader_thread,
                            leader_block, stages};
  if (state == HEADER) {
    steal::for_each_block(claims, options, prologue, body, epilogue);
  } else {
    __shared__ steal::State ours;
    steal::for_each_block(ours, claims, options, prologue, body,
                          epilogue);
  }
  // [/call]
}
