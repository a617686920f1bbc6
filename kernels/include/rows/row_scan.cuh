// A warp turns a tile of elements into the totals of its rows.
#pragma once
#include "stream.cuh"

// Each lane has a run of neighbouring elements. With an odd number of
// VECTORS, no two lanes read the same bank of shared memory at once.
template <int VECTORS> struct alignas(16) RowScan {
  static constexpr unsigned RUN = VECTORS * VEC, TILE = 32 * RUN;
  T values[TILE];
  unsigned ends[32]; // for each run, a bit where a row ends

  __device__ void mark_end(unsigned at) {
    // Atomic, because several rows may end in one run.
    atomicOr(&ends[at / RUN], 1u << at % RUN);
  }

  __device__ void put(unsigned vector, Vec vec) {
    int4 bits;
    memcpy(&bits, &vec, sizeof(bits));
    reinterpret_cast<int4*>(values)[vector] = bits;
  }

  // Leaves each row's total where it ends. The first row had `open`
  // before this tile. Returns the same for the next tile, to lane 31.
  __device__ T scan(T open) {
    unsigned lane = threadIdx.x % 32, my_ends = ends[lane];
    int4* run = reinterpret_cast<int4*>(values + lane * RUN);
    T so_far = lane == 0 ? open : identity();
    for (int v = 0; v < VECTORS; v++) {
      Vec vec = as_items(run[v]);
      for (int k = 0; k < VEC; k++) {
        vec.item[k] = so_far = combine(so_far, vec.item[k]);
        if (my_ends >> (v * VEC + k) & 1) so_far = identity();
      }
      put(lane * VECTORS + v, vec);
    }
    // A row may span several runs. Each lane takes in what the lanes
    // before it left open, back to the nearest in which a row ended.
    unsigned enders = __ballot_sync(ALL_LANES, my_ends != 0) | 1;
    unsigned reach = __clz(enders << (31 - lane));
    for (unsigned away = 1; away < 32; away *= 2) {
      T theirs = __shfl_up_sync(ALL_LANES, so_far, away);
      if (away <= reach) so_far = combine(theirs, so_far);
    }
    T before = __shfl_up_sync(ALL_LANES, so_far, 1);
    if (lane > 0 && my_ends != 0) {
      T& first_total = values[lane * RUN + __ffs(my_ends) - 1];
      first_total = combine(before, first_total);
    }
    return lane == 31 ? so_far : identity();
  }
};
