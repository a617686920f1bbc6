// Every warp gets an equal stretch of the elements and the rows. With
// short rows the offsets are much of what is read, so they are 32-bit.
#include "rows.cuh"
#include "walk.cuh"

constexpr int WARPS = 8;

extern "C" __global__ void __launch_bounds__(32 * WARPS, 3)
    merge_path(const T* in, unsigned n, const unsigned* offsets32,
               unsigned rows, T* out, T* next_out, Trace trace) {
  Span span(trace);
  // The search's later trips then find the offsets in the L2 cache.
  size_t ahead = 32 * grid_thread();
  if (ahead <= min(rows, 1u << 20)) prefetch(offsets32 + ahead);
  // [walk]
  Stretch mine = my_stretch(n, offsets32, rows);
  if (mine.to.row - mine.from.row > 2) {
    __shared__ RowScan<7> tiles[WARPS];
    auto itself = [](T element) { return element; };
    walk(mine, in, n, offsets32, itself, tiles[threadIdx.x / 32], out);
  } else { // so few rows are quicker one at a time
    size_t soon = mine.from.at + threadIdx.x % 32 * (128 / sizeof(T));
    if (soon < mine.to.at) prefetch(in + soon);
#pragma unroll 1
    for (unsigned row = mine.from.row; row <= mine.to.row; row++) {
      size_t begin = max(mine.from.at, size_t(offsets32[row]));
      size_t end = row < mine.to.row ? offsets32[row + 1] : mine.to.at;
      if (begin < end) warp_add_range(in, begin, end, &out[row]);
    }
  }
  // [/walk]
  // Last, so that these writes do not hold up the reading.
  clear_totals(next_out, rows);
}
