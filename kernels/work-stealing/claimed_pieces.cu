// Rows cut into pieces, which the warps claim as they become free.
#include "pieces.cuh"

extern "C" __global__ void __launch_bounds__(1024, 1)
    claimed_pieces(const T* in, size_t n, const size_t* offsets,
                   unsigned rows, unsigned piece, T* out, T* next_out,
                   Trace trace) {
  Span span(trace);
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = blockDim.x / 32;
  __syncthreads(); // the counter is ready
  clear_totals(next_out, rows);
  Pieces pieces = {in, n, offsets, rows, piece, out};
  // [claim]
  // One queue for the whole card would be the bottleneck, so each
  // block has its own: tasks blockIdx.x, + gridDim.x, and so on.
  for (unsigned turn = threadIdx.x / 32;;) {
    unsigned task = turn * gridDim.x + blockIdx.x;
    if (task >= pieces.tasks) break;
    pieces.run(task);
    // Atomic, so that no two warps are given the same task.
    if (threadIdx.x % 32 == 0) turn = atomicAdd(&ticket, 1);
    turn = __shfl_sync(ALL_LANES, turn, 0);
  }
  // [/claim]
}
