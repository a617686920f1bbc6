// No loop: the grid has a block for every tile.
#include "tiles.cuh"

// [tile]
extern "C" __global__ void block_per_tile(Tiles tiles, Trace trace) {
  Span span(trace);
  prologue(tiles, span); // paid again for every tile
  if (blockIdx.x < tiles.count) do_tile(tiles, blockIdx.x);
}
// [/tile]
