// Sorting rows into a list of long ones, and short ones done at once.
#pragma once
#include "rows.cuh"

// Two counts in one word, so that one atomic advances both:
// bits 63..32 count the listed rows, and bits 31..0 their pieces.
using Tally = unsigned long long;
__device__ inline Tally one_row_of(size_t pieces) {
  return (Tally(1) << 32) + pieces;
}
__device__ inline unsigned rows_in(Tally tally) { return tally >> 32; }
__device__ inline unsigned pieces_in(Tally tally) { return tally; }

// Lists this thread's share of the rows that are longer than `cutoff`.
// Long row k is listed[k], and its first piece is number starts[k].
__device__ inline void list_long_rows(const size_t* offsets,
                                      unsigned rows, size_t cutoff,
                                      unsigned piece, unsigned* listed,
                                      size_t* starts, Tally* tally,
                                      T* out) {
  for (size_t row = grid_thread(); row < rows; row += grid_threads()) {
    size_t length = offsets[row + 1] - offsets[row];
    if (length == 0 || length > cutoff) out[row] = identity();
    if (length <= cutoff) continue;
    size_t pieces = (length + piece - 1) / piece;
    // Atomic, so that no two rows get the same place or pieces.
    Tally before = atomicAdd(tally, one_row_of(pieces));
    listed[rows_in(before)] = row;
    starts[rows_in(before)] = pieces_in(before);
  }
}

// True for the last of `count` blocks to call.
__device__ inline bool arrives_last(unsigned* ticket, unsigned count) {
  __threadfence(); // whoever sees our ticket sees our part of the list
  // Tickets count arrivals, and wrap to 0 for the next call.
  bool last = atomicInc(ticket, count - 1) == count - 1;
  __threadfence(); // read the list only after the ticket
  return last;
}

// The grid's warps combine every row that is not longer than `cutoff`.
// Rows are dealt from the last warp back, to spare those that list.
__device__ inline void combine_short_rows(const T* in, size_t n,
                                          const size_t* offsets,
                                          unsigned rows, size_t cutoff,
                                          unsigned piece, T* out) {
  unsigned batch = rows_per_piece(n, rows, piece / 4);
  size_t warps = grid_threads() / 32;
  size_t warp = warps - 1 - grid_thread() / 32;
  auto unless_long = [&](size_t begin, size_t end) {
    return end - begin > cutoff ? begin : end;
  };
  auto store = [&](unsigned row, T result) { out[row] = result; };
  for (size_t row = warp * batch; row < rows; row += warps * batch)
    warp_rows(in, offsets, row, min(unsigned(row) + batch, rows),
              unless_long, store);
}
