// Tiles are dealt round like cards, still before anything starts.
#include "tiles.cuh"

extern "C" __global__ void dealt_tiles(Tiles tiles, Trace trace) {
  Span span(trace);
  prologue(tiles, span);
  // [deal]
  for (unsigned tile = blockIdx.x; tile < tiles.count;
       tile += gridDim.x)
    do_tile(tiles, tile);
  // [/deal]
}
