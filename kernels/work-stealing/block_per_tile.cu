// The card is the scheduler: it starts a block wherever one has ended.
#include "tiles.cuh"

// [tile]
extern "C" __global__ void block_per_tile(Tiles tiles, Trace trace) {
  Span span(trace);
  prologue(tiles, span); // paid again for every tile
  if (blockIdx.x < tiles.count) do_tile(tiles, blockIdx.x);
}
// [/tile]
