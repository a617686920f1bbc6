// One child for all the long rows, launched before the parent starts
// on the short ones, so that the launch's delay is not idle time.
#include "children.cuh"
#include "rows.cuh"

// A warp per piece. Long row k is listed[k]; its first piece,
// starts[k].
extern "C" __global__ void
all_long_rows(const T* in, const size_t* offsets,
              const unsigned* listed, const size_t* starts,
              unsigned count, unsigned pieces, unsigned piece, T* out,
              Trace trace) {
  Span span(trace, CHILD);
  size_t mine = grid_thread() / 32;
  if (mine < pieces) {
    unsigned k = warp_search(starts, count, mine), row = listed[k];
    size_t begin = offsets[row] + (mine - starts[k]) * piece;
    warp_add_range(in, begin, min(begin + piece, offsets[row + 1]),
                   &out[row]);
  }
}

extern "C" __global__ void
list_and_launch(const T* in, size_t n, const size_t* offsets,
                unsigned rows, unsigned piece, unsigned* listed,
                size_t* starts, unsigned long long* tally,
                unsigned* ticket, T* out, Launches* launches,
                Trace trace) {
  Span span(trace);
  for (size_t row = grid_thread(); row < rows; row += grid_threads()) {
    size_t length = offsets[row + 1] - offsets[row];
    if (length == 0 || length > piece) out[row] = identity();
    if (length <= piece) continue;
    // One atomic hands out a place in the list and a run of pieces.
    size_t pieces = (length + piece - 1) / piece;
    size_t before = atomicAdd(tally, (1ull << 32) + pieces);
    listed[before >> 32] = row;
    starts[before >> 32] = unsigned(before);
  }
  __syncthreads(); // this block's rows are listed
  // [launch]
  if (threadIdx.x == 0) {
    __threadfence(); // whoever sees our ticket sees our part of the
                     // list
    if (atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1) {
      __threadfence(); // the last to arrive launches for everyone
      size_t all = atomicExch(tally, 0);
      unsigned count = all >> 32, pieces = all;
      // [/launch]
      if (count > 0)
        CHECKED(launches, all_long_rows<<<(pieces + 3) / 4, 128, 0,
                                          cudaStreamFireAndForget>>>(
                              in, offsets, listed, starts, count,
                              pieces, piece, out, trace.child()));
    }
  }
  __syncwarp(); // the warp works as one again
  unsigned batch = rows_per_piece(n, rows, piece);
  for (size_t row = grid_thread() / 32 * batch; row < rows;
       row += grid_threads() / 32 * batch)
    warp_rows(
        in, offsets, row, min(unsigned(row) + batch, rows),
        [&](size_t begin, size_t end) {
          return end - begin > piece ? begin : end;
        },
        [&](unsigned done, T result) { out[done] = result; });
}
