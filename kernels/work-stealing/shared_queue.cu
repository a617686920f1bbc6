// Blocks stay, and take their next tiles from one shared counter.
#include "tiles.cuh"

extern "C" __global__ void shared_queue(Tiles tiles, unsigned chunk,
                                        unsigned* ticket, Trace trace) {
  Span span(trace);
  prologue(tiles, span);
  __shared__ unsigned claimed[2]; // taking turns saves a barrier
  for (unsigned turn = 0;; turn ^= 1) {
    span.next(ATOMIC);
    // [claim]
    // Atomic, so that no two blocks are given the same tiles.
    if (threadIdx.x == 0) claimed[turn] = atomicAdd(ticket, chunk);
    __syncthreads(); // the whole block learns its tiles
    unsigned begin = claimed[turn];
    if (begin >= tiles.count) break;
    // [/claim]
    span.next(WORKING);
    unsigned end = min(begin + chunk, tiles.count);
    for (unsigned tile = begin; tile < end; tile++)
      do_tile(tiles, tile);
  }
}
