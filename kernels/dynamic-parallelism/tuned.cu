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

// Lists this thread's share of the rows that are longer than `cutoff`.
__device__ void list_long_rows(const size_t* offsets, unsigned rows,
                               size_t cutoff, unsigned piece,
                               unsigned* listed, size_t* starts,
                               unsigned long long* tally, T* out) {
  for (size_t row = grid_thread(); row < rows; row += grid_threads()) {
    size_t length = offsets[row + 1] - offsets[row];
    if (length == 0 || length > cutoff) out[row] = identity();
    if (length <= cutoff) continue;
    // One atomic hands out a place in the list and a run of pieces.
    size_t pieces = (length + piece - 1) / piece;
    size_t before = atomicAdd(tally, (1ull << 32) + pieces);
    listed[before >> 32] = row;
    starts[before >> 32] = unsigned(before);
  }
}

// True for the last of `count` blocks to call. The fences let that
// block see all that the others wrote before their tickets.
__device__ bool arrives_last(unsigned* ticket, unsigned count) {
  __threadfence();
  bool last = atomicInc(ticket, count - 1) == count - 1;
  __threadfence();
  return last;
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
  if (blockIdx.x < listers) {
    list_long_rows(offsets, rows, cutoff, piece, listed, starts, tally,
                   out);
    __syncthreads(); // this block's rows are listed
    if (threadIdx.x == 0 && arrives_last(ticket, listers)) {
      // [launch]
      size_t all = atomicExch(tally, 0); // zero again for the next call
      unsigned count = all >> 32, pieces = all;
      unsigned blocks = (pieces + 3) / 4;
      if (count > 0)
        CHECKED(
            launches,
            all_long_rows<<<blocks, 128, 0, cudaStreamFireAndForget>>>(
                in, offsets, listed, starts, count, pieces, piece, out,
                trace.child()));
      // [/launch]
    }
    __syncwarp(); // the warp works as one again
  }
  // Rows are dealt from the last warp back, to spare the listers.
  unsigned batch = rows_per_piece(n, rows, piece / 4);
  size_t warps = grid_threads() / 32,
         warp = warps - 1 - grid_thread() / 32;
  auto unless_long = [&](size_t begin, size_t end) {
    return end - begin > cutoff ? begin : end;
  };
  auto store = [&](unsigned row, T result) { out[row] = result; };
  for (size_t row = warp * batch; row < rows; row += warps * batch)
    warp_rows(in, offsets, row, min(unsigned(row) + batch, rows),
              unless_long, store);
}
