// Each block owns a run of tiles and works from its front. A block
// with none left takes the back half of another's.
#include "tiles.cuh"

// Both ends in one word, so that one atomic sees or changes both.
using Range = unsigned long long;
__device__ Range range(unsigned begin, unsigned end) {
  return Range(end) << 32 | begin;
}
__device__ unsigned begin_of(Range r) { return r; }
__device__ unsigned end_of(Range r) { return r >> 32; }
__device__ int left_in(Range r) { return end_of(r) - begin_of(r); }

extern "C" __global__ void deal(Tiles tiles,
                                unsigned long long* ranges) {
  if (threadIdx.x == 0)
    ranges[blockIdx.x] =
        range(share_start(tiles.count, blockIdx.x),
              share_start(tiles.count, blockIdx.x + 1));
}

// The block looks at every range and picks one of the fullest, at
// random so that thieves spread out. NOBODY if all are empty.
__device__ unsigned pick_victim(const volatile Range* ranges,
                                unsigned salt) {
  __shared__ unsigned best;
  if (threadIdx.x == 0) best = 0;
  __syncthreads(); // `best` is cleared
  unsigned mine = 0;
  for (unsigned b = threadIdx.x; b < gridDim.x; b += blockDim.x) {
    int left = left_in(ranges[b]);
    unsigned luck =
        (b + salt) * (2 * blockIdx.x + 1) * 2654435761u >> 21;
    if (left > 0)
      mine = max(mine, (32 - __clz(left)) << 27 | luck << 16 | b);
  }
  if (mine) atomicMax(&best, mine); // all threads share `best`
  __syncthreads();                  // `best` is final
  return best ? best & 0xffff : NOBODY;
}

// [steal]
// Returns the stolen tiles; all but the first can be stolen again.
__device__ Range steal_half(Range* theirs, Range* mine) {
  Range seen = *(volatile Range*)theirs;
  if (left_in(seen) <= 0) return 0;
  unsigned middle = begin_of(seen) + left_in(seen) / 2;
  // Compare-and-swap fails if the owner or another thief got in first.
  if (atomicCAS(theirs, seen, range(begin_of(seen), middle)) != seen)
    return 0;
  atomicExch(mine, range(middle + 1, end_of(seen)));
  return range(middle, end_of(seen));
}
// [/steal]

extern "C" __global__ void
stealing(Tiles tiles, unsigned long long* ranges, Trace trace) {
  Span span(trace);
  prologue(tiles, span);
  __shared__ Range front[2]; // taking turns saves a barrier
  Range* mine = &ranges[blockIdx.x];
  unsigned victim = NOBODY;
  // Giving up after a miss is safe: owners finish what nobody takes.
  for (unsigned turn = 0, misses = 0; misses < 64; turn++) {
    // Atomic, because a thief may be moving the other end.
    if (threadIdx.x == 0)
      front[turn % 2] = victim == NOBODY
                            ? atomicAdd(mine, 1)
                            : steal_half(&ranges[victim], mine);
    __syncthreads(); // the whole block learns its tile
    if (left_in(front[turn % 2]) > 0) {
      if (victim != NOBODY) span.next(STOLEN, victim);
      victim = NOBODY, misses = 0;
      do_tile(tiles, begin_of(front[turn % 2]));
    } else {
      if (misses++ == 0) span.next(ATOMIC);
      victim = pick_victim(ranges, turn);
      if (victim == NOBODY) break;
    }
  }
}
