// Exercise: some tiles are done more than once.
#include "tiles.cuh" // the job: Tiles and do_tile

__global__ void fix_me(Tiles tiles, unsigned* ticket) {
  constexpr unsigned CHUNK = 4;
  __shared__ unsigned claimed[2]; // taking turns saves a barrier
  for (unsigned turn = 0;; turn ^= 1) {
    // [fix]
    if (threadIdx.x == 0) claimed[turn] = atomicAdd(ticket, 1);
    __syncthreads(); // the whole block learns its tiles
    unsigned begin = claimed[turn];
    if (begin >= tiles.count) break;
    unsigned end = min(begin + CHUNK, tiles.count);
    for (unsigned tile = begin; tile < end; tile++)
      do_tile(tiles, tile);
    // [/fix]
  }
}
