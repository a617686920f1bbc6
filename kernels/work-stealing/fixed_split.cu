// Each block gets an equal run of tiles before anything starts.
#include "tiles.cuh"

extern "C" __global__ void fixed_split(Tiles tiles, Trace trace) {
  Span span(trace);
  prologue(tiles, span);
  // [split]
  unsigned begin = share_start(tiles.count, blockIdx.x);
  unsigned end = share_start(tiles.count, blockIdx.x + 1);
  for (unsigned tile = begin; tile < end; tile++) do_tile(tiles, tile);
  // [/split]
}
