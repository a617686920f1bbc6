// A warp that finds its row too long launches a grid for it.
#include "children.cuh"
#include "long_rows.cuh"

extern "C" __global__ void row_child(const T* in, const size_t* offsets,
                                     unsigned row, T* out,
                                     Trace trace) {
  Span span(trace, CHILD);
  long_row(in, offsets, row, out);
}

extern "C" __global__ void row_parent(const T* in,
                                      const size_t* offsets,
                                      unsigned rows, unsigned threshold,
                                      T* out, Launches* launches,
                                      Trace trace) {
  Span span(trace);
  // [launch]
  size_t row = grid_thread() / 32;
  unsigned blocks =
      row < rows ? short_row(in, offsets, row, threshold, out) : 0;
  if (blocks > 0) // the data decides the size of the grid
    CHECKED(launches,
            row_child<<<blocks, 256, 0, cudaStreamFireAndForget>>>(
                in, offsets, row, out, trace.child()));
  // [/launch]
}
