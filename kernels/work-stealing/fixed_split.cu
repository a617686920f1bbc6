// Each block gets an equal run of tiles before anything starts.
#include "tiles.cuh" // the job: Tiles, set_up and do_tile

__global__ void fixed_split(Tiles tiles) {
  set_up(tiles);
  // [split]
  unsigned begin = size_t(tiles.count) * blockIdx.x / gridDim.x;
  unsigned end = size_t(tiles.count) * (blockIdx.x + 1) / gridDim.x;
  for (unsigned tile = begin; tile < end; tile++)
    do_tile(tiles, tile); // the whole block works on one tile
  // [/split]
}
