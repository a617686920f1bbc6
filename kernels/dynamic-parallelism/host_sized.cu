// The host copies the offsets back and launches a grid per long row.
#include "long_rows.cuh"

extern "C" __global__ void short_rows(const T* in,
                                      const size_t* offsets,
                                      unsigned rows, unsigned threshold,
                                      T* out, Trace trace) {
  Span span(trace);
  size_t row = grid_thread() / 32;
  if (row < rows) short_row(in, offsets, row, threshold, out);
}

// [long]
extern "C" __global__ void one_long_row(const T* in,
                                        const size_t* offsets,
                                        unsigned row, T* out,
                                        Trace trace) {
  Span span(trace, FINISHING);
  long_row(in, offsets, row, out);
}
// [/long]
