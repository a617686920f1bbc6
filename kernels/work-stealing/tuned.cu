// Every warp gets an equal stretch of the elements and the rows.
#include "rows.cuh"
#include "walk.cuh"

constexpr int WARPS = 8;
// On an SM. Doubles need more registers, which leaves room for fewer.
constexpr int BLOCKS = sizeof(T) == 8 ? 3 : 4;

extern "C" __global__ void __launch_bounds__(32 * WARPS, BLOCKS)
    merge_path(const T* in, size_t n, const size_t* offsets,
               unsigned rows, T* out, T* next_out, Trace trace) {
  Span span(trace);
  // The search's later trips then find the offsets in the L2 cache.
  size_t row = 16 * grid_thread();
  if (row <= min(rows, 1u << 20)) prefetch(offsets + row);
  // [walk]
  __shared__ RowScan<5> tiles[WARPS];
  auto itself = [](T element) { return element; };
  walk(my_stretch(n, offsets, rows), in, n, offsets, itself,
       tiles[threadIdx.x / 32], out);
  // [/walk]
  // Last, so that these writes do not hold up the reading.
  clear_totals(next_out, rows);
}
