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
  size_t row = grid_thread() / 32;
  if (row >= rows) return;
  // [launch]
  // The data decides the size of the grid: none for a short row.
  unsigned blocks = short_row(in, offsets, row, threshold, out);
  if (blocks == 0) return;
  // [checked]
  // Atomic, because every parent counts its launches in one place.
  bool room = atomicAdd(&launches->asked, 1) < launches->limit;
  if (room)
    row_child<<<blocks, 256, 0, cudaStreamFireAndForget>>>(
        in, offsets, row, out, trace.child());
  // [/launch]
  if (!room || cudaGetLastError() != cudaSuccess)
    atomicAdd(&launches->refused, 1); // for the host to read
  // [/checked]
}
