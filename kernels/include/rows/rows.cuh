// Warp-sized tools for rows of any length.
#pragma once
#include "stream.cuh"

// A lone warp makes fewer trips to memory with more loads in flight.
constexpr int WARP_LOADS = 8;

// The last k below `count` with sorted[k] <= x, given sorted[0] <= x.
// Each trip to memory tests 32 places, so 65,536 take four trips.
__device__ inline unsigned warp_search(const size_t* sorted,
                                       unsigned count, size_t x) {
  unsigned low = 0, lane = threadIdx.x % 32;
  while (count > 1) {
    unsigned step = (count + 31) / 32, at = lane * step;
    bool below = at < count && sorted[low + at] <= x;
    unsigned skip =
        (__popc(__ballot_sync(ALL_LANES, below)) - 1) * step;
    low += skip;
    count = min(step, count - skip);
  }
  return low;
}

// The warp combines in[begin..end) into a total that others share.
__device__ inline void warp_add_range(const T* in, size_t begin,
                                      size_t end, T* total) {
  T all = warp_reduce(
      stream_reduce<WARP_LOADS>(in, begin, end, threadIdx.x % 32, 32));
  // Atomic, because other warps have other parts of the row.
  if (threadIdx.x % 32 == 0) atomic_combine(total, all);
}

// How many rows make about `piece` elements, on average.
__device__ inline unsigned rows_per_piece(size_t n, unsigned rows,
                                          unsigned piece) {
  return min(max(unsigned(float(piece) * rows / (n + 1.f) + .5f), 1u),
             128u);
}

// The warp combines each of rows first..last, up to where
// cut(begin, end) says, and has one lane call store(row, result).
template <class Cut, class Store>
__device__ void warp_rows(const T* in, const size_t* offsets,
                          unsigned first, unsigned last, Cut cut,
                          Store store) {
  unsigned lane = threadIdx.x % 32;
  for (; first < last; first += 8) {
    unsigned row = first + lane / 4;
    size_t begin = 0, end = 0;
    if (row < last) {
      begin = offsets[row];
      end = cut(begin, offsets[row + 1]);
    }
    // Eight teams of four lanes take a row each, all at once, if that
    // needs no more trips to memory than taking the rows in turn.
    bool is_short = end - begin <= 16 * VEC * min(last - first, 8u);
    T mine = warp_reduce<4>(
        stream_reduce(in, begin, is_short ? end : begin, lane % 4, 4));
    // The whole warp takes the longer ones in turn. Bit k of `longer`
    // is set while lane k leads a team whose row is still to do.
    unsigned longer =
        __ballot_sync(ALL_LANES, !is_short && lane % 4 == 0);
    for (; longer; longer &= longer - 1) {
      unsigned owner = __ffs(longer) - 1;
      T all = warp_reduce(stream_reduce<WARP_LOADS>(
          in, __shfl_sync(ALL_LANES, begin, owner),
          __shfl_sync(ALL_LANES, end, owner), lane, 32));
      if (lane == owner) mine = all;
    }
    if (end > begin && lane % 4 == 0) store(row, mine);
  }
}

// Calls take turns with two sets of totals; each clears the other's.
__device__ inline void clear_totals(T* next_out, unsigned rows) {
  for (size_t row = grid_thread(); row < rows; row += grid_threads())
    next_out[row] = identity();
}
