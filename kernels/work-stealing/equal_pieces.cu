// Rows cut into pieces, which are dealt to the warps in advance.
#include "pieces.cuh"

extern "C" __global__ void __launch_bounds__(1024, 1)
    equal_pieces(const T* in, size_t n, const size_t* offsets,
                 unsigned rows, unsigned piece, T* out, T* next_out,
                 Trace trace) {
  Span span(trace);
  clear_totals(next_out, rows);
  // [deal]
  Pieces pieces = {in, n, offsets, rows, piece, out};
  unsigned warps = grid_threads() / 32;
  for (unsigned task = grid_thread() / 32; task < pieces.tasks;
       task += warps)
    pieces.run(task);
  // [/deal]
}
