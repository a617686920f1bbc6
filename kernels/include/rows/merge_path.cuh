// Equal work for every warp, however uneven the rows are.
//
// Walk through the elements in order, paying one step for each and
// ROW_COST steps at the end of each row. Cut that walk into equal
// stretches. This is the merge path of Merrill and Garland (2016).
#pragma once
#include "reduce.cuh"

constexpr size_t ROW_COST = 8;

// The rows before `row` are finished, as are the elements before `at`.
struct Point {
  unsigned row;
  size_t at;
};

struct Stretch {
  Point from, to;
};

// Where the walk is after so many steps. Each half of a warp searches
// for its own `steps`, testing 16 rows with each trip to memory.
template <class Offset>
__device__ Point point_after(size_t steps, size_t n,
                             const Offset* offsets, unsigned rows) {
  unsigned me = threadIdx.x % 16, half = threadIdx.x & 16;
  auto count_begun = [&](unsigned row) {
    bool begun = row <= rows && offsets[row] + ROW_COST * row <= steps;
    return __popc(__ballot_sync(ALL_LANES, begun) >> half & 0xffff);
  };
  // If the rows are even, the first trip finds it.
  unsigned guess = float(steps) / (n + ROW_COST * rows) * rows;
  guess -= min(guess, 7u);
  unsigned begun = count_begun(guess + me);
  bool found = begun > 0 && begun < 16;
  unsigned row = found ? guess + begun - 1 : 0;
  unsigned among = found ? 1 : rows + 1;
  while (__any_sync(ALL_LANES, among > 1)) {
    among = (among + 15) / 16;
    row += (count_begun(row + me * among) - 1) * among;
  }
  if (row == rows) return {row, n};
  return {row, min(steps - ROW_COST * row, size_t(offsets[row + 1]))};
}

// [stretch]
// The calling warp's stretch. All 32 lanes must call.
template <class Offset>
__device__ Stretch my_stretch(size_t n, const Offset* offsets,
                              unsigned rows) {
  size_t all = n + ROW_COST * rows;
  size_t each = all / (grid_threads() / 32) + 1;
  // Lanes 0 to 15 look for its start, and the others for its end.
  size_t cut = (grid_thread() + 16) / 32;
  Point point = point_after(min(cut * each, all), n, offsets, rows);
  auto of_lane = [&](int lane) {
    return Point{__shfl_sync(ALL_LANES, point.row, lane),
                 __shfl_sync(ALL_LANES, point.at, lane)};
  };
  return {of_lane(0), of_lane(16)};
}
// [/stretch]
