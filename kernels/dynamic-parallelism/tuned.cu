// One child for all the long rows, launched before the parent starts
// on the short ones, so that the launch's delay is not idle time.
#include "children.cuh"
#include "row_list.cuh"

// A warp for each piece of each listed row.
extern "C" __global__ void
all_long_rows(const T* in, const size_t* offsets,
              const unsigned* listed, const size_t* starts,
              unsigned count, unsigned pieces, unsigned piece, T* out,
              Trace trace) {
  Span span(trace, CHILD);
  size_t mine = grid_thread() / 32;
  if (mine >= pieces) return;
  unsigned k = warp_search(starts, count, mine); // whose piece it is
  unsigned row = listed[k];
  size_t begin = offsets[row] + (mine - starts[k]) * piece;
  size_t end = min(begin + piece, offsets[row + 1]);
  warp_add_range(in, begin, end, &out[row]);
}

extern "C" __global__ void
list_and_launch(const T* in, size_t n, const size_t* offsets,
                unsigned rows, unsigned piece, unsigned* listed,
                size_t* starts, unsigned long long* tally,
                unsigned* ticket, T* out, Launches* launches,
                Trace trace) {
  Span span(trace);
  // A warp does a row of 16,384 in about the time that a launch takes.
  size_t cutoff = min(max(1.25f * n / rows, 2048.f), 16384.f);
  unsigned listers = min((rows - 1) / blockDim.x + 1, gridDim.x);
  if (grid_thread() == 0) { // or the launch waits for each in turn
    prefetch(tally);
    prefetch(ticket);
    prefetch(launches);
  }
  if (blockIdx.x < listers) {
    list_long_rows(offsets, rows, cutoff, piece, listed, starts, tally,
                   out);
    __syncthreads(); // this block's rows are listed
    if (threadIdx.x == 0 && arrives_last(ticket, listers)) {
      // Reads the tally, and leaves 0 for the next call.
      Tally all = atomicExch(tally, 0);
      // [launch]
      unsigned count = rows_in(all), pieces = pieces_in(all);
      unsigned blocks = (pieces + 3) / 4; // four warps to a block
      if (count > 0)
        CHECKED(
            launches,
            all_long_rows<<<blocks, 128, 0, cudaStreamFireAndForget>>>(
                in, offsets, listed, starts, count, pieces, piece, out,
                trace.child()));
      // [/launch]
    }
    __syncwarp(); // thread 0 rejoins its warp before the shuffles
  }
  combine_short_rows(in, n, offsets, rows, cutoff, piece, out);
}
