// Tiles are dealt round like cards, still before anything starts.
#include "tiles.cuh" // the job: Tiles, set_up and do_tile

__global__ void dealt_tiles(Tiles tiles) {
  set_up(tiles);
  // [deal]
  for (unsigned tile = blockIdx.x; tile < tiles.count;
       tile += gridDim.x)
    do_tile(tiles, tile);
  // [/deal]
}
