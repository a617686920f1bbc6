// A block per tile, but running blocks take over those not yet started.
#include "steal.cuh"
#include "tiles.cuh"

extern "C" __global__ void cancel(Tiles tiles, unsigned* claims,
                                  Trace trace) {
  Span span(trace, CANCELLED); // unless it gets as far as the prologue
  // [cancel]
  auto once = [&] { // in each block that really runs
    span.become(WORKING);
    prologue(tiles, span);
  };
  auto each = [&](unsigned tile) { // its own, then each one taken over
    if (tile != blockIdx.x) span.next(STOLEN, tile);
    if (tile < tiles.count) do_tile(tiles, tile);
  };
  steal::for_each_block(claims, {}, once, each, /* epilogue */ [] {});
  // [/cancel]
}
