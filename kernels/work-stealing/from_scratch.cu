// Exercise: write the kernel.
#include "tiles.cuh" // the job: Tiles and do_tile

// [write]
// For each tile below tiles.count, all the threads of one block must
// call do_tile(tiles, tile). The grid is one wave; *ticket starts at 0.
__global__ void do_all(Tiles tiles, unsigned* ticket) {
  // Your code goes here.
}
// [/write]
