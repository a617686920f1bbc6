// One thread walks each row, however long it is.
#include "lesson.cuh"

extern "C" __global__ void thread_per_row(const T* in,
                                          const size_t* offsets,
                                          unsigned rows, T* out,
                                          Trace trace) {
  Span span(trace);
  // [row]
  size_t row = grid_thread();
  if (row < rows) {
    T mine = identity();
    // Row r is in[offsets[r]] up to, but not including, the next row.
    for (size_t i = offsets[row]; i < offsets[row + 1]; i++)
      mine = combine(mine, in[i]);
    out[row] = mine;
  }
  // [/row]
}
