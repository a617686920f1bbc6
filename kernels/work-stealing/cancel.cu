// A block per tile, but running blocks take over those not yet started.
#include "steal.cuh"
#include "tiles.cuh"

extern "C" __global__ void cancel(Tiles tiles, unsigned* claims,
                                  Trace trace) {
  Span span(trace);
  // [cancel]
  bool ran = steal::for_each_block(
      claims, {},
      [&] { prologue(tiles, span); }, // once per running block
      [&](unsigned tile) {
        if (tile != blockIdx.x) span.next(STOLEN, tile);
        if (tile < tiles.count) do_tile(tiles, tile);
      },
      [] {});
  // [/cancel]
  if (!ran) span.become(CANCELLED);
}
