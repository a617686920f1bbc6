// Blocks stay, and take their next tiles from one shared counter.
#include "tiles.cuh"

template <bool TRACED>
__device__ void take_tiles(const Tiles& tiles, unsigned chunk,
                           unsigned* ticket, Span& span) {
  __shared__ unsigned claimed[2]; // taking turns saves a barrier
  for (unsigned turn = 0;; turn ^= 1) {
    if (TRACED) span.next(ATOMIC);
    // [claim]
    // Atomic, so that no two blocks are given the same tiles.
    if (threadIdx.x == 0) claimed[turn] = atomicAdd(ticket, chunk);
    __syncthreads(); // the whole block learns its tiles
    unsigned begin = claimed[turn];
    if (begin >= tiles.count) break;
    // [/claim]
    if (TRACED) span.next(WORKING);
    unsigned end = min(begin + chunk, tiles.count);
    for (unsigned tile = begin; tile < end; tile++)
      do_tile(tiles, tile);
  }
}

extern "C" __global__ void shared_queue(Tiles tiles, unsigned chunk,
                                        unsigned* ticket, Trace trace) {
  Span span(trace);
  prologue(tiles, span);
  // Tracing in this loop slows it even when off, so it has two copies.
  if (trace.log.entries) take_tiles<true>(tiles, chunk, ticket, span);
  else take_tiles<false>(tiles, chunk, ticket, span);
}
