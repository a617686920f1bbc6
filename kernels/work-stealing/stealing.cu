// Each block owns a run of tiles and works from its front. A block
// with none left takes the back half of another's.
#include "ranges.cuh"
#include "tiles.cuh"

// The fixed split, launched first.
extern "C" __global__ void deal(Tiles tiles,
                                unsigned long long* ranges) {
  unsigned begin = share_start(tiles.count, blockIdx.x);
  unsigned end = share_start(tiles.count, blockIdx.x + 1);
  if (threadIdx.x == 0) ranges[blockIdx.x] = range(begin, end);
}

// Returns the stolen tiles, or an empty range.
__device__ Range steal_half(Range* theirs, Range* mine) {
  // [steal]
  Range seen = *(volatile Range*)theirs; // a fresh look
  if (left_in(seen) <= 0) return 0;
  unsigned middle = begin_of(seen) + left_in(seen) / 2;
  // Compare-and-swap fails if the owner or another thief got in first.
  if (atomicCAS(theirs, seen, range(begin_of(seen), middle)) != seen)
    return 0;
  // Atomic, as other thieves watch: all but the first may go again.
  atomicExch(mine, range(middle + 1, end_of(seen)));
  // [/steal]
  return range(middle, end_of(seen));
}

extern "C" __global__ void
stealing(Tiles tiles, unsigned long long* ranges, Trace trace) {
  Span span(trace);
  prologue(tiles, span);
  __shared__ Range taken[2]; // taking turns saves a barrier
  Range* mine = &ranges[blockIdx.x];
  unsigned victim = NOBODY;
  // Giving up after 64 misses is safe: owners finish what nobody takes.
  for (unsigned turn = 0, misses = 0; misses < 64; turn++) {
    Range& got = taken[turn % 2];
    if (threadIdx.x == 0) {
      // Atomic, because a thief may be moving the other end.
      if (victim == NOBODY) got = atomicAdd(mine, 1);
      else got = steal_half(&ranges[victim], mine);
    }
    __syncthreads(); // the whole block learns its tile
    if (left_in(got) > 0) {
      if (victim != NOBODY) span.next(STOLEN, victim);
      victim = NOBODY;
      misses = 0;
      do_tile(tiles, begin_of(got));
    } else {
      if (misses == 0) span.next(ATOMIC);
      misses++;
      victim = pick_victim(ranges, turn);
      if (victim == NOBODY) break;
    }
  }
}
