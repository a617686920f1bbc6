// Rows cut into pieces, which the warps claim as they become free.
#include "pieces.cuh"

extern "C" __global__ void __launch_bounds__(1024, 1)
    claimed_pieces(const T* in, size_t n, const size_t* offsets,
                   unsigned rows, unsigned piece, T* out, T* next_out,
                   unsigned* ticket, Trace trace) {
  Span span(trace);
  clear_totals(next_out, rows);
  Pieces pieces = {in, n, offsets, rows, piece, out};
  unsigned warps = grid_threads() / 32;
  // [claim]
  // A warp's first task is its own number, so the start has no queue.
  for (unsigned task = grid_thread() / 32; task < pieces.tasks;) {
    pieces.run(task);
    // One ticket per task done: the last wraps it to 0 for the next
    // call.
    if (threadIdx.x % 32 == 0)
      task = warps + atomicInc(ticket, pieces.tasks - 1);
    task = __shfl_sync(ALL_LANES, task, 0);
  }
  // [/claim]
}
